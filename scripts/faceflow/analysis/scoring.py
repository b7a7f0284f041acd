"""The tables of held-out predictions and their metrics. Intervals and tests treat the subject as the unit."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from faceflow.analysis.dataset import ClipDataset
from faceflow.analysis.outcome import Outcome
from faceflow.analysis.results import PredictiveResults
from faceflow.evaluation.metrics import compute_correlation, compute_icc
from faceflow.statistics import classification, regression
from faceflow.statistics.intervals import Estimate, drop_inference_unless_above_chance
from faceflow.statistics.sample import ClusteredSample, build_classification_sample

FOLD_COLUMNS = ["id", "subject", "protocol", "fold"]
ALL_SUBSET = "all"


def build_result_tables(results: PredictiveResults, seed: int) -> dict[str, pd.DataFrame]:
    """Return the tables `predictions`, `metrics`, `people` and `left_out`."""
    clips = results.clips
    outcome = results.outcome
    clip_table = results.folds[FOLD_COLUMNS].assign(**{outcome.column: clips.target})
    predictions = [
        clip_table.assign(method=method, **outcome.build_prediction_columns(outputs, clips.classes))
        for method, outputs in results.outputs.items()
    ]
    fold_indices = results.folds["fold"].to_numpy()
    metrics = compute_metrics(clips, outcome, results.outputs, results.refit_p_values, fold_indices, seed)
    metrics.insert(1, "protocol", results.protocol)
    subject_tables = [_summarize_subjects(clips, method, predicted) for method, predicted in results.predicted.items()]
    return {
        "predictions": pd.concat(predictions),
        "metrics": metrics,
        "people": pd.concat(subject_tables),
        "left_out": _build_exclusion_table(results),
    }


def compute_metrics(
    clips: ClipDataset,
    outcome: Outcome,
    outputs: dict[str, np.ndarray],
    refit_p_values: dict[str, float],
    fold_indices: np.ndarray,
    seed: int,
) -> pd.DataFrame:
    """Return the rows of metrics.tsv for each method's held-out `outputs`."""
    predictions = {method: outcome.decode_outputs(values, clips.classes) for method, values in outputs.items()}
    if clips.classes:
        sample = build_classification_sample(clips.y, clips.subject)
        estimate_difference = classification.estimate_balanced_accuracy_difference
    else:
        sample = ClusteredSample(clips.subject, is_cross_validated=True)
        estimate_difference = regression.estimate_error_difference

    rows = []
    for method, predicted in predictions.items():
        if not clips.classes:
            primary_estimate = regression.estimate_error(clips.y, predicted, sample, seed)
        elif method == outcome.constant_method:
            primary_estimate = classification.get_constant_estimate(len(clips.classes))
        else:
            primary_estimate = classification.estimate_balanced_accuracy(clips.y, predicted, sample, seed)
        if method in refit_p_values:
            primary_estimate = replace(primary_estimate, p_value=refit_p_values[method])

        estimates = [(ALL_SUBSET, outcome.primary_metric, primary_estimate)]
        estimates += _estimate_secondary_metrics(clips, predicted, sample, fold_indices, primary_estimate)
        for comparison_method in outcome.comparison_methods.get(method, ()):
            if comparison_method in predictions:
                difference = estimate_difference(clips.y, predicted, predictions[comparison_method], sample, seed)
                difference = drop_inference_unless_above_chance(difference, primary_estimate)
                estimates.append((ALL_SUBSET, f"gain_over_{comparison_method}", difference))

        for subset, metric, estimate in estimates:
            subjects = clips.subject[clips.target == subset] if metric == "recall" else clips.subject
            counts = {"n": len(subjects), "people": len(set(subjects))}
            rows.append({"method": method, "subset": subset, "metric": metric} | estimate.to_columns() | counts)
    return pd.DataFrame(rows)


def _estimate_secondary_metrics(
    clips: ClipDataset,
    predicted: np.ndarray,
    sample: ClusteredSample,
    fold_indices: np.ndarray,
    primary_estimate: Estimate,
) -> Iterator[tuple[str, str, Estimate]]:
    """Yield the subset, name and estimate of each metric other than the primary one."""
    if clips.classes:
        accuracy = classification.estimate_accuracy(clips.y, predicted, sample)
        yield ALL_SUBSET, "accuracy", replace(accuracy, p_value=primary_estimate.p_value)
        for class_index, label in enumerate(clips.classes):
            yield label, "recall", classification.estimate_recall(clips.y, predicted, sample, class_index)
    else:
        for name, metric in {"icc": compute_icc, "correlation": compute_correlation}.items():
            yield ALL_SUBSET, name, regression.estimate_agreement(metric, clips.y, predicted, fold_indices, sample)


def _summarize_subjects(clips: ClipDataset, method: str, predicted: np.ndarray) -> pd.DataFrame:
    """Return one method's rows of people.tsv."""
    if clips.classes:
        metric = "accuracy"
        clip_values = (clips.target == predicted).astype(float)
    else:
        metric = "mae"
        clip_values = np.abs(clips.target - predicted)
    table = pd.Series(clip_values).groupby(clips.subject).agg(n="size", **{metric: "mean"})
    return table.reset_index(names="subject").assign(method=method)[["subject", "method", "n", metric]]


def _build_exclusion_table(results: PredictiveResults) -> pd.DataFrame:
    """Return left_out.tsv: what the method groups omitted, which concerns no recording, then the dataset's rows."""
    rows = []
    for fit in results.group_fits.values():
        rows += [("", "", scope, reason) for scope, reason in fit["left_out"]]
    exclusions = results.clips.exclusions
    rows += zip(*exclusions.values(), strict=True)
    return pd.DataFrame(rows, columns=list(exclusions))
