"""Estimates from a regressor's held-out predictions."""

from dataclasses import replace
from functools import partial

import numpy as np

from faceflow.evaluation.metrics import Metric, compute_mae, compute_weighted_mean
from faceflow.models.preprocessing import compute_group_means
from faceflow.statistics.intervals import (
    Estimate,
    compute_effect_p_value,
    estimate_correlation,
    estimate_paired_difference,
    estimate_rate,
)
from faceflow.statistics.sample import ClusteredSample


def estimate_error(truth: np.ndarray, predicted: np.ndarray, sample: ClusteredSample, seed: int) -> Estimate:
    """Estimate the mean absolute error, and test without refitting that shuffling `predicted` would raise it."""
    levels, level_indices = np.unique(truth, return_inverse=True)
    shuffled_errors = np.array([np.abs(predicted - level).mean() for level in levels])[level_indices]
    effects = (shuffled_errors - np.abs(truth - predicted)) / len(truth)
    estimate = estimate_rate(partial(compute_mae, truth, predicted), sample)
    return replace(estimate, p_value=compute_effect_p_value(effects, sample, seed))


def estimate_error_difference(
    truth: np.ndarray, predicted: np.ndarray, comparison: np.ndarray, sample: ClusteredSample, seed: int
) -> Estimate:
    """Estimate the mean absolute error of `comparison` less that of `predicted`."""
    differences = np.abs(truth - comparison) - np.abs(truth - predicted)
    statistic = partial(compute_weighted_mean, differences)
    return estimate_paired_difference(statistic, differences / len(differences), sample, seed)


def estimate_agreement(
    metric: Metric, truth: np.ndarray, predicted: np.ndarray, fold_indices: np.ndarray, sample: ClusteredSample
) -> Estimate:
    """Estimate a correlation or an ICC over all folds. Constant predictions have an agreement of 0."""
    detrended = remove_training_mean_trend(truth, predicted, fold_indices)
    return estimate_correlation(lambda weights: np.nan_to_num(metric(truth, detrended, weights)), sample)


def remove_training_mean_trend(truth: np.ndarray, predicted: np.ndarray, fold_indices: np.ndarray) -> np.ndarray:
    """Return `predicted` less the component that increases with the mean score of each fold's training rows.

    That mean is low exactly when the held-out scores are high, so a model that learned only the mean would
    correlate negatively with `truth`. Predictions that follow `truth` between folds are returned unchanged.
    """
    fold_sizes = np.bincount(fold_indices)[fold_indices]
    fold_sums = fold_sizes * compute_group_means(truth, fold_indices)
    training_means = (truth.sum() - fold_sums) / (len(truth) - fold_sizes)
    trend = (training_means - training_means.mean()).round(12)
    covariance = trend @ (predicted - predicted.mean())
    if covariance <= 0:
        return predicted
    return predicted - covariance / (trend @ trend) * trend
