import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faceflow.evaluation.splits import Folds, split_by_groups

GROUP_PAIRS = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 4)), min_size=1, max_size=40)


@given(GROUP_PAIRS)
def test_fold_trains_on_exactly_the_rows_that_share_none_of_its_groups(rows):
    tested_indices = []
    for _, training_indices, test_indices in split_by_groups(*np.array(rows).T).iter_splits():
        (test_groups,) = {rows[index] for index in test_indices}
        expected = [index for index, row in enumerate(rows) if row[0] != test_groups[0] and row[1] != test_groups[1]]
        assert list(training_indices) == expected
        tested_indices += list(test_indices)
    assert sorted(tested_indices) == list(range(len(rows)))


@given(GROUP_PAIRS)
def test_folds_round_trip_through_table_columns(rows):
    folds = split_by_groups(*np.array(rows).T)
    restored_folds = Folds.from_columns(**folds.to_columns())
    assert np.array_equal(restored_folds.test_fold, folds.test_fold)
    assert np.array_equal(restored_folds.training_mask, folds.training_mask)


def test_fold_that_trains_on_its_test_rows_is_rejected():
    with pytest.raises(ValueError, match="train on one of its own test rows"):
        Folds(np.array([0, 1]), np.ones((2, 2), bool))
