"""A file that Excel, Windows or a user saved again gives the original's result, or an error with the reason."""

import csv
import io
import re
import time
from contextlib import suppress
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from faceflow.errors import InputError
from faceflow.io.tracks import read_track
from faceflow.studies.cit.events import read_events
from faceflow.studies.cit.samples import read_cit_sheet
from faceflow.track import Track
from support.lab_files import (
    EXPORT_WRITERS,
    LOG_WRITERS,
    build_cit_settings,
    collect_input_errors,
    simulate_short_interview,
    write_plain,
    write_rows,
)

INTERVIEW_TRACK, EVENTS = simulate_short_interview()
SHORT_TRACK = Track(INTERVIEW_TRACK.time[:70], INTERVIEW_TRACK.values[:70], INTERVIEW_TRACK.channels)
DEFAULT_SETTINGS = build_cit_settings()["events"]
NUMBER_PATTERN = re.compile(r"-?\d+(\.\d+)?")
CORRUPT_CELLS = ["", " ", "n/a", "None", "0", "-1", "1e99", "inf", "1,5", "x", "TRUE", "critical", '"', "\n"]


def save_text(path, rows, separator=",", decimal=".", encoding="utf-8", prefix="", **dialect):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, **dialect)
    for row in rows:
        writer.writerow([cell.replace(".", decimal) if NUMBER_PATTERN.fullmatch(cell) else cell for cell in row])
    path.write_bytes((prefix + text.getvalue()).encode(encoding))
    return path


def save_workbook(path, rows):
    workbook = Workbook()
    for row in rows:
        workbook.active.append([float(cell) if NUMBER_PATTERN.fullmatch(cell) else cell or None for cell in row])
    workbook.save(path.with_suffix(".xlsx"))
    return path.with_suffix(".xlsx")


def save_with_title(path, rows):
    header = [f" {name.upper()} " for name in rows[0]]
    return save_text(path, [["Study 4, pilot"], [], header, *rows[1:3], [""] * len(header), *rows[3:], [], []])


SAVE_FORMATS = {
    "Excel, CSV UTF-8": partial(save_text, encoding="utf-8-sig"),
    "German Excel": partial(save_text, separator=";", decimal=",", encoding="cp1252"),
    "German Excel, Unicode text": partial(save_text, separator="\t", decimal=",", encoding="utf-16"),
    "big-endian UTF-16": partial(save_text, separator="\t", encoding="utf-16-be", prefix="\ufeff"),
    "old Mac": partial(save_text, lineterminator="\r"),
    "all quoted, with a sep line": partial(save_text, separator=";", prefix="sep=;\r\n", quoting=csv.QUOTE_ALL),
    "workbook": save_workbook,
    "title, capitals and empty rows": save_with_title,
}


def resave_table(path, save_format):
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file, delimiter="\t" if "bids" in path.name else ",", skipinitialspace=True))
    return SAVE_FORMATS[save_format](path.with_name("saved.csv"), rows)


@pytest.mark.parametrize("save_format", SAVE_FORMATS)
@pytest.mark.parametrize("program", LOG_WRITERS)
def test_resaved_log_gives_the_same_events(tmp_path, program, save_format):
    expected = EVENTS.assign(item="Zoë, " + EVENTS["item"])
    path = resave_table(LOG_WRITERS[program](tmp_path / f"{program}.csv", expected), save_format)
    events, _ = read_events(path, DEFAULT_SETTINGS)
    pd.testing.assert_frame_equal(events.reset_index(drop=True), expected, check_like=True, check_dtype=False)


@pytest.mark.parametrize("save_format", SAVE_FORMATS)
@pytest.mark.parametrize("export_format", ["plain", "live_link_face", "faceshift_csv"])
def test_resaved_export_gives_the_same_track(tmp_path, export_format, save_format):
    path = resave_table(EXPORT_WRITERS[export_format](tmp_path / "face.csv", SHORT_TRACK), save_format)
    track = read_track(path).drop_untracked()
    np.testing.assert_allclose(track.time, SHORT_TRACK.time, atol=1e-4)
    np.testing.assert_allclose(track.values, SHORT_TRACK.values, atol=1e-6)


@pytest.mark.parametrize("save_format", SAVE_FORMATS)
def test_resaved_sheet_gives_the_same_samples(tmp_path, save_format):
    samples = [("Zoë", -1.25, "TRUE"), ("Lee, Ann", 0.5, "no"), ("7", 1234.5, "false")]
    rows = [
        {"subject": subject, "recording": f"{subject}.csv", "offset": offset, "knowledgeable": knowledgeable}
        for subject, offset, knowledgeable in samples
    ]
    for row in rows:
        (tmp_path / row["recording"]).touch()
    sheet, errors = read_cit_sheet(resave_table(write_rows(tmp_path / "sheet.csv", rows), save_format))
    assert errors == []
    assert list(sheet["subject"]) == ["Zoë", "Lee, Ann", "7"]
    assert list(sheet["offset"]) == [-1.25, 0.5, 1234.5]
    assert list(sheet["knowledgeable"]) == [True, False, False]


