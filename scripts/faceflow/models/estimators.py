"""An adapter from scikit-learn's estimator interface to the outputs that studies score."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from faceflow.evaluation.labeled_rows import LabeledRows, Model
from faceflow.models.linear import ConstantModel
from faceflow.models.stored_keys import StoredKey


@dataclass(frozen=True)
class EstimatorModel:
    """A fitted estimator."""

    estimator: Annotated[Any, StoredKey("estimator")]
    class_count: Annotated[int, StoredKey("class_count")]  # 0 for a regressor

    def predict(self, x: np.ndarray) -> np.ndarray:
        """Return one-hot classes of shape (row_count, class_count), or scores of shape (row_count, 1)."""
        predicted = np.asarray(self.estimator.predict(x))
        return np.eye(self.class_count)[predicted] if self.class_count else predicted.reshape(len(x), 1)


def fit_estimator(create_estimator: Callable[[], Any], class_count: int, seed: int, training: LabeledRows) -> Model:
    """Fit a new estimator on `training`. `seed` replaces each `random_state` parameter that is None."""
    if class_count and len(np.unique(training.y)) == 1:
        # A permutation of the labels can leave a fold with one class, which most classifiers reject.
        return ConstantModel(np.eye(class_count)[training.y[0]])
    estimator = create_estimator()
    if hasattr(estimator, "get_params"):
        for name, value in estimator.get_params().items():
            if name.rpartition("__")[2] == "random_state" and value is None:
                estimator.set_params(**{name: seed})
    estimator.fit(training.x, training.y)
    return EstimatorModel(estimator, class_count)
