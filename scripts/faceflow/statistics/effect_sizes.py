"""Standardized differences between two groups in several measures, with simultaneous intervals and p values."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import nctdtr, stdtr

from faceflow.evaluation.metrics import compute_ratio
from faceflow.statistics.intervals import ALPHA, CONFIDENCE_LEVEL
from faceflow.statistics.permutation import shuffle_within_blocks

PERMUTATION_COUNT = 1999
MIN_VARIANCE = 1e-12  # of a standardized measure


class Contrast(NamedTuple):
    """The difference of two groups' means. Each field has shape (labelings, measures), and is NaN where undefined."""

    t: np.ndarray
    degrees_of_freedom: np.ndarray
    effect_size_per_t: np.ndarray


def estimate_effect_sizes(values: np.ndarray, is_positive: np.ndarray, seed: int) -> pd.DataFrame:
    """Return `value`, `ci_low`, `ci_high` and `p_value` for each column of `values`, shape (subjects, measures).

    The effect size is the positive group's mean minus the other's, over the square root of their mean variance. Its
    interval inverts the t test with Bonferroni's correction. That test is inexact for skewed measures in small
    groups, so the maximum t under permutations of the groups (Westfall and Young 1993) must reject too.
    """
    test_count = values.shape[1]
    tail_probability = (1 - CONFIDENCE_LEVEL) / 2 / test_count
    rng = np.random.default_rng(seed)
    permuted_labels = shuffle_within_blocks(is_positive, np.zeros(len(values)), PERMUTATION_COUNT, rng)
    contrast = compute_contrast(values, np.vstack([is_positive, permuted_labels]))  # row 0 is the observed labeling
    max_t = np.nan_to_num(np.abs(contrast.t)).max(axis=1)
    rows = []
    for index in range(test_count):
        t = contrast.t[0, index]
        if np.isnan(t):
            rows.append([np.nan] * 4)
            continue
        degrees_of_freedom = contrast.degrees_of_freedom[0, index]
        scale = contrast.effect_size_per_t[0, index]
        t_test_p_value = min(1, 2 * test_count * stdtr(degrees_of_freedom, -abs(t)))
        permutation_p_value = np.mean(max_t >= abs(t) - 1e-9)
        ci_low, ci_high = scale * _invert_t_test(t, degrees_of_freedom, tail_probability)
        if permutation_p_value > ALPHA:
            ci_low = min(ci_low, 0)
            ci_high = max(ci_high, 0)
        rows.append([t * scale, ci_low, ci_high, max(t_test_p_value, permutation_p_value)])
    return pd.DataFrame(rows, columns=["value", "ci_low", "ci_high", "p_value"])


def compute_contrast(values: np.ndarray, labelings: np.ndarray) -> Contrast:
    """Compare the groups of each of the boolean `labelings` in `values`, shape (subjects, measures), NaN if missing.

    The standard error is the larger of Welch's and the pooled one. A small sample of a skewed count often lacks the
    tail, and Welch's alone would then be too small.
    """
    is_present = ~np.isnan(values)
    table = pd.DataFrame(values)
    z_scores = np.nan_to_num(compute_ratio((table - table.mean()).to_numpy(), table.std().to_numpy().round(12)))
    # The counts, means and variances have shape (2 groups, labelings, measures).
    memberships = np.array([labelings, ~labelings], float)
    counts = memberships @ is_present
    counts[counts < 2] = np.nan
    means = memberships @ z_scores / counts
    variances = ((memberships @ z_scores**2 - counts * means**2) / (counts - 1)).clip(MIN_VARIANCE)
    # Groups that are each constant have no effect size, in the observed labeling or in a permuted one.
    variances[:, variances.max(axis=0) <= MIN_VARIANCE] = np.nan

    squared_errors = variances / counts
    welch_variance = squared_errors.sum(axis=0)
    pooled_variance = ((counts - 1) * variances).sum(axis=0) / (counts.sum(axis=0) - 2) * (1 / counts).sum(axis=0)
    standard_error = np.sqrt(np.maximum(welch_variance, pooled_variance))
    return Contrast(
        t=(means[0] - means[1]) / standard_error,
        degrees_of_freedom=welch_variance**2 / (squared_errors**2 / (counts - 1)).sum(axis=0),
        effect_size_per_t=standard_error / np.sqrt(variances.mean(axis=0)),
    )


def _invert_t_test(t: float, degrees_of_freedom: float, tail_probability: float) -> np.ndarray:
    """Return the two noncentrality parameters under which `t` has `tail_probability` above it and below it."""

    def compute_residual(noncentrality: float, target_probability: float) -> float:
        # Far in a tail the distribution function returns NaN, where its limit is 1 or 0.
        probability = np.nan_to_num(nctdtr(degrees_of_freedom, noncentrality, t), nan=noncentrality < t)
        return float(probability - target_probability)

    limit = 10 + 6 * abs(t)
    probabilities = (1 - tail_probability, tail_probability)
    return np.array([brentq(compute_residual, -limit, limit, (probability,)) for probability in probabilities])
