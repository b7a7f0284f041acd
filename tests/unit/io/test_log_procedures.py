"""Logs whose onsets and responses are spread over several columns."""

import numpy as np
import pytest

from faceflow.studies.cit.events import read_events
from support.lab_files import build_cit_settings, collect_input_errors, read_rows, write_rows

ONSETS = [5, 8, 11, 14, 17, 20]
RESPONSE_TIMES = [0.5, 0.6, np.nan, 0.8, 0.9, 1.0]
RESPONSES = ["yes", "no", "", "no", "yes", "no"]


def read_log(path, **settings):
    return read_events(path, build_cit_settings(events=settings)["events"])[0]


def build_psychopy_rows(routines, loop_prefixes=("",)):
    """Return one row for each trial. `routines` has the name of each trial's routine."""
    rows = []
    for routine, onset, response_time, response in zip(routines, ONSETS, RESPONSE_TIMES, RESPONSES, strict=True):
        row = {"trial_type": "critical" if onset == 8 else "control", "question": "name", "fix.started": onset - 1}
        row |= {f"{routine}_text.started": onset, f"{routine}_text.stopped": onset + 2, f"{routine}_key.started": onset}
        for prefix in loop_prefixes:
            row[f"{prefix}{routine}_key.keys"] = response[:1] or "None"
            row[f"{prefix}{routine}_key.rt"] = response_time if response else ""
        rows.append(row)
    return rows


def assert_expected_trials(events):
    np.testing.assert_allclose(events["onset"], ONSETS)
    np.testing.assert_allclose(events["duration"], 2)
    np.testing.assert_allclose(events["response_time"], RESPONSE_TIMES)
    assert list(events["response"]) == RESPONSES


@pytest.mark.parametrize("routines", ["aaaaaa", "aaabbb", "abaaaa", "abcabc"])
@pytest.mark.parametrize("loop_prefixes", [[""], ["", "trials."], ["trials."], ["", "trials.", "blocks."]])
def test_psychopy_routines_and_loop_columns_give_every_trial(tmp_path, routines, loop_prefixes):
    assert_expected_trials(read_log(write_rows(tmp_path / "log.csv", build_psychopy_rows(routines, loop_prefixes))))


def test_real_psychopy_2024_log_gives_every_response(shared):
    path = shared / "data/exports/psychopy_2024.csv"
    values = {
        "trial_type": {"red": "critical", "yellow": "control", "blue": "control"},
        "response": {"r": "yes", "g": "no", "b": "no"},
    }
    events = read_log(path, columns={"trial_type": "color", "question": "word"}, values=values)
    rows = [row for row in read_rows(path) if row["color"]]
    assert len(rows) == 120
    assert list(events["response_time"]) == pytest.approx([float(row["keyResp_test_run.rt"]) for row in rows])
    assert list(events["response"]) == [values["response"][row["keyResp_test_run.keys"]] for row in rows]


def test_keyboard_that_starts_with_the_item_gives_the_response(tmp_path):
    rows = build_psychopy_rows("aaaaaa")
    for row, onset in zip(rows, ONSETS, strict=True):
        row |= {"rating.keys": "3", "rating.rt": 0.3, "rating.started": onset + 2}
    path = write_rows(tmp_path / "log.csv", rows)
    assert_expected_trials(read_log(path, columns={"onset": "a_text.started"}))
    (error,) = collect_input_errors(lambda: read_log(path, columns={"onset": "fix.started"}))
    assert error.endswith("set cit.events.columns.response_time to one of: a_key.rt, rating.rt")


def test_prompt_common_to_all_routines_makes_the_onset_ambiguous(tmp_path):
    rows = [row | {"prompt.started": row["fix.started"] + 0.5} for row in build_psychopy_rows("aaabbb")]
    (error,) = collect_input_errors(read_log, write_rows(tmp_path / "log.csv", rows))
    assert "columns.onset to one of: fix.started, a_text.started, a_key.started, prompt.started, b_text" in error


@pytest.mark.parametrize("columns", [{}, {"onset": ["Probe.OnsetTime", "Foil.OnsetTime"]}])
def test_eprime_onset_columns_of_procedures_are_merged(tmp_path, columns):
    rows = []
    for onset, response_time, response in zip(ONSETS, RESPONSE_TIMES, RESPONSES, strict=True):
        name = "Probe" if onset == 8 else "Foil"
        row = {"Procedure": "probe" if onset == 8 else "control", "Question": "name", "Fixation.RT": 0}
        row |= {"Fixation.OnsetTime": 1000 * onset - 500, f"{name}.OnsetTime": 1000 * onset}
        row |= {f"{name}.OffsetTime": 1000 * onset + 2000, f"{name}.OnsetToOnsetTime": 2500 + onset}
        rows.append(row | {f"{name}.RESP": response[:1], f"{name}.RT": round(1000 * np.nan_to_num(response_time))})
    path = write_rows(tmp_path / "log.txt", rows, "utf-16", missing="NULL", delimiter="\t")
    assert_expected_trials(read_log(path, columns={"trial_type": "Procedure"} | columns))


def test_mapped_columns_with_overlapping_rows_are_not_merged(tmp_path):
    rows = build_psychopy_rows("aaaaaa")
    rows[2]["a_text.started"] = ""
    path = write_rows(tmp_path / "log.csv", rows)
    (error,) = collect_input_errors(lambda: read_log(path, columns={"onset": ["a_text.started", "fix.started"]}))
    assert error.endswith("row 4: the onset is missing")


@pytest.mark.parametrize(
    ("column", "expected_message"), [("onset", "the times span"), ("duration", "duration is more than")]
)
def test_unix_time_in_one_row_is_rejected(tmp_path, column, expected_message):
    rows = [{"onset": onset, "duration": 2, "trial_type": "control", "question": "name"} for onset in ONSETS]
    rows[3][column] = 1.7e9
    (error,) = collect_input_errors(read_log, write_rows(tmp_path / "log.csv", rows))
    assert f"row 5: {expected_message}" in error


def test_eprime_text_log_gives_trials_with_their_blocks_values(tmp_path):
    def format_frame(level, values):
        lines = [f"Level: {level}", "*** LogFrame Start ***", *(f"{name}: {value}" for name, value in values.items())]
        return "".join("\t" * (level - 1) + line + "\r\n" for line in (*lines, "*** LogFrame End ***"))

    text = "*** Header Start ***\r\nLevelName: Session\r\n*** Header End ***\r\n"
    for onset, response_time, response in zip(ONSETS, RESPONSE_TIMES, RESPONSES, strict=True):
        trial = {"Procedure": "probe" if onset == 8 else "control", "Word.OnsetTime": 1000 * onset}
        trial |= {"Word.OffsetTime": 1000 * onset + 2000, "Word.RT": round(1000 * np.nan_to_num(response_time))}
        text += format_frame(3, trial | {"Word.RESP": response[:1]})
        if onset in (11, 20):
            text += format_frame(2, {"Procedure": "Block", "Question": f"q{onset}"})
    (tmp_path / "log.txt").write_bytes((text + format_frame(1, {"SessionTime": "10:30:00"})).encode("utf-16"))
    events = read_log(tmp_path / "log.txt", columns={"trial_type": "Procedure"})
    assert_expected_trials(events)
    assert list(events["question"]) == ["q11"] * 3 + ["q20"] * 3
