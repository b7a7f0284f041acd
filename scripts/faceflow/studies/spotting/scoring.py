"""The spotting study's result tables: the held-out events of each method, and their metrics."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from faceflow.analysis.step import Job
from faceflow.io.table_store import create_typed_table
from faceflow.models.training_history import build_training_table
from faceflow.report.tables import write_tables
from faceflow.statistics.intervals import Estimate
from faceflow.studies.spotting.kinds import KINDS
from faceflow.studies.spotting.matching import label_outcomes
from faceflow.studies.spotting.methods.clock import generate_clock_events
from faceflow.studies.spotting.methods.tuning import select_events, tune_parameters
from faceflow.studies.spotting.metrics import (
    COUNT_FRACTIONS,
    OUTCOMES,
    count_outcomes,
    estimate_count_fraction,
    estimate_events_per_minute,
    estimate_f1_gain,
    is_above_clock,
)
from faceflow.studies.spotting.results import SpottingResults

EVENT_COLUMNS = ["id", "method", "onset", "apex", "duration", "kind", "score", "offset", "region", "size", "asymmetry"]
PREDICTION_COLUMNS = [
    *("id", "subject", "fold", "method", "outcome", "kind"),
    *("onset", "duration", "score", "annotated_onset", "annotated_duration"),
]
ROW_ORDER = ["id", "method", "onset"]
PRECISION_RECALL_THRESHOLDS = np.geomspace(1 / 4, 16, 37)  # includes 1, the threshold in use


def write_result_tables(job: Job) -> None:
    """Write each result table to `<name>.tsv` in `job.directory`."""
    results = SpottingResults.from_job(job)
    tables = compute_result_tables(results.features, results.softnet_fits, job.settings["seed"])
    write_tables([job.directory / f"{name}.tsv" for name in tables], tables, results.simulated)


def compute_result_tables(
    features: dict[str, Any], softnet_fits: list[dict[str, Any]], seed: int
) -> dict[str, pd.DataFrame]:
    """Return the result tables by name, from the tables of features.h5 and the output of each of SOFTNet's folds."""
    recordings = features["recordings"]
    annotations = features["annotations"]
    candidates_by_method, tuning = _run_cross_validation(features["candidates"], annotations, recordings)
    if softnet_fits:
        candidates_by_method["paper"] = pd.concat([fit["candidates"] for fit in softnet_fits])

    event_tables = []
    outcome_tables = []
    for method, candidates in candidates_by_method.items():
        method_events = select_events(candidates)
        outcome_tables.append(label_outcomes(method_events, annotations, recordings).assign(method=method))
        if method != "clock":
            event_tables.append(method_events.assign(method=method))
    events = pd.concat(event_tables)
    events = events.assign(offset=events["onset"] + events["duration"]).reindex(columns=EVENT_COLUMNS)
    outcomes = pd.concat(outcome_tables).merge(recordings[["id", "subject", "fold"]])
    outcomes = outcomes.sort_values(ROW_ORDER, kind="stable")
    return {
        "events": events.sort_values(ROW_ORDER, kind="stable"),
        "predictions": outcomes[PREDICTION_COLUMNS],
        "metrics": _build_metric_table(list(candidates_by_method), events, outcomes, recordings, seed),
        "precision_recall": _build_precision_recall_table(candidates_by_method, annotations, recordings),
        "tuning": tuning,
        "training": build_training_table(softnet_fits),
        "left_out": features["left_out"],
    }


def _run_cross_validation(
    candidates: pd.DataFrame, annotations: pd.DataFrame, recordings: pd.DataFrame
) -> tuple[dict[str, pd.DataFrame], pd.DataFrame]:
    """Return the held-out candidates of `faceflow` and, given annotations, of `clock`; and tuning.tsv."""
    faceflow_tables = []
    clock_tables = []
    tuning_rows = []
    for fold, test_recordings in recordings.groupby("fold"):
        training_recordings = recordings[recordings["annotated"] & (recordings["fold"] != fold)]
        parameters = tune_parameters(candidates, annotations, training_recordings)
        test_candidates = candidates[candidates["id"].isin(test_recordings["id"])]
        faceflow_tables.append(parameters.adjust_candidates(test_candidates))
        subject_count = training_recordings["subject"].nunique()
        tuning_rows.append({"fold": fold, "training_people": subject_count, **parameters.to_columns()})

        training_annotations = annotations[annotations["id"].isin(training_recordings["id"])]
        if len(training_annotations):
            training_seconds = training_recordings["seconds"].sum()
            clock_tables.append(generate_clock_events(training_annotations, training_seconds, test_recordings))
    candidates_by_method = {"faceflow": pd.concat(faceflow_tables)}
    if clock_tables:
        candidates_by_method["clock"] = pd.concat(clock_tables)
    return candidates_by_method, pd.DataFrame(tuning_rows)


