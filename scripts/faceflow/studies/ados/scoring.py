"""The ADOS study's result tables: each participant's held-out score from every method, and the metrics."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from faceflow import storage
from faceflow.analysis.step import Job, Settings
from faceflow.models.serialization import save_models
from faceflow.models.training_history import build_training_table
from faceflow.report.tables import write_tables
from faceflow.statistics import classification
from faceflow.statistics.intervals import Estimate, drop_inference_unless_above_chance
from faceflow.statistics.sample import ClusteredSample, build_classification_sample
from faceflow.studies.ados.cross_validation import (
    TESTED_METRICS,
    FoldModels,
    HeldOutScores,
    evaluate_paper,
    evaluate_summaries,
    get_subset_indices,
)
from faceflow.studies.ados.effects import compute_effects
from faceflow.studies.ados.results import AdosResults
from faceflow.studies.ados.summaries import MOVEMENT_MEASURES, summarize_participants
from faceflow.studies.spotting.feature_store import build_exclusion_table

_FEATURE_COLUMNS_BY_METHOD = {"faceflow": list(MOVEMENT_MEASURES), "length": ["seconds"], "tracked": ["tracked"]}


def write_result_tables(job: Job) -> None:
    """Write each result table to `<name>.tsv` in `job.directory`, and the classifiers to `job.outputs["models"]`."""
    results = AdosResults.from_job(job)
    tables, models = compute_result_tables(results.features, results.fit_paths, job.settings)
    save_models(job.outputs["models"], models, {"groups": results.groups, "simulated": results.simulated})
    write_tables([job.directory / f"{name}.tsv" for name in tables], tables, results.simulated)


def compute_result_tables(
    features: dict[str, Any], fit_paths: list[Path], settings: Settings
) -> tuple[dict[str, pd.DataFrame], dict[str, FoldModels]]:
    """Return the result tables by name, and each method's models.

    `features` holds the tables of features.h5, `fit_paths` each fold's F_DMA, and `settings` has `permutations` and
    `seed`.
    """
    summaries = summarize_participants(features)
    reference_group, positive_group = features["groups"]
    held_out_by_method = _evaluate_methods(summaries, fit_paths, positive_group, settings)

    metric_rows = []
    prediction_tables = []
    unscored_subsets = []
    for subset_index, (subset, indices) in enumerate(get_subset_indices(summaries).items()):
        indices = indices[~np.isnan(held_out_by_method["faceflow"].scores[indices])]
        participants = summaries.iloc[indices][["subject", "subset", "fold", "group", "events"]]
        if participants["group"].nunique() < 2:
            unscored_subsets.append(subset)
            continue
        labels = (participants["group"] == positive_group).to_numpy()
        scores_by_method = {method: held_out.scores[indices] for method, held_out in held_out_by_method.items()}
        p_values = {
            method: dict(zip(TESTED_METRICS, held_out.p_values[subset_index], strict=True))
            for method, held_out in held_out_by_method.items()
            if held_out.p_values is not None
        }
        for method, metric, estimate, count in estimate_metrics(labels, scores_by_method, p_values, settings["seed"]):
            row = {"method": method, "protocol": "by_subject", "subset": subset, "metric": metric}
            metric_rows.append(row | estimate.to_columns() | {"n": count})
        for method, scores in scores_by_method.items():
            predicted_groups = np.where(scores > 0, positive_group, reference_group)
            prediction_tables.append(participants.assign(method=method, score=scores, predicted=predicted_groups))

    scene_exclusions = build_exclusion_table(
        ("", "", f"The classifiers of the scene {subset}", "Too few of a group have it.")
        for subset in sorted(unscored_subsets)
    )
    tables = {
        "metrics": pd.DataFrame(metric_rows),
        "predictions": pd.concat(prediction_tables),
        "people": summaries,
        "effects": compute_effects(summaries, features["groups"], settings["seed"]),
        "events": features["events"],
        "training": build_training_table([storage.load_tree(path, keys=()) for path in fit_paths]),
        "left_out": pd.concat([features["left_out"], scene_exclusions]),
    }
    return tables, {method: held_out.models for method, held_out in held_out_by_method.items()}


def estimate_metrics(
    labels: np.ndarray,
    scores_by_method: dict[str, np.ndarray],
    refit_p_values: dict[str, dict[str, float]],
    seed: int,
) -> Iterator[tuple[str, str, Estimate, int]]:
    """Yield the method, metric, estimate and participant count of one subset's rows of metrics.tsv.

    `labels` is true for the positive group. `refit_p_values` is indexed by method and metric.
    """
    sample = build_classification_sample(labels, np.arange(len(labels)))
    balanced_accuracies = {}
    for method, scores in scores_by_method.items():
        predictions = scores > 0
        estimates = _estimate_tested_metrics(method, labels, scores, sample, seed)
        for metric, p_value in refit_p_values.get(method, {}).items():
            estimates[metric] = replace(estimates[metric], p_value=p_value)
        balanced_accuracies[method] = estimates["balanced_accuracy"]
        accuracy = classification.estimate_accuracy(labels, predictions, sample)
        yield method, "accuracy", replace(accuracy, p_value=balanced_accuracies[method].p_value), len(labels)
        for metric, estimate in estimates.items():
            yield method, metric, estimate, len(labels)
        for metric, label in (("sensitivity", True), ("specificity", False)):
            recall = classification.estimate_recall(labels, predictions, sample, label)
            yield method, metric, recall, int((labels == label).sum())

    for method, scores in scores_by_method.items():
        if method == "faceflow":
            continue
        difference = classification.estimate_balanced_accuracy_difference(
            labels, scores_by_method["faceflow"] > 0, scores > 0, sample, seed
        )
        difference = drop_inference_unless_above_chance(difference, balanced_accuracies["faceflow"])
        yield "faceflow", f"gain_over_{method}", difference, len(labels)


def _evaluate_methods(
    summaries: pd.DataFrame, fit_paths: list[Path], positive_group: str, settings: Settings
) -> dict[str, HeldOutScores]:
    held_out_by_method = {
        method: evaluate_summaries(columns, summaries, positive_group, settings)
        for method, columns in _FEATURE_COLUMNS_BY_METHOD.items()
    }
    # The majority of the whole sample is used, because that of a training fold is anticorrelated with its test fold.
    positive_fraction = (summaries["group"] == positive_group).groupby(summaries["subset"]).transform("mean")
    held_out_by_method["majority"] = HeldOutScores(np.where(positive_fraction > 0.5, 1.0, -1.0))
    if fit_paths:
        held_out_by_method["paper"] = evaluate_paper(fit_paths, summaries, positive_group, settings)
    return held_out_by_method


def _estimate_tested_metrics(
    method: str, labels: np.ndarray, scores: np.ndarray, sample: ClusteredSample, seed: int
) -> dict[str, Estimate]:
    if method == "majority":
        return dict.fromkeys(TESTED_METRICS, classification.get_constant_estimate(2))
    return {
        "balanced_accuracy": classification.estimate_balanced_accuracy(labels, scores > 0, sample, seed),
        "auc": classification.estimate_auc(labels, scores.round(12), sample, seed),
    }
