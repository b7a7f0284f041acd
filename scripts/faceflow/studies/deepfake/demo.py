"""List and simulate the deepfake demo's videos."""

from pathlib import Path

from faceflow.analysis.study import Row, SampleSource
from faceflow.datasets.deepfake_videos import build_video_record
from faceflow.simulation.drawn_face import write_subject_videos
from faceflow.simulation.manipulations import MANIPULATIONS, render_talking_frames

REAL_VIDEO_COUNT = 2  # of each subject
# A constant bit rate, so that the file's size does not reveal the label.
ENCODER_OPTIONS = {"x264-params": "bitrate=300:vbv-maxrate=300:vbv-bufsize=30:filler=1"}


def list_demo_recordings(source: SampleSource) -> list[Row]:
    """Return the videos of paired subjects. A pair's fakes belong to both, and together have every manipulation."""
    if source["is_new"]:
        subjects = ["newcomer-1", "newcomer-2"]
    else:
        subjects = [f"person-{index + 1:02}" for index in range(source["demo"]["people"])]
    rows = []
    for index, subject in enumerate(subjects):
        partner_index = index - 1 if index % 2 else min(index + 1, len(subjects) - 1)
        directory = f"{source['directory']}/demo/{subject}"
        manipulations = [""] * REAL_VIDEO_COUNT + list(MANIPULATIONS[index % 2 :: 2])
        for take, manipulation in enumerate(manipulations, start=1):
            if manipulation:
                row = build_video_record(subject, "fake", subjects[partner_index], manipulation)
            else:
                row = build_video_record(subject, "real")
            video_id = f"{subject}-{take}"
            row |= {"id": video_id, "plan": {"manipulation": manipulation}, "source": directory}
            rows.append(row | {"recording": f"{directory}/{video_id}.mp4"})
    return rows


def simulate_subject(directory: Path, rows: list[Row], seed: int) -> None:
    """Write one subject's real and fake videos into `directory`."""
    plans = {row["id"]: row["plan"] for row in rows}
    write_subject_videos(directory, seed, plans, render_talking_frames, **ENCODER_OPTIONS)
