"""Effect sizes, with their simultaneous intervals and p values."""

import numpy as np
import pytest
from scipy.stats import ttest_ind

from faceflow.statistics.effect_sizes import estimate_effect_sizes


def test_interval_covers_true_effect_and_agrees_with_p_value():
    rng = np.random.default_rng(0)
    is_positive = np.arange(21) < 12
    is_covered = []
    for _ in range(150):
        values = rng.normal(is_positive[:, None], 1, (21, 1))
        effect = estimate_effect_sizes(values, is_positive, 0).iloc[0]
        positives = values[is_positive, 0]
        negatives = values[~is_positive, 0]
        mean_variance = (positives.var(ddof=1) + negatives.var(ddof=1)) / 2
        assert effect["value"] == pytest.approx((positives.mean() - negatives.mean()) / np.sqrt(mean_variance))
        assert effect["p_value"] >= ttest_ind(positives, negatives, equal_var=False).pvalue - 1e-9
        assert (effect["ci_low"] > 0 or effect["ci_high"] < 0) == (effect["p_value"] <= 0.05)
        is_covered.append(effect["ci_low"] < 1 < effect["ci_high"])
    assert 0.92 < np.mean(is_covered) < 0.995


def test_p_value_for_equal_group_sizes_matches_welch_test_with_bonferroni_correction():
    is_positive = np.arange(40) < 20
    values = np.random.default_rng(0).normal(0.7 * is_positive[:, None], 1, (40, 10))
    welch_p_values = ttest_ind(values[is_positive], values[~is_positive], equal_var=False).pvalue
    p_values = estimate_effect_sizes(values, is_positive, 0)["p_value"]
    assert list(p_values) == pytest.approx(np.minimum(1, 10 * welch_p_values), abs=0.02)
