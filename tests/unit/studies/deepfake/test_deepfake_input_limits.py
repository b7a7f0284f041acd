"""New videos whose frame rate or face size the detector was not trained on."""

from dataclasses import replace

import numpy as np
import pytest

from deepfake_cohort import cut_takes
from faceflow.analysis.prediction import save_predictor
from faceflow.simulation.manipulations import POSITION_JITTER, apply_manipulation
from faceflow.studies.deepfake.crop_layout import CROP_SETTINGS
from faceflow.studies.deepfake.input_limits import find_unstable_verdicts
from faceflow.studies.deepfake.prediction import build_prediction_tables
from faceflow.studies.deepfake.predictor import PREDICTOR
from faceflow.tracking.context import TrackingContext
from predict_stability import extract_video_features, generate_variants

VARIANTS = ("30 fps", "25 fps", "12 fps", "25 fps stored as 30", "15 fps stored as 30", "size 0.2")
SOURCE_FRAME_COUNT = 104  # leaves VIDEO_FRAME_COUNT at 12 fps
VIDEO_FRAME_COUNT = 42  # one window


@pytest.fixture(scope="module")
def real_take(shared, face_model):
    """The frames of one real clip, and the face's ROI in each."""
    (take,) = cut_takes(
        shared / "data", face_model, ["clips/expressive.mp4"], "largest", SOURCE_FRAME_COUNT, 1, SOURCE_FRAME_COUNT
    )
    return take


@pytest.fixture(scope="module")
def tracking(face_model):
    return TrackingContext({"tracker": "mesh", "fps": 30, "crops": CROP_SETTINGS}, [face_model])


@pytest.fixture(scope="module")
def model_path(real_take, tracking, tmp_path_factory):
    """A detector that is trained on the real clip and a fake of it."""
    directory = tmp_path_factory.mktemp("detector")
    frames, rois = (values[:VIDEO_FRAME_COUNT] for values in real_take)
    fake_frames = list(apply_manipulation(POSITION_JITTER, frames, rois, np.random.default_rng(0)))
    dataset = extract_video_features(directory, {"a-real": (frames, 30), "a-fake": (fake_frames, 30)}, tracking)
    save_predictor(directory / "model", PREDICTOR, dataset, {"seed": 0, "fps": 30})
    return directory / "model"


@pytest.fixture(scope="module")
def variants(real_take, tracking, tmp_path_factory):
    """The features of the VARIANTS of the real clip."""
    source_frames, _ = real_take
    videos = {
        f"{name}-real": (frames[:VIDEO_FRAME_COUNT], fps)
        for name, frames, fps in generate_variants(source_frames)
        if name in VARIANTS
    }
    return extract_video_features(tmp_path_factory.mktemp("variants"), videos, tracking)


def test_subsampled_real_clip_is_real_or_has_no_verdict(model_path, variants):
    tables, _ = build_prediction_tables(model_path, variants, 0)
    predictions = tables["new_predictions"].set_index("subject")
    stable_variants = ["25 fps", "25 fps stored as 30", "30 fps"]
    assert predictions["predicted"].dropna().to_dict() == dict.fromkeys(stable_variants, "real")
    assert list(predictions["score"].dropna().index) == stable_variants
    assert "is 12 frames a second, and the model was trained on 30." in predictions.loc["12 fps", "note"]
    assert "without repeated frames" in predictions.loc["15 fps stored as 30", "note"]
    assert "face's height" in predictions.loc["size 0.2", "note"]
    assert tables["new_timeline"]["id"].nunique() == 3
    assert set(tables["new_metrics"]["n"]) == {3}


def test_no_video_within_the_limits_gives_only_notes(model_path, variants):
    dataset = replace(variants, properties={"frame_rate": np.full(len(variants), 60.0)})
    tables, _ = build_prediction_tables(model_path, dataset, 0)
    assert tables["new_predictions"]["note"].str.contains("is 60 frames a second").all()
    assert tables["new_timeline"].empty
    assert tables["new_metrics"].empty


def test_marginal_fake_at_a_lower_rate_has_no_verdict(variants):
    dataset = replace(variants, properties={"frame_rate": np.array([25, 25, 25, 30, 35, 29.97])})
    log_odds = np.array([0.3, 3, -0.3, 0.3, 0.3, 0.3])
    reasons = find_unstable_verdicts(dataset, log_odds, {"training_ranges": {"frame_rate": [30, 30]}})
    assert [bool(reason) for reason in reasons] == [True, False, False, False, False, False]
