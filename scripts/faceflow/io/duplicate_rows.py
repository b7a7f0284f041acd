"""Detect rows of features that are copies of each other, as opposed to equal by chance."""

from collections import Counter, defaultdict

import numpy as np
import pandas as pd

MAX_LOG_CHANCE = np.log(1e-5)  # the expected number of chance matches that are as exact, in the whole table
MIN_LEVELS = 20  # a column with fewer, such as a rating from 0 to 5, is no evidence of a copy
MIN_EXCLUSIVE_ROWS = 4


def find_copied_rows(features: np.ndarray, subjects: np.ndarray) -> list[list[int]]:
    """Return the indices of each group of copied rows in `features`, of shape (row_count, feature_count).

    Equal rows are copies if their values are too precise to agree by chance, or if they belong to subjects whose
    rows all agree with each other's and differ from the other subjects'. NaN equals NaN.
    """
    features = features[:, _select_clip_columns(features, subjects)]
    canonical_rows = np.where(np.isnan(features), np.nan, features + 0.0)  # one bit pattern for NaN, and one for 0
    patterns, _ = pd.factorize(np.array([row.tobytes() for row in canonical_rows], object))
    _, first_rows, row_counts = np.unique(patterns, return_index=True, return_counts=True)
    if not (row_counts > 1).any():
        return []
    log_chances = _estimate_log_chances(features[first_rows])
    pair_count = len(features) ** 2 / 2
    is_copy = log_chances + np.log(pair_count) < MAX_LOG_CHANCE
    is_copy[_find_copied_subjects(patterns, subjects)] = True
    is_copy &= row_counts > 1
    groups = defaultdict(list)
    for row in np.flatnonzero(is_copy[patterns]).tolist():
        groups[patterns[row]].append(row)
    return list(groups.values())


def _select_clip_columns(features: np.ndarray, subjects: np.ndarray) -> np.ndarray:
    """Return a mask without the columns that describe the subject, such as age, and not the clip."""
    by_subject = pd.DataFrame(features).groupby(subjects)
    is_clip_column = (by_subject.max() > by_subject.min()).any().to_numpy()
    return is_clip_column if is_clip_column.any() else ~is_clip_column


def _estimate_log_chances(distinct_rows: np.ndarray) -> np.ndarray:
    """Return, for each of `distinct_rows`, the log probability that an independent row has the same values."""
    log_chances = np.zeros(len(distinct_rows))
    rankings = set()
    for column in distinct_rows.T:
        is_filled = ~np.isnan(column)
        levels, ranks, counts = np.unique(column[is_filled], return_inverse=True, return_counts=True)
        gaps = np.diff(levels)
        if len(levels) < 3 or gaps.sum() < MIN_LEVELS * gaps.min():
            continue
        # A column that orders the rows as an earlier one does is a function of it.
        if ranks.tobytes() in rankings:
            continue
        rankings |= {ranks.tobytes(), (ranks.max() - ranks).tobytes()}
        # An isolated value is one of the many that fit between its neighbours at the column's resolution.
        nearest_gaps = np.minimum(gaps[:-1], gaps[1:])
        inner_counts = np.where(counts[1:-1] == 1, gaps.min() / nearest_gaps, counts[1:-1])
        # The floor, the ceiling and 0 are what a saturated or failed measurement gives, so they are no evidence.
        chances = np.r_[1, inner_counts / len(ranks), 1]
        chances[levels == 0] = 1
        log_chances[is_filled] += np.log(chances[ranks])
    return log_chances


def _find_copied_subjects(patterns: np.ndarray, subjects: np.ndarray) -> list[int]:
    """Return the row patterns that only some subjects have, where these subjects have all their patterns in common."""
    patterns_by_subject = defaultdict(set)
    subjects_by_pattern = defaultdict(set)
    for pattern, subject in zip(patterns.tolist(), subjects.tolist(), strict=True):
        patterns_by_subject[subject].add(pattern)
        subjects_by_pattern[pattern].add(subject)
    subject_counts = Counter(map(frozenset, patterns_by_subject.values()))
    copied_patterns = []
    for shared_patterns, subject_count in subject_counts.items():
        exclusive_patterns = [
            pattern for pattern in shared_patterns if len(subjects_by_pattern[pattern]) == subject_count
        ]
        if 1 < subject_count < len(patterns_by_subject) and len(exclusive_patterns) >= MIN_EXCLUSIVE_ROWS:
            copied_patterns += exclusive_patterns
    return copied_patterns
