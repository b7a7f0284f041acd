"""Estimates from a classifier's held-out predictions. `sample` comes from `build_classification_sample`."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.stats import rankdata

from faceflow.evaluation.metrics import compute_auc, compute_balanced_accuracy, compute_weighted_mean
from faceflow.statistics.intervals import (
    Estimate,
    compute_effect_p_value,
    estimate_fraction,
    estimate_paired_difference,
)
from faceflow.statistics.label_permutation import compute_min_p_value
from faceflow.statistics.sample import ClusteredSample, Statistic


def estimate_accuracy(truth: np.ndarray, predicted: np.ndarray, sample: ClusteredSample) -> Estimate:
    """Estimate the fraction of correct rows. It has no test, since its chance level depends on the class mix."""
    return estimate_fraction(partial(compute_weighted_mean, truth == predicted), replace(sample, row_weights=1.0))


def estimate_recall(truth: np.ndarray, predicted: np.ndarray, sample: ClusteredSample, label: int) -> Estimate:
    """Estimate the fraction of the rows of class `label` that are predicted correctly."""
    has_label = truth == label
    class_sample = replace(sample, subjects=sample.subjects[has_label])
    return estimate_accuracy(truth[has_label], predicted[has_label], class_sample)


def estimate_balanced_accuracy(
    truth: np.ndarray, predicted: np.ndarray, sample: ClusteredSample, seed: int
) -> Estimate:
    """Estimate the mean recall, and test it against chance without refitting."""
    classes, class_indices = np.unique(truth, return_inverse=True)
    prediction_rates = np.array([np.mean(predicted == label) for label in classes])
    effects = sample.row_fractions * ((truth == predicted) - prediction_rates[class_indices])
    statistic = partial(compute_balanced_accuracy, truth, predicted)
    return _estimate_above_chance(statistic, effects, truth, sample, 1 / len(classes), seed)


def estimate_auc(truth: np.ndarray, scores: np.ndarray, sample: ClusteredSample, seed: int) -> Estimate:
    """Estimate the AUC of `scores` for boolean `truth`, and test it against 0.5 without refitting."""
    effects = _compute_auc_effects(truth, scores)
    return _estimate_above_chance(partial(compute_auc, truth, scores), effects, truth, sample, 0.5, seed)


def estimate_balanced_accuracy_difference(
    truth: np.ndarray, predicted: np.ndarray, comparison: np.ndarray, sample: ClusteredSample, seed: int
) -> Estimate:
    """Estimate the balanced accuracy of `predicted` less that of `comparison`."""

    def compute_difference(weights: np.ndarray) -> np.ndarray:
        balanced_accuracy = compute_balanced_accuracy(truth, predicted, weights)
        return balanced_accuracy - compute_balanced_accuracy(truth, comparison, weights)

    effects = sample.row_fractions * ((truth == predicted).astype(float) - (truth == comparison))
    return estimate_paired_difference(compute_difference, effects, sample, seed, max_magnitude=1)


def estimate_auc_difference(
    truth: np.ndarray, scores: np.ndarray, comparison: np.ndarray, sample: ClusteredSample, seed: int
) -> Estimate:
    """Estimate the AUC of `scores` less that of `comparison`."""

    def compute_difference(weights: np.ndarray) -> np.ndarray:
        return compute_auc(truth, scores, weights) - compute_auc(truth, comparison, weights)

    effects = _compute_auc_effects(truth, scores) - _compute_auc_effects(truth, comparison)
    return estimate_paired_difference(compute_difference, effects, sample, seed, max_magnitude=1)


def get_constant_estimate(class_count: int) -> Estimate:
    """Return the balanced accuracy of a constant prediction, which is exactly chance in any sample."""
    chance = 1 / class_count
    return Estimate(chance, chance, chance, 1.0)


def _estimate_above_chance(
    statistic: Statistic, effects: np.ndarray, truth: np.ndarray, sample: ClusteredSample, chance: float, seed: int
) -> Estimate:
    """Estimate `statistic` with the most conservative p value. `effects` sum to the statistic less `chance`."""
    estimate = estimate_fraction(statistic, sample, chance)
    min_p_value = compute_min_p_value(truth, sample.subject_indices[:, 0])
    p_values = [estimate.p_value, compute_effect_p_value(effects, sample, seed), min_p_value]
    return replace(estimate, p_value=float(np.max(p_values)))


def _compute_auc_effects(truth: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Return each row's contribution to the AUC less 0.5."""
    centered_ranks = rankdata(scores) - (len(truth) + 1) / 2
    return (truth - truth.mean()) * centered_ranks / (truth.sum() * (~truth).sum())
