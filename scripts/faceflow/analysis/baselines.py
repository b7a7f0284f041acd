"""Baselines that predict a constant.

A study fits them to its full sample, as a reference level. A training fold's majority class or median moves away
from the held-out subjects' targets, so a method with no signal would beat it.
"""

import numpy as np

from faceflow.analysis.dataset import ClipDataset
from faceflow.evaluation.labeled_rows import FitFunction, LabeledRows
from faceflow.models.linear import ConstantModel


def fit_majority_baseline(class_count: int, rows: LabeledRows) -> ConstantModel:
    """Return a model that scores each class with its fraction of `rows`."""
    return ConstantModel(np.bincount(rows.y, minlength=class_count) / len(rows.y))


def fit_median_baseline(rows: LabeledRows) -> ConstantModel:
    """Return a model that predicts the median of `rows`, the constant with the lowest mean absolute error."""
    return ConstantModel(np.median(rows.y, keepdims=True))


def build_constant_method(clips: ClipDataset) -> tuple[np.ndarray, FitFunction]:
    """Return the entry of `MethodGroup.methods` that predicts the majority class or the median of all `clips`."""
    x = np.zeros((len(clips), 0))
    rows = clips.to_labeled_rows(x)
    model = fit_majority_baseline(len(clips.classes), rows) if clips.classes else fit_median_baseline(rows)
    return x, lambda training: model
