from itertools import permutations

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from faceflow.evaluation import score_intervals

# An interval is its video's id, its onset, and its offset less its onset.
INTERVALS = st.lists(st.tuples(st.sampled_from("ab"), st.integers(0, 9), st.integers(0, 7)), max_size=5)


def build_table(intervals):
    rows = [(video_id, onset, onset + span) for video_id, onset, span in intervals]
    return pd.DataFrame(rows, columns=["id", "onset", "offset"])


def build_frame_set(video_id, onset, span):
    return {(video_id, frame) for frame in range(onset, onset + span + 1)}


def count_max_matches(spotted, annotated):
    """Return the size of the maximum matching, by trying every pairing."""
    shorter_list, longer_list = sorted([spotted, annotated], key=len)
    first_sets = [build_frame_set(*interval) for interval in shorter_list]
    second_sets = [build_frame_set(*interval) for interval in longer_list]
    match_counts = []
    for pairing in permutations(second_sets, len(first_sets)):
        pairs = zip(first_sets, pairing, strict=True)
        match_counts.append(sum(len(first & second) / len(first | second) >= 0.5 for first, second in pairs))
    return max(match_counts)


@settings(max_examples=300)
@given(INTERVALS, INTERVALS)
def test_score_matches_brute_force(spotted, annotated):
    score = score_intervals(build_table(spotted), build_table(annotated))
    match_count = count_max_matches(spotted, annotated)
    assert (score.tp, score.fp, score.fn) == (match_count, len(spotted) - match_count, len(annotated) - match_count)
    assert score.f1 == pytest.approx(2 * match_count / max(1, len(spotted) + len(annotated)))


def test_onset_and_offset_are_inclusive():
    assert score_intervals(build_table([("a", 0, 4)]), build_table([("a", 0, 9)])).tp == 1
    assert score_intervals(build_table([("a", 0, 4)]), build_table([("a", 0, 10)])).tp == 0


def test_offset_before_onset_is_rejected():
    with pytest.raises(ValueError, match=r"offset is before its onset \(onset 5, offset 3\)"):
        score_intervals(build_table([("a", 5, -2)]), build_table([]))
