"""The permutation test for subject-level labels, which refits the method for every permutation."""

import math
from collections import Counter
from collections.abc import Callable

import numpy as np

from faceflow.statistics.intervals import ALPHA
from faceflow.statistics.permutation import compute_min_sign_flip_p_value, shuffle_within_blocks
from faceflow.statistics.sample import find_single_label_rows, has_subject_level_labels

TOLERANCE = 1e-9


def permute_subject_labels(labels: np.ndarray, subjects: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Permute labels between the subjects who have a single label, and within each of the other subjects."""
    is_single = find_single_label_rows(labels, subjects)
    _, first_rows, subject_indices = np.unique(subjects[is_single], return_index=True, return_inverse=True)
    permuted = labels.copy()
    permuted[is_single] = rng.permutation(labels[is_single][first_rows])[subject_indices]
    permuted[~is_single] = shuffle_within_blocks(labels[~is_single], subjects[~is_single], 1, rng)[0]
    return permuted


def compute_refit_p_value(
    cross_validate: Callable[[np.ndarray], float],
    labels: np.ndarray,
    subjects: np.ndarray,
    permutation_count: int,
    seed: int,
) -> float:
    """Return the probability of a score as high as that of `labels` when they are permuted between subjects.

    `cross_validate` assigns folds for the labels that it receives, fits the method, and returns its score. The test
    stops once p is certain to exceed ALPHA, and remains exact (Besag and Clifford 1991).
    """
    observed_score = cross_validate(labels)
    rng = np.random.default_rng(seed)
    max_exceedances = max(1, math.floor(ALPHA * (permutation_count + 1) + TOLERANCE))
    exceedance_count = 0
    for draw_count in range(1, permutation_count + 1):
        score = cross_validate(permute_subject_labels(labels, subjects, rng))
        # The negated comparison counts a NaN score against the method.
        if not score < observed_score - TOLERANCE:
            exceedance_count += 1
        if exceedance_count == max_exceedances:
            return exceedance_count / draw_count
    return max((exceedance_count + 1) / (permutation_count + 1), compute_min_p_value(labels, subjects))


def compute_min_p_value(labels: np.ndarray, subjects: np.ndarray) -> float:
    """Return the smallest one-sided p value that any method can attain with these `labels` and `subjects`."""
    subject_labels = labels[np.unique(subjects, return_index=True)[1]]
    if not has_subject_level_labels(labels, subjects):
        return compute_min_sign_flip_p_value(len(subject_labels))
    if not find_single_label_rows(labels, subjects).all():
        return 0.0
    group_sizes = list(Counter(subject_labels.tolist()).values())
    log_labeling_count = math.lgamma(len(subject_labels) + 1) - sum(math.lgamma(size + 1) for size in group_sizes)
    if labels.dtype.kind != "f":
        # Swapping the labels of two classes of equal size leaves a classifier's score unchanged.
        log_labeling_count -= sum(math.lgamma(count + 1) for count in Counter(group_sizes).values())
    return round(math.exp(-log_labeling_count), 12)
