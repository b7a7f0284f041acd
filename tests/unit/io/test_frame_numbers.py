"""Frame times from the numbers in file names."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faceflow.errors import InputError
from faceflow.io.frame_numbers import locate_frames


@given(st.sets(st.integers(3, 200)), st.integers(0, 10**6), st.sampled_from(["{}", "img_{:07}", "006_1_{}_c2"]))
def test_frame_times_follow_the_frame_numbers(missing_indices, first_number, pattern):
    present_indices = [index for index in range(500) if index not in missing_indices]
    paths = [Path(f"{pattern.format(first_number + index)}.png") for index in present_indices]
    times, indices = locate_frames(paths, 25)
    assert indices.tolist() == present_indices
    assert times == pytest.approx(np.arange(500) / 25)


@pytest.mark.parametrize(
    ("stems", "expected_times"),
    [
        ("f0 f5 f10 f20", [0, 5 / 30, 10 / 30, 20 / 30]),
        ("1700000000000 1700000000033 1700000000067 1700000000133", [0, 0.033, 0.067, 0.133]),
        ("f1_0ms f2_33ms f3_67ms f5_133ms", [0, 1 / 30, 2 / 30, 4 / 30]),
    ],
    ids=["every fifth frame", "milliseconds", "number and time"],
)
def test_other_numberings_keep_their_times(stems, expected_times):
    times, indices = locate_frames([Path(f"{stem}.png") for stem in stems.split()], 30)
    assert indices.tolist() == [0, 1, 2, 4]
    assert times[indices] == pytest.approx(expected_times)


@pytest.mark.parametrize(
    ("filenames", "expected_message"),
    [
        (["1.jpg", "1.png", "2.png"], "1.jpg and 1.png have the same frame number"),
        (["1.png", "2 (1).png", "2.png"], "are not numbered alike"),
        (["a1.png", "a2.png", "b1.png", "b2.png"], "belong to different sequences"),
        (["1.png", "2.png", "3.png", "90000.png"], "jump from 3.png to 90000.png"),
    ],
)
def test_ambiguous_numbering_is_rejected(filenames, expected_message):
    with pytest.raises(InputError, match=expected_message):
        locate_frames(list(map(Path, filenames)), 30)
