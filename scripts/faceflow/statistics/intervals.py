"""Confidence intervals and tests in which the subject is the sampling unit.

Each interval is a t interval with a jackknife standard error, on the scale that suits its metric.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betaincinv, ndtr, ndtri, stdtr, stdtrit

from faceflow.statistics.permutation import compute_sign_flip_p_value
from faceflow.statistics.sample import ClusteredSample, Statistic

CONFIDENCE_LEVEL = 0.95
ALPHA = 0.05
UPPER_QUANTILE = (1 + CONFIDENCE_LEVEL) / 2
MAX_CORRELATION = 1 - 1e-9


@dataclass(frozen=True)
class Estimate:
    """A metric with its interval and p value. Those that are undefined at this sample size are NaN."""

    value: float
    ci_low: float = np.nan
    ci_high: float = np.nan
    p_value: float = np.nan

    def to_columns(self) -> dict[str, float]:
        """Return the estimate's columns of metrics.tsv."""
        return {"value": self.value, "ci_low": self.ci_low, "ci_high": self.ci_high, "p_value": self.p_value}


def estimate_statistic(statistic: Statistic, sample: ClusteredSample, max_magnitude: float = np.inf) -> Estimate:
    """Estimate a statistic that lies within `max_magnitude` of 0. There is no interval if subjects do not differ."""
    value, margin = _compute_value_and_margin(statistic, sample)
    if not margin > 0:
        return Estimate(value)
    return Estimate(value, max(value - margin, -max_magnitude), min(value + margin, max_magnitude))


def estimate_correlation(statistic: Statistic, sample: ClusteredSample) -> Estimate:
    """Estimate a correlation or an ICC, with an interval on Fisher's z scale."""

    def compute_fisher_z(weights: np.ndarray) -> np.ndarray:
        return np.arctanh(np.clip(statistic(weights), -MAX_CORRELATION, MAX_CORRELATION))

    fisher_z = estimate_statistic(compute_fisher_z, sample)
    estimate = Estimate(*np.tanh([fisher_z.value, fisher_z.ci_low, fisher_z.ci_high]))
    return _extend_to_chance(estimate, sample, 0.0)


def estimate_rate(statistic: Statistic, sample: ClusteredSample, exposure: float = np.inf) -> Estimate:
    """Estimate a non-negative statistic, with a score interval whose variance is proportional to the mean.

    For a count per unit of `exposure`, the interval is at least as wide as that of a Poisson count.
    """
    value, margin = _compute_value_and_margin(statistic, sample)
    if np.isnan(margin):
        return Estimate(value)
    jackknife_dispersion = margin**2 / value if value else 0.0
    poisson_dispersion = ndtri(UPPER_QUANTILE) ** 2 / exposure
    dispersion = max(jackknife_dispersion, poisson_dispersion)
    if not dispersion:
        return Estimate(value)
    center = value + dispersion / 2
    half_width = np.sqrt(dispersion * value + dispersion**2 / 4)
    return Estimate(value, max(0.0, center - half_width), center + half_width)


def estimate_fraction(statistic: Statistic, sample: ClusteredSample, chance: float = np.nan) -> Estimate:
    """Estimate a statistic from 0 to 1, and test whether it exceeds `chance`.

    The interval is Wilson's at the effective sample size of Korn and Graubard (1998). A few subjects can agree by
    chance, so it is never narrower than the interval of `sample.effective_trial_count` independent trials.
    """
    value, standard_error = sample.compute_jackknife(statistic)
    if np.isnan(standard_error):
        return Estimate(value)
    bernoulli_variance = round(value * (1 - value), 12)
    trial_count = sample.effective_trial_count
    if not bernoulli_variance:
        trial_count = min(trial_count, sample.effective_subject_count)
    jackknife_count = bernoulli_variance / standard_error**2 if standard_error and bernoulli_variance else np.inf

    dispersion = max(
        ndtri(UPPER_QUANTILE) ** 2 / trial_count,
        stdtrit(sample.degrees_of_freedom, UPPER_QUANTILE) ** 2 / jackknife_count,
    )
    half_width = np.sqrt(dispersion * bernoulli_variance + dispersion**2 / 4)
    bounds = (value + dispersion / 2 + np.array([-half_width, half_width])) / (1 + dispersion)
    ci_low, ci_high = bounds.round(12)

    effect_size = (value - chance) / np.sqrt(chance * (1 - chance))
    p_value = ndtr(-effect_size * np.sqrt(trial_count))
    if np.isfinite(jackknife_count):
        p_value = np.maximum(p_value, stdtr(sample.degrees_of_freedom, -effect_size * np.sqrt(jackknife_count)))
    return _extend_to_chance(Estimate(value, ci_low, ci_high, float(p_value)), sample, chance)


