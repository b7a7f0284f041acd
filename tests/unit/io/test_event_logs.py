"""Reading an event log returns the interview that was written to it."""

import re

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from faceflow.paths import WORKFLOW_DIRECTORY
from faceflow.studies.cit.events import read_events
from support.lab_files import (
    CUSTOM_LOG_MAPPING,
    LABELS,
    LOG_WRITERS,
    build_cit_settings,
    collect_input_errors,
    read_rows,
    simulate_short_interview,
    write_bids,
    write_jspsych,
    write_opensesame,
    write_psychopy,
    write_rows,
)

TIME_COLUMNS = ["onset", "duration", "response_time"]
LABEL_COLUMNS = ["trial_type", "response", *LABELS]
_, EVENTS = simulate_short_interview()
DEFAULT_SETTINGS = build_cit_settings()["events"]


def read_log(path, **settings):
    events, _ = read_events(path, build_cit_settings(events=settings)["events"])
    return events


def assert_expected_events(events):
    np.testing.assert_allclose(events[TIME_COLUMNS], EVENTS[TIME_COLUMNS], atol=1e-6)
    assert events[LABEL_COLUMNS].to_numpy().tolist() == EVENTS[LABEL_COLUMNS].to_numpy().tolist()


def update_rows(path, get_cells):
    """Rewrite the comma-separated log `path`, with `get_cells(row)` merged into each row."""
    return write_rows(path, [row | get_cells(row) for row in read_rows(path)])


def write_psychopy_with_component(path, start_column, lead_seconds):
    """Write a PsychoPy log with a further component that starts `lead_seconds` before each item."""

    def get_start(row):
        return {start_column: float(row["trial_txt.started"]) - lead_seconds if row["question"] else ""}

    return update_rows(write_psychopy(path, EVENTS), get_start)


@pytest.mark.parametrize("program", LOG_WRITERS)
def test_standard_names_need_no_mapping(tmp_path, program):
    assert_expected_events(read_log(LOG_WRITERS[program](tmp_path / "log.csv", EVENTS)))


@pytest.mark.parametrize("program", LOG_WRITERS)
def test_one_mapping_resolves_custom_names_in_every_program(tmp_path, program):
    path = LOG_WRITERS[program](tmp_path / "log.csv", EVENTS, use_custom_names=True)
    assert_expected_events(read_log(path, **CUSTOM_LOG_MAPPING))


@pytest.mark.parametrize("program", LOG_WRITERS)
def test_mapped_columns_of_another_program_are_ignored(tmp_path, program):
    columns = {"onset": "trial_txt.started", "trial_type": "condition", "response_time": "trial_resp.rt"}
    assert_expected_events(read_log(LOG_WRITERS[program](tmp_path / "log.csv", EVENTS), columns=columns))


@pytest.mark.parametrize("program", LOG_WRITERS)
def test_offset_is_in_seconds_for_any_log_unit(tmp_path, program):
    path = LOG_WRITERS[program](tmp_path / "log.csv", EVENTS, clock=12.5)
    events, _ = read_events(path, DEFAULT_SETTINGS, -12.5)
    assert_expected_events(events)


def test_absent_mapped_column_is_reported_in_notes(tmp_path):
    path = write_rows(tmp_path / "log.csv", EVENTS.drop(columns="item").to_dict("records"))
    events, notes = read_events(path, build_cit_settings(events={"columns": {"item": "word"}})["events"])
    assert set(events["item"]) == {""}
    assert notes == ["item, as the log has no column word"]


def test_misspelled_mapped_column_is_an_error(tmp_path):
    path = write_psychopy(tmp_path / "log.csv", EVENTS)
    settings = build_cit_settings(events={"columns": {"onset": "fix_dt.started"}})["events"]
    (error,) = collect_input_errors(read_events, path, settings)
    assert "did you mean fix_dot.started?" in error


@pytest.mark.parametrize("program", ["BIDS", "PsychoPy", "OpenSesame", "jsPsych"])
def test_manual_example_gives_expected_events(tmp_path, program):
    manual = (WORKFLOW_DIRECTORY / "docs" / "inputs.md").read_text(encoding="utf-8")
    log, config = re.search(rf"### {program}\n```.sv\n(.*?)```\n```yaml\n(.*?)```", manual, re.DOTALL).groups()
    (tmp_path / "log.csv").write_text(log, encoding="utf-8")
    events = read_log(tmp_path / "log.csv", **yaml.safe_load(config)["cit"]["events"])
    np.testing.assert_allclose(events[TIME_COLUMNS], [[5, 2, np.nan], [8, 2, 0.8], [11, 2, 0.6]])
    assert list(events["trial_type"]) == ["buffer", "critical", "control"]
    assert list(events["response"]) == ["", "no", "no"]


