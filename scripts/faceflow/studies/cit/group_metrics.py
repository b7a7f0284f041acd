"""Aggregate the subjects' results into metrics.tsv."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from faceflow.evaluation import metrics
from faceflow.statistics.intervals import (
    Estimate,
    compute_effect_p_value,
    drop_inference_unless_above_chance,
    estimate_binomial_fraction,
    estimate_fraction,
    estimate_statistic,
)
from faceflow.statistics.permutation import PERMUTATION_COUNT, compute_permutation_p_values, shuffle_within_blocks
from faceflow.statistics.sample import ClusteredSample, build_classification_sample
from faceflow.studies.cit.results import HUMAN_METHOD, KNOWLEDGE_GROUPS
from faceflow.studies.cit.scoring import ALL_QUESTIONS, METRIC_NAMES, PRIMARY_SPLIT, SPLIT_COLUMNS

COLUMNS = [*SPLIT_COLUMNS, "metric", "value", "ci_low", "ci_high", "p_value", "n", "people"]
CHANCE_LEVELS = {"accuracy": 0.5, "balanced_accuracy": 0.5, "auc": 0.5, "effect_size": 0.0}
# By method, the methods with which its balanced accuracy is compared.
COMPARISON_METHODS = {
    "faceflow": ("paper", "response_time", HUMAN_METHOD),
    "paper": (HUMAN_METHOD,),
    "faceflow_response_time": ("response_time",),
}


class MetricRow(NamedTuple):
    """One row of metrics.tsv."""

    split: tuple[str, ...]  # method, protocol and subset
    metric: str
    estimate: Estimate
    observation_count: int
    subject_count: int


def compute_group_metrics(
    subject_metrics: pd.DataFrame,
    rated_metrics: pd.DataFrame,
    decisions: pd.DataFrame,
    search_ranks: pd.DataFrame,
    seed: int,
) -> pd.DataFrame:
    """Return metrics.tsv. Each row seeds a generator of its own, so that no row depends on another.

    `rated_metrics` has the columns of `subject_metrics`, for the answers that raters judged.
    """
    overall_metrics = subject_metrics[subject_metrics["question"] == ALL_QUESTIONS]
    confounded_subjects = set(decisions.loc[decisions["confounded"], "subject"])
    rows = [
        *_iter_method_rows(overall_metrics, confounded_subjects, seed),
        *_iter_between_subject_rows(decisions, seed),
        *_iter_search_rows(search_ranks, decisions, seed),
        *_iter_method_rows(rated_metrics, confounded_subjects, seed),
    ]
    records = []
    for split, metric, estimate, observation_count, subject_count in rows:
        numbers = [estimate.value, estimate.ci_low, estimate.ci_high, estimate.p_value]
        records.append([*split, metric, *numbers, observation_count, subject_count])
    return pd.DataFrame(records, columns=COLUMNS)


def estimate_subject_mean(
    values: np.ndarray, chance: float, seed: int, trial_counts: np.ndarray | None = None, two_sided: bool = False
) -> Estimate:
    """Estimate the mean of one value for each subject, ignoring NaN, and test it against `chance`.

    Each subject has separate models, so the `values` are independent. With `trial_counts`, they are fractions of that
    many trials.
    """
    is_valid = ~np.isnan(values)
    if not is_valid.any():
        return Estimate(np.nan)
    sample = ClusteredSample(np.flatnonzero(is_valid))
    statistic = partial(metrics.compute_weighted_mean, values[is_valid])
    if trial_counts is None:
        estimate = estimate_statistic(statistic, sample)
    else:
        estimate = estimate_fraction(statistic, replace(sample, trial_counts=trial_counts[is_valid]))
    return replace(estimate, p_value=compute_effect_p_value(values[is_valid] - chance, sample, seed, two_sided))


def _iter_groups(table: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield the metric suffix and the rows of the entire `table`, then of each of KNOWLEDGE_GROUPS that has any."""
    yield "", table
    for suffix, (knowledgeable, _) in KNOWLEDGE_GROUPS.items():
        rows = table[table["knowledgeable"].eq(knowledgeable)]
        if len(rows):
            yield suffix, rows


def _estimate_metric(by_subject: pd.DataFrame, metric: str, confounded_subjects: set[str], seed: int) -> Estimate:
    """Estimate `metric` over all of `by_subject`, and test it over the subjects whose design cannot raise it."""
    trial_counts = None if metric == "effect_size" else by_subject["n"].to_numpy()
    estimate = estimate_subject_mean(by_subject[metric].to_numpy(), CHANCE_LEVELS[metric], seed, trial_counts)
    is_confounded = by_subject.index.isin(confounded_subjects)
    if not is_confounded.any():
        return estimate
    unconfounded_values = by_subject.loc[~is_confounded, metric].to_numpy()
    return replace(estimate, p_value=estimate_subject_mean(unconfounded_values, CHANCE_LEVELS[metric], seed).p_value)


