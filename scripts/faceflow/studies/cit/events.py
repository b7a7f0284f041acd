"""Read the items that a subject was shown, from an event log or from the authors' one-file format."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from faceflow.errors import InputError, format_error
from faceflow.io.event_logs import EventLog, read_event_log
from faceflow.io.experiment_programs import EPRIME, JSPSYCH, PSYCHOPY
from faceflow.io.exports import Export
from faceflow.io.tables import normalize_keyword
from faceflow.report.tables import FORMULA_PATTERN
from faceflow.studies.cit.repeated_rows import check_repeated_rows

CONFIG_SECTION = "cit.events"
MAX_ANSWERS = 2000  # of one subject, not counting buffers
TOO_MANY_ANSWERS = f"this subject has more than the limit of {MAX_ANSWERS} answers"
LABEL_COLUMNS = ("session", "question", "presentation", "item")
EVENT_COLUMNS = ("onset", "duration", "response_time", "trial_type", "session_type", "response", *LABEL_COLUMNS)
SCORED_TRIAL_TYPES = ("critical", "control")
TRIAL_TYPES = ("buffer", *SCORED_TRIAL_TYPES)

# Each maps the keywords that a log may use to faceflow's values.
_TRIAL_TYPE_KEYWORDS = {name: name for name in (*TRIAL_TYPES, "ignore")} | {
    "probe": "critical",
    "irrelevant": "control",
}
_SESSION_TYPE_KEYWORDS = {"truth": "truth", "lie": "lie", "lies": "lie"}
_RESPONSE_KEYWORDS = {"yes": "yes", "no": "no", "ignore": "ignore", "y": "yes", "n": "no"}
# In these spellings only, since `None` or `Na` can be an item.
_MISSING_ITEMS = ("NA", "<NA>", "NULL", "#N/A")

AUTHORS_COLUMNS = ("session", "session_type", "question", "question_type", "record_flag", "answer_index")
_AUTHORS_TRIAL_TYPES = {3: "critical", 4: "control"}  # by `record_flag`
_AUTHORS_SESSION_TYPES = {"1": "truth", "2": "lie"}
_AUTHORS_QUESTIONS = {"1": "name", "2": "surname", "3": "mother", "4": "country", "5": "month"}


def read_events(
    path: Path, settings: dict[str, Any], offset: float = 0.0, export: Export | None = None
) -> tuple[pd.DataFrame, list[str]]:
    """Return the log's EVENT_COLUMNS indexed by row number, with "" for a missing label, and notes on unused rows.

    `settings` is the config section `cit.events`. `offset` is added to the onsets, in seconds. With `export`, an onset
    outside that recording is an error too.
    """
    log = read_event_log(path, settings, CONFIG_SECTION, EVENT_COLUMNS)
    table = log.table
    trial_types = _read_trial_types(log)
    lacks_trial_type = table.read_labels(log.get_column("trial_type")) == ""
    has_question = table.read_labels(log.get_column("question")) != ""

    events = log.read_timing(table.cells.index[trial_types.isin(TRIAL_TYPES)]).assign(trial_type=trial_types)
    events["onset"] += offset
    events["session_type"] = log.read_choices("session_type", _SESSION_TYPE_KEYWORDS).fillna("")
    events["response"] = _read_responses(log)
    for name in LABEL_COLUMNS:
        labels = _read_items(log, trial_types) if name == "item" else table.read_labels(log.get_column(name))
        events[name] = labels.groupby(labels.map(normalize_keyword)).transform("first")
    if "format_version" in table:  # the interview page's file, which escapes what a spreadsheet would run as a formula
        events["item"] = events["item"].str.replace(f"^'(?={FORMULA_PATTERN})", "", regex=True)
    # The start-up dialog of these programs writes a `session`, 1 unless changed, into every row.
    has_session_dialog = log.program in (PSYCHOPY, EPRIME)
    if has_session_dialog and events["session"].nunique() == 1 and events["session_type"].nunique() > 1:
        events["session"] = ""

    _check_labels(log, events)
    check_repeated_rows(table, events)
    # The interview page marks the answers that were given after its video's last frame.
    lacks_video = table.read_numbers("has_video").eq(0)[events.index]
    if export:
        _check_onsets_within_recording(log, events["onset"][~lacks_video].dropna(), export)
    table.raise_errors()

    notes = []
    untyped_count = (lacks_trial_type & has_question).sum()
    if untyped_count:
        notes.append(f"{untyped_count} rows of the log with a question but no trial_type")
    if lacks_video.any():
        notes.append(f"{lacks_video.sum()} answers that were given after the video's last frame")
    return events.sort_values("onset"), notes + log.list_unused_mappings()


def _read_trial_types(log: EventLog) -> pd.Series:
    """Return each row's trial type. Raise an InputError if the log has no scored item, or more than MAX_ANSWERS."""
    if log.program == JSPSYCH and not log.get_mapped_column("trial_type"):
        log.detected_columns["trial_type"] = _find_jspsych_trial_type_column(log)
    for name in ("trial_type", "question"):
        if not log.has_column(name):
            log.add_missing_column_error(name)
    if not log.has_column("trial_type"):
        log.table.raise_errors()

    trial_types = log.read_choices("trial_type", _TRIAL_TYPE_KEYWORDS)
    answer_count = trial_types.isin(SCORED_TRIAL_TYPES).sum()
    if not 0 < answer_count <= MAX_ANSWERS:
        log.table.add_error(TOO_MANY_ANSWERS if answer_count else "no row is a critical or control item")
        log.table.raise_errors()
    return trial_types


