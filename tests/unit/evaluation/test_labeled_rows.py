import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faceflow.evaluation.labeled_rows import LabeledRows


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 2)), max_size=40))
def test_overlap_weights_balance_the_classes_in_each_stratum(rows):
    y, strata = np.array([(True, 0), (False, 0), *rows]).T
    weights = LabeledRows(y, y.astype(bool), y, strata).compute_overlap_weights()
    for stratum in set(strata):
        is_in_stratum = strata == stratum
        assert weights[is_in_stratum & (y == 1)].sum() == pytest.approx(weights[is_in_stratum & (y == 0)].sum())