@pytest.mark.parametrize("save_format", ["German Excel, Unicode text", "big-endian UTF-16"])
def test_long_utf_16_export_is_read_completely(tmp_path, save_format):
    track = read_track(resave_table(write_plain(tmp_path / "face.csv", INTERVIEW_TRACK), save_format))
    np.testing.assert_allclose(track.values, INTERVIEW_TRACK.values, atol=1e-6)


@pytest.mark.parametrize("item", ["畅狸泛耙畅狸泛耙畅狸", "\x1b[32mZoë\x1b[0m", "Мария"])
def test_utf_8_is_never_decoded_as_windows_1252(tmp_path, item):
    path = LOG_WRITERS["opensesame"](tmp_path / "log.csv", EVENTS.assign(item=item))
    events, _ = read_events(path, DEFAULT_SETTINGS)
    assert set(events["item"]) == {item}


@pytest.mark.parametrize("save_table", [save_text, save_workbook])
def test_error_row_numbers_match_the_spreadsheet(tmp_path, save_table):
    rows = [["Title"], [], ["onset", "trial_type", "question"], ["1", "critical", "a"], [], ["3", "contrl", "a"]]
    (error,) = collect_input_errors(read_events, save_table(tmp_path / "log.csv", rows), DEFAULT_SETTINGS)
    assert ", row 6: unknown trial_type 'contrl'" in error


def test_workbook_error_value_is_not_an_empty_offset(tmp_path):
    (tmp_path / "a.csv").touch()
    path = save_workbook(tmp_path / "sheet", [["subject", "recording", "offset"], ["ann", "a.csv", "#REF!"]])
    _, errors = read_cit_sheet(path)
    assert errors == [f"{path}, row 2: offset must be a number, not '#REF!'"]


def test_ambiguous_comma_is_rejected(tmp_path):
    (tmp_path / "log.tsv").write_text("onset\ttrial_type\tquestion\n1,234\tcritical\ta\n4,567\tcontrol\ta\n")
    (error,) = collect_input_errors(read_events, tmp_path / "log.tsv", DEFAULT_SETTINGS)
    assert "rows 2, 3: the comma in onset '1,234' may mark decimals or thousands" in error


@pytest.mark.parametrize("name", ["log.xlsx", "log.xls", "log.csv"])
def test_binary_file_error_gives_its_path(tmp_path, name):
    (tmp_path / name).write_bytes(b"\xd0\xcf\x11\xe0" + np.random.default_rng(0).bytes(3000))
    (error,) = collect_input_errors(read_events, tmp_path / name, DEFAULT_SETTINGS)
    assert error.startswith(f"{tmp_path / name}: ")


def test_input_beyond_a_limit_is_rejected_quickly(tmp_path):
    long_export = tmp_path / "long.csv"
    long_export.write_text("time,jawOpen\n" + "0.1,0\n" * 2_000_000)
    wide_export = write_rows(tmp_path / "wide.csv", [{"time": 0} | {f"emg{index}": 0 for index in range(201)}])
    long_log = tmp_path / "many.csv"
    long_log.write_text("onset,trial_type,question\n" + "1,control,a\n" * 200_000)
    large_log = tmp_path / "large.csv"
    with large_log.open("wb") as file:
        file.truncate(100_000_001)
    start_time = time.process_time()
    assert "limit of 500,000 rows" in collect_input_errors(read_track, long_export)[0]
    assert "201 channels, where 1 to 200" in collect_input_errors(read_track, wide_export)[0]
    assert "limit of 2000 answers" in collect_input_errors(read_events, long_log, DEFAULT_SETTINGS)[0]
    assert "limit of 100 MB" in collect_input_errors(read_events, large_log, DEFAULT_SETTINGS)[0]
    assert time.process_time() - start_time < 5


@pytest.mark.parametrize("file_format", [*LOG_WRITERS, "plain", "live_link_face"])
@settings(max_examples=25)
@given(data=st.data())
def test_corrupt_cells_give_valid_output_or_an_input_error(tmp_path_factory, file_format, data):
    path = tmp_path_factory.mktemp("corrupt") / "table.csv"
    if file_format in LOG_WRITERS:
        LOG_WRITERS[file_format](path, EVENTS[: data.draw(st.sampled_from([1, 2, 6]))])
    else:
        small_track = Track(SHORT_TRACK.time[:4], SHORT_TRACK.values[:4, :2], SHORT_TRACK.channels[:2])
        EXPORT_WRITERS[file_format](path, small_track)
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file, delimiter="\t" if file_format == "bids" else ","))
    for _ in range(data.draw(st.integers(1, 3))):
        column_index = data.draw(st.integers(0, len(rows[0]) - 1))
        cell = data.draw(st.sampled_from(CORRUPT_CELLS))
        start = data.draw(st.integers(0, len(rows) - 1))
        stop = data.draw(st.sampled_from([start + 1, None]))
        for row in rows[start:stop]:
            row[column_index] = cell
    save_text(path, rows)
    with suppress(InputError):
        if file_format in LOG_WRITERS:
            events, _ = read_events(path, DEFAULT_SETTINGS)
            assert np.isfinite(events["onset"]).all()
        else:
            track = read_track(path).drop_untracked()
            assert np.isfinite(track.values).all()
            assert (np.diff(track.time) > 0).all()
