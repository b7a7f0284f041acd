"""Estimates from cross-validated predictions, whose folds share their training subjects."""

import numpy as np
import pytest
from scipy.stats import pearsonr

from faceflow.evaluation.metrics import compute_correlation, compute_icc
from faceflow.statistics.classification import estimate_auc, estimate_balanced_accuracy
from faceflow.statistics.regression import estimate_agreement
from faceflow.statistics.sample import ClusteredSample, build_classification_sample

SUBJECTS = np.arange(10).repeat(8)
SAMPLE = ClusteredSample(SUBJECTS, is_cross_validated=True)


def simulate_scores(rng):
    return rng.normal(size=10)[SUBJECTS] + rng.normal(size=len(SUBJECTS))


@pytest.mark.parametrize("metric", [compute_correlation, compute_icc])
def test_predicting_the_training_mean_has_no_agreement(metric):
    truth = simulate_scores(np.random.default_rng(0))
    predicted = np.array([truth[subject != SUBJECTS].mean() for subject in SUBJECTS])
    assert pearsonr(truth, predicted).statistic < -0.5
    assert estimate_agreement(metric, truth, predicted, SUBJECTS, SAMPLE).value == pytest.approx(0, abs=1e-6)


def test_correlation_of_an_informative_model_is_pearson_r():
    rng = np.random.default_rng(0)
    truth = simulate_scores(rng)
    predicted = truth + rng.normal(size=len(truth))
    estimate = estimate_agreement(compute_correlation, truth, predicted, SUBJECTS, SAMPLE)
    assert estimate.value == pytest.approx(pearsonr(truth, predicted).statistic)
    assert 0 < estimate.ci_low < estimate.value < estimate.ci_high < 1


@pytest.mark.parametrize("has_subject_level_labels", [True, False])
def test_inference_without_refitting_keeps_the_significance_level(has_subject_level_labels):
    """The worst case for fixed predictions: a nearest-mean classifier with each of 12 subjects held out."""
    rng = np.random.default_rng(0)
    subjects = np.arange(12).repeat(6)
    truth = (subjects if has_subject_level_labels else np.arange(72)) % 2 == 0
    sample = build_classification_sample(truth, subjects)
    is_training = subjects[:, None] != subjects
    positive_weights = (is_training & truth) / (is_training & truth).sum(axis=1, keepdims=True)
    negative_weights = (is_training & ~truth) / (is_training & ~truth).sum(axis=1, keepdims=True)
    estimates = []
    for _ in range(200):
        x = rng.normal(size=(12, 2, 10))[subjects, truth.astype(int)] + rng.normal(size=(72, 10))
        scores = ((x - negative_weights @ x) ** 2 - (x - positive_weights @ x) ** 2).sum(axis=1)
        estimates += [estimate_auc(truth, scores, sample, 0), estimate_balanced_accuracy(truth, scores > 0, sample, 0)]
    assert np.mean([estimate.p_value <= 0.05 for estimate in estimates]) <= 0.06
    assert np.mean([estimate.ci_low <= 0.5 <= estimate.ci_high for estimate in estimates]) >= 0.95
