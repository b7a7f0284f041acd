"""Each method's held-out scores of participants, and their permutation tests.

`summaries` is the table people.tsv, with a row for each subset and subject. A subset is a scene, or ALL_SCENES.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from faceflow import storage
from faceflow.analysis.step import Settings
from faceflow.evaluation.metrics import compute_auc, compute_balanced_accuracy
from faceflow.statistics.label_permutation import compute_refit_p_value
from faceflow.studies.ados.methods.classifiers import (
    Classifier,
    LinearFitFunction,
    fit_classifier,
    fit_discriminant,
    fit_svm,
)
from faceflow.studies.ados.scenes import ALL_SCENES
from faceflow.studies.ados.splits import assign_group_folds

TESTED_METRICS = ("balanced_accuracy", "auc")

FoldModels = dict[str, dict[str, Classifier]]  # by fold and subset
# Maps each row's label and fold to each row's held-out score, and the models.
HeldOutPredictor = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, FoldModels]]


@dataclass(frozen=True)
class HeldOutScores:
    """The result of one method on the rows of `summaries`."""

    scores: np.ndarray  # (rows,), NaN where a fold's training set has only one group
    p_values: np.ndarray | None = None  # (subsets, TESTED_METRICS); None if the method was not refitted
    models: FoldModels = field(default_factory=dict)


def get_subset_indices(summaries: pd.DataFrame) -> dict[str, np.ndarray]:
    """Return the indices of each subset's rows, in the subsets' order of appearance."""
    return {subset: np.flatnonzero(summaries["subset"] == subset) for subset in summaries["subset"].unique()}


def evaluate_summaries(
    columns: list[str], summaries: pd.DataFrame, positive_group: str, settings: Settings
) -> HeldOutScores:
    """Cross-validate and test a linear discriminant of `columns`. `settings` has `permutations` and `seed`."""
    features = summaries[columns].to_numpy(float)[:, None]
    predict = partial(_predict_held_out, fit_discriminant, lambda fold: features, get_subset_indices(summaries))
    return _evaluate_predictor(predict, summaries, positive_group, settings)


def evaluate_paper(
    fit_paths: list[Path], summaries: pd.DataFrame, positive_group: str, settings: Settings
) -> HeldOutScores:
    """Cross-validate and test an SVM for each scene, on the F_DMA that each fold stored in `fit_paths`.

    A participant's score over all scenes is the mean of the scenes' scores.
    """

    @cache
    def load_fit(fold: int) -> dict[str, Any]:
        return storage.load_tree(fit_paths[fold - 1])

    first_fit = load_fit(1)
    if "scores" in first_fit:  # a bundle has these instead of the features
        return HeldOutScores(first_fit["scores"][:, 0], first_fit.get("p_values"))
    subset_indices = get_subset_indices(summaries)
    overall_indices = subset_indices[ALL_SCENES]
    scene_indices = {subset: indices for subset, indices in subset_indices.items() if subset != ALL_SCENES}
    if not scene_indices:  # each recording is analyzed whole
        scene_indices = subset_indices
    subject_indices, _ = pd.factorize(summaries["subject"])

    def predict(labels: np.ndarray, folds: np.ndarray) -> tuple[np.ndarray, FoldModels]:
        scores, models = _predict_held_out(fit_svm, lambda fold: load_fit(fold)["values"], scene_indices, labels, folds)
        score_sums = np.bincount(subject_indices, np.nan_to_num(scores))
        scene_counts = np.bincount(subject_indices, ~np.isnan(scores))
        subject_means = score_sums / scene_counts.clip(1)
        scores[overall_indices] = subject_means[subject_indices[overall_indices]]
        return scores, models

    return _evaluate_predictor(predict, summaries, positive_group, settings)


def _evaluate_predictor(
    predict: HeldOutPredictor, summaries: pd.DataFrame, positive_group: str, settings: Settings
) -> HeldOutScores:
    """Run `predict` on the observed groups, and on permuted groups with folds that are assigned again."""
    labels = (summaries["group"] == positive_group).to_numpy()
    subjects = summaries["subject"].to_numpy(str)
    folds = summaries["fold"].to_numpy()
    scores, models = predict(labels, folds)
    # All subsets and metrics draw the same permutations, so each is fitted once.
    scores_by_labels = {labels.tobytes(): scores}

    def compute_statistic(indices: np.ndarray, metric: str, permuted_labels: np.ndarray) -> float:
        key = permuted_labels.tobytes()
        if key not in scores_by_labels:
            permuted_folds = assign_group_folds(subjects, permuted_labels, folds.max(), settings["seed"])
            scores_by_labels[key], _ = predict(permuted_labels, permuted_folds)
        return _compute_metric(metric, permuted_labels[indices], scores_by_labels[key][indices])

    test = partial(compute_refit_p_value, permutation_count=settings["permutations"], seed=settings["seed"])
    p_values = [
        [test(partial(compute_statistic, indices, metric), labels, subjects) for metric in TESTED_METRICS]
        for indices in get_subset_indices(summaries).values()
    ]
    return HeldOutScores(scores, np.array(p_values), models)


def _compute_metric(metric: str, labels: np.ndarray, scores: np.ndarray) -> float:
    """Return one of TESTED_METRICS over the rows that have a score, or NaN unless they include both groups."""
    is_scored = ~np.isnan(scores)
    labels = labels[is_scored]
    scores = scores[is_scored].round(12)  # so that rounding error breaks no tie
    if labels.all() or not labels.any():
        return np.nan
    weights = np.ones(len(labels))
    if metric == "auc":
        return float(compute_auc(labels, scores, weights))
    return float(compute_balanced_accuracy(labels, scores > 0, weights))


def _predict_held_out(
    fit_linear_model: LinearFitFunction,
    get_features: Callable[[int], np.ndarray],
    subset_indices: dict[str, np.ndarray],
    labels: np.ndarray,
    folds: np.ndarray,
) -> tuple[np.ndarray, FoldModels]:
    """Fit a classifier for each fold and subset, and score the fold's test rows with it.

    `get_features` returns a fold's features, shape (rows, variants, features). The first variant is the original,
    and the others are augmented copies that serve only for training.
    """
    scores = np.full(len(labels), np.nan)
    models: FoldModels = {}
    for fold in np.unique(folds):
        features = get_features(fold)
        _, variant_count, feature_count = features.shape
        for subset, indices in subset_indices.items():
            training_indices = indices[folds[indices] != fold]
            test_indices = indices[folds[indices] == fold]
            if len(set(labels[training_indices])) < 2:
                continue
            training_features = features[training_indices].reshape(-1, feature_count)
            model = fit_classifier(fit_linear_model, training_features, labels[training_indices].repeat(variant_count))
            scores[test_indices] = model.predict(features[test_indices, 0])
            models.setdefault(f"fold{fold}", {})[subset] = model
    return scores, models
