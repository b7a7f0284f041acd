"""The target that a study predicts, and how its methods are scored. Declarations import this module."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np

CLASSIFICATION_METRIC = "balanced_accuracy"
REGRESSION_METRIC = "mae"


@dataclass(frozen=True)
class Outcome:
    """A study's target, its methods, and the comparisons between them."""

    column: str  # the target's name in result tables
    method_names: dict[str, str]  # each method's display name, in the report's order
    primary_metric: str  # tested against chance and used to compare methods: CLASSIFICATION_METRIC or REGRESSION_METRIC
    constant_method: str  # the baseline that predicts the best constant for the sample
    comparison_methods: dict[str, tuple[str, ...]]  # for a method, the methods that it is compared with
    # Maps a method's outputs and the classes to `predicted` and any further columns of predictions.tsv.
    build_prediction_columns: Callable[[np.ndarray, list[str]], dict[str, np.ndarray]]

    @property
    def is_classification(self) -> bool:
        """Whether the target is a label, and not a score."""
        return self.primary_metric == CLASSIFICATION_METRIC

    def decode_outputs(self, outputs: np.ndarray, classes: list[str]) -> np.ndarray:
        """Return the predicted scores, or the indices of the predicted labels in `classes`."""
        import numpy as np

        predicted = self.build_prediction_columns(outputs, classes)["predicted"]
        return np.searchsorted(classes, predicted) if classes else predicted


def decode_class_scores(outputs: np.ndarray, classes: list[str]) -> dict[str, np.ndarray]:
    """Predict the class with the highest score in `outputs` of shape (clip_count, len(classes))."""
    import numpy as np

    return {"predicted": np.array(classes)[outputs.argmax(axis=1)]}


def decode_regression_outputs(outputs: np.ndarray, classes: list[str]) -> dict[str, np.ndarray]:
    """Predict the first column of `outputs` of shape (clip_count, output_count). `classes` is empty."""
    return {"predicted": outputs[:, 0]}
