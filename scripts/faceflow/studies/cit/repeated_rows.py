"""Find the rows of one event log that record the same showing of an item.

The permutation test treats each row as an independent answer, so a showing that is logged twice is a false finding.
"""

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from faceflow.io.tables import Table

MIN_ITEM_INTERVAL_SECONDS = 0.3
TIMING_TOLERANCE_SECONDS = 0.05
MAX_OVERLAP_FRACTION = 0.02  # of the rows of different items, above which overlap is a property of the design
MAX_RELATIVE_INTERVAL = 0.75  # of the median interval between different items
MIN_REFERENCE_ROWS = 10
MIN_CRITICAL_RUNS = 5
MAX_ROWS_PER_SHOWING = 4
MAX_CHANCE_PROBABILITY = 1e-6
ADVICE = (
    "keep the row at which the item appears, and delete the others or set their trial type to ignore; "
    "leave it empty in the rows of fixations, responses and other screens"
)


def check_repeated_rows(table: Table, events: pd.DataFrame) -> None:
    """Add an error to `table` for the rows of `events` that repeat one showing. Equal onsets are not checked."""
    events = events.dropna(subset="onset").drop_duplicates("onset").sort_values("onset")
    labels = events[["session", "question", "presentation", "trial_type"]]
    has_same_labels = (labels == labels.shift()).all(axis=1)
    is_critical = events["trial_type"] == "critical"
    if _has_doubled_critical_rows(is_critical, has_same_labels):
        is_repeat = is_critical & has_same_labels
        error = "the critical item has its trial type in several rows, such as a stimulus and a response row"
    else:
        is_repeat = _find_overlapping_rows(events, has_same_labels)
        error = "one showing of an item is logged in several rows"
    precedes_repeat = is_repeat.shift(-1, fill_value=False)
    table.add_error(f"{error}; {ADVICE}", (is_repeat | precedes_repeat).sort_index())


def _has_doubled_critical_rows(is_critical: pd.Series, has_same_labels: pd.Series) -> bool:
    """Return whether critical rows follow each other more often than a random order of the items explains."""
    run_lengths = (~has_same_labels).cumsum()[is_critical].value_counts()
    if len(run_lengths) < MIN_CRITICAL_RUNS:
        return False
    doubled_count = int(run_lengths.between(2, MAX_ROWS_PER_SHOWING).sum())
    if doubled_count == len(run_lengths):
        return True
    chance_probability = bdtrc(doubled_count - 1, len(run_lengths), is_critical.mean())  # the binomial upper tail
    return bool(chance_probability < MAX_CHANCE_PROBABILITY)


def _find_overlapping_rows(events: pd.DataFrame, has_same_labels: pd.Series) -> pd.Series:
    """Return a mask of the rows that start during the previous row of the same item, or at its response."""
    previous = events.shift()
    interval = events["onset"] - previous["onset"]
    is_unnamed = (events["item"] == "") | (previous["item"] == "")
    is_same_item = has_same_labels & ((events["item"] == previous["item"]) | is_unnamed)
    overlap_masks = (
        interval < MIN_ITEM_INTERVAL_SECONDS,
        interval < previous["duration"] - TIMING_TOLERANCE_SECONDS,
        np.abs(interval - previous["response_time"]) < TIMING_TOLERANCE_SECONDS,
    )
    is_repeat = pd.Series(False, events.index)
    if np.sum(~is_same_item) < MIN_REFERENCE_ROWS:
        return is_repeat
    is_early = interval < MAX_RELATIVE_INTERVAL * interval[~is_same_item].median()
    for overlaps in overlap_masks:
        if overlaps[~is_same_item].mean() <= MAX_OVERLAP_FRACTION:
            is_repeat |= overlaps & is_same_item
    return is_repeat & is_early & (events["trial_type"] != "buffer")
