from functools import partial

import numpy as np
import pytest
from scipy import stats

from faceflow.evaluation.metrics import compute_weighted_mean
from faceflow.statistics import intervals
from faceflow.statistics.sample import ClusteredSample, build_classification_sample
from faceflow.studies.cit.group_metrics import estimate_subject_mean


def get_bounds(estimate):
    return estimate.ci_low, estimate.ci_high


@pytest.mark.parametrize("subject_count", [2, 3, 4, 9])
def test_interval_of_a_mean_is_the_t_interval(subject_count):
    values = np.random.default_rng(0).normal(size=subject_count)
    estimate = estimate_subject_mean(values, 0, seed=0)
    assert get_bounds(estimate) == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())


@pytest.mark.parametrize("subject_count", [2, 3, 4])
def test_interval_of_a_mean_fraction_covers_the_population_mean(subject_count):
    rng = np.random.default_rng(0)
    trial_counts = np.full(subject_count, 200)
    estimates = [estimate_subject_mean(rng.beta(16, 4, subject_count), 0.5, 0, trial_counts) for _ in range(600)]
    assert np.mean([estimate.ci_low <= 0.8 <= estimate.ci_high for estimate in estimates]) >= 0.93


@pytest.mark.parametrize("values", [[0.3], [0.3, 0.3, 0.3]])
def test_interval_is_undefined_without_variation_between_subjects(values):
    estimate = estimate_subject_mean(np.array(values), 0, seed=0)
    assert estimate.value == pytest.approx(0.3)
    assert np.isnan(get_bounds(estimate)).all()


def test_repeating_each_subjects_rows_does_not_narrow_the_interval():
    values = np.random.default_rng(0).normal(size=12)

    def compute_bounds(repeat_count):
        statistic = partial(compute_weighted_mean, values.repeat(repeat_count))
        return get_bounds(intervals.estimate_statistic(statistic, ClusteredSample(np.arange(12).repeat(repeat_count))))

    assert compute_bounds(50) == pytest.approx(compute_bounds(1))


def test_row_of_two_subjects_counts_once():
    values = np.random.default_rng(0).normal(size=100)
    sample = ClusteredSample(np.arange(200).reshape(100, 2))
    _, standard_error = sample.compute_jackknife(partial(compute_weighted_mean, values))
    assert standard_error == pytest.approx(stats.sem(values), rel=0.01)


@pytest.mark.parametrize("estimate", [intervals.estimate_statistic, intervals.estimate_fraction])
@pytest.mark.parametrize("subjects", [np.arange(8), np.arange(16).reshape(8, 2)])
def test_jackknife_evaluates_the_full_sample_once(estimate, subjects):
    full_sample_calls = []

    def compute_mean(weights):
        full_sample_calls.append(weights.all())
        return compute_weighted_mean(np.arange(8) % 2, weights)

    estimate(compute_mean, ClusteredSample(subjects))
    assert sum(full_sample_calls) == 1


def test_degrees_of_freedom_follow_the_smaller_group():
    subjects = np.arange(20)
    welch_degrees_of_freedom = (1 / 16 + 1 / 4) ** 2 / (1 / 16**2 / 15 + 1 / 4**2 / 3)
    assert build_classification_sample(subjects < 10, subjects).degrees_of_freedom == pytest.approx(19)
    unbalanced_sample = build_classification_sample(subjects < 4, subjects)
    assert unbalanced_sample.degrees_of_freedom == pytest.approx(welch_degrees_of_freedom, abs=0.6)


def test_paired_comparison_matches_scipy_exact_test():
    first, second = np.random.default_rng(0).normal([[0.7], [0]], size=(2, 10))
    expected = stats.permutation_test((first - second,), np.mean, permutation_type="samples")
    estimate = estimate_subject_mean(first - second, 0, seed=0, two_sided=True)
    assert (estimate.value, estimate.p_value) == pytest.approx((expected.statistic, expected.pvalue))


@pytest.mark.parametrize("success_count", [0, 4, 9])
def test_fraction_of_subjects_has_the_exact_binomial_interval(success_count):
    estimate = intervals.estimate_binomial_fraction(success_count, 9)
    assert get_bounds(estimate) == pytest.approx(stats.binomtest(success_count, 9).proportion_ci())


def test_nine_perfect_subjects_have_the_wilson_interval():
    estimate = estimate_subject_mean(np.ones(9), 0.1, 0, trial_counts=np.full(9, 50))
    assert estimate.ci_low == pytest.approx(stats.binomtest(9, 9).proportion_ci(method="wilson").low)


def test_zero_event_rate_has_the_poisson_score_interval():
    statistic = partial(compute_weighted_mean, np.zeros(5))
    estimate = intervals.estimate_rate(statistic, ClusteredSample(np.arange(5)), exposure=10)
    assert get_bounds(estimate) == pytest.approx((0, 1.96**2 / 10), abs=1e-3)
