"""Imputation and standardization of the emotion study's features."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from faceflow.models.preprocessing import MedianImputer, standardize_features
from faceflow.models.stored_keys import StoredKey

MAX_Z_SCORE = 6  # outliers are clipped to so many standard deviations


@dataclass(frozen=True)
class FeatureScaler:
    """Imputes missing values, optionally takes square roots, and standardizes. A constant feature becomes 0."""

    imputer: Annotated[MedianImputer, StoredKey("fill")]
    sqrt_mask: Annotated[np.ndarray, StoredKey("rooted")]  # the features whose square root is taken
    center: Annotated[np.ndarray, StoredKey("centre")]
    inverse_scale: Annotated[np.ndarray, StoredKey("gain")]

    @classmethod
    def fit(cls, x: np.ndarray, use_sqrt: bool) -> "FeatureScaler":
        """Fit to `x`, shape (row_count, feature_count). `use_sqrt` applies to the features with no negative value."""
        imputer = MedianImputer.fit(x)
        x = imputer.transform(x.astype(float))
        sqrt_mask = (x.min(axis=0) >= 0) & use_sqrt
        _, center, inverse_scale = standardize_features(_apply_sqrt(x, sqrt_mask), np.ones(len(x)))
        return cls(imputer, sqrt_mask, center, inverse_scale)

    def transform(self, x: np.ndarray) -> np.ndarray:
        x = _apply_sqrt(self.imputer.transform(x.astype(float)), self.sqrt_mask)
        return (x - self.center) * self.inverse_scale

    def transform_clipped(self, x: np.ndarray) -> np.ndarray:
        """Return `transform(x)`, limited to MAX_Z_SCORE in magnitude."""
        return self.transform(x).clip(-MAX_Z_SCORE, MAX_Z_SCORE)


def _apply_sqrt(x: np.ndarray, sqrt_mask: np.ndarray) -> np.ndarray:
    return np.where(sqrt_mask, np.sqrt(x.clip(0)), x) if sqrt_mask.any() else x
