"""Reading a subject from the sample sheet, with all errors on the way in one message."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faceflow.io.names import sanitize_name
from faceflow.studies.cit.samples import read_cit_sheet
from faceflow.studies.cit.subject_reader import read_subject
from support.interviews import group_recordings_by_subject
from support.lab_files import (
    build_cit_settings,
    collect_input_errors,
    simulate_short_interview,
    write_authors_file,
    write_bids,
    write_jspsych,
    write_live_link_face,
    write_plain,
    write_psychopy,
    write_rows,
)

TRACK, EVENTS = simulate_short_interview()
ANSWERS = EVENTS[EVENTS["trial_type"] != "buffer"]
SETTINGS = build_cit_settings()
DEFAULT_ROW = {"subject": "ann", "recording": "face.csv", "events": "log.tsv"}


@pytest.fixture
def directory(tmp_path):
    write_plain(tmp_path / "face.csv", TRACK)
    write_bids(tmp_path / "log.tsv", EVENTS)
    return tmp_path


def write_sheet(directory, *rows):
    """Write a sample sheet in which each of `rows` overrides DEFAULT_ROW, and return its path."""
    return write_rows(directory / "sheet.csv", [DEFAULT_ROW | row for row in rows])


def read_default_subject(directory, *rows):
    return read_subject(group_recordings_by_subject(write_sheet(directory, *rows))["ann"], SETTINGS)


def test_recordings_can_differ_in_format_and_offset(directory):
    write_live_link_face(directory / "phone.csv", TRACK)
    write_psychopy(directory / "first.csv", EVENTS, clock=300)
    write_jspsych(directory / "second.csv", EVENTS, clock=-2.5)
    first_row = {"events": "first.csv", "offset": "\N{MINUS SIGN}300"}
    second_row = {"recording": "phone.csv", "events": "second.csv", "offset": 2.5, "id": "b"}
    subject = read_default_subject(directory, first_row, second_row)
    assert list(subject.recordings) == ["face", "b"]
    np.testing.assert_allclose(subject.answers.onset, np.tile(ANSWERS["onset"], 2))
    assert list(subject.answers.critical) == list(ANSWERS["trial_type"] == "critical") * 2


def test_authors_file_needs_no_event_log(directory):
    write_authors_file(directory / "ann.csv", TRACK, EVENTS)
    subject = read_default_subject(directory, {"recording": "ann.csv", "events": ""})
    assert subject.channels == TRACK.channels
    np.testing.assert_allclose(subject.answers.onset, ANSWERS["onset"], atol=0.035)
    np.testing.assert_allclose(subject.answers.duration, ANSWERS["duration"], atol=0.035)
    assert list(subject.answers.critical) == list(ANSWERS["trial_type"] == "critical")
    for name in ("question", "session", "session_type"):
        assert list(getattr(subject.answers, name)) == list(ANSWERS[name])


def test_other_exports_need_an_event_log(directory):
    (error,) = collect_input_errors(read_default_subject, directory, {"events": ""})
    assert "face.csv: the sample sheet names no events file for it" in error


def test_all_errors_of_one_log_are_reported_together(directory):
    rows = EVENTS.to_dict("records")
    rows[1]["trial_type"] = "critcal"
    rows[4]["onset"] = "n/a"
    rows[-1]["onset"] = 900
    log_path = write_rows(directory / "log.tsv", rows, delimiter="\t")
    type_error, missing_onset_error, late_onset_error = collect_input_errors(read_default_subject, directory, {})
    assert type_error.startswith(f"{log_path}, row 3: unknown trial_type 'critcal'")
    assert missing_onset_error == f"{log_path}, row 6: the onset is missing"
    assert late_onset_error.startswith(f"{log_path}, row 25: events past the recording's end")


def test_errors_of_several_files_are_reported_together(directory):
    (directory / "empty.csv").touch()
    write_bids(directory / "ms.tsv", EVENTS.assign(onset=EVENTS["onset"] * 1000))
    rows = [{"recording": "empty.csv"}, {"events": "ms.tsv"}, {"offset": -6}]
    empty_file_error, unit_error, early_onset_error = collect_input_errors(read_default_subject, directory, *rows)
    assert empty_file_error.endswith("empty.csv: the file is empty")
    assert re.search(r"ms\.tsv, rows 2, .*look like milliseconds", unit_error)
    assert "log.tsv, row 2: events before the recording starts" in early_onset_error


def test_all_errors_of_the_sheet_are_reported_together(directory):
    path = write_sheet(
        directory,
        {"recording": "gone.csv"},
        {"subject": "ben", "offset": "soon", "knowledgeable": "maybe"},
        {"subject": "", "events": "", "fps": 0},
    )
    _, errors = read_cit_sheet(path)
    assert sorted(error.removeprefix(f"{path}, ").split(";")[0] for error in errors) == [
        f"row 2: the recording file {directory / 'gone.csv'} does not exist",
        "row 3: offset must be a number, not 'soon'",
        "row 3: unknown knowledgeable 'maybe'",
        "row 4: fps must be between 1 and 500",
        "row 4: subject is empty",
    ]


@pytest.mark.parametrize(
    ("first_row", "second_row", "reason"),
    [
        ({}, {"subject": "ben"}, "the same recording and events are listed twice"),
        ({"events": ""}, {"subject": "Ann"}, "subjects differ only in letter case"),
        ({"events": "", "id": "a"}, {"id": "a"}, "an id is used twice"),
        ({"events": "", "knowledgeable": 1}, {"knowledgeable": 0}, "one subject is both knowledgeable and not"),
    ],
)
def test_contradictory_rows_are_an_error(directory, first_row, second_row, reason):
    (error,) = read_cit_sheet(write_sheet(directory, first_row, second_row))[1]
    assert f"rows 2, 3: {reason}" in error


@pytest.mark.parametrize(("column", "suggestion"), [("Offset (s)", "offset"), ("knowledgable", "knowledgeable")])
def test_misspelled_column_is_an_error(directory, column, suggestion):
    (error,) = read_cit_sheet(write_sheet(directory, {column: 1, "age": 30, "notes": "glasses", "face": "left"}))[1]
    assert f"the column {column} is not used; name it {suggestion}" in error


def test_windows_paths_to_files_with_equal_names_get_unique_ids(tmp_path):
    subjects = ["NA", "007"]
    for subject in subjects:
        (tmp_path / subject).mkdir()
        (tmp_path / subject / "face.csv").touch()
    rows = [{"subject": subject, "recording": f"{subject}\\face.csv", "events": ""} for subject in subjects]
    sheet, errors = read_cit_sheet(write_sheet(tmp_path, *rows))
    assert errors == []
    assert list(sheet["subject"]) == subjects
    assert list(sheet["recording"]) == [str(tmp_path / subject / "face.csv") for subject in subjects]
    assert sheet["id"].is_unique


@given(st.lists(st.text(min_size=1, max_size=80), min_size=2, max_size=6, unique=True))
def test_safe_names_are_valid_and_unique_file_names(names):
    safe_names = [sanitize_name(name) for name in names]
    assert all(re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,70}", name) for name in safe_names)
    assert len(set(safe_names)) == len(names)