def _build_precision_recall_table(
    candidates_by_method: dict[str, pd.DataFrame], annotations: pd.DataFrame, recordings: pd.DataFrame
) -> pd.DataFrame:
    rows = []
    for method, candidates in candidates_by_method.items():
        if method == "clock" or not len(annotations):
            continue
        for threshold in PRECISION_RECALL_THRESHOLDS:
            events = candidates[candidates["score"] >= threshold - 1e-9]
            rows.append((method, threshold, *count_outcomes(label_outcomes(events, annotations, recordings))))
    return create_typed_table(rows, method=str, threshold=float, tp=int, fp=int, fn=int)


def _build_metric_table(
    methods: list[str], events: pd.DataFrame, outcomes: pd.DataFrame, recordings: pd.DataFrame, seed: int
) -> pd.DataFrame:
    """Return metrics.tsv, for all events and for each kind. `n` counts recordings."""
    annotated_recordings = recordings[recordings["annotated"]]
    rows = []

    def add_row(method: str, subset: str, metric: str, estimate: Estimate, recording_count: int) -> None:
        labels = {"method": method, "protocol": "by_subject", "subset": subset, "metric": metric}
        rows.append(labels | estimate.to_columns() | {"n": recording_count})

    for subset in ("all", *KINDS):
        for method in methods:
            if method != "clock":
                rate = estimate_events_per_minute(_select_rows(events, method, subset), recordings)
                add_row(method, subset, "events_per_minute", rate, len(recordings))
            if len(annotated_recordings):
                method_outcomes = _select_rows(outcomes, method, subset)
                for metric, estimate in _estimate_accuracy(method_outcomes, annotated_recordings):
                    add_row(method, subset, metric, estimate, len(annotated_recordings))
        if subset == "all" and len(annotated_recordings):
            for method, difference in _compare_methods(methods, outcomes, annotated_recordings, seed):
                add_row("faceflow", subset, f"gain_over_{method}", difference, len(annotated_recordings))
    return pd.DataFrame(rows)


def _select_rows(table: pd.DataFrame, method: str, subset: str) -> pd.DataFrame:
    rows = table[table["method"] == method]
    return rows if subset == "all" else rows[rows["kind"] == subset]


def _count_subject_outcomes(outcomes: pd.DataFrame, recordings: pd.DataFrame) -> np.ndarray:
    """Return the counts of OUTCOMES for each subject of `recordings`, shape (subjects, 3)."""
    subjects = np.unique(recordings["subject"].to_numpy(str))
    return np.array([count_outcomes(outcomes[outcomes["subject"] == subject]) for subject in subjects])


def _estimate_accuracy(outcomes: pd.DataFrame, recordings: pd.DataFrame) -> Iterator[tuple[str, Estimate]]:
    """Yield the name and estimate of each metric of one method's `outcomes` in the annotated `recordings`."""
    counts = _count_subject_outcomes(outcomes, recordings)
    for metric in COUNT_FRACTIONS:
        yield metric, estimate_count_fraction(metric, counts)
    yield "false_per_minute", estimate_events_per_minute(outcomes[outcomes["outcome"] == "fp"], recordings)
    for outcome, total in zip(OUTCOMES, counts.sum(axis=0), strict=True):
        yield outcome, Estimate(total)


def _compare_methods(
    methods: list[str], outcomes: pd.DataFrame, recordings: pd.DataFrame, seed: int
) -> Iterator[tuple[str, Estimate]]:
    """Yield each other method, and `faceflow`'s F1 minus its F1.

    The difference from SOFTNet has an interval and a p value only if `faceflow` is above chance.
    """
    counts = {method: _count_subject_outcomes(_select_rows(outcomes, method, "all"), recordings) for method in methods}
    differences = {
        method: estimate_f1_gain(counts["faceflow"], counts[method], seed) for method in methods if method != "faceflow"
    }
    is_above_chance = "clock" in differences and is_above_clock(differences["clock"])
    for method, difference in differences.items():
        yield method, difference if method == "clock" or is_above_chance else Estimate(difference.value)
