"""Detect columns that count or identify rows, and so do not measure the face.

Such a column often follows the order of the labels, and a classifier would learn it instead of the features.
"""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import gammaln

from faceflow.channels import BLENDSHAPES
from faceflow.io.tables import normalize_key

# A pattern in the values counts only if a column of measurements would show it with a lower probability.
MAX_LOG_CHANCE = np.log(1e-4)
MIN_TIMESTAMP = 1e7  # dates such as 20240131, and Unix times
MAX_TIMESTAMP_RANGE = 0.1  # as a fraction of the smallest value
MIN_COUNTER_FRAMES = 8
MIN_BLOCK_STEPS = 20
MAX_REPEAT_FRACTION = 0.05  # of the repeats that independent values would have
MIN_COUNTER_DENSITY = 0.7  # the fraction of its range that a counter fills

# An identifier's key is a noun, with an optional qualifier before it and up to two suffixes after it.
_NOUN = (
    "trial|index|idx|row|obs|observation|frame|time|timestamp|date|datetime|day|run|take|block|session|visit|clip|"
    "video|recording|file|sample|segment|rep|repeat|repetition|order|seq|sequence|stim|stimulus|item|statement|"
    "sentence|subject|subj|sub|participant|actor|speaker|person|patient|condition|cond|class|label|target|"
    "emotion|category|group|fold|split|counter|serial|id|number|no|nr|num"
)
_QUALIFIER = "this|start|end|first|last|unix|epoch|global|presentation|encoded|numeric|true"
_SUFFIX = "id|no|nr|num|number|n|index|idx|code|counter|order|start|end|stamp|time|elapsed|encoded|int|s|sec|ms|utc"
_IDENTIFIER_KEY = re.compile(rf"(?:{_QUALIFIER})?(?:{_NOUN})(?:{_SUFFIX}){{0,2}}[\d_]*|unnamed[\d_]+|level0")
_IDENTIFIER_ENDING = re.compile(r"(?i:[\W_](?:id|code|nr|this(?:trial|rep)?n|thisindex|started|stopped))$|[a-z]I[dD]$")
_CHANNEL_KEY = re.compile("|".join([r"au\d\d?", *map(normalize_key, BLENDSHAPES)]))


def is_identifier_name(name: str) -> bool:
    """Return whether the whole `name` is that of a counter or an identifier: `trial_no`, but not `smile_index`."""
    return bool(_IDENTIFIER_KEY.fullmatch(normalize_key(name)) or _IDENTIFIER_ENDING.search(name))


def is_frame_counter(values: np.ndarray) -> bool:
    """Return whether `values`, of shape (frame_count,), are integers that rise from each frame to the next."""
    return len(values) >= MIN_COUNTER_FRAMES and _is_integer(values) and bool((np.diff(values) > 0).all())


def find_identifier_values(features: pd.DataFrame, subjects: pd.Series, labels: pd.Series) -> dict[str, str]:
    """Return the reason, by column name, for each column of `features` whose values are a counter or an identifier.

    The rows must be in the order of the file. `subjects` and `labels` have one value for each row. A column that
    is named after an action unit or a blendshape is always a feature.
    """
    subject_codes = pd.factorize(subjects)[0]
    label_codes = pd.factorize(labels)[0]
    reasons = {}
    for name, column in features.items():
        is_filled = column.notna().to_numpy()
        values = column.to_numpy()[is_filled]
        if _CHANNEL_KEY.match(normalize_key(name)) or len(values) < 2 or np.ptp(values) == 0:
            continue
        reason = next(_find_patterns(values, subject_codes[is_filled], label_codes[is_filled]), None)
        if reason:
            reasons[name] = reason
    return reasons


def _find_patterns(values: np.ndarray, subjects: np.ndarray, labels: np.ndarray) -> Iterator[str]:
    """Yield a description of each pattern of an identifier that `values` show."""
    if values.min() >= MIN_TIMESTAMP and np.ptp(values) < MAX_TIMESTAMP_RANGE * values.min():
        yield "its values are dates or timestamps"
    if _is_group_code(values, labels):
        yield "it has one value for each label"
    cells = subjects * (labels.max() + 1) + labels  # one code for each pair of a subject and a label
    if _is_monotonic_in_groups(values, subjects) or (_is_contiguous(cells) and _is_monotonic_in_groups(values, cells)):
        yield "its values follow the order of the rows"
    if _is_integer(values):
        if _is_group_code(values, subjects) and len(np.unique(values)) == len(np.unique(subjects)):
            yield "it has a different value for each subject"
        if _is_block_counter(values, subjects):
            yield "its values follow the order of the rows"
        groupings = (np.zeros_like(subjects), subjects, labels, cells)
        if any(_is_row_counter(values, groups) for groups in groupings):
            yield "its values number the rows"


