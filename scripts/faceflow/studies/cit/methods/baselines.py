"""Baselines that do not use the face, so that a reader sees whether the face adds anything."""

from functools import partial
from typing import Any

import numpy as np

from faceflow.evaluation.labeled_rows import FitFunction, LabeledRows
from faceflow.models.linear import LinearModel
from faceflow.models.preprocessing import MedianImputer, correlate_features, standardize_features
from faceflow.studies.cit.methods.group import FeatureMatrix, MethodGroup
from faceflow.studies.cit.subject import SubjectData, is_measured


def extract_features(subject: SubjectData, settings: dict[str, Any]) -> FeatureMatrix:
    """Return the logarithms of each answer's duration and response time, with NaN where the log has none."""
    times = _get_times(subject)
    return FeatureMatrix(np.log(np.column_stack(list(times.values()))), [f"log_{name}" for name in times])


def build_method_group(subject: SubjectData, features: FeatureMatrix, settings: dict[str, Any]) -> MethodGroup:
    """Return a method for each time that the log has, and the majority class."""
    methods: dict[str, FitFunction] = {}
    for column, (name, seconds) in enumerate(_get_times(subject).items()):
        if is_measured(seconds):
            methods[name] = partial(fit_threshold, column)
    methods["majority"] = fit_majority_class
    return MethodGroup(features.values, features.names, _fit_imputer, methods)


def fit_threshold(column: int, training: LabeledRows) -> LinearModel:
    """Fit a threshold on one `column`, halfway between the two classes' means."""
    weights = training.compute_overlap_weights()
    standardized, center, scale = standardize_features(training.x, weights)
    is_selected = np.arange(len(scale)) == column
    coefficients = correlate_features(standardized, training.y, weights) * scale * is_selected
    return LinearModel(coefficients, -center @ coefficients)


def fit_majority_class(training: LabeledRows) -> LinearModel:
    """Fit a constant that predicts the more frequent class, and the control class on a tie."""
    score = 1.0 if training.y.mean() > 0.5 else -1.0
    return LinearModel(np.zeros(training.x.shape[1]), np.array(score))


def _get_times(subject: SubjectData) -> dict[str, np.ndarray]:
    """Return the seconds that each baseline uses, by the baseline's name."""
    return {"answer_length": subject.answers.measured_duration, "response_time": subject.answers.response_time}


def _fit_imputer(features: np.ndarray, responses: np.ndarray) -> MedianImputer:
    return MedianImputer.fit(features)
