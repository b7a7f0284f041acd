"""Read a file of intervals: annotated movements, or the scenes of an interview."""

from pathlib import Path

import pandas as pd

from faceflow.errors import InputError, format_error
from faceflow.io.coding_tools import list_modifier_keys, read_event_table
from faceflow.io.frame_times import MAX_RECORDING_SECONDS
from faceflow.io.tables import Table

_COLUMN_KEYS = {"onset", "duration", "offset", "apex", "kind", "scene", "trialtype"}
_KIND_PATTERN = r"(?<![a-z])(micro|macro)(?:expression|(?![a-z]))"


def read_intervals(path: Path, scenes: bool = False) -> tuple[Table, pd.DataFrame]:
    """Return the table, and its `onset` and `duration` in seconds. It may be empty. Errors are recorded in the table.

    A BORIS or ELAN file can hold both movements and a tier or category named `scene`. `scenes` selects which.
    """
    table, coding_tool = read_event_table(
        path, _COLUMN_KEYS.__contains__, "the columns onset and duration", allow_empty=True
    )
    if coding_tool:
        _select_coded_intervals(table, scenes)
    end_column = "offset" if "offset" in table and "duration" not in table else "duration"
    missing_columns = [name for name in ("onset", end_column) if name not in table]
    if missing_columns:
        message = f"there is no {' or '.join(missing_columns)} column, only {', '.join(table.header.values())}"
        raise InputError(format_error(path, message))

    intervals = pd.DataFrame({"onset": table.read_numbers("onset"), "duration": table.read_numbers(end_column)})
    if end_column == "offset":
        intervals["duration"] -= intervals["onset"]
    for name in ("onset", end_column):
        table.add_error(f"the {name} is missing", table.read_labels(name) == "")
    table.add_error("the onset is negative; times count from the start of the recording", intervals["onset"] < 0)
    table.add_error("the interval must last longer than 0 s", intervals["duration"] <= 0)
    table.add_error(
        f"the interval ends after {MAX_RECORDING_SECONDS:,} s; give seconds from the start of the recording",
        intervals.sum(axis=1) > MAX_RECORDING_SECONDS,
    )

    identities = intervals
    if coding_tool:  # two action units, on separate tiers, can start and end together
        identities = intervals.assign(tier=table.get_text("tier"), label=table.get_text("trial_type"))
    is_duplicate = identities.duplicated(keep=False) & intervals.notna().all(axis=1)
    table.add_error("the same interval is listed twice", is_duplicate)
    return table, intervals


def _select_coded_intervals(table: Table, scenes: bool) -> None:
    """Keep the scenes or the movements of a coding tool's table, and set `kind` where a label names it."""
    is_scene = table.read_labels("tier").str.casefold().isin(["scene", "scenes"])
    if is_scene.any():
        table.cells = table.cells[is_scene == scenes]
    is_point = table.read_numbers("duration") == 0
    if not is_point.all():  # point events beside intervals are markers
        table.cells = table.cells[~is_point]
    if "kind" not in table:
        other_labels = [table.get_text(key) for key in (*list_modifier_keys(table), "tier")]
        labels = table.get_text("trial_type").str.cat(other_labels, sep=" ")
        table.set_column("kind", labels.str.lower().str.extract(_KIND_PATTERN)[0])
