"""The RBF kernel, and kernel ridge regression."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from faceflow.models.stored_keys import StoredKey

MAX_CENTER_COUNT = 600
CHUNK_SIZE = 4096  # rows
DIAGONAL_JITTER = 1e-8  # keeps the system regular when two centers coincide


def compute_squared_distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the squared Euclidean distances, shape (len(first), len(second)), from one matrix product."""
    distances = first @ (-2 * second.T)
    distances += (first * first).sum(axis=1)[:, None]
    distances += (second * second).sum(axis=1)
    return np.maximum(distances, 0, out=distances)


def compute_rbf_kernel(first: np.ndarray, second: np.ndarray, gamma: float = 1.0) -> np.ndarray:
    """Return exp(-`gamma` * squared distance), shape (len(first), len(second))."""
    kernel = compute_squared_distances(first, second)
    kernel *= -gamma
    return np.exp(kernel, out=kernel)


@dataclass(frozen=True)
class KernelRidge:
    """Kernel ridge regression with the Nyström approximation, whose cost is linear in the number of rows."""

    centers: Annotated[np.ndarray, StoredKey("centres")]  # (center_count, feature_count)
    coefficients: Annotated[np.ndarray, StoredKey("coefficients")]  # (center_count, target_count)
    intercept: Annotated[np.ndarray, StoredKey("intercept")]  # (target_count,)

    @classmethod
    def fit(
        cls, x: np.ndarray, targets: np.ndarray, weights: np.ndarray, penalty: float, rng: np.random.Generator
    ) -> "KernelRidge":
        """Fit `targets` with row `weights` of mean 1. Scale `x` first: the kernel's gamma is 1."""
        centers = x[rng.permutation(len(x))[:MAX_CENTER_COUNT]]
        intercept = np.average(targets, axis=0, weights=weights)
        normal_matrix = penalty * compute_rbf_kernel(centers, centers) + DIAGONAL_JITTER * np.eye(len(centers))
        moments = np.zeros((len(centers), targets.shape[1]))
        for start in range(0, len(x), CHUNK_SIZE):
            chunk = slice(start, start + CHUNK_SIZE)
            row_scales = np.sqrt(weights[chunk, None])
            kernel = compute_rbf_kernel(x[chunk], centers)
            kernel *= row_scales
            normal_matrix += kernel.T @ kernel
            moments += kernel.T @ (row_scales * (targets[chunk] - intercept))
        return cls(centers, np.linalg.solve(normal_matrix, moments), intercept)

    def predict(self, x: np.ndarray) -> np.ndarray:
        return compute_rbf_kernel(x, self.centers) @ self.coefficients + self.intercept
