"""Define the baselines, which use no facial data: the clip's duration, and the median score."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from faceflow.analysis.baselines import build_constant_method
from faceflow.analysis.dataset import ClipDataset
from faceflow.analysis.methods import MethodGroup
from faceflow.analysis.step import Settings
from faceflow.evaluation.labeled_rows import LabeledRows
from faceflow.models.linear import LinearModel
from faceflow.models.stored_keys import StoredKey
from faceflow.studies.pain.regression import fit_huber_ridge, round_to_vas


@dataclass(frozen=True)
class DurationModel:
    """A linear regression on the logarithm of the duration, rounded to the VAS."""

    regression: Annotated[LinearModel, StoredKey("model")]

    def predict(self, x: np.ndarray) -> np.ndarray:
        return round_to_vas(self.regression.predict(x))


def prepare_methods(dataset: ClipDataset, settings: Settings) -> MethodGroup:
    """Return the methods `clip_length` and `median`."""
    log_durations = np.log(dataset.seconds)[:, None]
    return MethodGroup({"clip_length": (log_durations, fit_duration_model), "median": build_constant_method(dataset)})


def fit_duration_model(training: LabeledRows) -> DurationModel:
    """Fit the regression that the `faceflow` method uses, with a penalty of 1."""
    return DurationModel(fit_huber_ridge(training.x, training.y, penalties=np.ones(1)))
