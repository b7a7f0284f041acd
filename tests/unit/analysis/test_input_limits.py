"""New recordings whose frame rate the emotion and pain models were not trained on."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from faceflow.analysis.dataset import load_clips, save_clips
from faceflow.analysis.feature_store import collect_recording_features
from faceflow.analysis.input_limits import compute_training_ranges
from faceflow.analysis.prediction import predict_clips, save_predictor
from faceflow.io.landmarks import COORDINATE_NAMES
from faceflow.studies.deepfake.input_limits import INPUT_LIMITS as DEEPFAKE_INPUT_LIMITS
from faceflow.studies.registry import get_study
from support.predictive_studies import get_analysis, simulate_clips


def set_frame_rates(clips, frame_rates):
    return replace(clips, properties={"frame_rate": np.resize(np.array(frame_rates, float), len(clips))})


@pytest.mark.parametrize(
    ("study_name", "training_rate", "accepted_rates", "rejected_rates"),
    [
        ("emotion", 30, [7.5, 12, 25, 120], [5, 2]),
        ("emotion", 5, [4, 6], [30, 2]),
        ("emotion", None, [10, 60], [5]),
        ("pain", 30, [5, 12, 25, 120], [3, 1]),
        ("pain", None, [5, 60], [2]),
    ],
)
def test_only_rates_that_change_the_prediction_are_rejected(
    tmp_path, study_name, training_rate, accepted_rates, rejected_rates
):
    """A `training_rate` of None gives a model with no stored range, as release 0.1.0 saved it."""
    analysis = get_analysis(study_name)
    predictor = analysis.load_predictor()
    model_path = tmp_path / "model"
    clips = simulate_clips(study_name)
    training_clips = set_frame_rates(clips, [training_rate]) if training_rate else clips
    save_predictor(model_path, predictor, training_clips, {"seed": 0, "fps": 0})
    expected = predict_clips(model_path, predictor, analysis.outcome, clips)[0]["predicted"]

    new_clips = set_frame_rates(clips, accepted_rates + rejected_rates)
    table, _ = predict_clips(model_path, predictor, analysis.outcome, new_clips)
    is_rejected = np.isin(new_clips.properties["frame_rate"], rejected_rates)
    assert table["predicted"][~is_rejected].tolist() == expected[~is_rejected].tolist()
    assert table[is_rejected].drop(columns=["id", "subject", "note"]).isna().all(axis=None)
    assert table["note"].str.startswith("No prediction: its frame rate is").tolist() == is_rejected.tolist()


@pytest.mark.parametrize(("study_name", "extractor_name"), [("emotion", "summaries"), ("pain", "landmarks")])
def test_frame_rate_of_an_export_is_stored_with_its_features(tmp_path, study_name, extractor_name):
    values = np.random.default_rng(0).uniform(size=(20, len(COORDINATE_NAMES) + 1))
    table = pd.DataFrame(values, columns=[*COORDINATE_NAMES, "jawOpen"]).assign(time=np.arange(20) / 4)
    table.to_csv(tmp_path / "a.csv", index=False)
    record = {"path": str(tmp_path / "a.csv"), "fps": None, "face_id": None, "sequence": None}
    extracted_record = get_study(study_name).get_extractor(extractor_name).extract(tmp_path / "a.h5", record, {})
    clips = collect_recording_features([{"id": "a"}], {extractor_name: {"a": extracted_record}}, is_new=True)
    save_clips(tmp_path / "features.h5", clips)
    assert load_clips(tmp_path / "features.h5").properties["frame_rate"] == pytest.approx([4])


def test_rare_or_fake_training_videos_do_not_widen_the_range():
    frame_rates = [12] + [25] * 19 + [12] * 10
    clips = replace(set_frame_rates(simulate_clips("pain"), frame_rates), target=np.repeat(["real", "fake"], [20, 10]))
    assert compute_training_ranges(clips, DEEPFAKE_INPUT_LIMITS) == {"frame_rate": [25, 25]}
