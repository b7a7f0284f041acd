"""Compute the metrics of scored videos. Intervals and tests treat the subject as the unit."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from faceflow.evaluation.metrics import compute_equal_error_rate
from faceflow.statistics import classification
from faceflow.statistics.intervals import Estimate, drop_inference_unless_above_chance, estimate_fraction
from faceflow.statistics.sample import build_classification_sample
from faceflow.studies.deepfake.splits import BY_SUBJECT, UNSEEN
from faceflow.studies.deepfake.videos import SUBJECT_COLUMNS, has_both_labels, list_manipulations

FAKE_THRESHOLD = 0.5  # a higher score is classified as fake
SCORE_DECIMALS = 6  # as in the tables, so that their scores reproduce the metrics


def compute_verdicts(log_odds: np.ndarray) -> dict[str, np.ndarray]:
    """Return the columns `score`, from 0 for real to 1 for fake, and `predicted`."""
    scores = expit(np.asarray(log_odds, float)).round(SCORE_DECIMALS)
    return {"score": scores, "predicted": np.where(scores > FAKE_THRESHOLD, "fake", "real")}


def compute_metric_rows(
    videos: pd.DataFrame,
    method_scores: dict[str, np.ndarray],
    protocol: str,
    seed: int,
    unseen_manipulation: str = "",
    refit_p_values: Mapping[str, float] | None = None,
) -> Iterator[dict[str, Any]]:
    """Yield the rows of metrics.tsv for each manipulation against the real videos, and then for all `videos`.

    With `unseen_manipulation`, yield only that subset. `refit_p_values` holds, by method, the p value of the AUC on
    all the videos.
    """
    is_fake = videos["is_fake"].to_numpy()
    subset_masks = {name: ~is_fake | (videos["manipulation"] == name).to_numpy() for name in list_manipulations(videos)}
    if unseen_manipulation:
        subset_masks = {unseen_manipulation: subset_masks[unseen_manipulation]}
    else:
        subset_masks["all"] = np.ones(len(videos), bool)
    for subset, mask in subset_masks.items():
        subjects = videos.loc[mask, SUBJECT_COLUMNS].to_numpy(str)
        counts = {"n": len(subjects), "people": len(np.unique(subjects))}
        estimates = _estimate_metrics(
            is_fake[mask],
            {method: scores[mask] for method, scores in method_scores.items()},
            subjects,
            is_cross_validated=protocol in (BY_SUBJECT, UNSEEN),
            refit_p_values=refit_p_values if refit_p_values and mask.all() else {},
            seed=seed,
        )
        for method, metric, estimate in estimates:
            labels = {"method": method, "protocol": protocol, "subset": subset, "metric": metric}
            yield labels | estimate.to_columns() | counts


def _estimate_metrics(
    is_fake: np.ndarray,
    method_scores: dict[str, np.ndarray],
    subjects: np.ndarray,
    is_cross_validated: bool,
    refit_p_values: Mapping[str, float],
    seed: int,
) -> Iterator[tuple[str, str, Estimate]]:
    """Yield the method, metric and estimate of each row. With only one label, the accuracy is the only metric."""
    sample = build_classification_sample(is_fake, subjects, is_cross_validated)
    if not has_both_labels(is_fake):
        for method, scores in method_scores.items():
            yield method, "accuracy", classification.estimate_accuracy(is_fake, scores > FAKE_THRESHOLD, sample)
        return
    aucs = {}
    for method, scores in method_scores.items():
        predictions = scores > FAKE_THRESHOLD
        auc = classification.estimate_auc(is_fake, scores, sample, seed)
        aucs[method] = replace(auc, p_value=refit_p_values.get(method, auc.p_value))
        yield method, "auc", aucs[method]
        yield method, "accuracy", classification.estimate_accuracy(is_fake, predictions, sample)
        balanced_accuracy = classification.estimate_balanced_accuracy(is_fake, predictions, sample, seed)
        yield method, "balanced_accuracy", replace(balanced_accuracy, p_value=np.nan)
        yield method, "eer", estimate_fraction(partial(compute_equal_error_rate, is_fake, scores), sample)
    for method, scores in method_scores.items():
        if method != "faceflow":
            gain = classification.estimate_auc_difference(is_fake, method_scores["faceflow"], scores, sample, seed)
            yield "faceflow", f"gain_over_{method}", drop_inference_unless_above_chance(gain, aucs["faceflow"])
