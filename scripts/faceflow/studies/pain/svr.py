"""Fit the paper's RBF SVR over its grid, with one precomputed kernel matrix for each gamma."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated

import numpy as np
from sklearn import config_context
from sklearn.svm import SVR

from faceflow.datasets.unbc import MAX_VAS
from faceflow.evaluation.labeled_rows import LabeledRows
from faceflow.evaluation.metrics import compute_mae
from faceflow.evaluation.search import select_best_candidate
from faceflow.models.kernels import compute_squared_distances
from faceflow.models.stored_keys import NOT_STORED, StoredKey

ParameterGrid = tuple[np.ndarray, ...]  # the values of each of PARAMETER_NAMES; those of C ascend
PARAMETER_NAMES = ("C", "epsilon", "gamma")
GRID: ParameterGrid = (
    np.arange(5.0, 100, 5),
    np.array([1e-5, 5e-5, 1e-4, 5e-4, 1e-3, 0.01, 0.1, 1]),
    np.array([0.1, 1, 3, 5, 10, 15, 20]),
)


@dataclass(frozen=True)
class SvrGrid:
    """One fitted SVR for each point of `grid`."""

    grid: Annotated[ParameterGrid, NOT_STORED]
    dual_coefficients: Annotated[np.ndarray, StoredKey("duals")]  # (C, epsilon, gamma, training row)
    intercepts: Annotated[np.ndarray, StoredKey("intercepts")]  # (C, epsilon, gamma)
    training_x: Annotated[np.ndarray, NOT_STORED]

    def predict(self, x: np.ndarray) -> np.ndarray:
        """Return shape (row_count, grid_point_count), with the grid in row-major order."""
        _, _, gammas = self.grid
        kernel_matrices = np.exp(-gammas[:, None, None] * compute_squared_distances(self.training_x, x))
        predictions = (self.dual_coefficients[..., None, :] @ kernel_matrices)[..., 0, :] + self.intercepts[..., None]
        return predictions.reshape(-1, len(x)).T


def search_svr(is_weighted: bool, training: LabeledRows) -> SvrGrid:
    """Fit the point of GRID with the lowest mean absolute error in a cross-validation over the training subjects."""
    best_index = select_best_candidate(partial(fit_svr_grid, GRID, is_weighted), training, compute_mae)
    grid_indices = np.unravel_index(best_index, [len(values) for values in GRID])
    best_point = tuple(values[[index]] for values, index in zip(GRID, grid_indices, strict=True))
    return fit_svr_grid(best_point, is_weighted, training)


def fit_svr_grid(grid: ParameterGrid, is_weighted: bool, training: LabeledRows) -> SvrGrid:
    """Fit every point of `grid`. With `is_weighted`, each VAS level has the same total sample weight."""
    penalties, epsilons, gammas = grid
    grid_shape = (len(penalties), len(epsilons), len(gammas))
    weights = _compute_level_weights(training.y) if is_weighted else np.ones(len(training.y))
    squared_distances = compute_squared_distances(training.x, training.x)
    dual_coefficients = np.zeros((*grid_shape, len(training.y)))
    intercepts = np.zeros(grid_shape)
    with config_context(assume_finite=True, skip_parameter_validation=True):
        for gamma_index, gamma in enumerate(gammas):
            kernel_matrix = np.exp(-gamma * squared_distances)
            for epsilon_index, epsilon in enumerate(epsilons):
                path_coefficients, path_intercepts = _fit_penalty_path(
                    kernel_matrix, training.y, weights, penalties, epsilon
                )
                dual_coefficients[:, epsilon_index, gamma_index] = path_coefficients
                intercepts[:, epsilon_index, gamma_index] = path_intercepts
    return SvrGrid(grid, dual_coefficients, intercepts, training.x)


def _compute_level_weights(vas: np.ndarray) -> np.ndarray:
    """Return sample weights that are inversely proportional to the count of each row's VAS level."""
    levels = np.rint(vas).astype(int)
    return len(vas) / ((MAX_VAS + 1) * np.bincount(levels)[levels])


def _fit_penalty_path(
    kernel_matrix: np.ndarray, y: np.ndarray, weights: np.ndarray, penalties: np.ndarray, epsilon: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the dual coefficients, shape (penalty_count, row_count), and the intercept for each C in `penalties`.

    A solution whose coefficients all satisfy the box constraint of a smaller C is optimal there too, and is reused.
    """
    dual_coefficients = np.zeros((len(penalties), len(y)))
    intercepts = np.zeros(len(penalties))
    min_feasible_penalty = np.inf
    for index in reversed(range(len(penalties))):
        if penalties[index] < min_feasible_penalty:
            svr = SVR(kernel="precomputed", C=penalties[index], epsilon=epsilon).fit(kernel_matrix, y, weights)
            solution = np.bincount(svr.support_, svr.dual_coef_.ravel(), len(y))
            min_feasible_penalty = np.abs(solution / weights).max()
        dual_coefficients[index] = solution
        intercepts[index] = svr.intercept_[0]
    return dual_coefficients, intercepts
