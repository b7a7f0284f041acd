"""Read event logs as BIDS, PsychoPy, OpenSesame, jsPsych, E-Prime, BORIS and ELAN write them."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from faceflow.io import experiment_programs as programs
from faceflow.io.coding_tools import read_event_table
from faceflow.io.eprime import is_eprime_text, read_eprime_text
from faceflow.io.frame_times import MAX_GAP_SECONDS, check_span
from faceflow.io.keyboards import find_keyboards
from faceflow.io.tables import Table, normalize_key, normalize_keyword

MAX_LISTED_COLUMNS = 25
MIN_MISSPELLING_SIMILARITY = 0.88
# Typical values beyond these limits are taken for a wrong unit.
MIN_EVENT_INTERVAL_SECONDS = 0.1
MAX_EVENT_INTERVAL_SECONDS = 200
MIN_DURATION_SECONDS = 0.01
MAX_DURATION_IN_INTERVALS = 20


@dataclass(frozen=True)
class EventLog:
    """An event log, with the configured names of its columns and values. `name` is always a standard column name."""

    table: Table
    program: str
    settings: dict[str, Any]  # `columns`, `values` and `time_unit`
    section: str  # the config key of `settings`, for messages
    detected_columns: dict[str, str] = field(default_factory=dict)  # by standard name, from the program's conventions
    mapped_columns: dict[str, str] = field(default_factory=dict)  # by standard name, from `settings["columns"]`

    def get_column(self, name: str) -> str:
        """Return the file's column for `name`: the mapped one, or else the detected one, or else `name` itself."""
        return self.get_mapped_column(name) or self.detected_columns.get(name, name)

    def get_mapped_column(self, name: str) -> str:
        """Return the column that the config maps to `name`, or "" if the file has none."""
        return self.mapped_columns.get(name, "")

    def has_column(self, name: str) -> bool:
        """Return whether the file has a column for `name`."""
        return self.get_column(name) in self.table

    def add_missing_column_error(self, name: str, candidates: list[str] | None = None) -> None:
        """Record that the config must map `name` to one of the keys `candidates`, by default to any column."""
        searched_names = " or ".join(dict.fromkeys([*_get_configured_names(self.settings, name), name]))
        candidate_names = [self.table.header[key] for key in candidates or self.table.header]
        if len(candidate_names) > MAX_LISTED_COLUMNS:
            candidate_names = [*candidate_names[:MAX_LISTED_COLUMNS], "..."]
        self.table.add_error(
            f"there is no {searched_names} column; "
            f"set {self.section}.columns.{name} to one of: {', '.join(candidate_names)}"
        )

    def get_value_map(self, name: str, standard_values: dict[str, str]) -> dict[str, str]:
        """Return `standard_values`, which maps keywords to values, with the config's keywords for `name` added."""
        configured_values = self.settings["values"].get(name, {})
        return standard_values | {normalize_keyword(label): value for label, value in configured_values.items()}

    def read_choices(self, name: str, standard_values: dict[str, str]) -> pd.Series:
        """Return each cell's standard value, and None where it is missing or unknown.

        Without a `response` column, the keyboard that `read_timing` detected is used if any of its keys has a value.
        """
        value_map = self.get_value_map(name, standard_values)
        if name == "response" and not self.has_column(name):
            keyboard_column = self.detected_columns.get("keys", name)
            if self.table.read_labels(keyboard_column).map(normalize_keyword).isin(value_map).any():
                self.detected_columns[name] = keyboard_column
        expected_values = ", ".join(dict.fromkeys(standard_values.values()))
        advice = f"expected {expected_values}, or a meaning for it in {self.section}.values.{name}"
        return self.table.read_choices(self.get_column(name), value_map, advice)

    def read_timing(self, trials: pd.Index) -> pd.DataFrame:
        """Return `onset`, `duration` and `response_time` of the rows `trials`, in seconds on the log's clock.

        A time with a recorded error is NaN. The table keeps only the rows `trials` afterwards.
        """
        table = self.table
        units_per_second = self._get_units_per_second()
        # jsPsych's onsets depend on the end times of the rows that are not trials too.
        end = table.read_numbers("time_elapsed") if self.program == programs.JSPSYCH else None
        table.cells = table.cells.loc[trials]
        duration = self._read_numbers("duration")
        onset = self._read_onsets(end, duration, units_per_second)
        response_time = self._read_response_times()
        self._check_onsets(onset)

        if not self.has_column("duration"):
            self.detected_columns["duration"] = programs.get_stop_key(self._get_key("onset"))
            duration = self._read_numbers("duration")
        if programs.is_stop_key(self._get_key("duration")):
            duration = duration.mask(duration == 0) - onset  # E-Prime writes 0 for an object that did not end
        if end is not None:
            duration = duration.fillna(end[trials] - onset)
        table.add_error("the duration is negative", duration < 0)
        # Programs write 0 or -1 where no key was pressed.
        timing = {
            "onset": onset,
            "duration": duration.where(duration > 0),
            "response_time": response_time.where(response_time > 0),
        }
        return self._validate_units(pd.DataFrame(timing) / units_per_second)

    def list_unused_mappings(self) -> list[str]:
        """Return a note for each entry of the column map that the log lacks. One map may serve several programs."""
        return [
            f"{name}, as the log has no column {' or '.join(_get_configured_names(self.settings, name))}"
            for name in self.settings["columns"]
            if not self.has_column(name)
        ]

    def _get_key(self, name: str) -> str:
        return normalize_key(self.get_column(name))

    def _read_numbers(self, name: str) -> pd.Series:
        return self.table.read_numbers(self.get_column(name))

    def _get_units_per_second(self) -> int:
        unit = self.settings["time_unit"]
        is_milliseconds = unit == "ms" or (unit == "auto" and self.program in programs.MILLISECOND_PROGRAMS)
        return 1000 if is_milliseconds else 1

    def _read_onsets(self, end: pd.Series | None, duration: pd.Series, units_per_second: int) -> pd.Series:
        """Return the onsets in the log's unit. `end` is jsPsych's `time_elapsed`, and None for other programs."""
        if end is not None and (not self.has_column("onset") or self._get_key("onset") == "timeelapsed"):
            self.detected_columns["onset"] = "time_elapsed"
            return programs.derive_jspsych_onsets(end, duration, self._read_response_times())
        if not self.has_column("onset"):
            self.detected_columns["onset"] = programs.find_onset_column(self.table, units_per_second)
        onset = self._read_numbers("onset")
        self._detect_keyboard(onset, units_per_second)
        return onset

    def _check_onsets(self, onset: pd.Series) -> None:
        """Record an error for a missing onset column or cell. A cell that is not a number already has one."""
        if not self.has_column("onset"):
            self.add_missing_column_error("onset", programs.list_onset_candidates(self.table))
            return
        is_empty = self.table.read_labels(self.get_column("onset")) == ""
        is_derived = self.program == programs.JSPSYCH
        self.table.add_error("the onset is missing", onset.isna() & (is_empty | is_derived))

    def _detect_keyboard(self, onset: pd.Series, units_per_second: int) -> None:
        """Set `keys` and `key_time` in `detected_columns` to the columns of the component that took the response."""
        keyboards = find_keyboards(self.table)
        mapped_keys = {normalize_key(self.get_mapped_column(name)) for name in ("response", "response_time")}
        mapped_keyboards = [
            keyboard for keyboard in keyboards if mapped_keys & {keyboard.response_key, keyboard.response_time_key}
        ]
        keyboards = mapped_keyboards or programs.select_item_keyboards(self.table, keyboards, onset, units_per_second)
        has_response_time = self.has_column("response_time") or "rt" in self.table
        if len(keyboards) == 1:
            self.detected_columns["keys"] = keyboards[0].response_key
            self.detected_columns["key_time"] = keyboards[0].response_time_key
        elif keyboards and self.has_column("onset") and not has_response_time:
            self.add_missing_column_error("response_time", [keyboard.response_time_key for keyboard in keyboards])

    def _read_response_times(self) -> pd.Series:
        """Return the response times in the log's unit."""
        table = self.table
        candidates = [name for name in ("response_time", self.get_column("key_time"), "rt") if name in table]
        candidates = candidates or ["response_time"]
        if self.program != programs.OPENSESAME:
            self.detected_columns["response_time"] = candidates[0]
            return self._read_numbers("response_time")
        # OpenSesame repeats an earlier screen's time if a trial sets none, and gives the timeout if no key was pressed.
        self.detected_columns["response_time"] = max(candidates, key=lambda name: table.read_labels(name).nunique())
        response_time = self._read_numbers("response_time")
        if self._get_key("response_time") != "responsetime":
            return response_time
        is_stale = len(response_time) > 1 and response_time.nunique() == 1
        is_timeout = table.get_text("response").map(normalize_keyword) == "none"
        return response_time.mask(is_timeout | is_stale)

    def _validate_units(self, timing: pd.DataFrame) -> pd.DataFrame:
        """Record an error for times that appear not to be seconds. Return `timing`, all NaN if its onsets are such."""
        # Above the median, which a log with two nearly simultaneous rows for each item would bring close to zero.
        interval = timing["onset"].sort_values().diff().quantile(0.6, interpolation="lower")
        if interval > MAX_EVENT_INTERVAL_SECONDS or 0 < interval < MIN_EVENT_INTERVAL_SECONDS:
            if interval > MAX_EVENT_INTERVAL_SECONDS:
                diagnosis = f"milliseconds; set {self.section}.time_unit to ms"
            else:
                diagnosis = f"seconds, not ms; set {self.section}.time_unit to s"
            message = f"events are {interval:.4g} s apart: the times look like {diagnosis}"
            self.table.add_error(message, timing["onset"].notna())
            return timing * np.nan
        check_span(self.table, timing["onset"].dropna())
        for name in ("duration", "response_time"):
            _check_duration_unit(self.table, name, timing[name], interval)
        return timing


