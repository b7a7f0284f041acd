"""The emotion demo: drawn faces that each show six emotions. The study's declaration imports this module."""

from itertools import product
from pathlib import Path

from faceflow.analysis.study import Row, SampleSource

LABELS = ("angry", "disgust", "fearful", "happy", "sad", "surprised")


def list_demo_recordings(source: SampleSource) -> list[Row]:
    """Return a row for each subject, label and take. Each subject's clips share a directory."""
    subjects = ["newcomer"]
    if not source["is_new"]:
        subjects = [f"person-{number:02}" for number in range(1, source["demo"]["people"] + 1)]
    rows = []
    for subject, label, take in product(subjects, LABELS, range(1, source["demo"]["takes"] + 1)):
        clip_id = f"{subject}-{label}-{take}"
        directory = f"{source['directory']}/demo/{subject}"
        path = f"{directory}/{clip_id}.mp4"
        rows.append({"id": clip_id, "subject": subject, "source": directory, "recording": path, "target": label})
    return rows


def simulate_subject(directory: Path, rows: list[Row], seed: int) -> None:
    """Write the clips of one subject's `rows` into `directory`."""
    from faceflow.simulation.drawn_face import write_subject_videos
    from faceflow.simulation.emotion import render_emotion_frames

    write_subject_videos(
        directory, seed, {row["id"]: {"emotion": row["target"]} for row in rows}, render_emotion_frames
    )
