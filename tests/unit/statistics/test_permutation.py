import numpy as np
import pytest

from faceflow.statistics import permutation


def test_shuffle_is_uniform_within_blocks():
    labels = np.array([1, 0, 0, 0, 1, 0, 0])
    blocks = np.array([0, 1, 0, 1, 1, 1, 2])
    shuffled = permutation.shuffle_within_blocks(labels, blocks, 4000, np.random.default_rng(0))
    assert (shuffled[:, blocks == 1].sum(axis=1) == 1).all()
    assert shuffled.mean(axis=0) == pytest.approx([0.5, 0.25, 0.5, 0.25, 0.25, 0.25, 0], abs=0.03)


def test_combined_p_values_keep_the_significance_level():
    p_values = permutation.compute_combined_p_values(np.random.default_rng(0).normal(size=(2000, 3)))
    assert (p_values <= 0.05).mean() == pytest.approx(0.05, abs=0.001)


def test_one_extreme_statistic_gives_the_smallest_combined_p_value():
    statistics = np.random.default_rng(0).normal(size=(1000, 3))
    statistics[0] = 10, -1, -1
    assert permutation.compute_combined_p_values(statistics)[0] == 0.001


@pytest.mark.parametrize("subject_count", [2, 5, 13])
def test_all_positive_effects_attain_the_min_sign_flip_p_value(subject_count):
    rng = np.random.default_rng(0)
    effects = np.ones(subject_count)
    min_p_value = permutation.compute_min_sign_flip_p_value(subject_count)
    assert permutation.compute_sign_flip_p_value(effects, rng) == min_p_value
    assert permutation.compute_sign_flip_p_value(effects, rng, two_sided=True) == 2 * min_p_value
