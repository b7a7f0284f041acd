"""Estimates of the spotting metrics. Intervals and tests treat the subject as the sampling unit."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from faceflow.evaluation.metrics import compute_ratio
from faceflow.statistics.intervals import ALPHA, Estimate, estimate_fraction, estimate_rate, estimate_statistic
from faceflow.statistics.permutation import compute_permutation_p_values, generate_sign_flips
from faceflow.statistics.sample import ClusteredSample

OUTCOMES = ("tp", "fp", "fn")


class CountFraction(NamedTuple):
    """A metric that is a ratio of two weighted sums of the counts of OUTCOMES."""

    numerator_weights: tuple[int, int, int]
    denominator_weights: tuple[int, int, int]


COUNT_FRACTIONS = {
    "f1": CountFraction((2, 0, 0), (2, 1, 1)),
    "precision": CountFraction((1, 0, 0), (1, 1, 0)),
    "recall": CountFraction((1, 0, 0), (1, 0, 1)),
}


def count_outcomes(outcomes: pd.DataFrame) -> list[int]:
    """Return the number of rows with each of OUTCOMES."""
    return [int((outcomes["outcome"] == outcome).sum()) for outcome in OUTCOMES]


def estimate_count_fraction(metric: str, counts: np.ndarray) -> Estimate:
    """Estimate a `metric` of COUNT_FRACTIONS from each subject's `counts` of OUTCOMES, shape (subjects, 3)."""
    denominator_weights = COUNT_FRACTIONS[metric].denominator_weights
    denominators = counts @ denominator_weights
    contributes = denominators > 0
    if not contributes.any():
        return Estimate(np.nan)
    counts = counts[contributes]
    event_counts = counts @ np.sign(denominator_weights)
    sample = ClusteredSample(np.arange(len(counts)), row_weights=denominators[contributes], trial_counts=event_counts)
    return estimate_fraction(partial(_compute_count_fraction, metric, counts), sample)


def estimate_f1_gain(first_counts: np.ndarray, second_counts: np.ndarray, seed: int) -> Estimate:
    """Estimate the first method's F1 minus the second's, from their counts of OUTCOMES, shape (subjects, 3).

    The permutation test swaps the two methods' counts within subjects.
    """
    subject_count = len(first_counts)
    compute_f1 = partial(_compute_count_fraction, "f1")

    def compute_difference(subject_weights: np.ndarray) -> np.ndarray:
        return compute_f1(first_counts, subject_weights) - compute_f1(second_counts, subject_weights)

    event_counts = (first_counts + second_counts).sum(axis=1)
    sample = ClusteredSample(np.arange(subject_count), row_weights=event_counts + 1e-9, trial_counts=event_counts)
    estimate = estimate_statistic(compute_difference, sample, max_magnitude=1)
    if subject_count < 2 or np.isnan(estimate.value):
        return estimate

    is_unswapped = (generate_sign_flips(subject_count, np.random.default_rng(seed)) + 1) / 2
    is_swapped = 1 - is_unswapped
    stacked_counts = np.vstack([first_counts, second_counts])
    first_f1 = compute_f1(stacked_counts, np.hstack([is_unswapped, is_swapped]))
    second_f1 = compute_f1(stacked_counts, np.hstack([is_swapped, is_unswapped]))
    p_values = compute_permutation_p_values(np.abs(np.nan_to_num(first_f1 - second_f1)))
    return replace(estimate, p_value=float(p_values[0]))


def estimate_events_per_minute(events: pd.DataFrame, recordings: pd.DataFrame) -> Estimate:
    """Estimate the number of `events` for each minute of `recordings` in which the face is tracked."""
    event_counts = events["id"].value_counts().reindex(recordings["id"], fill_value=0).to_numpy()
    tracked_minutes = (recordings["seconds"] * recordings["tracked"]).to_numpy() / 60

    def compute_rate(weights: np.ndarray) -> np.ndarray:
        return compute_ratio(weights @ event_counts, weights @ tracked_minutes)

    sample = ClusteredSample(recordings["subject"].to_numpy(str), row_weights=tracked_minutes + 1e-9)
    return estimate_rate(compute_rate, sample, tracked_minutes.sum() + 1e-9)


def is_above_clock(f1_difference: Estimate | pd.Series) -> bool:
    """Return whether `f1_difference` from evenly spaced events, a spotter's chance level, is significantly positive."""
    return bool(f1_difference.value > 0 and f1_difference.p_value <= ALPHA)


def _compute_count_fraction(metric: str, counts: np.ndarray, subject_weights: np.ndarray) -> np.ndarray:
    fraction = COUNT_FRACTIONS[metric]
    totals = subject_weights @ counts
    return compute_ratio(totals @ fraction.numerator_weights, totals @ fraction.denominator_weights)