def _iter_method_rows(subject_metrics: pd.DataFrame, confounded_subjects: set[str], seed: int) -> Iterator[MetricRow]:
    """Yield each group's metrics and paired differences, for every method, protocol and subset."""
    for suffix, group_rows in _iter_groups(subject_metrics):
        by_split: dict[Any, pd.DataFrame] = dict(
            list(group_rows.set_index("subject").groupby(SPLIT_COLUMNS, sort=False))
        )
        for split, by_subject in by_split.items():
            estimates = {name: _estimate_metric(by_subject, name, confounded_subjects, seed) for name in METRIC_NAMES}
            balanced_accuracy = estimates["balanced_accuracy"]
            # With more controls than critical items, unweighted accuracy has no fixed chance level.
            estimates["accuracy"] = replace(estimates["accuracy"], p_value=balanced_accuracy.p_value)
            for name, estimate in estimates.items():
                yield MetricRow(split, name + suffix, estimate, int(by_subject["n"].sum()), len(by_subject))

            method, protocol, subset = split
            for other_method in COMPARISON_METHODS.get(method, ()):
                other_rows = by_split.get((other_method, protocol, subset))
                if other_rows is None:
                    continue
                values, other_values = by_subject["balanced_accuracy"].align(
                    other_rows["balanced_accuracy"], join="inner"
                )
                difference = estimate_subject_mean((values - other_values).to_numpy(), 0.0, seed, two_sided=True)
                difference = drop_inference_unless_above_chance(difference, balanced_accuracy)
                answer_count = int(by_subject.loc[values.index, "n"].sum())
                yield MetricRow(split, f"gain_over_{other_method}{suffix}", difference, answer_count, len(values))


def _iter_between_subject_rows(decisions: pd.DataFrame, seed: int) -> Iterator[MetricRow]:
    """Yield how well the decisions separate knowledgeable from unaware subjects."""
    labeled = decisions.dropna(subset=["p_value", "knowledgeable"])
    is_knowledgeable = labeled["knowledgeable"].to_numpy(bool)
    is_correct = labeled["detected"].to_numpy(bool) == is_knowledgeable
    for name, in_group in (("sensitivity", is_knowledgeable), ("specificity", ~is_knowledgeable)):
        subject_count = int(in_group.sum())
        if subject_count:
            estimate = estimate_binomial_fraction(int(is_correct[in_group].sum()), subject_count)
            yield MetricRow(PRIMARY_SPLIT, name, estimate, subject_count, subject_count)
    if is_knowledgeable.all() or not is_knowledgeable.any():
        return

    subject_count = len(labeled)
    sample = build_classification_sample(is_knowledgeable, np.arange(subject_count), is_cross_validated=False)
    rng = np.random.default_rng(seed)
    permuted_labels = shuffle_within_blocks(is_knowledgeable, np.zeros(subject_count), PERMUTATION_COUNT, rng)
    labels = np.vstack([is_knowledgeable, permuted_labels])

    # The group's sum of ranks orders the permutations as AUC does, and its sum of scores as d does.
    strengths = labeled["strength"].fillna(0).to_numpy(float)
    auc = estimate_fraction(partial(metrics.compute_auc, is_knowledgeable, strengths), sample)
    auc = replace(auc, p_value=compute_permutation_p_values(labels @ labeled["strength"].rank().to_numpy())[0])
    yield MetricRow(PRIMARY_SPLIT, "auc_between_people", auc, subject_count, subject_count)

    effect_sizes = labeled["effect_size"].fillna(0).to_numpy(float)
    cohens_d = estimate_statistic(partial(metrics.compute_cohens_d, is_knowledgeable, effect_sizes), sample)
    cohens_d = replace(cohens_d, p_value=compute_permutation_p_values(labels @ effect_sizes)[0])
    yield MetricRow(PRIMARY_SPLIT, "effect_size_between_people", cohens_d, subject_count, subject_count)


def _iter_search_rows(search_ranks: pd.DataFrame, decisions: pd.DataFrame, seed: int) -> Iterator[MetricRow]:
    """Yield each group's fraction of questions whose critical item ranks first, and its chance level."""
    critical_items = search_ranks[search_ranks["critical"].astype(bool)]
    if critical_items.empty:
        return
    outcomes = critical_items.assign(hit=critical_items["rank"] == 1, chance=1 / critical_items["items"])
    grouped = outcomes.groupby("subject", sort=False)
    by_subject = grouped[["hit", "chance"]].mean().assign(n=grouped.size())
    by_subject = by_subject.join(decisions.set_index("subject")["knowledgeable"])
    for suffix, rows in _iter_groups(by_subject):
        question_count = int(rows["n"].sum())
        chance = rows["chance"].mean()
        hit_rate = estimate_subject_mean(rows["hit"].to_numpy(), chance, seed, rows["n"].to_numpy())
        yield MetricRow(PRIMARY_SPLIT, f"search_hit_rate{suffix}", hit_rate, question_count, len(rows))
        yield MetricRow(PRIMARY_SPLIT, f"search_chance{suffix}", Estimate(chance), question_count, len(rows))
