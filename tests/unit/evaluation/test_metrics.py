import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as sklearn_metrics

from faceflow.evaluation import metrics

SEEDS = st.integers(0, 10_000)


def simulate_scores(seed):
    """Return binary labels, scores with ties, and three vectors of integer weights."""
    rng = np.random.default_rng(seed)
    truth = rng.permutation(np.r_[0, 0, 1, 1, rng.integers(2, size=30)])
    score = (truth + rng.normal(size=len(truth))).round(1)
    return truth, score, rng.integers(1, 4, (3, len(truth)))


@given(SEEDS)
def test_metrics_match_scikit_learn_for_each_weight_vector(seed):
    truth, score, weights = simulate_scores(seed)
    for metric, reference_metric, predicted in [
        (metrics.compute_accuracy, sklearn_metrics.accuracy_score, score > 0.5),
        (metrics.compute_balanced_accuracy, sklearn_metrics.balanced_accuracy_score, score > 0.5),
        (metrics.compute_auc, sklearn_metrics.roc_auc_score, score),
        (metrics.compute_mae, sklearn_metrics.mean_absolute_error, score),
    ]:
        expected = [reference_metric(truth, predicted, sample_weight=row_weights) for row_weights in weights]
        assert metric(truth, predicted, weights) == pytest.approx(expected)


@given(SEEDS)
def test_integer_weight_equals_repeating_the_row(seed):
    truth, score, (weights, *_) = simulate_scores(seed)
    repeated_truth = truth.repeat(weights)
    repeated_scores = score.repeat(weights)
    positive_scores = repeated_scores[repeated_truth == 1]
    negative_scores = repeated_scores[repeated_truth == 0]
    t_statistic = stats.ttest_ind(positive_scores, negative_scores).statistic
    expected_d = t_statistic * np.sqrt(1 / len(positive_scores) + 1 / len(negative_scores))
    expected_r = stats.pearsonr(repeated_truth, repeated_scores).statistic
    assert metrics.compute_cohens_d(truth, score, weights) == pytest.approx(expected_d)
    assert metrics.compute_correlation(truth, score, weights) == pytest.approx(expected_r)


@given(SEEDS)
def test_area_under_roc_curve_equals_auc(seed):
    truth, score, _ = simulate_scores(seed)
    false_positive_rates = np.linspace(0, 1, 2001)
    area = np.trapezoid(metrics.compute_roc_curve(truth, score, false_positive_rates), false_positive_rates)
    assert area == pytest.approx(sklearn_metrics.roc_auc_score(truth, score), abs=1e-3)


def test_undefined_metric_is_nan():
    ones = np.ones(4)
    assert np.isnan(metrics.compute_auc(ones, np.arange(4.0), ones))
    assert np.isnan(metrics.compute_correlation(np.arange(4.0), 0.1 * ones, ones))
