"""Fit a linear regression that approximately minimizes the absolute error, and round its output to the VAS."""

import numpy as np

from faceflow.datasets.unbc import MAX_VAS
from faceflow.models.linear import LinearModel
from faceflow.models.preprocessing import standardize_features

HUBER_DELTA = 0.5  # VAS points; the loss is linear in a larger error
ITERATION_COUNT = 8


def round_to_vas(scores: np.ndarray) -> np.ndarray:
    """Round `scores` to integer values from 0 to 10, as floats."""
    return np.rint(scores.clip(0, MAX_VAS)) + 0.0  # the addition turns -0.0 into 0.0


def fit_huber_ridge(x: np.ndarray, y: np.ndarray, penalties: np.ndarray) -> LinearModel:
    """Minimize the Huber loss on standardized features, by iteratively reweighted least squares.

    The model has one output for each of the L2 `penalties`: it predicts shape (row_count, penalty_count).
    """
    row_count, feature_count = x.shape
    standardized, center, scale = standardize_features(x, np.ones(row_count))
    design = np.column_stack([standardized, np.ones(row_count)])
    is_penalized = np.append(np.ones(feature_count), 0)  # the intercept is not
    penalty_matrices = penalties[:, None, None] * np.diag(is_penalized)
    weights = np.ones((len(penalties), row_count))
    for _ in range(ITERATION_COUNT):
        weighted_design = design.T * weights[:, None]
        solutions = np.linalg.solve(weighted_design @ design + penalty_matrices, weighted_design @ y[:, None])[..., 0]
        weights = 1 / np.maximum(np.abs(y - solutions @ design.T), HUBER_DELTA)
    coefficients = solutions[:, :-1].T * scale[:, None]
    return LinearModel(coefficients, solutions[:, -1] - center @ coefficients)
