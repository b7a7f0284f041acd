from dataclasses import replace

import numpy as np
import pytest

from faceflow.studies.pain import svr
from support.cohorts import SETTINGS, predict_held_out_outputs
from support.predictive_studies import PREDICTIVE_STUDIES, get_analysis, simulate_clips


@pytest.fixture(params=PREDICTIVE_STUDIES)
def single_fold_study(request, monkeypatch):
    """A study's name, its clips, and its folds with only the first one tested."""
    monkeypatch.setattr(svr, "GRID", tuple(values[::4] for values in svr.GRID))
    study_name = request.param
    clips = simulate_clips(study_name)
    _, folds = get_analysis(study_name).load_design().assign_folds(clips, SETTINGS[study_name])
    return study_name, clips, folds.select_fold(0)


def predict_all_methods(study_name, clips, folds):
    outputs = {}
    for group in get_analysis(study_name).method_groups:
        outputs |= predict_held_out_outputs(study_name, group.name, clips, folds)
    return outputs


def test_predictions_depend_only_on_training_labels(single_fold_study):
    study_name, clips, folds = single_fold_study

    def predict_relabeled(row_mask):
        target = clips.target.copy()
        is_odd = np.arange(row_mask.sum()) % 2
        target[row_mask] = np.where(is_odd, np.sort(target)[-1], np.roll(target[row_mask], 1))
        return predict_all_methods(study_name, replace(clips, target=target), folds)

    original_outputs = predict_all_methods(study_name, clips, folds)
    test_relabeled_outputs = predict_relabeled(folds.test_fold == 0)
    training_relabeled_outputs = predict_relabeled(folds.test_fold != 0)
    outcome = get_analysis(study_name).outcome
    assert set(original_outputs) == set(outcome.method_names)
    del original_outputs[outcome.constant_method]  # a reference level of the full sample, which no method uses
    for method, outputs in original_outputs.items():
        assert np.array_equal(outputs, test_relabeled_outputs[method]), method
        assert not np.array_equal(outputs, training_relabeled_outputs[method]), method


def test_only_calibrated_methods_depend_on_other_test_clips(single_fold_study):
    study_name, clips, folds = single_fold_study
    other_test_clips = np.flatnonzero(folds.test_fold == 0)[1:]
    perturbed_features = {}
    for extractor_name, feature_set in clips.features.items():
        values = feature_set["values"]
        clip_indices = np.arange(len(clips)).repeat(feature_set.get("frames", 1))
        is_perturbed = np.isin(clip_indices, other_test_clips)[:, None] & (feature_set["names"] != "time")
        perturbed_features[extractor_name] = feature_set | {
            "values": np.where(is_perturbed, values + values % 3, values)
        }
    perturbed_outputs = predict_all_methods(study_name, replace(clips, features=perturbed_features), folds)
    for method, outputs in predict_all_methods(study_name, clips, folds).items():
        if not method.endswith("calibrated"):
            assert outputs[0] == pytest.approx(perturbed_outputs[method][0], abs=1e-12), method
