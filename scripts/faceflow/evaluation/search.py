"""Hyperparameter search nested in a fold's training rows."""

import numpy as np

from faceflow.evaluation.labeled_rows import FitFunction, LabeledRows
from faceflow.evaluation.metrics import LOWER_IS_BETTER, Metric
from faceflow.evaluation.splits import merge_groups, split_by_groups

INNER_FOLD_COUNT = 5


def select_best_candidate(fit_candidates: FitFunction, training: LabeledRows, metric: Metric, margin: float = 0) -> int:
    """Return the index of the candidate with the best mean `metric` in grouped cross-validation of `training`.

    `fit_candidates` fits all candidates in one call, so that they can share computation; its model predicts shape
    (row_count, candidate_count). A tie goes to the lower index, so list the simplest candidate first. Candidate 0
    is also selected unless the best exceeds its score by the fraction `margin`.
    """
    inner_folds = split_by_groups(merge_groups(training.groups, INNER_FOLD_COUNT))
    fold_scores = []
    for _, training_indices, validation_indices in inner_folds.iter_splits():
        if len(np.unique(training.y[training_indices])) < 2:
            continue
        predictions = fit_candidates(training[training_indices]).predict(training.x[validation_indices])
        fold_scores.append(_score_candidates(training.y[validation_indices], predictions, metric))
    if not fold_scores:
        return 0
    # Rounding keeps the order of summation from breaking a tie.
    mean_scores = np.mean(fold_scores, axis=0).round(12)
    if metric in LOWER_IS_BETTER:
        mean_scores = -mean_scores
    best_index = int(np.argmax(np.nan_to_num(mean_scores, nan=-np.inf)))
    if mean_scores[best_index] - mean_scores[0] < margin * abs(mean_scores[0]):
        return 0
    return best_index


def _score_candidates(truth: np.ndarray, predictions: np.ndarray, metric: Metric) -> list[np.ndarray]:
    """Return `metric` for each column of `predictions`. Identical columns, which are frequent, are scored once."""
    weights = np.ones(len(truth))
    score_cache: dict[bytes, np.ndarray] = {}
    scores = []
    for column in predictions.T:
        cache_key = column.tobytes()
        if cache_key not in score_cache:
            score_cache[cache_key] = metric(truth, column, weights)
        scores.append(score_cache[cache_key])
    return scores
