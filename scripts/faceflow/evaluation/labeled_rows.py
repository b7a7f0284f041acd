"""The interface of a method: a function from labeled training rows to a fitted model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np


@dataclass(frozen=True)
class LabeledRows:
    """Features with their targets. A method receives only the training rows of one fold."""

    x: np.ndarray  # (row_count, ...) features
    y: np.ndarray  # (row_count,) class indices or scores
    groups: np.ndarray  # (row_count,) rows of one group are held out together in a nested search
    strata: np.ndarray  # (row_count,) a confound that the method must not learn instead of the class

    def __getitem__(self, index: np.ndarray) -> "LabeledRows":
        return LabeledRows(self.x[index], self.y[index], self.groups[index], self.strata[index])

    def compute_overlap_weights(self) -> np.ndarray:
        """Return row weights of mean 1 under which two classes have equal total weight in every stratum.

        A row's weight is the fraction of the other class in its stratum, so all weights are 1 in a balanced design.
        If no stratum contains both classes, the strata are ignored.
        """
        stratified = np.unique(self.strata, return_inverse=True)[1]
        unstratified = np.zeros(len(self.y), int)
        for stratum_indices in (stratified, unstratified):
            positive_fractions = np.bincount(stratum_indices, self.y) / np.bincount(stratum_indices)
            weights = np.abs(self.y - positive_fractions[stratum_indices])
            if weights.any():
                return weights / weights.mean()
        raise ValueError(f"the {len(self.y)} training rows contain only one class")


class Model(Protocol):
    """A fitted method."""

    def predict(self, x: np.ndarray) -> np.ndarray:
        """Return the outputs for each row of `x`: a class, a number, or scores from which the class is decoded."""


FitFunction = Callable[[LabeledRows], Model]
