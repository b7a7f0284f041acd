"""Cross-validation of a group of methods on a study's folds."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from faceflow.analysis.dataset import ClipDataset
from faceflow.evaluation.cross_validation import predict_held_out
from faceflow.evaluation.labeled_rows import FitFunction
from faceflow.evaluation.splits import Folds


@dataclass(frozen=True)
class MethodGroup:
    """Methods that are ready to be fitted on a dataset. `MethodGroupSpec.prepare` returns it."""

    # By name, each method's features and its fit function. The features must be computed without the targets.
    methods: dict[str, tuple[np.ndarray, FitFunction]]
    exclusions: list[tuple[str, str]] = field(default_factory=list)  # what was omitted, and the reason
    # Maps the models, by method and fold, to details for the report.
    describe_models: Callable[[dict[str, Any]], dict[str, Any]] = lambda models: {}
    allows_refitting: bool = True  # False if a permutation test would take hours


def fit_method_group(
    clips: ClipDataset, group: MethodGroup, folds: Folds, threads: int = 1
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Cross-validate each method, and return the fit and the models by method and fold.

    The fit has the keys `outputs` (each method's held-out outputs), `left_out` and `details`.
    """
    outputs = {}
    models = {}
    for method, (x, fit_function) in group.methods.items():
        outputs[method], fold_models = predict_held_out(fit_function, clips.to_labeled_rows(x), folds, threads)
        models[method] = {f"fold{fold + 1}": model for fold, model in fold_models.items()}
    return {"outputs": outputs, "left_out": group.exclusions, "details": group.describe_models(models)}, models
