"""Linear and constant models."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from faceflow.models.stored_keys import StoredKey


@dataclass(frozen=True)
class LinearModel:
    """An affine function of the features. In binary classification, a positive output is the positive class."""

    # (feature_count,), or (feature_count, output_count)
    coefficients: Annotated[np.ndarray, StoredKey("coefficients")]
    intercept: Annotated[np.ndarray, StoredKey("intercept")]

    def predict(self, x: np.ndarray) -> np.ndarray:
        return x @ self.coefficients + self.intercept


@dataclass(frozen=True)
class ConstantModel:
    """A model that predicts the same value for every row."""

    prediction: Annotated[np.ndarray, StoredKey("answer")]

    def predict(self, x: np.ndarray) -> np.ndarray:
        return np.repeat(self.prediction[None], len(x), axis=0)
