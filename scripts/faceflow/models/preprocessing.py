"""Imputation, standardization, and the weighted statistics that models are fitted from."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from faceflow.models.stored_keys import StoredKey

# A feature with a smaller standard deviation is constant up to rounding error.
MIN_SCALE = 1e-9


@dataclass(frozen=True)
class MedianImputer:
    """Replaces NaN by the feature's median in the training rows, or by 0 if all of those are NaN."""

    medians: Annotated[np.ndarray, StoredKey("medians")]

    @classmethod
    def fit(cls, x: np.ndarray) -> "MedianImputer":
        is_missing = np.isnan(x)
        if not is_missing.any():
            return cls(np.median(x, axis=0))  # several times as fast as nanmedian
        return cls(np.nanmedian(np.where(is_missing.all(axis=0), 0, x), axis=0))

    def transform(self, x: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(x), self.medians, x)


def invert_scale(scale: np.ndarray) -> np.ndarray:
    """Return 1 / `scale`, or 0 where `scale` is at most MIN_SCALE, so that a constant feature has no effect."""
    return (scale > MIN_SCALE) / np.maximum(scale, MIN_SCALE)


def standardize_features(x: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return `z`, `center` and `inverse_scale`, where `z = (x - center) * inverse_scale`.

    Along axis 0, `z` has weighted mean 0 and weighted standard deviation 1. A constant feature becomes 0.
    """
    row_fractions = (weights / weights.sum()).astype(x.dtype)
    center = np.tensordot(row_fractions, x, 1)
    deviations = x - center
    standard_deviation = np.sqrt(np.tensordot(row_fractions, deviations * deviations, 1))
    is_varying = (x != x[0]).any(axis=0)
    inverse_scale = invert_scale(standard_deviation) * is_varying
    return deviations * inverse_scale, center, inverse_scale


def compute_group_means(x: np.ndarray, groups: np.ndarray, prior_row_count: float = 0) -> np.ndarray:
    """Return the mean of each row's group, shrunk as if every group had `prior_row_count` more rows of 0."""
    _, group_indices, row_counts = np.unique(groups, return_inverse=True, return_counts=True)
    group_starts = np.cumsum(row_counts) - row_counts
    sums = np.add.reduceat(x[np.argsort(group_indices, kind="stable")], group_starts)
    means = (sums.T / (row_counts + prior_row_count)).T
    return means[group_indices]


def correlate_features(z: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the weighted Pearson correlation of `y` with each standardized feature in `z`."""
    standardized_y = standardize_features(y.astype(z.dtype), weights)[0]
    row_fractions = (weights / weights.sum()).astype(z.dtype)
    return np.tensordot(row_fractions * standardized_y, z, 1)


def compute_class_weights(labels: np.ndarray) -> np.ndarray:
    """Return row weights of mean 1 under which every class has the same total."""
    _, class_indices, row_counts = np.unique(labels, return_inverse=True, return_counts=True)
    return len(labels) / (len(row_counts) * row_counts[class_indices])
