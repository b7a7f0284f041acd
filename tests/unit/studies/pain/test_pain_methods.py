"""The pain study's `faceflow` method, its baselines and its protocols."""

from dataclasses import replace

import numpy as np
import pytest

from faceflow.evaluation.metrics import compute_icc
from faceflow.studies.pain.splits import assign_folds
from faceflow.studies.pain.trajectories import compute_trajectory
from pain_cohort import build_dataset, simulate_sequences
from support.cohorts import predict_held_out_outputs, simulate_pain_cohort


def compute_held_out_mae(dataset, method, **settings):
    group = "faceflow" if method == "faceflow" else "baselines"
    predictions = predict_held_out_outputs("pain", group, dataset, **settings)[method][:, 0]
    return np.abs(predictions - dataset.y).mean()


def test_faceflow_halves_the_error_of_the_median():
    dataset = build_dataset(*simulate_pain_cohort(subject_count=10, sequences_per_subject=6, frame_range=(90, 200)))
    assert compute_held_out_mae(dataset, "faceflow") < compute_held_out_mae(dataset, "median") / 2


@pytest.mark.parametrize("protocol", ["Leave-One-Subject-Out", "Leave-One-Sequence-Out"])
def test_faceflow_does_not_learn_the_subjects_identity(protocol):
    rng = np.random.default_rng(0)
    subjects = np.arange(40) % 10
    expression_intensities = rng.uniform(0, 10, 10)[subjects]
    unrelated_vas = rng.integers(11, size=10)[subjects].astype(float)
    dataset = build_dataset(
        simulate_sequences(rng, expression_intensities, subjects, (60, 120)), unrelated_vas, subjects
    )
    median_mae = compute_held_out_mae(dataset, "median", cross_val_protocol=protocol)
    assert compute_held_out_mae(dataset, "faceflow", cross_val_protocol=protocol) >= 0.95 * median_mae


def test_trajectory_is_invariant_to_translation_scale_rotation_and_frame_rate():
    dataset = build_dataset(*simulate_pain_cohort(frame_range=(120, 121)))
    sequence = dataset.get_feature_values("landmarks")[0].astype(float)
    transformed = sequence.copy()
    transformed[:, 1:] = (sequence[:, 1:].copy().view(complex) * (2 + 1j) + 300).view(float)
    expected = compute_trajectory(sequence).displacements
    assert compute_trajectory(transformed).displacements == pytest.approx(expected, abs=1e-5)
    assert compute_trajectory(sequence[::2]).displacements[:39] == pytest.approx(expected[:39], abs=0.015)


def test_clip_length_predicts_a_score_that_depends_on_duration():
    dataset = build_dataset(*simulate_pain_cohort())
    assert compute_held_out_mae(replace(dataset, seconds=np.exp(dataset.y / 5)), "clip_length") < 0.2


@pytest.mark.parametrize(
    ("protocol", "fold_count", "has_subject_overlap"),
    [("Leave-One-Subject-Out", 6, False), ("5-fold-cross-validation", 5, False), ("Leave-One-Sequence-Out", 30, True)],
)
def test_only_by_sequence_trains_on_the_test_subject(protocol, fold_count, has_subject_overlap):
    dataset = build_dataset(*simulate_pain_cohort())
    _, folds = assign_folds(dataset, {"cross_val_protocol": protocol, "seed": 0})
    splits = list(folds.iter_splits())
    assert len(splits) == fold_count
    for _, training_indices, test_indices in splits:
        overlap = set(dataset.subject[training_indices]) & set(dataset.subject[test_indices])
        assert bool(overlap) == has_subject_overlap


def test_icc_equals_the_analysis_of_variance():
    ratings = np.random.default_rng(0).normal(size=(30, 2)) @ [[1, 0.8], [0, 0.4]] + (0, 3)
    row_mean_square = 2 * ratings.mean(axis=1).var(ddof=1)
    residuals = ratings - ratings.mean(axis=1, keepdims=True) - ratings.mean(axis=0) + ratings.mean()
    error_mean_square = (residuals**2).sum() / 29
    expected = (row_mean_square - error_mean_square) / (row_mean_square + error_mean_square)
    assert compute_icc(*ratings.T, np.ones(30)) == pytest.approx(expected)
