"""`faceflow` scores each clip alone. `faceflow_calibrated` also uses the subject's other clips, without labels."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated

import numpy as np

from faceflow.analysis.dataset import ClipDataset
from faceflow.analysis.methods import MethodGroup
from faceflow.analysis.step import Settings
from faceflow.evaluation.labeled_rows import FitFunction, LabeledRows
from faceflow.models.stored_keys import StoredKey
from faceflow.studies.emotion.calibration import (
    NO_CALIBRATION_REASON,
    Calibration,
    append_subject_index,
    can_calibrate,
    fit_calibration,
)
from faceflow.studies.emotion.classifier import Ensemble, fit_ensemble
from faceflow.studies.emotion.scaling import FeatureScaler

AUGMENTED_COPY_COUNT = 3


def prepare_methods(clips: ClipDataset, settings: Settings) -> MethodGroup:
    """Return `faceflow` and, if most subjects have several labels, `faceflow_calibrated`."""
    x = clips.get_feature_values("summaries")
    class_count = len(clips.classes)
    methods: dict[str, tuple[np.ndarray, FitFunction]] = {
        "faceflow": (x, partial(fit_model, class_count, settings["seed"]))
    }
    if not can_calibrate(clips):
        return MethodGroup(methods, [("faceflow, calibrated", NO_CALIBRATION_REASON)])
    fit_function = partial(fit_calibrated_model, class_count, settings["seed"])
    methods["faceflow_calibrated"] = (append_subject_index(x, clips), fit_function)
    return MethodGroup(methods)


@dataclass(frozen=True)
class EmotionModel:
    """The model of `faceflow`."""

    scaler: Annotated[FeatureScaler, StoredKey("scaling")]
    ensemble: Annotated[Ensemble, StoredKey("ensemble")]

    def predict(self, x: np.ndarray) -> np.ndarray:
        return self.ensemble.predict(self.scaler.transform_clipped(x))


def fit_model(class_count: int, seed: int, training: LabeledRows) -> EmotionModel:
    """Fit the scaler and the ensemble, with fixed hyperparameters."""
    scaler = FeatureScaler.fit(training.x, use_sqrt=True)
    scaled_training = replace(training, x=scaler.transform_clipped(training.x))
    return EmotionModel(scaler, fit_ensemble(class_count, seed, AUGMENTED_COPY_COUNT, scaled_training))


@dataclass(frozen=True)
class CalibratedModel:
    """The model of `faceflow_calibrated`. The last column of its input identifies the subject."""

    calibration: Annotated[Calibration, StoredKey("calibration")]
    scaler: Annotated[FeatureScaler, StoredKey("scaling")]
    ensemble: Annotated[Ensemble, StoredKey("ensemble")]

    def predict(self, x: np.ndarray) -> np.ndarray:
        return self.ensemble.predict(self.scaler.transform(self.calibration.transform(x)))


def fit_calibrated_model(class_count: int, seed: int, training: LabeledRows) -> CalibratedModel:
    """Fit the ensemble on clips less their subject's offset. That leaves no offsets to swap, so none is augmented."""
    calibration, calibrated_training = fit_calibration(training)
    scaler = FeatureScaler.fit(calibrated_training.x, use_sqrt=False)
    scaled_training = replace(training, x=scaler.transform(calibrated_training.x))
    ensemble = fit_ensemble(class_count, seed, copy_count=0, training=scaled_training)
    return CalibratedModel(calibration, scaler, ensemble)
