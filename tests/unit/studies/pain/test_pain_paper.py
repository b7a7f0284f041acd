"""The fast paths of the pain paper's method against its reference implementation."""

import numpy as np
import pytest
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import ParameterGrid
from sklearn.svm import SVR

from faceflow.evaluation.labeled_rows import LabeledRows
from faceflow.evaluation.splits import split_by_groups
from faceflow.studies.pain import svr
from faceflow.studies.pain.methods import paper
from faceflow.studies.pain.mixture import fit_mixture
from pain_cohort import build_dataset
from reference import pain_paper as reference
from support.cohorts import SETTINGS, predict_held_out_outputs, simulate_pain_cohort

SMALL_GRID = {"C": [1.0, 5, 50], "epsilon": [0.01, 1], "gamma": [0.1, 3]}
SMALL_GRID_ARRAYS = tuple(np.array(values) for values in SMALL_GRID.values())


def test_mixture_and_fisher_vectors_equal_the_reference():
    frames = np.random.default_rng(0).gamma(2, 1, (5000, 3))
    mixture = fit_mixture(frames, 5, 7)
    expected_mixture = GaussianMixture(5, random_state=7).fit(frames)
    assert mixture.covariances == pytest.approx(expected_mixture.covariances_, abs=1e-8)
    assert mixture.compute_bic(frames) == pytest.approx(expected_mixture.bic(frames))

    vector_sum, histogram = mixture.sum_fisher_vectors(frames[:200])
    expected_vectors = reference.compute_fisher_vectors(expected_mixture, frames[:200])
    magnitudes = np.abs(expected_vectors)
    assert vector_sum == pytest.approx(expected_vectors.sum(axis=0), abs=1e-4)
    assert histogram == pytest.approx(magnitudes.sum(axis=(0, 2)) / magnitudes.sum(), abs=1e-6)


def test_grid_is_the_published_one():
    assert [list(values) for values in svr.GRID] == list(reference.GRID.values())


def test_every_grid_point_equals_a_scikit_learn_svr():
    rng = np.random.default_rng(0)
    training_x = rng.normal(0, 0.3, (40, 5))
    test_x = rng.normal(0, 0.3, (9, 5))
    vas = rng.integers(11, size=40).astype(float)
    predictions = svr.fit_svr_grid(SMALL_GRID_ARRAYS, False, LabeledRows(training_x, vas, vas, vas)).predict(test_x)
    expected = [SVR(**point).fit(training_x, vas).predict(test_x) for point in ParameterGrid(SMALL_GRID)]
    assert predictions == pytest.approx(np.transpose(expected), abs=5e-3)


@pytest.mark.parametrize(
    "settings",
    [
        {"threshold_neutral": 0.4},
        {"threshold_neutral": 0.4, "weighted_samples": True},
        {"fit_by_bic": True, "n_kernels_GMM": [1, 5], "threshold_neutral": [1, 0.35]},
    ],
)
def test_unrounded_predictions_equal_the_reference(settings, monkeypatch):
    monkeypatch.setattr(svr, "GRID", SMALL_GRID_ARRAYS)
    monkeypatch.setattr(paper, "round_to_vas", lambda scores: scores)
    sequences, vas, subjects = simulate_pain_cohort()
    folds = split_by_groups(subjects).select_fold(2)
    outputs = predict_held_out_outputs("pain", "paper", build_dataset(sequences, vas, subjects), folds, **settings)
    expected = reference.predict_scores(
        sequences, vas, subjects, subjects != 2, SETTINGS["pain"] | settings, SMALL_GRID
    )
    assert outputs["paper"][:, 0] == pytest.approx(expected, abs=0.01)


def test_fold_with_only_neutral_kernels_predicts_the_training_median():
    dataset = build_dataset(*simulate_pain_cohort())
    outputs = predict_held_out_outputs("pain", "paper", dataset, threshold_neutral=0, thresholds_neutral_to_test=[])
    medians = [np.median(dataset.y[dataset.subject != subject]) for subject in dataset.subject]
    assert outputs["paper"][:, 0] == pytest.approx(np.rint(medians))


def test_speed_is_not_computed_across_a_gap():
    sequence = build_dataset(*simulate_pain_cohort()).get_feature_values("landmarks")[0]
    assert len(paper.compute_speeds(np.delete(sequence, [20, 21], axis=0), [5])) == len(sequence) - 4
