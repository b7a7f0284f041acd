"""The p values of a study whose label or score is a property of the subject."""

from dataclasses import replace
from functools import partial

import numpy as np

from faceflow.analysis.dataset import ClipDataset
from faceflow.analysis.design_checks import Design
from faceflow.analysis.methods import MethodGroup
from faceflow.analysis.outcome import Outcome
from faceflow.analysis.step import Settings
from faceflow.evaluation.cross_validation import predict_held_out
from faceflow.evaluation.metrics import compute_balanced_accuracy, compute_mae
from faceflow.statistics.label_permutation import compute_refit_p_value
from faceflow.statistics.sample import has_subject_level_labels


def compute_method_p_values(
    clips: ClipDataset, group: MethodGroup, outcome: Outcome, design: Design, settings: Settings, threads: int = 1
) -> dict[str, float]:
    """Return each method's p value from refitting on permuted targets, or {} if targets vary within subjects."""
    if not group.allows_refitting or not has_subject_level_labels(clips.y, clips.subject):
        return {}

    def score_method(method: str, y: np.ndarray) -> float:
        x, fit_function = group.methods[method]
        permuted_clips = replace(clips, target=np.array(clips.classes)[y] if clips.classes else y)
        folds = design.assign_permutation_folds(permuted_clips, settings)
        outputs, _ = predict_held_out(fit_function, permuted_clips.to_labeled_rows(x), folds, threads)
        predicted = outcome.decode_outputs(outputs, clips.classes)
        weights = np.ones(len(y))
        if clips.classes:
            return float(compute_balanced_accuracy(y, predicted, weights))
        return -float(compute_mae(y, predicted, weights))

    return {
        method: compute_refit_p_value(
            partial(score_method, method), clips.y, clips.subject, settings["permutations"], settings["seed"]
        )
        for method in group.methods
        if method != outcome.constant_method
    }
