from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import save_file

from faceflow.analysis.prediction import predict_clips, save_predictor
from faceflow.errors import InputError
from support.cohorts import build_emotion_clips, simulate_emotion_table
from support.predictive_studies import PREDICTIVE_STUDIES, get_analysis, simulate_clips

SETTINGS = {"seed": 0, "tracker": "mesh", "fps": 0}


@pytest.fixture(scope="module")
def model_paths(tmp_path_factory):
    paths = {name: tmp_path_factory.mktemp(name) / "predictor.safetensors" for name in PREDICTIVE_STUDIES}
    for study_name, path in paths.items():
        save_predictor(path, get_analysis(study_name).load_predictor(), simulate_clips(study_name), SETTINGS)
    return paths


def apply_predictor(path, study_name, clips):
    analysis = get_analysis(study_name)
    return predict_clips(path, analysis.load_predictor(), analysis.outcome, clips)


@pytest.mark.parametrize("study_name", PREDICTIVE_STUDIES)
def test_saved_model_matches_fitted_model_in_any_column_order(model_paths, study_name):
    analysis = get_analysis(study_name)
    predictor = analysis.load_predictor()
    training_clips = simulate_clips(study_name)
    new_clips = simulate_clips(study_name, seed=1)
    extractor_name = new_clips.primary_extractor
    training_x = predictor.build_features(training_clips.get_feature_values(extractor_name))
    model = predictor.fit(len(training_clips.classes), 0, training_clips.to_labeled_rows(training_x))
    outputs = model.predict(predictor.build_features(new_clips.get_feature_values(extractor_name)))
    expected = analysis.outcome.build_prediction_columns(outputs, training_clips.classes)["predicted"]

    feature_set = new_clips.features[extractor_name]
    reversed_set = feature_set | {"values": feature_set["values"][:, ::-1], "names": feature_set["names"][::-1]}
    reversed_clips = replace(new_clips, features={extractor_name: reversed_set}, simulated=False)
    table, is_simulated = apply_predictor(model_paths[study_name], study_name, reversed_clips)
    assert list(table["predicted"]) == list(expected)
    assert table["predicted"].nunique() > 2
    assert is_simulated


def test_recordings_of_another_kind_are_rejected(model_paths):
    clips = simulate_clips("pain", seed=1)
    with pytest.raises(InputError, match="trained on the kind '66 landmarks', but 29 is of the kind '478 landmarks'"):
        apply_predictor(model_paths["pain"], "pain", replace(clips, kind=np.full(len(clips), "478 landmarks")))


def test_model_of_another_study_is_rejected(model_paths):
    with pytest.raises(InputError, match="it is a model of the emotion study"):
        apply_predictor(model_paths["emotion"], "pain", simulate_clips("pain", seed=1))


def test_missing_feature_is_rejected(model_paths):
    clips = build_emotion_clips(simulate_emotion_table().drop(columns="f5"))
    with pytest.raises(InputError, match=r"lack 1 of the features .*: f2: maximum"):
        apply_predictor(model_paths["emotion"], "emotion", clips)


@pytest.mark.parametrize(
    ("file_name", "message"),
    [
        ("truncated", "not a complete faceflow model"),
        ("missing", "not a complete faceflow model"),
        ("newer_format", "version is 2"),
    ],
)
def test_unreadable_model_is_rejected(model_paths, tmp_path, file_name, message):
    (tmp_path / "truncated").write_bytes(model_paths["pain"].read_bytes()[:-9])
    save_file({}, tmp_path / "newer_format", {"format_version": "2"})
    with pytest.raises(InputError, match=message):
        apply_predictor(tmp_path / file_name, "pain", simulate_clips("pain", seed=1))
