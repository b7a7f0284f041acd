"""Regress out what the presentation, the position in it and the spoken response explain."""

import numpy as np

from faceflow.studies.cit.subject import Answers

MIN_SINGULAR_VALUE = 1e-6
MAX_EXPLAINED_LABEL_FRACTION = 0.75  # of the labels' variance within presentations


def center_within_presentations(answers: Answers, values: np.ndarray) -> np.ndarray:
    """Return `values`, shape (answer_count, ...), less the mean of their presentation."""
    _, presentation_indices, counts = np.unique(answers.presentation, return_inverse=True, return_counts=True)
    order = np.argsort(presentation_indices, kind="stable")
    sums = np.add.reduceat(values[order], np.cumsum(counts) - counts, dtype=float)
    means = (sums.T / counts).T
    return values - means[presentation_indices]


def encode_factors(*factors: np.ndarray) -> np.ndarray:
    """Return the one-hot columns of all `factors` side by side, shape (answer_count, level_count)."""
    return np.column_stack([factor[:, None] == np.unique(factor) for factor in factors])


def compute_confound_basis(answers: Answers, *factors: np.ndarray) -> np.ndarray:
    """Return an orthonormal basis, shape (answer_count, rank), of what `factors` explain within presentations."""
    indicators = center_within_presentations(answers, encode_factors(*factors))
    basis, singular_values, _ = np.linalg.svd(indicators, full_matrices=False)
    return basis[:, singular_values > MIN_SINGULAR_VALUE]


def remove_confounds(answers: Answers, confound_basis: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return `values`, shape (answer_count, ...), centred within presentations and orthogonal to `confound_basis`."""
    centered = center_within_presentations(answers, values)
    return centered - confound_basis @ (confound_basis.T @ centered)


def is_label_confounded(answers: Answers, *factors: np.ndarray) -> bool:
    """Return whether `factors` explain most of which item of a presentation is the critical one."""
    label_contrast = center_within_presentations(answers, answers.critical)
    explained_variance = np.sum((label_contrast @ compute_confound_basis(answers, *factors)) ** 2)
    return bool(explained_variance > MAX_EXPLAINED_LABEL_FRACTION * (label_contrast @ label_contrast))
