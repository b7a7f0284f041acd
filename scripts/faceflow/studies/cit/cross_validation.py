"""Cross-validate a method group on one subject's folds."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from faceflow.evaluation.cross_validation import predict_held_out
from faceflow.evaluation.labeled_rows import LabeledRows
from faceflow.models.preprocessing import invert_scale
from faceflow.studies.cit.methods.group import MethodGroup
from faceflow.studies.cit.subject import UNKNOWN, Answers, SubjectData


@dataclass(frozen=True)
class GroupFit:
    """The held-out scores and the fitted models of a method group. All keys are stored."""

    scores: dict[str, np.ndarray] = field(default_factory=dict)  # of the tested answers, by "method protocol subset"
    models: dict[str, Any] = field(default_factory=dict)  # by protocol/fold/encoder and protocol/fold/method/subset


def cross_validate_group(subject: SubjectData, group: MethodGroup) -> GroupFit:
    """Score every answer that a protocol tests, with an encoder and a model that were not fitted on it."""
    answers = subject.answers
    # With two questions, the one that is left for training cannot be split by question again.
    validation_groups = answers.question if len(np.unique(answers.question)) > 2 else answers.presentation
    scores = {(name, *split): np.full(len(answers), np.nan) for split in subject.folds for name in group.methods}
    models: dict[str, Any] = {}
    for protocol in dict.fromkeys(protocol for protocol, _ in subject.folds):
        folds_by_subset = {split[1]: folds for split, folds in subject.folds.items() if split[0] == protocol}
        has_halves = len(folds_by_subset) > 1
        for fold, training_indices, _ in folds_by_subset["all"].iter_splits():
            key_prefix = f"{protocol}/fold{fold + 1}"
            encoder = group.fit_encoder(group.features[training_indices], answers.response[training_indices])
            models[f"{key_prefix}/encoder"] = encoder
            encoded = encoder.transform(group.features)
            half_encoded = (
                standardize_within_sessions(encoded, answers, group.weight_columns) if has_halves else encoded
            )
            for subset, folds in folds_by_subset.items():
                is_tested = folds.test_fold == fold
                if not is_tested.any():
                    continue
                x = encoded if subset == "all" else half_encoded
                rows = LabeledRows(x, answers.critical, validation_groups, answers.response)
                for name, fit_method in group.methods.items():
                    fold_scores, fold_models = predict_held_out(fit_method, rows, folds.select_fold(fold))
                    scores[name, protocol, subset][is_tested] = fold_scores
                    models[f"{key_prefix}/{name}/{subset}"] = fold_models[fold]

    tested_scores = {}
    for (name, protocol, subset), values in scores.items():
        tested_scores[f"{name} {protocol} {subset}"] = values[subject.folds[protocol, subset].test_fold >= 0]
    return GroupFit(tested_scores, models)


def standardize_within_sessions(x: np.ndarray, answers: Answers, weight_columns: tuple[int, ...] = ()) -> np.ndarray:
    """Standardize `x` within each session of each recording, except for `weight_columns`. No label is used.

    Within one half the label is the session's type, so each session's resting face must be removed. "Yes" and "no"
    get equal total weight, or the rarer response would stand out as the critical item does.
    """
    standardized = np.empty_like(x)
    for recording, session in set(zip(answers.recording, answers.session, strict=True)):
        in_session = (answers.recording == recording) & (answers.session == session)
        responses = answers.response[in_session]
        response_counts = (responses[:, None] == responses).sum(axis=1)
        weights = (responses != UNKNOWN) / response_counts
        weights = (weights * invert_scale(weights.sum())).astype(x.dtype)
        centered = x[in_session] - x[in_session][0]  # so that a constant column becomes exactly 0
        centered -= weights @ centered
        standardized[in_session] = centered * invert_scale(np.sqrt(weights @ (centered * centered)))
    standardized[:, weight_columns] = x[:, weight_columns]
    return standardized
