"""The conventions of experiment programs: how to identify their logs, and where each stores a trial's times."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from faceflow.io.keyboards import Keyboard, list_keyboards
from faceflow.io.procedures import has_overlapping_rows, merge_columns, select_disjoint_masks
from faceflow.io.tables import Table, normalize_key

BIDS = "BIDS"
EPRIME = "E-Prime"
JSPSYCH = "jsPsych"
OPENSESAME = "OpenSesame"
PSYCHOPY = "PsychoPy"
MILLISECOND_PROGRAMS = {JSPSYCH, OPENSESAME, EPRIME}

MAX_JITTER_MS = 50  # times that differ by less count as equal
# From the suffix of a start column to that of the same component's stop column.
_STOP_SUFFIXES = {"started": "stopped", "onsettime": "offsettime"}
_ITEM_START_KEYS = ("itemstarted", "itemonsettime", "timeitem")
# Components of a trial, by the names that labs give them: those that are not the item, and those that contain others.
_NON_ITEM_NAME = re.compile(r"fix|cross|blank|feedback|pause|logger|(?<![a-z])i[st]i(?![a-z])", re.IGNORECASE)
_CONTAINER_NAME = re.compile(r"sequence|loop", re.IGNORECASE)


def detect_program(table: Table) -> str:
    """Return the program that wrote the log. A table with no program's marker columns counts as BIDS."""
    if "time_elapsed" in table:
        return JSPSYCH
    if any(key.endswith("started") or key == "psychopyversion" for key in table.header):
        return PSYCHOPY
    if any(name.lower().endswith(".onsettime") for name in table.header.values()):
        return EPRIME
    if any(re.fullmatch(r"opensesameversion|subjectnr|(time|count).*logger", key) for key in table.header):
        return OPENSESAME
    return BIDS


def is_start_key(key: str) -> bool:
    """Return whether `key` is a start time: PsychoPy's `.started`, E-Prime's `.OnsetTime`, OpenSesame's `time_`."""
    if key.endswith("onsettoonsettime"):  # E-Prime's interval between two objects
        return False
    return key.endswith(tuple(_STOP_SUFFIXES)) or (key.startswith("time") and key != "timeout")


def is_stop_key(key: str) -> bool:
    """Return whether the column `key` holds the time of a stop, as opposed to a duration."""
    return key.endswith(tuple(_STOP_SUFFIXES.values()))


def get_stop_key(start_key: str) -> str:
    """Return the key of the column with the stop times of the component of `start_key`."""
    for start_suffix, stop_suffix in _STOP_SUFFIXES.items():
        if start_key.endswith(start_suffix):
            return start_key.removesuffix(start_suffix) + stop_suffix
    return f"{start_key}stopped"


def merge_alternatives(table: Table, columns: list[str]) -> str:
    """Return one column for `columns`: a merged one if each row fills at most one of them, and else the first."""
    if len(columns) == 1 or has_overlapping_rows(table, columns):
        return columns[0]
    keys = [normalize_key(column) for column in columns]
    name = " or ".join(table.header[key] for key in keys)
    merge_columns(table, columns, name)
    if all(map(is_start_key, keys)):
        merge_columns(table, [get_stop_key(key) for key in keys], get_stop_key(normalize_key(name)))
    return name


def select_item_keyboards(
    table: Table, keyboards: list[Keyboard], onset: pd.Series, units_per_second: int
) -> list[Keyboard]:
    """Return those of `keyboards` that start at the item's `onset`, or all if none does."""
    item_keyboards = [
        keyboard
        for keyboard in keyboards
        if _is_simultaneous(table.parse_numbers(keyboard.start_key), onset, units_per_second)
    ]
    return item_keyboards or keyboards


def list_onset_candidates(table: Table) -> list[str]:
    """Return the keys of the start columns of every procedure."""
    keys = []
    for procedure in _split_procedures(table):
        keys += _list_start_keys(procedure)
    return list(dict.fromkeys(keys))


