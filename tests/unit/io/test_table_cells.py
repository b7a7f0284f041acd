"""Shifted rows, missing values, minus signs, encodings and column names, anywhere in a table."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faceflow.io.row_widths import count_cells
from faceflow.io.tables import MISSING_CATEGORIES, normalize_key, read_table
from faceflow.io.tracks import read_track
from support.lab_files import collect_input_errors


def write_lines(path, lines, encoding="utf-8"):
    path.write_text("\n".join(lines) + "\n", encoding=encoding)
    return path


def read_cells(path, **options):
    return read_table(path, {"subject", "time"}.__contains__, "a subject column", **options)


def compute_filled_width(row):
    return max((index + 1 for index, cell in enumerate(row) if cell.strip()), default=0)


def build_export_lines(row_count, last_cell):
    return ["time,jawOpen,jawLeft,marker", *(f"{frame / 30:.4f},0.5,0.25,{last_cell}" for frame in range(row_count))]


@pytest.mark.parametrize("row", [2, 52, 15_001])
@pytest.mark.parametrize("last_cell", ["7", ""])
@pytest.mark.parametrize(("replacement", "expected_message"), [(",0,5,", "more cells"), (",", "fewer cells")])
def test_surplus_or_missing_cell_is_rejected_in_any_row(tmp_path, row, last_cell, replacement, expected_message):
    lines = build_export_lines(max(row, 60) - 1, last_cell)
    lines[row - 1] = lines[row - 1].replace(",0.5,", replacement)
    path = write_lines(tmp_path / "face.csv", lines)
    (export_error,) = collect_input_errors(read_track, path)
    (text_table_error,) = collect_input_errors(read_cells, path)
    assert export_error == text_table_error
    assert export_error.startswith(f"{path}, row {row}: {expected_message}")


def test_typed_sheet_may_omit_or_add_trailing_separators(tmp_path):
    lines = ["subject,recording,offset", "ann,a.csv", "ben,b.csv,2", "cy,c.csv,3,", "di,d.csv,"]
    assert list(read_cells(write_lines(tmp_path / "sheet.csv", lines)).get_text("offset")) == ["", "2", "3", ""]


def test_export_row_with_only_its_time_is_untracked(tmp_path):
    lines = build_export_lines(4, "")
    lines[2] = "0.0333"
    track = read_track(write_lines(tmp_path / "face.csv", lines)).drop_untracked()
    assert list(track.time) == [0, 0.0667, 0.1]


def test_surplus_value_in_faceshift_text_is_rejected(tmp_path):
    lines = [f"FS 5 I {33 * frame} 1 C 51 {'0.5 ' * (52 if frame == 2 else 51)}E 0 0 0 0" for frame in range(4)]
    (error,) = collect_input_errors(read_track, write_lines(tmp_path / "face.txt", lines))
    assert "row 3: not a Faceshift frame" in error


@given(st.lists(st.lists(st.text('a,"\n', max_size=3), min_size=1, max_size=4), max_size=5))
def test_cell_counts_equal_those_of_the_written_rows(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    filled_widths = list(map(compute_filled_width, rows))
    counts = list(count_cells(io.StringIO(text.getvalue()), ","))
    assert counts == list(zip(map(len, rows), filled_widths, strict=True))


@pytest.mark.parametrize("cell", ["NA", "<NA>", "N.A.", "#N/A", "NULL", "#NULL!", ".", "NaN", "-nan(ind)"])
def test_missing_value_is_neither_a_class_nor_an_error(tmp_path, cell):
    table = read_cells(write_lines(tmp_path / "table.csv", ["subject,label,x", f"a,{cell},{cell}", "b,none,1"]))
    assert list(table.read_labels("label", MISSING_CATEGORIES)) == ["", "none"]
    np.testing.assert_array_equal(table.read_numbers("x"), [np.nan, 1])
    assert table.errors == []


@pytest.mark.parametrize("minus", ["\u2212", "\u2013", "\u2010", "\uff0d"])
def test_typographic_minus_is_read_in_numbers_and_labels(tmp_path, minus):
    lines = ["subject;label;x", "a;-1;-0,5", "b;-;-2e-3", "c;+;-,25"]
    table = read_cells(write_lines(tmp_path / "table.csv", [line.replace("-", minus) for line in lines]))
    assert table.has_numbers("x")
    assert list(table.read_numbers("x")) == [-0.5, -0.002, -0.25]
    assert list(table.read_labels("label")) == ["-1", "-", "+"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16"])
def test_encoding_covers_accents_after_300_kb(tmp_path, encoding):
    lines = ["subject,note", *[f"ann,{'x' * 1000}"] * 400, "Zoé,", "Zoë,"]
    table = read_cells(write_lines(tmp_path / "sheet.csv", lines, encoding))
    assert list(table.read_labels("subject").unique()) == ["ann", "Zoé", "Zoë"]


def test_numbers_in_column_names_give_distinct_keys(tmp_path):
    table = read_cells(write_lines(tmp_path / "table.csv", ["subject,dist_1_12,dist_11_2", "a,1,2"]))
    assert [table.read_numbers(name).item() for name in ("Dist 1 12", "dist.11.2")] == [1, 2]
    assert table.errors == []


def test_exact_names_keep_columns_that_differ_in_case_or_punctuation(tmp_path):
    path = write_lines(tmp_path / "table.csv", ["subject,x_0,X_0,lag_-1,lag_1", "a,1,2,3,4"])
    table = read_cells(path, select_numeric_keys=set, text_keys=("subject",), exact_names=True)
    values = {name: table.read_numbers(column).item() for column, name in table.header.items() if name != "subject"}
    assert values == {"x_0": 1, "X_0": 2, "lag_-1": 3, "lag_1": 4}
    assert table.errors == []


@given(st.text("aB1_ .-", max_size=8))
def test_normalize_key_is_idempotent(name):
    assert normalize_key(normalize_key(name)) == normalize_key(name)


def test_first_row_is_kept_below_a_title_with_cr_line_endings(tmp_path):
    (tmp_path / "face.tsv").write_bytes(b"#Study\r\rtime\tjawOpen\r0\t1\r0.1\t1\r0.2\t1\r")
    assert list(read_track(tmp_path / "face.tsv").time) == [0, 0.1, 0.2]


def test_truncated_last_row_of_an_export_is_dropped(tmp_path):
    (tmp_path / "face.csv").write_text("\n".join(build_export_lines(3, "7"))[: -len("5,7")])
    assert list(read_track(tmp_path / "face.csv").time) == [0, 0.0333]