def test_real_bids_log_matches_its_rows(shared):
    path = shared / "data/exports/bids_events.tsv"
    values = {"trial_type": {"word": "critical", "pseudoword": "control"}}
    events = read_log(path, columns={"question": "trial_type"}, values=values)
    rows = read_rows(path, "\t")
    expected_times = [[float(row["onset"]), float(row["duration"])] for row in rows]
    assert events[["onset", "duration"]].to_numpy().tolist() == expected_times
    assert list(events["trial_type"] == "critical") == [row["trial_type"] == "word" for row in rows]


def test_real_psychopy_log_matches_its_rows(shared):
    path = shared / "data/exports/psychopy.csv"
    values = {"trial_type": {"red": "critical", "green": "control"}, "response": {"left": "yes", "right": "no"}}
    events = read_log(path, columns={"trial_type": "stim_color", "question": "stim_word"}, values=values)
    rows = [row for row in read_rows(path) if row["stim_color"]]
    assert list(events.index) == list(range(3, 63))
    assert list(events["onset"]) == pytest.approx([float(row["trial_txt.started"]) for row in rows])
    assert list(events["response_time"]) == pytest.approx([float(row["trial_resp.rt"]) for row in rows])
    assert list(events["response"] == "yes") == [row["trial_resp.keys"] == "left" for row in rows]
    assert events["duration"].isna().all()


def test_real_opensesame_log_with_stale_response_time_uses_rt(shared):
    path = shared / "data/exports/opensesame.csv"
    values = {"trial_type": {"true": "critical", "false": "control"}, "response": {"l": "yes", "a": "no"}}
    events = read_log(path, columns={"trial_type": "truth", "question": "operation"}, values=values)
    rows = read_rows(path)
    assert list(events["onset"]) == [int(row["time_keyboard_script"]) / 1000 for row in rows]
    assert list(events["response_time"]) == [int(row["rt"]) / 1000 for row in rows]


def test_real_jspsych_log_matches_its_rows(shared):
    path = shared / "data/exports/jspsych.csv"
    trial_types = {f"img/happy_face_{number}.jpg": "critical" if number == 1 else "control" for number in range(1, 5)}
    columns = {"trial_type": "stimulus", "question": "plugin_version"}
    events = read_log(path, columns=columns, values={"trial_type": trial_types})
    end_times = np.array([int(row["time_elapsed"]) for row in read_rows(path)]) / 1000
    # This experiment has no pauses, so each image appeared within a few ms of the end of the previous row.
    np.testing.assert_allclose(events["onset"], end_times[:-1], atol=0.005)
    np.testing.assert_allclose(events["onset"] + events["duration"], end_times[1:])
    assert list(events["response_time"].dropna()) == [1.346, 0.444, 0.478]


def test_psychopy_dialog_session_is_ignored(tmp_path):
    events = read_log(update_rows(write_psychopy(tmp_path / "log.csv", EVENTS), lambda _: {"session": "001"}))
    assert set(events["session"]) == {""}
    assert list(events["session_type"]) == list(EVENTS["session_type"])


def test_ambiguous_onset_lists_candidate_columns(tmp_path):
    path = write_psychopy_with_component(tmp_path / "log.csv", "prompt.started", 0.3)
    (error,) = collect_input_errors(read_events, path, DEFAULT_SETTINGS)
    assert error.endswith("onset to one of: fix_dot.started, trial_txt.started, trial_resp.started, prompt.started")


def test_routine_that_starts_with_its_fixation_is_not_the_item(tmp_path):
    assert_expected_events(read_log(write_psychopy_with_component(tmp_path / "log.csv", "trial.started", 0.5)))


def test_component_named_item_gives_the_onset(tmp_path):
    path = write_psychopy_with_component(tmp_path / "log.csv", "item.started", 0.3)
    np.testing.assert_allclose(read_log(path)["onset"], EVENTS["onset"] - 0.3)


def test_constant_opensesame_response_time_is_ignored(tmp_path):
    path = update_rows(write_opensesame(tmp_path / "log.csv", EVENTS), lambda _: {"response_time": 39403})
    assert read_log(path)["response_time"].isna().all()


