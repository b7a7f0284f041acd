"""CAS(ME)2 as it is downloaded, with its workbook."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from faceflow.datasets.long_videos import build_annotated_records, find_workbook, read_annotations
from faceflow.errors import InputError, format_error
from faceflow.io.discovery import VIDEO_SUFFIXES, find_recordings
from faceflow.io.files import read_worksheets
from faceflow.io.tables import Table, normalize_key

CASME2_FPS = 30
_COLUMNS = ("subject", "clip", "onset", "apex", "offset", "units", "valence", "type")
_NAME_PATTERN = r"(?P<subject>\d+)_\d{4}"  # the subject's directory number and the stimulus code


def read_casme2(directory: Path) -> list[dict[str, Any]]:
    """Return a record with the annotations of each video in or below `directory`.

    The workbook's sheets hold the expressions, each subject's directory, and each stimulus's code. They have no header.
    """
    workbook_path = find_workbook(directory, {".xlsx"}, "codefinal")
    worksheets = [_pad_rows(rows) for rows in read_worksheets(workbook_path, 3)]
    if len(worksheets) < 3 or worksheets[0].shape[1] < len(_COLUMNS):
        message = "the workbook needs CAS(ME)2's three sheets: expressions, subjects and stimuli"
        raise InputError(format_error(workbook_path, message))
    expression_sheet, subject_sheet, stimulus_sheet = worksheets
    table = _build_expression_table(workbook_path, expression_sheet)

    directory_numbers = table.read_numbers("subject").map(_read_directory_numbers(subject_sheet))
    stimulus_keys = table.read_labels("clip").str.split("_").str[0].map(normalize_key)
    stimulus_codes = stimulus_keys.map(_read_stimulus_codes(stimulus_sheet))
    table.add_error("the subject is not in the second sheet", directory_numbers.isna())
    table.add_error("the clip's stimulus is not in the third sheet", stimulus_codes.isna())
    table.raise_errors()

    names = [f"{int(number)}_{int(code):04}" for number, code in zip(directory_numbers, stimulus_codes, strict=True)]
    annotations_by_video = read_annotations(table, pd.Series(names, table.cells.index, dtype=str), CASME2_FPS)
    return build_annotated_records(
        directory,
        _find_distinct_recordings(directory),
        annotations_by_video,
        name_pattern=_NAME_PATTERN,
        example="15_0101disgustingteeth",
        fps=CASME2_FPS,
        subject_prefix="s",
    )


def find_source_video(recording: Path) -> Path:
    """Return the video in rawvideo that a directory of frames in rawpic was cut from, or else `recording`."""
    match = re.match(_NAME_PATTERN, recording.name)
    if match is None or not recording.is_dir():
        return recording
    for parent in recording.parents:
        if parent.name == "rawpic":
            for path in sorted(parent.with_name("rawvideo").rglob(f"{match[0]}*")):
                if path.suffix.lower() in VIDEO_SUFFIXES and path.is_file():
                    return path
    return recording


def _find_distinct_recordings(directory: Path) -> list[Path]:
    """List each video once: from rawpic, else from rawvideo. Other copies, such as crops, count only without both."""
    paths = find_recordings(directory)
    selected_paths = []
    selected_names: set[str] = set()
    for source in ("rawpic", "rawvideo"):
        source_names = set()
        for path in paths:
            match = re.match(_NAME_PATTERN, path.name)
            if match and source in path.relative_to(directory).parts and match[0] not in selected_names:
                selected_paths.append(path)
                source_names.add(match[0])
        selected_names |= source_names
    return selected_paths or paths


def _pad_rows(rows: list[tuple[Any, ...]]) -> pd.DataFrame:
    """Return `rows` as a rectangular table. A workbook does not store a row's trailing empty cells."""
    column_count = max(map(len, rows), default=0)
    return pd.DataFrame([row + (None,) * (column_count - len(row)) for row in map(tuple, rows)], dtype=object)


def _build_expression_table(path: Path, worksheet: pd.DataFrame) -> Table:
    """Return the rows of `worksheet` that have an onset or an offset, numbered from 1."""
    cells = worksheet.iloc[:, : len(_COLUMNS)].set_axis(_COLUMNS, axis=1)
    cells.index += 1
    table = Table(path, {name: name for name in _COLUMNS}, cells)
    table.cells = cells[table.get_text("onset").str.contains(r"\d") | table.get_text("offset").str.contains(r"\d")]
    return table


def _read_directory_numbers(worksheet: pd.DataFrame) -> dict[int, int]:
    """Map each subject's number in the first sheet to that of its directory, such as 15 for `s15`."""
    directory_numbers = {}
    for row in _list_row_keys(worksheet):
        numbers = [int(cell) for cell in row if cell.isdecimal()]
        for cell in row:
            if re.fullmatch(r"s\d+", cell):
                directory_number = int(cell[1:])
                # The directory's number may be repeated beside the subject's.
                other_numbers = [number for number in numbers if number != directory_number]
                subject_number = other_numbers[0] if other_numbers else directory_number
                directory_numbers[subject_number] = directory_number
    return directory_numbers


def _read_stimulus_codes(worksheet: pd.DataFrame) -> dict[str, int]:
    """Map the key of each cell to the stimulus code in its row."""
    stimulus_codes = {}
    for row in _list_row_keys(worksheet):
        codes = [int(cell) for cell in row if cell.isdecimal()]
        if codes:
            stimulus_codes.update(dict.fromkeys(row, codes[-1]))
    return stimulus_codes


def _list_row_keys(worksheet: pd.DataFrame) -> list[list[str]]:
    """Return the normalized text of each row's non-empty cells."""
    return [
        [normalize_key(str(cell).removesuffix(".0")) for cell in row if pd.notna(cell)] for row in worksheet.to_numpy()
    ]
