"""`cit_report` with videos as the recordings."""

from pathlib import Path
from typing import NamedTuple

import h5py
import numpy as np
import pandas as pd
import pytest

from faceflow.simulation.warping import build_displacement_field, warp_image
from faceflow.tracking.context import TrackingContext
from real_frames import BROW_LANDMARKS, read_rgb_frames
from support.videos import encode_video, track_to_table

FPS = 10
VIDEO_SECONDS = 82
REACTION_LATENCY_SECONDS = 0.3
REACTION_SECONDS = 0.8


class FinishedRun(NamedTuple):
    directory: Path
    config: dict
    stderr: str

    @property
    def results_directory(self):
        return self.directory / "results" / "cit"


def simulate_fast_events(rng):
    """Return the events of four questions that are presented six times each, with 1.6 s for an item."""
    rows = []
    for presentation, question in enumerate(rng.permutation(np.repeat(list("abcd"), 6))):
        for trial_type in rng.permutation(["critical", "control"]):
            rows.append({"question": question, "presentation": presentation, "trial_type": trial_type})
    return pd.DataFrame(rows).assign(response="no", onset=2 + 1.6 * np.arange(len(rows)), duration=1.4)


def compute_reaction_amplitudes(times, events):
    """Return the amplitude at each of `times` of a half sine wave after every critical item."""
    delays = times[:, None] - events.loc[events["trial_type"] == "critical", "onset"].to_numpy()
    phases = (delays - REACTION_LATENCY_SECONDS) / REACTION_SECONDS
    return (np.sin(np.pi * phases) * ((phases > 0) & (phases < 1))).sum(axis=1, dtype=np.float32)


def write_videos(directory, events, clip_path, face_model):
    """Write a video with raised brows after critical items, one without, a truncated one and an empty one."""
    frames = read_rgb_frames(clip_path)[::3]
    context = TrackingContext({"tracker": "mesh", "fps": 0, "crops": None}, [face_model])
    _, record = track_to_table(encode_video(directory / "real.mp4", frames), context)
    with h5py.File(record["files"]["tracks"]) as file:
        brow_fields = [
            build_displacement_field(frames[0].shape, landmarks[BROW_LANDMARKS], (0, -4), 14)
            for landmarks in file["landmarks"]
        ]

    # The clip, a real face that smiles and relaxes, is played back and forth.
    times = np.arange(VIDEO_SECONDS * FPS) / FPS
    frame_indices = np.abs(np.arange(len(times)) % (2 * len(frames) - 2) - len(frames) + 1)
    amplitudes = compute_reaction_amplitudes(times, events)
    reacting_frames = (
        warp_image(frames[index], amplitude * brow_fields[index])
        for index, amplitude in zip(frame_indices, amplitudes, strict=True)
    )
    encode_video(directory / "reacting.mp4", reacting_frames, FPS)
    neutral_path = encode_video(directory / "neutral.mkv", (frames[index] for index in frame_indices), FPS)
    neutral_bytes = neutral_path.read_bytes()
    (directory / "truncated.mkv").write_bytes(neutral_bytes[: len(neutral_bytes) // 2])
    (directory / "empty.mp4").write_bytes(b"")
    return ("reacting.mp4", "neutral.mkv", "truncated.mkv", "empty.mp4")


@pytest.fixture(scope="module")
def finished_run(clips, face_model, run_workflow, tmp_path_factory):
    directory = tmp_path_factory.mktemp("lab")
    events = simulate_fast_events(np.random.default_rng(0))
    events.to_csv(directory / "events.tsv", sep="\t", index=False)
    file_names = write_videos(directory, events, clips / "single_face.mp4", face_model)
    rows = "".join(f"{Path(name).stem},{name},events.tsv\n" for name in file_names)
    (directory / "s.csv").write_text("subject,recording,events\n" + rows)
    config = {
        "cit": {"samples": "s.csv", "permutations": 999},
        "faces": {"model": str(face_model), "segment_seconds": 30},
    }
    run = run_workflow(directory, config, "cit_report")
    assert run.returncode == 0, run.stderr
    return FinishedRun(directory, config, run.stderr)


def test_only_the_reaction_injected_into_the_frames_is_detected(finished_run):
    decisions = pd.read_csv(finished_run.results_directory / "decisions.tsv", sep="\t", index_col="subject")
    assert decisions["detected"].to_dict() == {"reacting": True, "neutral": False, "truncated": False, "empty": False}
    reactions = pd.read_csv(finished_run.results_directory / "reactions.tsv", sep="\t")
    reactions = reactions.query("subject == 'reacting' and kind == 'level'")
    peak = reactions.loc[reactions["difference"].idxmax()]
    assert peak["channel"].startswith("brow")
    assert 0.3 < peak["time"] < 1.1


def test_corrupt_videos_are_reported_and_no_crops_are_stored(finished_run):
    page = (finished_run.results_directory / "report.html").read_text(encoding="utf-8")
    assert "The file is empty." in page
    assert "It is cut off after" in page
    assert "empty.mp4: the file is empty" in "".join(finished_run.stderr.splitlines()[-8:])
    assert not {"crops", "flow"} & {path.name for path in finished_run.results_directory.iterdir()}


def test_new_subject_reruns_no_other_subject(finished_run, run_workflow):
    with (finished_run.directory / "s.csv").open("a") as sheet:
        sheet.write("new,real.mp4,events.tsv\n")
    dry_run = run_workflow(finished_run.directory, finished_run.config, "--dry-run").stdout
    assert dry_run.count("rule cit_read_subject:") == 1
    assert dry_run.count("rule track_segment:") == 0


def test_haar_tracker_is_refused_before_any_job(tmp_path, run_workflow):
    (tmp_path / "a.mp4").touch()
    (tmp_path / "a.tsv").touch()
    (tmp_path / "s.csv").write_text("subject,recording,events\nann,a.mp4,a.tsv\n")
    run = run_workflow(tmp_path, {"cit": {"samples": "s.csv"}, "faces": {"tracker": "haar"}})
    assert "cit needs blendshapes" in run.stderr
    assert not (tmp_path / "results").exists()
