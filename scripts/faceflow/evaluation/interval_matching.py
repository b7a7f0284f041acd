"""Scoring of spotted intervals by the rule of the Micro-Expression Grand Challenge (MEGC)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching

REQUIRED_COLUMNS = ("id", "onset", "offset")


@dataclass(frozen=True)
class IntervalScore:
    """True positives, false positives and false negatives over all videos. A ratio with denominator 0 is 0."""

    tp: int
    fp: int
    fn: int

    @property
    def precision(self) -> float:
        return self.tp / max(1, self.tp + self.fp)

    @property
    def recall(self) -> float:
        return self.tp / max(1, self.tp + self.fn)

    @property
    def f1(self) -> float:
        return 2 * self.tp / max(1, 2 * self.tp + self.fp + self.fn)


def score_intervals(spotted: pd.DataFrame, annotated: pd.DataFrame) -> IntervalScore:
    """Score `spotted` against `annotated`. Both have the columns `id`, `onset` and `offset` (frames, inclusive).

    A true positive is a spotted and an annotated interval of one video whose intersection over union is at least
    0.5. The matching is one-to-one and of maximum size, so the score does not depend on the order of the rows.
    """
    match_count = int((match_intervals(spotted, annotated) >= 0).sum())
    return IntervalScore(match_count, len(spotted) - match_count, len(annotated) - match_count)


def match_intervals(spotted: pd.DataFrame, annotated: pd.DataFrame) -> np.ndarray:
    """Return, for each row of `spotted`, the index of the matching row of `annotated`, or -1."""
    spotted_bounds = _read_bounds(spotted, "spotted")
    annotated_bounds = _read_bounds(annotated, "annotated")
    if not len(spotted) or not len(annotated):
        return np.full(len(spotted), -1)
    video_indices = pd.factorize(pd.concat([spotted["id"], annotated["id"]]).astype(str))[0]
    spotted_rows, annotated_rows = _find_candidate_pairs(spotted_bounds, annotated_bounds, video_indices)

    spotted_onsets, spotted_offsets = spotted_bounds[:, spotted_rows]
    annotated_onsets, annotated_offsets = annotated_bounds[:, annotated_rows]
    intersections = np.minimum(spotted_offsets, annotated_offsets) - np.maximum(spotted_onsets, annotated_onsets) + 1
    length_sums = (spotted_offsets - spotted_onsets + 1) + (annotated_offsets - annotated_onsets + 1)
    # The union is the sum of the lengths less the intersection, so this is intersection >= union / 2.
    is_match = 3 * intersections >= length_sums
    edges = (spotted_rows[is_match], annotated_rows[is_match])
    graph = csr_array((np.ones(is_match.sum()), edges), (len(spotted), len(annotated)))
    return maximum_bipartite_matching(graph, "column")


def _find_candidate_pairs(
    spotted_bounds: np.ndarray, annotated_bounds: np.ndarray, video_indices: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the spotted and annotated row indices of the pairs that can match, without comparing all pairs.

    An annotated interval can match only if its onset is within the spotted interval's length of the spotted onset.
    `video_indices` numbers the videos of the spotted rows, followed by those of the annotated rows.
    """
    spotted_onsets, spotted_offsets = spotted_bounds
    annotated_onsets, annotated_offsets = annotated_bounds
    spotted_videos, annotated_videos = np.split(video_indices, [len(spotted_onsets)])
    # All videos are laid on one axis, so far apart that no search window spans two.
    first_frame = min(spotted_onsets.min(), annotated_onsets.min())
    last_frame = max(spotted_offsets.max(), annotated_offsets.max())
    video_stride = 3 * (last_frame - first_frame + 1)
    spotted_positions = spotted_videos * video_stride + spotted_onsets
    annotated_positions = annotated_videos * video_stride + annotated_onsets

    order = np.argsort(annotated_positions)
    radii = (spotted_offsets - spotted_onsets + 1) + 0.5
    window_starts = np.searchsorted(annotated_positions[order], spotted_positions - radii)
    window_stops = np.searchsorted(annotated_positions[order], spotted_positions + radii)
    candidate_counts = window_stops - window_starts
    spotted_rows = np.arange(len(spotted_onsets)).repeat(candidate_counts)
    sorted_indices = np.arange(len(spotted_rows)) + (window_stops - candidate_counts.cumsum())[spotted_rows]
    return spotted_rows, order[sorted_indices]


def _read_bounds(table: pd.DataFrame, table_name: str) -> np.ndarray:
    """Return the validated onsets and offsets of `table`, shape (2, row_count)."""
    if not len(table):
        return np.zeros((2, 0))
    missing_columns = [column for column in REQUIRED_COLUMNS if column not in table]
    if missing_columns:
        raise ValueError(f"the {table_name} table has no column {' or '.join(missing_columns)}")
    bounds = table[["onset", "offset"]].to_numpy(float).T
    is_valid = np.isfinite(bounds).all(axis=0) & (bounds[0] <= bounds[1])
    if not is_valid.all():
        onset, offset = bounds[:, np.argmin(is_valid)]
        raise ValueError(
            f"the {table_name} table has an interval with a missing bound, or whose offset is before its onset "
            f"(onset {onset:g}, offset {offset:g})"
        )
    return bounds
