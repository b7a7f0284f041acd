"""Find recordings of one subject that hold the same presentations, such as those of a second camera.

Separate sessions can have the same order of items and the same timing, so neither counts as evidence. Only what
varies from one showing to the next does: the response times, and the face's movement beyond its usual response.
"""

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from faceflow.models.preprocessing import invert_scale
from faceflow.studies.cit.confounds import encode_factors
from faceflow.studies.cit.subject import SubjectData

LAG_WINDOW_SECONDS = 1.0  # the jitter between two logs of the same presentations
RESPONSE_TIME_TOLERANCE_SECONDS = 0.0011
MIN_CHANCE_MATCH_RATE = 0.005
MAX_CHANCE_PROBABILITY = 1e-8
MIN_MATCHED_ANSWERS = 4
MIN_FACE_SIMILARITY = 0.25
MIN_FACE_Z = 6.0
MAX_DISTINCT_POSITION = 5  # later positions in a presentation share one regressor


def find_repeated_answers(subject: SubjectData) -> list[np.ndarray]:
    """Return, for each pair of recordings that repeat presentations, their answers' indices: shape (pair_count, 2)."""
    answers = subject.answers
    if len(np.unique(answers.recording)) < 2:
        return []
    fingerprints = _compute_face_fingerprints(subject)
    similarities = fingerprints @ fingerprints.T
    time_differences = np.abs(answers.response_time[:, None] - answers.response_time)
    has_equal_time = time_differences < RESPONSE_TIME_TOLERANCE_SECONDS
    # Different answers of one recording show how alike two answers are by chance.
    is_distinct = (answers.recording[:, None] == answers.recording) & ~np.eye(len(answers), dtype=bool)
    if not is_distinct.any():
        return []
    similarity_deviation = np.sqrt(np.mean(similarities[is_distinct] ** 2))
    timed_pair_count = np.sum(is_distinct & ~np.isnan(time_differences))
    chance_match_rate = max(MIN_CHANCE_MATCH_RATE, has_equal_time[is_distinct].sum() / max(1, timed_pair_count))

    # The labels of questions and items may be spelled differently in two logs, so only the trial type must agree.
    is_candidate = (answers.recording[:, None] < answers.recording) & (answers.critical[:, None] == answers.critical)
    pairs, starts, stops = _list_lag_windows(subject, np.argwhere(is_candidate))
    pair_counts = stops - starts
    similarity_sums = _sum_windows(similarities[*pairs.T], starts, stops)
    match_counts = _sum_windows(has_equal_time[*pairs.T], starts, stops)
    has_same_face = (
        (pair_counts >= MIN_MATCHED_ANSWERS)
        & (similarity_sums > MIN_FACE_SIMILARITY * pair_counts)
        & (similarity_sums > MIN_FACE_Z * similarity_deviation * np.sqrt(pair_counts))
    )
    has_same_times = bdtrc(match_counts - 1, pair_counts, chance_match_rate) < MAX_CHANCE_PROBABILITY

    # Each pair of recordings keeps its window with the strongest evidence.
    repeated: dict[tuple[int, ...], np.ndarray] = {}
    windows = np.flatnonzero(has_same_face | has_same_times)
    evidence = (similarity_sums + match_counts)[windows]
    for window in windows[np.argsort(-evidence)]:
        recording_pair = tuple(answers.recording[pairs[starts[window]]])
        repeated.setdefault(recording_pair, pairs[starts[window] : stops[window]])
    return [repeated[recording_pair] for recording_pair in sorted(repeated)]


def _list_lag_windows(subject: SubjectData, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Sort `pairs` of answers by recordings and lag. Return them, and the slice bounds of each window of lags."""
    answers = subject.answers
    first, second = pairs.T
    recording_pairs = answers.recording[first] * len(subject.recordings) + answers.recording[second]
    # Complex numbers sort by their real part first, so no window spans two pairs of recordings.
    keys = recording_pairs + 1j * (answers.onset[second] - answers.onset[first])
    order = np.argsort(keys)
    keys = keys[order]
    stops = np.searchsorted(keys, keys + 1j * LAG_WINDOW_SECONDS, side="right")
    return pairs[order], np.arange(len(keys)), stops


def _sum_windows(values: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    cumulative_sums = np.r_[0, np.cumsum(values)]
    return cumulative_sums[stops] - cumulative_sums[starts]


def _compute_face_fingerprints(subject: SubjectData) -> np.ndarray:
    """Return each answer's change in level, less what the design explains, as a unit vector over the channels."""
    answers = subject.answers
    changes = []
    for track, onsets, durations in subject.iter_windows():
        frame_indices, starts, frame_counts = track.find_window_frames(onsets, durations)
        levels = np.add.reduceat(track.values[frame_indices], starts) / frame_counts[:, None]
        # The difference from the previous answer removes drift, which two sessions can have in common.
        changes.append(np.diff(levels, axis=0, prepend=levels[:1]))
    ranks = pd.DataFrame(np.vstack(changes)).rank(pct=True).to_numpy()

    positions = np.minimum(answers.position, MAX_DISTINCT_POSITION)
    indicators = encode_factors(answers.critical, answers.response, positions)
    design = np.column_stack([indicators, np.roll(indicators, 1, axis=0)]).astype(float)
    residuals = ranks - design @ np.linalg.lstsq(design, ranks)[0]
    residuals *= invert_scale(residuals.std(axis=0))
    return residuals * invert_scale(np.linalg.norm(residuals, axis=1, keepdims=True))
