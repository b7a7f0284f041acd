"""The `faceflow` spotter, from video to events."""

import numpy as np
import pandas as pd
import pytest

import spotting_cohort as cohort
from faceflow import storage
from faceflow.flow.flow_file import write_flow
from faceflow.simulation.drawn_face import write_video
from faceflow.simulation.interview import render_interview_frames
from faceflow.studies.spotting.constants import REGIONS
from faceflow.studies.spotting.features import movements
from faceflow.studies.spotting.methods.tuning import SpotterParameters, select_events, tune_parameters
from faceflow.studies.spotting.pipeline import CROP_SETTINGS, FLOW_SETTINGS
from faceflow.tracking.context import TrackingContext
from support.videos import encode_video, track_to_table

INJECTED_MOVEMENTS = [
    {"onset": 1.0, "duration": 0.3, "pull": "brow raise", "pixels": 5, "sides": [-1, 1]},
    {"onset": 2.4, "duration": 1.2, "pull": "smile", "pixels": 7, "sides": [1]},
]


def prepare_record(video_path, model_path=None):
    """Track the video, compute its flow, and return its record."""
    settings = {"tracker": "mesh" if model_path else "haar", "fps": 30, "crops": CROP_SETTINGS}
    _, record = track_to_table(video_path, TrackingContext(settings, [model_path]))
    record["files"]["flow"] = video_path.with_suffix(".flow")
    write_flow(record["files"]["flow"], record["files"]["crops"], FLOW_SETTINGS)
    return record


def spot_events(record):
    candidates_path = record["files"]["flow"].with_suffix(".events")
    movements.write_candidates(candidates_path, record)
    candidates = pd.DataFrame(storage.load_tree(candidates_path)["candidates"])
    return select_events(SpotterParameters().adjust_candidates(candidates))


@pytest.mark.parametrize("fps", [25, 30, 200])
def test_injected_movements_are_spotted_at_every_frame_rate(tmp_path, fps):
    frames = render_interview_frames(3, np.random.default_rng(0), 4.5, INJECTED_MOVEMENTS, fps=fps)
    events = spot_events(prepare_record(encode_video(tmp_path / "a.mp4", frames, fps, crf="18")))
    assert list(events["kind"]) == ["micro", "macro"]
    assert [REGIONS[int(index)] for index in events["region"]] == ["brows", "mouth"]
    assert list(events["onset"]) == pytest.approx([1.0, 2.4], abs=0.15)
    assert list(events["apex"]) == pytest.approx([1.15, 3.0], abs=0.1)
    assert list(events["duration"]) == pytest.approx([0.3, 1.2], rel=0.3)
    assert abs(events["asymmetry"].iloc[0]) < 0.5 < events["asymmetry"].iloc[1]


def test_real_face_with_head_motion_and_blinks_yields_only_injected_events(tmp_path, shared, face_model, monkeypatch):
    face = cohort.load_face_image(shared / "data", face_model, "actor")
    injected = cohort.plan_movements(np.random.default_rng(5), 10, ("frown", "corners down")).assign(pixels=4)
    write_video(tmp_path / "a.mp4", cohort.render_frames(face, injected, seed=5, seconds=18, fps=30), 30)
    record = prepare_record(tmp_path / "a.mp4", face_model)
    apexes = list(spot_events(record)["apex"])
    assert apexes == pytest.approx(list(injected["onset"] + injected["duration"] / 2), abs=0.07)

    monkeypatch.setattr(movements, "BLOCK_SECONDS", 3)
    assert list(spot_events(record)["apex"]) == pytest.approx(apexes, abs=0.04)


def test_tuning_uses_only_training_recordings():
    """In recording `a` only the strong candidates are annotated, and in `b` all are."""
    onsets = np.arange(20.0)
    template = pd.DataFrame({"onset": onsets, "apex": onsets + 0.2, "duration": 0.4, "score": [1.3, 4.5] * 10})
    candidates = pd.concat([template.assign(id="a"), template.assign(id="b")])
    annotations = candidates.query("id == 'b' or score > 2")
    recordings = pd.DataFrame({"id": ["a", "b"], "rate": 30})
    assert 1.3 < tune_parameters(candidates, annotations, recordings[:1]).micro_threshold <= 4.5
    assert tune_parameters(candidates, annotations, recordings[1:]) == SpotterParameters()