def find_onset_column(table: Table, units_per_second: int) -> str:
    """Return the column with the item's onset, merged over the procedures, or "" if it is ambiguous in any."""
    procedure_keys = [_find_item_start_key(procedure, units_per_second) for procedure in _split_procedures(table)]
    keys = list(dict.fromkeys(procedure_keys))
    if not all(keys) or has_overlapping_rows(table, keys):
        return ""
    return merge_alternatives(table, keys)


def derive_jspsych_onsets(end: pd.Series, duration: pd.Series, response_time: pd.Series) -> pd.Series:
    """Return each trial's onset in milliseconds. `end` has all rows, and the other two only the trials.

    jsPsych logs only when each row ended. A trial began when the row before it ended, unless a pause that is not
    logged lay between them. Then the response, which ends a trial by default, gives the start.
    """
    trials = duration.index
    chronological_rows = end.bfill().sort_values(kind="stable").index
    previous_end = end[chronological_rows].shift(fill_value=0)[trials]
    span = end[trials] - previous_end
    pause = (span - response_time).dropna()
    has_pause_rows = len(end) >= 1.9 * len(trials)
    ends_with_response = len(pause) > 0 and (_is_constant(pause) or not (_is_constant(span) or has_pause_rows))
    onset = previous_end
    if ends_with_response:
        onset = (end[trials] - response_time).fillna(previous_end + pause.median())
    return (end[trials] - duration).fillna(onset)


def _is_constant(milliseconds: pd.Series) -> bool:
    return bool((milliseconds - milliseconds.median()).abs().median() < MAX_JITTER_MS)


def _is_simultaneous(first_times: pd.Series, second_times: pd.Series, units_per_second: int) -> bool:
    differences = (first_times - second_times).abs()
    return bool(differences[np.isfinite(differences)].quantile(0.9) * 1000 / units_per_second < MAX_JITTER_MS)


def _list_start_keys(table: Table) -> list[str]:
    """Return the start columns that vary between trials. OpenSesame repeats an earlier screen's start in every row."""
    keys = filter(is_start_key, table.header)
    return [key for key in keys if len(set(table.read_labels(key)) - {""}) > len(table.cells) / 2]


def _split_procedures(table: Table) -> list[Table]:
    """Return one table for each set of rows that has separate start columns, or else only `table`."""
    masks = {}
    for key, name in table.header.items():
        if is_start_key(key) and not _NON_ITEM_NAME.search(name):
            is_filled = table.read_labels(key) != ""
            if not is_filled.all():
                masks[key] = is_filled
    procedures = [replace(table, cells=table.cells[masks[key]]) for key in select_disjoint_masks(masks)]
    covered_count = sum(len(procedure.cells) for procedure in procedures)
    return procedures if procedures and covered_count == len(table.cells) else [table]


def _find_item_start_key(table: Table, units_per_second: int) -> str:
    """Return the key of the column with the item's onset, or "" if it is ambiguous.

    It is unambiguous if a component is named `item`, or if all start together except fixations and the like.
    """
    keys = _list_start_keys(table)
    for key in keys:
        if key in _ITEM_START_KEYS:
            return key
    starts = {key: table.parse_numbers(key) for key in keys}

    def is_simultaneous(first_key: str, second_key: str) -> bool:
        return _is_simultaneous(starts[first_key], starts[second_key], units_per_second)

    non_item_keys = [key for key in keys if _NON_ITEM_NAME.search(table.header[key])]
    # A logger starts just before the next trial or just after this one, so it excludes no other component.
    screen_keys = [key for key in non_item_keys if "logger" not in key]
    candidates = [key for key in keys if key not in non_item_keys]
    for screen_key in screen_keys:
        candidates = [key for key in candidates if not is_simultaneous(key, screen_key)]
    candidates = [key for key in candidates if not _CONTAINER_NAME.search(key)] or candidates
    if not candidates or not all(is_simultaneous(candidates[0], key) for key in candidates[1:]):
        return ""
    # The stimulus takes precedence over the keyboard that waits for the answer.
    keyboard_start_keys = {keyboard.start_key for keyboard in list_keyboards(table).values()}
    return min(candidates, key=lambda key: (key in keyboard_start_keys, starts[key].mean()))