def estimate_binomial_fraction(success_count: int, subject_count: int) -> Estimate:
    """Estimate a fraction of independent subjects, with the exact interval of Clopper and Pearson."""
    failure_count = subject_count - success_count
    ci_low = betaincinv(success_count, failure_count + 1, 1 - UPPER_QUANTILE) if success_count else 0.0
    ci_high = betaincinv(success_count + 1, failure_count, UPPER_QUANTILE) if failure_count else 1.0
    return Estimate(success_count / subject_count, float(ci_low), float(ci_high))


def compute_effect_p_value(effects: np.ndarray, sample: ClusteredSample, seed: int, two_sided: bool = False) -> float:
    """Test whether the sum of `effects` of shape (row_count,) exceeds 0, or differs from 0 if `two_sided`.

    The test flips the sign of each subject's sum. That assumes independent subjects, so after cross-validation the
    t test with the inflated variance must reject too.
    """

    def compute_mean_effect(weights: np.ndarray) -> np.ndarray:
        return weights @ effects / (weights @ sample.row_fractions).clip(1e-300)

    subject_effects = sample.sum_by_subject(effects).round(9)
    sign_flip_p_value = compute_sign_flip_p_value(subject_effects, np.random.default_rng(seed), two_sided)
    if not sample.is_cross_validated or np.isnan(sign_flip_p_value):
        return sign_flip_p_value
    _, standard_error = sample.compute_jackknife(compute_mean_effect)
    if not standard_error:
        return sign_flip_p_value
    t_statistic = effects.sum() / standard_error
    if two_sided:
        t_test_p_value = 2 * stdtr(sample.degrees_of_freedom, -abs(t_statistic))
    else:
        t_test_p_value = stdtr(sample.degrees_of_freedom, -t_statistic)
    return max(sign_flip_p_value, float(t_test_p_value))


def estimate_paired_difference(
    statistic: Statistic, effects: np.ndarray, sample: ClusteredSample, seed: int, max_magnitude: float = np.inf
) -> Estimate:
    """Estimate the difference between two methods, with a two-sided test. `effects` are the rows' contributions."""
    estimate = estimate_statistic(statistic, sample, max_magnitude)
    return replace(estimate, p_value=compute_effect_p_value(effects, sample, seed, two_sided=True))


def drop_inference_unless_above_chance(difference: Estimate, primary_estimate: Estimate) -> Estimate:
    """Return `difference` without its interval and p value unless the method's `primary_estimate` is above chance.

    A method at chance can lead only because the comparison method happened to score below chance.
    """
    return difference if primary_estimate.p_value <= ALPHA else Estimate(difference.value)


def _compute_value_and_margin(statistic: Statistic, sample: ClusteredSample) -> tuple[float, float]:
    value, standard_error = sample.compute_jackknife(statistic)
    return value, stdtrit(sample.degrees_of_freedom, UPPER_QUANTILE) * standard_error


def _extend_to_chance(estimate: Estimate, sample: ClusteredSample, chance: float) -> Estimate:
    """Raise the upper bound to `chance` after cross-validation.

    Whatever distinguishes the held-out subjects is missing from the training subjects, so a method with no signal
    often scores far below chance. That is no evidence that it would do so on new subjects.
    """
    if sample.is_cross_validated and estimate.ci_high < chance:
        return replace(estimate, ci_high=chance)
    return estimate