def _find_jspsych_trial_type_column(log: EventLog) -> str:
    """Return the one column that has critical and control values. jsPsych uses `trial_type` for its plugin's name."""
    value_map = log.get_value_map("trial_type", _TRIAL_TYPE_KEYWORDS)
    candidates = []
    for column in log.table.cells:
        values = {value_map.get(normalize_keyword(label)) for label in log.table.get_text(column).unique()}
        if values.issuperset(SCORED_TRIAL_TYPES):
            candidates.append(column)
    if len(candidates) != 1:
        reason = (
            "the column trial_type holds jsPsych's plugin name; "
            f"set {CONFIG_SECTION}.columns.trial_type to the column of critical and control"
        )
        raise InputError(*log.table.errors, format_error(log.table.path, reason))
    return candidates[0]


def _read_items(log: EventLog, trial_types: pd.Series) -> pd.Series:
    """Return each row's item, or "" where it is missing. A column that repeats the trial type names no item."""
    items = log.table.read_labels(log.get_column("item"), {"", "n/a"})
    as_trial_types = items.map(normalize_keyword).map(log.get_value_map("trial_type", _TRIAL_TYPE_KEYWORDS))
    repeats_trial_type = (as_trial_types[trial_types[items.index] == "control"] == "control").all()
    return items.mask(items.isin(_MISSING_ITEMS) | repeats_trial_type, "")


def _read_responses(log: EventLog) -> pd.Series:
    """Return yes, no or "" for each row."""
    responses = log.read_choices("response", _RESPONSE_KEYWORDS)
    return responses.where(responses.isin(["yes", "no"]), "")


def _check_labels(log: EventLog, events: pd.DataFrame) -> None:
    """Add errors for missing labels, equal onsets, and sessions with several session types."""
    table = log.table
    is_scored = events["trial_type"] != "buffer"
    for name in ("question", "session", "session_type", "presentation"):
        is_missing = is_scored & (table.read_labels(log.get_column(name)) == "")
        # An optional column that is entirely empty counts as absent.
        if log.has_column(name) and (name == "question" or not is_missing[is_scored].all()):
            table.add_error(f"{name} is missing", is_missing)
    table.add_error("two items have the same onset", events["onset"].duplicated(keep=False) & events["onset"].notna())
    typed_events = events[is_scored & (events["session"] != "") & (events["session_type"] != "")]
    modal_types = typed_events.groupby("session")["session_type"].transform(lambda types: types.mode()[0])
    table.add_error("session_type differs from the rest of its session", typed_events["session_type"] != modal_types)


def _check_onsets_within_recording(log: EventLog, onsets: pd.Series, export: Export) -> None:
    """Add errors for the items that start outside the recording. The last answer may be truncated."""
    first_time = export.track.time[0]
    last_time = export.track.time[-1]
    # A tracker that omits untracked frames may start a little late, so a few onsets may precede its first frame.
    is_mostly_early = (onsets < first_time).sum() > len(onsets) / 2
    start_time = first_time if is_mostly_early else min(first_time, 0)
    time_ranges = (
        f"the events run from {onsets.min():.1f} to {onsets.max():.1f} s, "
        f"and {export.table.path.name} from {first_time:.1f} to {last_time:.1f} s"
    )
    advice = "check the offset in the sample sheet, and that the files belong together"
    log.table.add_error(f"events before the recording starts ({time_ranges}); {advice}", onsets < start_time)
    log.table.add_error(f"events past the recording's end ({time_ranges}); {advice}", onsets > last_time)


def extract_authors_events(export: Export) -> pd.DataFrame:
    """Return the table of `read_events` from an export in which every frame has AUTHORS_COLUMNS."""
    table = export.table
    missing_columns = [name for name in AUTHORS_COLUMNS if name not in table]
    if missing_columns:
        reason = (
            "the sample sheet names no events file for it, "
            f"and it lacks the columns {', '.join(missing_columns)} of the one-file format"
        )
        raise InputError(format_error(table.path, reason))
    frames = pd.DataFrame({name: table.read_numbers(name) for name in AUTHORS_COLUMNS})
    shows_item = frames["record_flag"].isin(_AUTHORS_TRIAL_TYPES)
    table.add_error("a frame of an item lacks its session, question or answer", shows_item & frames.isna().any(axis=1))
    table.add_error("session_type must be 1 (truth) or 2 (lie)", shows_item & ~frames["session_type"].isin([1, 2]))
    if not shows_item.any():
        table.add_error("no frame has a record_flag of 3 (critical) or 4 (control)")
    table.raise_errors()

    # One item is a run of frames with equal values in all columns.
    run_ids = (frames != frames.shift()).any(axis=1).cumsum()
    first_frames = frames[shows_item & ~run_ids.duplicated()].astype(int)
    labels = first_frames.astype(str)
    times = export.row_times
    frame_end_times = np.fmin(times + times.diff().median(), times.shift(-1))
    onsets = times[first_frames.index]
    end_times = frame_end_times.groupby(run_ids).transform("last")[first_frames.index]
    trial_types = first_frames["record_flag"].map(_AUTHORS_TRIAL_TYPES)
    events = {
        "onset": onsets,
        "duration": end_times - onsets,
        "response_time": np.nan,
        "trial_type": trial_types.mask(first_frames["answer_index"] == 1, "buffer"),
        "session_type": labels["session_type"].map(_AUTHORS_SESSION_TYPES),
        "response": "",
        "session": labels["session"],
        "question": labels["question_type"].replace(_AUTHORS_QUESTIONS),
        "presentation": labels["question"],
        "item": "",
    }
    return pd.DataFrame(events)
