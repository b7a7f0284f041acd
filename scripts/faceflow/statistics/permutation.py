"""Permutation and sign-flip tests."""

import numpy as np

from faceflow.models.preprocessing import standardize_features

PERMUTATION_COUNT = 9999
TIE_BREAK_WEIGHT = 1e-3  # of a z score, against the logarithm of a p value


def shuffle_within_blocks(
    labels: np.ndarray, blocks: np.ndarray, permutation_count: int, rng: np.random.Generator
) -> np.ndarray:
    """Return `labels` permuted only among the rows of each block, shape (permutation_count, row_count)."""
    shuffled = np.tile(labels, (permutation_count, 1))
    for block in np.unique(blocks):
        is_in_block = blocks == block
        shuffled[:, is_in_block] = rng.permuted(shuffled[:, is_in_block], axis=1)
    return shuffled


def compute_permutation_p_values(statistics: np.ndarray) -> np.ndarray:
    """Return, for each permutation, the fraction of permutations whose statistic is at least as large.

    `statistics` has shape (permutation_count,), and includes the statistic of the observed data.
    """
    tolerance = 1e-6 * np.abs(statistics) + 1e-12
    smaller_counts = np.searchsorted(np.sort(statistics), statistics - tolerance)
    return (len(statistics) - smaller_counts) / len(statistics)


def compute_combined_p_values(statistics: np.ndarray) -> np.ndarray:
    """Return each permutation's min-p p value from `statistics` of shape (permutation_count, statistic_count).

    Each statistic ranks one permutation first. The largest z score breaks the tie between those permutations.
    """
    negative_log_p_values = -np.log([compute_permutation_p_values(column) for column in statistics.T])
    max_z_scores = standardize_features(statistics, np.ones(len(statistics)))[0].max(axis=1)
    return compute_permutation_p_values(negative_log_p_values.max(axis=0) + TIE_BREAK_WEIGHT * max_z_scores)


def generate_sign_flips(subject_count: int, rng: np.random.Generator) -> np.ndarray:
    """Return rows of 1 and -1, shape (flip_count, subject_count), of which the first flips no sign.

    They are all combinations if there are at most PERMUTATION_COUNT. Otherwise PERMUTATION_COUNT random rows follow.
    """
    if 2**subject_count <= PERMUTATION_COUNT:
        bits = (np.arange(2**subject_count)[:, None] >> np.arange(subject_count)) & 1
        return 1 - 2 * bits
    return np.vstack([np.ones(subject_count), rng.choice([-1, 1], (PERMUTATION_COUNT, subject_count))])


def compute_min_sign_flip_p_value(subject_count: int) -> float:
    """Return the smallest one-sided p value of an exact sign-flip test. The two-sided minimum is twice as large."""
    return 0.5**subject_count


def compute_sign_flip_p_value(effects: np.ndarray, rng: np.random.Generator, two_sided: bool = False) -> float:
    """Test whether the subjects' `effects` are above 0, or differ from it. Return NaN for one subject."""
    if len(effects) < 2:
        return np.nan
    sums = generate_sign_flips(len(effects), rng) @ effects
    return float(compute_permutation_p_values(np.abs(sums) if two_sided else sums)[0])
