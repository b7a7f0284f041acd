from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faceflow.statistics.label_permutation import compute_min_p_value, compute_refit_p_value, permute_subject_labels


def list_subject_labels(labels, subjects):
    return [sorted(labels[subjects == subject]) for subject in np.unique(subjects)]


def list_single_labels(subject_labels):
    """Return the sorted labels of the subjects who have only one."""
    return sorted(labels[0] for labels in subject_labels if labels[0] == labels[-1])


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 2)), min_size=2, max_size=30))
def test_permutation_preserves_the_label_structure_of_subjects(rows):
    subjects, labels = np.array(rows).T
    original = list_subject_labels(labels, subjects)
    permuted = list_subject_labels(permute_subject_labels(labels, subjects, np.random.default_rng(0)), subjects)
    assert list_single_labels(permuted) == list_single_labels(original)
    for original_labels, permuted_labels in zip(original, permuted, strict=True):
        if original_labels[0] != original_labels[-1]:
            assert permuted_labels == original_labels


def test_refit_test_stops_early_and_keeps_the_significance_level():
    rng = np.random.default_rng(0)
    subjects = np.arange(20)
    labels = subjects < 10
    call_count = 0

    def score_labels(values, permuted_labels):
        nonlocal call_count
        call_count += 1
        return values[permuted_labels].mean()

    def compute_p_value(values, seed):
        return compute_refit_p_value(partial(score_labels, values), labels, subjects, 99, seed)

    p_values = np.array([compute_p_value(rng.normal(size=20), seed) for seed in range(400)])
    assert [np.mean(p_values <= level) for level in (0.05, 0.25)] == pytest.approx([0.05, 0.25], abs=0.035)
    assert call_count < 400 * 30
    assert compute_p_value(labels.astype(float), seed=0) == 0.01


@pytest.mark.parametrize(
    ("labels", "subjects", "expected"),
    [
        ([0, 0, 1, 1], [0, 1, 2, 3], 2 / 6),
        ([0, 0, 0, 1, 1], [0, 1, 2, 3, 4], 1 / 10),
        ([0, 1, 0, 1, 0, 1], [0, 0, 1, 1, 2, 2], 1 / 8),
        ([1.0, 2.0, 3.0], [0, 1, 2], 1 / 6),
    ],
)
def test_min_p_value_counts_the_distinct_labelings(labels, subjects, expected):
    assert compute_min_p_value(np.array(labels), np.array(subjects)) == pytest.approx(expected)
