"""Baselines that use no facial features."""

from functools import partial

import numpy as np

from faceflow.analysis.baselines import build_constant_method
from faceflow.analysis.dataset import ClipDataset
from faceflow.analysis.methods import MethodGroup
from faceflow.evaluation.labeled_rows import LabeledRows
from faceflow.models.linear import LinearModel
from faceflow.models.preprocessing import compute_group_means

NO_DURATION_EXCLUSION = ("The clip-length baseline", "A table of features does not say how long its clips are.")


def prepare_methods(clips: ClipDataset) -> MethodGroup:
    """Return `majority` and, if every clip's duration is known, `clip_length`."""
    methods = {"majority": build_constant_method(clips)}
    log_durations = np.log(clips.seconds)[:, None]
    if np.isnan(log_durations).any():
        return MethodGroup(methods, [NO_DURATION_EXCLUSION])
    methods["clip_length"] = (log_durations, partial(fit_discriminant, len(clips.classes)))
    return MethodGroup(methods)


def fit_discriminant(class_count: int, training: LabeledRows) -> LinearModel:
    """Fit a linear discriminant analysis of one feature, with equal priors for the classes that occur."""
    x = training.x[:, 0]
    row_counts = np.bincount(training.y, minlength=class_count).clip(1e-9)
    class_means = np.bincount(training.y, x, class_count) / row_counts
    variance = np.var(x - compute_group_means(x, training.y)) + 1e-6
    log_priors = np.log(row_counts.clip(max=1))
    return LinearModel(class_means[None] / variance, log_priors - class_means**2 / variance / 2)