def read_event_log(path: Path, settings: dict[str, Any], section: str, columns: tuple[str, ...]) -> EventLog:
    """Read a log and detect the program that wrote it.

    `settings` are those of the config key `section`, and `columns` are the standard names that the study uses.
    """
    known_keys = set(map(normalize_key, columns))
    for name in columns:
        known_keys.update(map(normalize_key, _get_configured_names(settings, name)))

    def is_known_key(key: str) -> bool:
        return key in known_keys or programs.is_start_key(key)

    if is_eprime_text(path):
        table = read_eprime_text(path)
        coding_tool = ""
    else:
        table, coding_tool = read_event_table(path, is_known_key, "an onset column")
    if coding_tool:  # its times are in seconds, whatever the unit of the lab's other logs
        settings = settings | {"time_unit": "s"}
    log = EventLog(table, coding_tool or programs.detect_program(table), settings, section)
    for name in settings["columns"]:
        present_columns = [column for column in _get_configured_names(settings, name) if column in table]
        if present_columns:
            log.mapped_columns[name] = programs.merge_alternatives(table, present_columns)
    _check_misspelled_mappings(log, known_keys)
    return log


def _get_configured_names(settings: dict[str, Any], name: str) -> list[str]:
    """Return the column names that the config lists for the standard `name`."""
    names = settings["columns"].get(name, [])
    return [names] if isinstance(names, str) else names


