"""Read a BORIS export or an ELAN file as a table with `onset`, `duration` and `trial_type`."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

from faceflow.io.elan import is_elan_file, read_elan_file
from faceflow.io.tables import Table, read_table

BORIS = "BORIS"
ELAN = "ELAN"
MAX_LISTED_NAMES = 5
_BORIS_KEYS = {"behavior", "starts", "stops", "status", "behaviortype"}
_MISSING_SUBJECTS = {"", "no focal subject"}


def read_event_table(
    path: Path, is_known_key: Callable[[str], bool], expected_header: str, allow_empty: bool = False
) -> tuple[Table, str]:
    """Return the table, and the coding tool that wrote it or "". The other arguments are those of `read_table`.

    A coding tool's table also gets `trial_type` (the annotation or behavior) and `tier` (BORIS's category).
    """
    if is_elan_file(path):
        return _read_elan_events(path), ELAN
    table = read_table(
        path, lambda key: is_known_key(key) or key in _BORIS_KEYS, expected_header, allow_empty=allow_empty
    )
    if "behavior" not in table or "onset" in table:
        return table, ""
    event_type_column = "status" if "status" in table else "behavior type"
    if "start (s)" in table and "stop (s)" in table:
        start = table.read_numbers("start (s)")
        stop = table.read_numbers("stop (s)")
    elif "time" in table and event_type_column in table:
        start, stop = _match_event_pairs(table, table.read_labels(event_type_column).str.upper())
    else:
        return table, ""
    table.raise_errors()
    table.add_error("the start or stop time is missing", start.isna() | stop.isna())
    _check_single_observation(table)
    table.raise_errors()
    clock_offset = table.read_numbers("time offset (s)").fillna(0)  # BORIS adds it to the media's times
    _set_intervals(table, start - clock_offset, stop - clock_offset)
    _set_default_column(table, "trial_type", table.get_text("behavior"))
    _set_default_column(table, "tier", table.get_text("behavioral category"))
    return table, BORIS


def list_modifier_keys(table: Table) -> list[str]:
    """Return the keys of BORIS's modifier columns."""
    return [key for key in table.header if key.startswith("modifier")]


def _read_elan_events(path: Path) -> Table:
    table = read_elan_file(path)
    annotations = table.get_text("annotation")
    _set_intervals(table, table.read_numbers("onset"), table.read_numbers("offset"))
    _set_default_column(table, "trial_type", annotations.where(annotations != "", table.get_text("tier")))
    return table


def _set_default_column(table: Table, name: str, values: pd.Series) -> None:
    if name not in table:
        table.set_column(name, values)


def _set_intervals(table: Table, start: pd.Series, stop: pd.Series) -> None:
    table.set_column("onset", start.round(6))
    table.set_column("duration", (stop - start).round(6))


def _match_event_pairs(table: Table, event_types: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Return the start and stop of each START and POINT row of BORIS's tabular export, and drop the STOP rows."""
    time = table.read_numbers("time").sort_values(kind="stable")
    identity_keys = ["subject", "behavior", *list_modifier_keys(table)]
    states = pd.DataFrame({key: table.get_text(key) for key in identity_keys}).assign(time=time, type=event_types)
    states = states.loc[time.index].query("type != 'POINT'")

    # The nth START of a behavior belongs to its nth STOP.
    occurrence_indices = states.groupby([*identity_keys, "type"]).cumcount()
    pairs = states.groupby([*identity_keys, occurrence_indices])
    is_paired = (pairs["type"].transform("size") == 2) & states["type"].isin(["START", "STOP"])
    table.add_error("the state event needs one START and one STOP", ~is_paired.sort_index())
    table.raise_errors()

    stop = states["time"].where(states["type"] == "STOP").groupby(pairs.ngroup()).transform("max")
    table.cells = table.cells[event_types != "STOP"]
    rows = table.cells.index
    return time[rows], stop.reindex(rows).where(event_types[rows] != "POINT", time[rows])


def _check_single_observation(table: Table) -> None:
    """Record an error if the events are of several recordings or subjects, since a sheet's row has one of each."""
    for column, noun in (("observation id", "observation"), ("subject", "subject")):
        names = sorted(set(table.read_labels(column, _MISSING_SUBJECTS)) - {""})
        if len(names) > 1:
            name_list = ", ".join(names[:MAX_LISTED_NAMES])
            table.add_error(f"the file holds the {noun}s {name_list}; export one {noun} to each file")