def _is_integer(values: np.ndarray) -> bool:
    return bool((values == np.rint(values)).all())


def _is_contiguous(groups: np.ndarray) -> bool:
    """Return whether each group's rows are adjacent."""
    return np.count_nonzero(np.diff(groups)) + 1 == len(np.unique(groups))


def _compute_steps(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return the difference between each value and the previous one of its group."""
    order = np.argsort(groups, kind="stable")
    return np.diff(values[order])[np.diff(groups[order]) == 0]


def _is_group_code(values: np.ndarray, groups: np.ndarray) -> bool:
    """Return whether `values` are constant within each group, in more rows than chance explains."""
    if _compute_steps(values, groups).any():
        return False
    _, value_indices, value_counts = np.unique(values, return_inverse=True, return_counts=True)
    log_frequencies = np.log(value_counts[value_indices] / len(values))
    first_rows = np.unique(groups, return_index=True)[1]
    return bool(log_frequencies.sum() - log_frequencies[first_rows].sum() < MAX_LOG_CHANCE)


def _is_monotonic_in_groups(values: np.ndarray, groups: np.ndarray) -> bool:
    """Return whether `values` are strictly monotonic in each group's rows, other than by a sort on this column."""
    steps = np.diff(values)
    if (steps >= 0).all() or (steps <= 0).all():
        median_step = np.median(np.abs(steps))
        tolerance = 0.3 if len(steps) >= 30 else 0.01  # a few sorted measurements can be evenly spaced by chance
        is_regular = np.median(np.abs(np.abs(steps) - median_step)) < tolerance * median_step
        if is_regular and steps.all():
            return bool(np.log(2) - gammaln(len(values) + 1) < MAX_LOG_CHANCE)
        # A table that is sorted by a measurement has irregular steps, and its groups' rows are mixed.
        if np.count_nonzero(np.diff(groups)) > len(values) / 2:
            return False
    # With two rows for each group, a feature that separates two labels rises too.
    row_counts = np.bincount(groups)
    group_steps = _compute_steps(values, groups)
    is_monotonic = (group_steps > 0).all() or (group_steps < 0).all()
    log_chance = np.log(2) - gammaln(row_counts[row_counts > 2] + 1).sum()  # 2 of all orders are monotonic
    return bool(is_monotonic and log_chance < MAX_LOG_CHANCE)


def _is_block_counter(values: np.ndarray, subjects: np.ndarray) -> bool:
    """Return whether `values` stay or rise by 1 within each subject's rows, and start again with the next subject."""
    steps = _compute_steps(values, subjects)
    if len(steps) < MIN_BLOCK_STEPS or values.max() < 2 or not (np.diff(values) < 0).any():
        return False
    return bool(((steps == 0) | (steps == 1)).all() and steps.sum() >= len(np.unique(subjects)))


def _is_row_counter(values: np.ndarray, groups: np.ndarray) -> bool:
    """Return whether integers fill a range with almost no repeats within each group, in any order of the rows."""
    groups = np.unique(groups, return_inverse=True)[1]
    row_counts = np.bincount(groups)
    levels, ranks = np.unique(values, return_inverse=True)
    if len(row_counts) == 1:
        ranks = np.rint((values - levels[0]) / np.diff(levels).min())
        level_count = ranks.max() + 1
    elif len(levels) <= len(values) / 2:
        level_count = len(levels)
    else:
        return False
    # The birthday problem: independent values would repeat this often at least.
    expected_repeats = (row_counts * (row_counts - 1) / 2).sum() / level_count
    cell_counts = np.unique(groups * level_count + ranks, return_counts=True)[1]
    repeats = (cell_counts * (cell_counts - 1) / 2).sum()
    if expected_repeats < -MAX_LOG_CHANCE or repeats > MAX_REPEAT_FRACTION * expected_repeats:
        return False
    group_ranks = pd.Series(ranks).groupby(groups)
    return bool(len(values) >= MIN_COUNTER_DENSITY * (group_ranks.max() - group_ranks.min() + 1).sum())