def _check_misspelled_mappings(log: EventLog, known_keys: set[str]) -> None:
    """Record an error for each configured column that the log lacks, if the log has one with a similar name."""
    for name in log.settings["columns"]:
        if log.get_mapped_column(name):
            continue
        for column in _get_configured_names(log.settings, name):
            if similar_column := log.table.find_similar_column(column, known_keys, MIN_MISSPELLING_SIMILARITY):
                log.table.add_error(
                    f"there is no {column} column, which {log.section}.columns.{name} names; "
                    f"did you mean {similar_column}?"
                )


def _check_duration_unit(table: Table, name: str, seconds: pd.Series, event_interval: float) -> None:
    """Record an error if the column `name` is implausible for events that are `event_interval` seconds apart."""
    median = seconds.dropna().median() if seconds.count() else np.nan
    max_seconds = MAX_DURATION_IN_INTERVALS * event_interval
    if median > max_seconds > 0:
        diagnosis = f"about {median:.0f} s with events {event_interval:.1f} s apart: it looks like milliseconds"
        table.add_error(f"{name} is {diagnosis}; give all times in one unit", seconds > max_seconds)
    elif median < MIN_DURATION_SECONDS:
        diagnosis = f"about {median:.1g} s: it looks like seconds among milliseconds"
        table.add_error(f"{name} is {diagnosis}; give all times in one unit", seconds < MIN_DURATION_SECONDS)
    else:
        message = f"{name} is more than {MAX_GAP_SECONDS:,} s; give all times one clock and one unit"
        table.add_error(message, seconds > MAX_GAP_SECONDS)
