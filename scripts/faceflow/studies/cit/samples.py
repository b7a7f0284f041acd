"""Read the CIT's sample sheet, or the directory of saved interviews that stands for one."""

import os
from pathlib import Path
from typing import Any

import pandas as pd

from faceflow.errors import InputError, format_error
from faceflow.io.discovery import is_video
from faceflow.io.duplicate_files import identify_files
from faceflow.io.names import sanitize_name
from faceflow.io.sample_sheets import read_path_column, read_sample_sheet
from faceflow.io.tables import BOOLEANS, Table
from faceflow.studies.cit.interview.saved_files import find_saved_recordings
from faceflow.studies.cit.subject_rows import RECORDING_COLUMNS


def read_cit_sheet(path: Path) -> tuple[pd.DataFrame, list[str]]:
    """Return a row for each recording, with its subject's `safe_name` for file names, and the sheet's errors."""
    if path.is_dir():
        rows = pd.DataFrame(find_saved_recordings(path), columns=["subject", "knowledgeable", *RECORDING_COLUMNS])
        return rows.assign(safe_name=rows["subject"], face="", simulated=False), []
    table, rows = read_sample_sheet(path, ("knowledgeable", *RECORDING_COLUMNS))
    rows["safe_name"] = rows["subject"].map(sanitize_name)
    rows["events"] = read_path_column(table, "events")
    rows["offset"] = table.read_numbers("offset")
    is_directory = rows["recording"].map(os.path.isdir)
    table.add_error("a directory of frames needs its frame rate in an fps column", is_directory & rows["fps"].isna())
    table.add_error("a video needs its events file", rows["recording"].map(is_video) & (rows["events"] == ""))
    rows["knowledgeable"] = table.read_choices("knowledgeable", BOOLEANS, "expected true or false")
    knowledge_by_subject = rows.groupby("subject")["knowledgeable"]
    table.add_error("one subject is both knowledgeable and not", knowledge_by_subject.transform("nunique") > 1)
    rows["knowledgeable"] = knowledge_by_subject.transform("first")
    _check_duplicate_rows(table, rows)
    return rows[rows["subject"] != ""], table.errors


def _check_duplicate_rows(table: Table, rows: pd.DataFrame) -> None:
    """Add an error for each face whose recording and events are listed again, also as a copy or a link.

    This needs no tracking. `check_presentations` finds the repeats that only the files' contents show.
    """
    identities = rows[["face", "face_id"]].copy()
    for column in ("recording", "events"):
        identities[column] = rows[column].map(identify_files(rows[column]))
    identities = identities[identities.duplicated(keep=False) & (rows["recording"] != "")]
    for _, duplicates in identities.groupby(list(identities), dropna=False, sort=False):
        error = "the same recording and events are listed twice, perhaps as a copy or a link"
        subjects = rows.loc[duplicates.index, "subject"].unique()
        if len(subjects) > 1:
            error += f", under the subjects {subjects[0]} and {subjects[1]}"
        table.errors.append(format_error(table.path, error, duplicates.index))


def list_recordings(path: Path) -> list[dict[str, Any]]:
    """Return `subject`, `safe_name` and the filled RECORDING_COLUMNS of each row of the sheet.

    Errors in single rows are not raised, so that the input check reports them together with those of the files. Each
    is appended as a row with `problem` and `is_sheet_error` instead. A sheet with videos does raise them, since hours
    of tracking would precede that check.
    """
    sheet, errors = read_cit_sheet(path)
    if sheet.empty or (errors and sheet["recording"].map(is_video).any()):
        raise InputError(*errors)
    records = sheet[["subject", "safe_name", *RECORDING_COLUMNS]].to_dict("records")
    rows = [{str(name): value for name, value in record.items() if pd.notna(value)} for record in records]
    return rows + [{"id": "", "recording": "", "problem": error, "is_sheet_error": True} for error in errors]
