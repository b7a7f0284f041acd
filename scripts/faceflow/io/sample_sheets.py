"""Read a sample sheet, which gives the subject and the settings of each recording."""

import os
import unicodedata
from collections import defaultdict
from pathlib import Path
from typing import Any

import pandas as pd

from faceflow.errors import format_error
from faceflow.io.discovery import FACE_CHOICES, parse_face_choice
from faceflow.io.frame_times import MAX_FPS, MIN_FPS
from faceflow.io.names import make_unique_names
from faceflow.io.subjects import check_subjects, read_subjects
from faceflow.io.tables import MISSING_CATEGORIES, MISSING_VALUES, Table, normalize_key, normalize_keyword, read_table

SHARED_COLUMNS = ("id", "fps", "face", "face_id", "simulated")  # optional in every study
MIN_MISSPELLING_SIMILARITY = 0.82


def read_sample_sheet(
    path: Path, columns: tuple[str, ...] = (), required_columns: tuple[str, ...] = ("subject", "recording")
) -> tuple[Table, pd.DataFrame]:
    """Return the sheet, and its `subject`, `recording` and SHARED_COLUMNS. Errors are recorded in the table.

    `columns` are the study's additional ones, which help to find the header.
    """
    table = _read_sheet_table(path, (*SHARED_COLUMNS, *columns), required_columns)
    rows = pd.DataFrame({"subject": read_subjects(table), "recording": read_path_column(table, "recording")})
    for name in required_columns:
        check_filled(table, name, rows[name])
    check_subjects(table, rows["subject"])

    rows["fps"] = table.read_numbers("fps")
    table.add_error(f"fps must be between {MIN_FPS} and {MAX_FPS}", (rows["fps"] < MIN_FPS) | (rows["fps"] > MAX_FPS))
    rows["simulated"] = table.read_flags("simulated")
    rows["face_id"] = table.read_numbers("face_id")
    rows["face"] = table.read_labels("face")
    is_invalid_face = (rows["face"] != "") & rows["face"].map(parse_face_choice).isna()
    table.add_error(f"face must be {FACE_CHOICES}", is_invalid_face)
    rows["id"] = _read_recording_ids(table, rows)
    return table, rows


def check_filled(table: Table, column: str, values: pd.Series) -> None:
    """Record an error for the rows in which `values` is "". It quotes the cell if that holds a marker such as NA."""
    cells = table.get_text(column)[values == ""]
    for cell in cells.unique():
        explanation = f": {cell} marks a missing value; fill it in, or remove the row" if cell else ""
        table.add_error(f"{column} is empty{explanation}", cells == cell)


def read_required_labels(table: Table, column: str) -> pd.Series:
    """Return a column of class labels, each in one spelling. Record an error for those that are missing."""
    labels = table.read_labels(column, MISSING_CATEGORIES)
    check_filled(table, column, labels)
    return normalize_label_spelling(labels)


def normalize_label_spelling(labels: pd.Series) -> pd.Series:
    """Return `labels`, with those that differ only in case or spaces replaced by their most frequent spelling."""
    spellings = labels.value_counts().sort_index().sort_values(kind="stable").index
    # The most frequent spelling comes last, and so overwrites the others.
    spellings_by_keyword = {normalize_keyword(spelling): spelling for spelling in spellings}
    return labels.map({spelling: spellings_by_keyword[normalize_keyword(spelling)] for spelling in spellings})


def build_sample_records(table: Table, rows: pd.DataFrame) -> list[dict[str, Any]]:
    """Return the filled cells of each of `rows`, with its row number as `row`.

    Raise the table's errors instead if it has any. A face of a file that is listed twice is one.
    """
    faces = rows[["face", "face_id"]].assign(file=rows["recording"].map(os.path.abspath))
    table.add_error("the same recording is listed twice", faces.duplicated(keep=False) & (rows["recording"] != ""))
    table.raise_errors()
    return [_drop_missing_cells(record) for record in rows.assign(row=rows.index).to_dict("records")]


def read_path_column(table: Table, name: str) -> pd.Series:
    """Return the paths in column `name`, resolved against the sheet's directory. A missing file is an error."""
    cells = table.get_text(name).str.replace("\\", "/").str.replace("\0", "")
    paths = cells.map({cell: _resolve_path(table.path.parent, cell) for cell in cells.unique()})
    rows_by_path = defaultdict(list)
    for row_number, path in paths.items():
        rows_by_path[path].append(row_number)
    for path, row_numbers in rows_by_path.items():
        if path and not os.path.exists(path):  # noqa: PTH110  (Path.exists raises for an overlong name)
            table.errors.append(format_error(table.path, f"the {name} file {path} does not exist", row_numbers))
    return paths


def _read_sheet_table(path: Path, optional_columns: tuple[str, ...], required_columns: tuple[str, ...]) -> Table:
    """Return the sheet's table. Raise an error for a missing column, and record one for a misspelled column."""
    known_keys = {normalize_key(name) for name in ("subject", "recording", *optional_columns)}
    noun = "columns" if len(required_columns) > 1 else "column"
    table = read_table(path, known_keys.__contains__, f"the {noun} {' and '.join(required_columns)}")
    for name in required_columns:
        if name not in table:
            table.add_error(f"there is no {name} column, only {', '.join(table.header.values())}")
    table.raise_errors()
    for name in optional_columns:
        if name in table:
            continue
        if similar_column := table.find_similar_column(name, known_keys, MIN_MISSPELLING_SIMILARITY):
            table.add_error(
                f"the column {similar_column} is not used; name it {name} if that is meant, or something less like it"
            )
    return table


def _read_recording_ids(table: Table, rows: pd.DataFrame) -> pd.Series:
    """Return the `id` column, with the recording's stem, made safe and unique, where it is empty."""
    explicit_ids = table.read_labels("id", MISSING_CATEGORIES)
    has_id = explicit_ids != ""
    table.add_error("an id is used twice", explicit_ids.str.casefold().duplicated(keep=False) & has_id)
    stems = rows["recording"].map(lambda path: Path(path).stem)
    files = table.get_text("recording") + "\n" + table.get_text("events")
    discriminators = files + rows["face"] + table.read_labels("face_id")
    default_ids = make_unique_names(list(explicit_ids.where(has_id, stems)), list(discriminators))
    return explicit_ids.where(has_id, default_ids)


def _drop_missing_cells(record: dict[str, Any]) -> dict[str, Any]:
    return {name: cell for name, cell in record.items() if pd.notna(cell)}


def _resolve_path(directory: Path, cell: str) -> str:
    """Return the path that `cell` names, or "" if it marks a missing value."""
    if not cell:
        return ""
    spellings = [cell]
    if not cell.isascii():
        # A file name has no declared encoding: macOS decomposes accents, and old archives hold Latin-1.
        spellings += [unicodedata.normalize(form, cell) for form in ("NFC", "NFD")]
        spellings.append(os.fsdecode(cell.encode("cp1252", errors="xmlcharrefreplace")))
    for spelling in spellings:
        if os.path.exists(directory / spelling):  # noqa: PTH110
            return str(directory / spelling)
    return "" if cell.casefold() in MISSING_CATEGORIES | MISSING_VALUES else str(directory / cell)
