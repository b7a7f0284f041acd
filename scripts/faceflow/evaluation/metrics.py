"""Weighted classification and regression metrics.

A metric takes `truth` and `predicted` (or `score`) of shape (row_count,) and `weights` of shape (..., row_count).
It returns one value for each weight vector, so a jackknife is a single call. An undefined value is NaN.
"""

from collections.abc import Callable

import numpy as np

Metric = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]

MIN_COVARIANCE = 1e-24  # a smaller magnitude is rounding error


def compute_ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """Return the quotient, or NaN where `denominator` is 0."""
    return numerator / np.where(denominator == 0, np.nan, denominator)


def compute_weighted_mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the mean of `values` of shape (row_count,) for each weight vector."""
    return compute_ratio(weights @ values.astype(float), weights.sum(axis=-1))


def compute_accuracy(truth: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the fraction of rows whose predicted class is correct."""
    return compute_weighted_mean(truth == predicted, weights)


def compute_balanced_accuracy(truth: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the mean recall over the classes in `truth`."""
    recalls = [compute_accuracy(truth, predicted, weights * (truth == label)) for label in np.unique(truth)]
    return np.mean(recalls, axis=0)


def compute_auc(truth: np.ndarray, score: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the probability that a positive row scores above a negative row. A tie counts half."""
    positive_weights, negative_weights = _sum_weights_by_score(truth, score, weights)
    negative_weights_below = negative_weights.cumsum(axis=-1) - negative_weights / 2
    concordant_weight = (positive_weights * negative_weights_below).sum(axis=-1)
    return compute_ratio(concordant_weight, positive_weights.sum(axis=-1) * negative_weights.sum(axis=-1))


def compute_equal_error_rate(truth: np.ndarray, score: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the false negative rate at the point of the ROC curve where it equals the false positive rate."""
    positive_weights, negative_weights = _sum_weights_by_score(truth, score, weights)
    positive_fractions = compute_ratio(positive_weights, positive_weights.sum(axis=-1, keepdims=True))
    negative_fractions = compute_ratio(negative_weights, negative_weights.sum(axis=-1, keepdims=True))
    steps = positive_fractions + negative_fractions
    # The false negative rate less the false positive rate, with the threshold just above each score.
    rate_differences = steps.cumsum(axis=-1) - 1
    fractions_below_crossing = (1 - rate_differences / steps.clip(1e-12)).clip(0, 1)
    return (positive_fractions * fractions_below_crossing).sum(axis=-1)


def compute_cohens_d(truth: np.ndarray, score: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the mean score of the positive rows less that of the negative rows, in pooled standard deviations."""
    positive_weights = weights * (truth == 1)
    negative_weights = weights * (truth == 0)
    positive_squares = positive_weights.sum(axis=-1) * _compute_covariance(score, score, positive_weights)
    negative_squares = negative_weights.sum(axis=-1) * _compute_covariance(score, score, negative_weights)
    degrees_of_freedom = np.maximum(weights.sum(axis=-1) - 2, 0)
    pooled_deviation = np.sqrt(compute_ratio(positive_squares + negative_squares, degrees_of_freedom))
    difference = compute_weighted_mean(score, positive_weights) - compute_weighted_mean(score, negative_weights)
    return compute_ratio(difference, pooled_deviation)


def compute_mae(truth: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the mean absolute error."""
    return compute_weighted_mean(np.abs(truth - predicted), weights)


def compute_correlation(truth: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return Pearson's r."""
    variance_product = _compute_covariance(truth, truth, weights) * _compute_covariance(predicted, predicted, weights)
    return compute_ratio(_compute_covariance(truth, predicted, weights), np.sqrt(variance_product))


def compute_icc(truth: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return Shrout and Fleiss's intraclass correlation ICC(3,1), with `truth` and `predicted` as the two raters."""
    variance_sum = _compute_covariance(truth, truth, weights) + _compute_covariance(predicted, predicted, weights)
    return compute_ratio(2 * _compute_covariance(truth, predicted, weights), variance_sum)


def compute_roc_curve(truth: np.ndarray, score: np.ndarray, false_positive_rates: np.ndarray) -> np.ndarray:
    """Return the true positive rate at each of `false_positive_rates`, by linear interpolation."""
    thresholds = np.r_[np.inf, np.unique(score)[::-1]][:, None]
    curve_false_positive_rates = (score[truth == 0] >= thresholds).mean(axis=1)
    curve_true_positive_rates = (score[truth == 1] >= thresholds).mean(axis=1)
    return np.interp(false_positive_rates, curve_false_positive_rates, curve_true_positive_rates)


def _sum_weights_by_score(truth: np.ndarray, score: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the total weight of the positive rows, and of the negative rows, at each distinct score, ascending."""
    order = np.argsort(score)
    tie_starts = np.unique(score[order], return_index=True)[1]
    positive_weights = np.add.reduceat((weights * (truth == 1))[..., order], tie_starts, axis=-1)
    negative_weights = np.add.reduceat((weights * (truth == 0))[..., order], tie_starts, axis=-1)
    return positive_weights, negative_weights


def _compute_covariance(first: np.ndarray, second: np.ndarray, weights: np.ndarray) -> np.ndarray:
    first_deviations = first - compute_weighted_mean(first, weights)[..., None]
    second_deviations = second - compute_weighted_mean(second, weights)[..., None]
    covariance = compute_ratio((weights * first_deviations * second_deviations).sum(axis=-1), weights.sum(axis=-1))
    return np.where(np.abs(covariance) < MIN_COVARIANCE, 0.0, covariance)


LOWER_IS_BETTER = {compute_mae}