@given(
    response_times_ms=st.lists(st.integers(200, 2500), min_size=6, max_size=12),
    gap_ms=st.integers(0, 1500),
    fixation_ms=st.sampled_from([0, 500]),
)
def test_jspsych_onsets_are_derived_from_responses(tmp_path_factory, response_times_ms, gap_ms, fixation_ms):
    clock_ms = 4000
    rows = [{"trial_type": "instructions", "time_elapsed": clock_ms}]
    expected_onsets_ms = []
    for index, response_ms in enumerate(response_times_ms):
        if fixation_ms:
            clock_ms += fixation_ms
            rows.append({"trial_type": "html-keyboard-response", "time_elapsed": clock_ms})
        expected_onsets_ms.append(clock_ms + gap_ms)
        clock_ms += gap_ms + response_ms
        labels = {"role": "control" if index % 3 else "critical", "question": "name"}
        rows.append({"trial_type": "html-keyboard-response", "time_elapsed": clock_ms, "rt": response_ms} | labels)
    events, _ = read_events(write_rows(tmp_path_factory.mktemp("log") / "log.csv", rows), DEFAULT_SETTINGS)
    np.testing.assert_allclose(events["onset"] * 1000, expected_onsets_ms)


@pytest.mark.parametrize("program", LOG_WRITERS)
def test_row_order_does_not_change_events(tmp_path, program):
    path = LOG_WRITERS[program](tmp_path / "log.csv", EVENTS)
    rows = read_rows(path, "\t" if program == "bids" else ",")
    assert_expected_events(read_log(write_rows(path, sorted(rows, key=lambda row: row["item"]))))


def test_jspsych_fixation_rows_with_trial_labels_are_rejected(tmp_path):
    rows = read_rows(write_jspsych(tmp_path / "log.csv", EVENTS))
    for fixation, trial in zip(rows[1::2], rows[2::2], strict=True):
        fixation |= {name: trial[name] for name in ("condition", *LABELS)}
    errors = collect_input_errors(read_events, write_rows(tmp_path / "log.csv", rows), DEFAULT_SETTINGS)
    assert any("leave it empty in the rows of fixations" in error for error in errors)


def test_jspsych_log_with_embedded_audio_is_read(tmp_path):
    path = update_rows(write_jspsych(tmp_path / "log.csv", EVENTS), lambda _: {"audio": "UklG" * 40_000})
    assert_expected_events(read_log(path))


@pytest.mark.parametrize(
    ("columns", "expected_message"),
    [
        (TIME_COLUMNS, "the times look like milliseconds; set cit.events.time_unit to ms"),
        (["duration"], "duration is about"),
        (["response_time"], "it looks like milliseconds; give all times in one unit"),
    ],
)
def test_undeclared_milliseconds_are_rejected(tmp_path, columns, expected_message):
    path = write_bids(tmp_path / "log.tsv", EVENTS.assign(**{name: EVENTS[name] * 1000 for name in columns}))
    (error,) = collect_input_errors(read_events, path, DEFAULT_SETTINGS)
    assert error.startswith(f"{path}, rows 2, 3, 4, 5, 6 and 19 more: ")
    assert expected_message in error


def test_time_unit_setting_overrides_the_program_unit(tmp_path):
    path = write_bids(tmp_path / "log.tsv", EVENTS.assign(**{name: EVENTS[name] * 1000 for name in TIME_COLUMNS}))
    assert_expected_events(read_log(path, time_unit="ms"))


@pytest.mark.parametrize(
    ("column", "cell", "expected_message"),
    [
        ("trial_type", "critcal", "row 7: unknown trial_type 'critcal'"),
        ("onset", "n/a", "row 7: the onset is missing"),
        ("onset", "#REF!", "row 7: onset must be a number, not '#REF!'"),
        ("onset", EVENTS["onset"][0], "rows 2, 7: two items have the same onset"),
        ("duration", -1, "row 7: the duration is negative"),
        ("question", "", "row 7: question is missing"),
        ("session_type", "lie", "row 7: session_type differs from the rest of its session"),
        ("response", "maybe", "row 7: unknown response 'maybe'"),
    ],
)
def test_invalid_cell_gives_exactly_one_error(tmp_path, column, cell, expected_message):
    rows = EVENTS.to_dict("records")
    rows[5][column] = cell
    path = write_rows(tmp_path / "log.csv", rows)
    (error,) = collect_input_errors(read_events, path, DEFAULT_SETTINGS)
    assert error.startswith(f"{path}, {expected_message}")
