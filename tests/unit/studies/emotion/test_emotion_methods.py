import numpy as np
import pytest
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.naive_bayes import GaussianNB

from faceflow.analysis.feature_store import collect_table_features
from faceflow.analysis.splits import assign_stratified_folds
from faceflow.evaluation.splits import split_by_groups
from faceflow.studies.emotion.methods import paper
from faceflow.studies.emotion.study import STUDY
from reference import emotion as reference
from support.cohorts import SETTINGS, build_emotion_clips, predict_held_out_outputs, simulate_emotion_table

LABELS = ("glad", "mad", "sad")


def compute_accuracies(clips, group_name="faceflow"):
    outputs = predict_held_out_outputs("emotion", group_name, clips)
    return {method: np.mean(scores.argmax(axis=1) == clips.y) for method, scores in outputs.items()}


def mark_subject_label(table):
    """Return a mask of the rows that have the label at their subject's number, modulo the number of labels."""
    return table["label"] == table["subject"].map(lambda subject: LABELS[int(subject[1:]) % len(LABELS)])


@pytest.mark.parametrize("max_kernel_rows", [8000, 0])
def test_paper_classifiers_match_scikit_learn(max_kernel_rows, monkeypatch):
    monkeypatch.setattr(paper, "MAX_PRECOMPUTED_KERNEL_ROWS", max_kernel_rows)
    clips = build_emotion_clips(simulate_emotion_table(effect=0.5))
    x = clips.get_feature_values("histograms")
    folds = PredefinedSplit(assign_stratified_folds(clips, SETTINGS["emotion"]).test_fold)
    references = {
        "paper": (reference.create_svm(), x[:, ::2]),
        "paper_max": (reference.create_svm(), x[:, 1::2]),
        "paper_bayes": (GaussianNB(), x[:, ::2]),
        "paper_bayes_max": (GaussianNB(), x[:, 1::2]),
    }
    outputs = predict_held_out_outputs("emotion", "paper", clips)
    for method, (estimator, features) in references.items():
        expected = cross_val_predict(estimator, features, clips.y, cv=folds)
        assert np.array_equal(outputs[method].argmax(axis=1), expected), method


def test_faceflow_exceeds_paper_svm_on_ravdess(shared):
    clips = collect_table_features(STUDY, shared / "data" / "emotion" / "ravdess_action_units.csv")
    accuracies = compute_accuracies(clips) | compute_accuracies(clips, "paper")
    assert accuracies["faceflow"] > accuracies["paper"] > 0.5
    assert accuracies["faceflow_calibrated"] > accuracies["paper_calibrated"] > accuracies["paper"]
    assert accuracies["faceflow_calibrated"] > accuracies["faceflow"]


def test_uninformative_features_give_chance_accuracy():
    clips = build_emotion_clips(simulate_emotion_table(subject_count=15, clips_per_subject=30, effect=0))
    assert list(compute_accuracies(clips).values()) == pytest.approx([1 / 3] * 2, abs=0.06)


def test_calibration_allows_class_proportions_to_differ_between_subjects():
    table = simulate_emotion_table(subject_count=12, clips_per_subject=30, effect=2)
    is_rare_label = mark_subject_label(table)
    clips = build_emotion_clips(table[~is_rare_label | (table.index % 30 < 3)])
    assert compute_accuracies(clips)["faceflow_calibrated"] > 0.95


@pytest.mark.parametrize("group_name", ["faceflow", "paper"])
def test_calibration_does_not_harm_new_subjects_with_other_class_proportions(group_name):
    """The first ten subjects train, with 20 clips of each label. The others have 20, 2 and 2."""
    table = simulate_emotion_table(subject_count=30, clips_per_subject=60, effect=0.7)
    subject_indices, clip_indices = np.divmod(table.index, 60)
    is_kept = (subject_indices < 10) | (clip_indices % 3 == subject_indices % 3) | (clip_indices < 6)
    clips = build_emotion_clips(table[is_kept])
    is_new = subject_indices[is_kept] >= 10
    outputs = predict_held_out_outputs("emotion", group_name, clips, split_by_groups(~is_new).select_fold(0))
    accuracies = {method: np.mean(scores.argmax(axis=1) == clips.y[is_new]) for method, scores in outputs.items()}
    assert accuracies[f"{group_name}_calibrated"] >= accuracies[group_name]


def test_subject_level_labels_are_not_calibrated():
    table = simulate_emotion_table(subject_count=9, effect=2)
    accuracies = compute_accuracies(build_emotion_clips(table[mark_subject_label(table)]))
    assert list(accuracies) == ["faceflow"]
    assert accuracies["faceflow"] > 0.85


@pytest.mark.parametrize("group_name", ["faceflow", "paper"])
@pytest.mark.parametrize("constant_columns", [["f5"], ["f0", "f1", "f2", "f3", "f4", "f5"]])
def test_constant_and_missing_values_are_tolerated(constant_columns, group_name):
    table = simulate_emotion_table(effect=2).assign(**dict.fromkeys(constant_columns, 1.0))
    table.loc[::9, "f4"] = np.nan
    best_accuracy = max(compute_accuracies(build_emotion_clips(table), group_name).values())
    if len(constant_columns) == 1:
        assert best_accuracy > 0.9
    else:
        assert best_accuracy < 0.4
