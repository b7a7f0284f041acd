"""Repair of missing, duplicate and outlying timestamps."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faceflow.io.timeline import repair_timestamps, separate_duplicate_times


@given(st.lists(st.one_of(st.floats(0, 100), st.sampled_from([np.nan, 0, 1])), min_size=1, max_size=30))
def test_any_timestamps_become_strictly_increasing(timestamps):
    repaired_times = np.sort(repair_timestamps(np.array(timestamps, float), 0.04))
    times = separate_duplicate_times(repaired_times, 0.04)
    assert len(times) == len(timestamps)
    assert (np.diff(times) > 0).all()


@pytest.mark.parametrize("outlier", [-50, 900])
def test_outlying_timestamp_shifts_no_other_frame(outlier):
    expected_times = np.arange(20) / 25
    timestamps = expected_times.copy()
    timestamps[7] = outlier
    assert repair_timestamps(timestamps, 0.04) == pytest.approx(expected_times)
