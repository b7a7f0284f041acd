"""Checks that a study lists each subject and each recording once. A duplicate would leak across folds."""

from collections import defaultdict
from collections.abc import Hashable
from pathlib import Path

import numpy as np

from faceflow.analysis.study import Row
from faceflow.errors import MAX_LISTED_ROWS, InputError, format_error
from faceflow.io.discovery import is_video, parse_face_choice
from faceflow.io.duplicate_files import identify_files
from faceflow.io.duplicate_rows import find_copied_rows
from faceflow.io.subjects import find_spelling_conflicts, format_spelling_conflict
from faceflow.records import Record

MAX_BOX_DIFFERENCE = 0.1  # between two tracks of one face, as a fraction of the box's width
_SAME_TRACK = "show the same face in the same video"


def check_listing(source_path: Path, rows: list[Row]) -> list[Row]:
    """Return `rows`, or raise an InputError for subjects with several spellings and for linked or copied files.

    A published dataset has no sheet to correct, so there a subject's second copy becomes a row with a `problem`.
    """
    conflicts = find_spelling_conflicts(row.get("subject", "") for row in rows)
    errors = [format_error(source_path, format_spelling_conflict(spellings)) for spellings in conflicts]
    exclusions: dict[str, Row] = {}
    for copies in _group_copied_files([row for row in rows if "recording" in row and "subject" in row]):
        if source_path.is_dir() and len({row["subject"] for row in copies}) == 1:
            exclusions |= _exclude_copies(copies)
        else:
            reason = _format_duplicates(copies, "are one file, or copies of it")
            errors.append(format_error(source_path, reason, [row["row"] for row in copies if "row" in row]))
    if errors:
        raise InputError(*errors)
    return [exclusions.get(row["id"], row) for row in rows]


def check_tracks(rows: list[Row], records: dict[str, Record]) -> None:
    """Raise an InputError if two rows with a subject track one face in one video stream, in any container."""
    groups = _group_equal_tracks(rows, records)
    if groups:
        raise InputError(*(_format_duplicates(copies, _SAME_TRACK) for copies in groups))


def find_repeated_recordings(rows: list[Row], records: dict[str, Record], features: np.ndarray) -> dict[str, Row]:
    """Return, by id, a row with a `problem` for each recording that repeats another of its subject and target.

    `features` has shape (len(rows), feature_count). Copies under different subjects or targets raise an InputError.
    """
    groups = _group_equal_tracks(rows, records)
    predicate = _SAME_TRACK
    if not groups:
        for indices in find_copied_rows(features, np.array([row["subject"] for row in rows])):
            groups.append([rows[index] for index in indices])
        predicate = "hold the same values"
    errors = []
    exclusions: dict[str, Row] = {}
    for copies in groups:
        if len({(row["subject"], row.get("target")) for row in copies}) == 1:
            exclusions |= _exclude_copies(copies)
        else:
            errors.append(_format_duplicates(copies, predicate))
    if errors:
        raise InputError(*errors)
    return exclusions


def _exclude_copies(copies: list[Row]) -> dict[str, Row]:
    """Return, by id, a row with a `problem` for each of `copies` but the first."""
    reason = f"it is a copy of {copies[0]['id']}"
    return {row["id"]: {"id": row["id"], "subject": row["subject"], "problem": reason} for row in copies[1:]}


def _group_equal_tracks(rows: list[Row], records: dict[str, Record]) -> list[list[Row]]:
    """Return the groups of two or more rows that have the same video stream and nearly the same median face box."""
    faces_by_stream = defaultdict[str, list[tuple[np.ndarray, list[Row]]]](list)
    for row in rows:
        record = records.get(row["id"], {})
        if not row.get("subject") or not record.get("median_box"):
            continue
        box = np.array(record["median_box"])
        faces = faces_by_stream[record["stream_hash"] or record["path"]]
        for face_box, face_rows in faces:
            if np.abs(box - face_box).max() < MAX_BOX_DIFFERENCE * box[2]:
                face_rows.append(row)
                break
        else:
            faces.append((box, [row]))
    groups = []
    for faces in faces_by_stream.values():
        groups += [face_rows for _, face_rows in faces if len(face_rows) > 1]
    return groups


def _group_copied_files(rows: list[Row]) -> list[list[Row]]:
    """Return the groups of two or more rows that select the same face in files with the same content."""
    original_paths = identify_files(row["recording"] for row in rows)
    groups = defaultdict(list)
    for row in rows:
        groups[original_paths[row["recording"]], row.get("sequence"), _get_face_selector(row)].append(row)
    return [group for group in groups.values() if len(group) > 1]


def _get_face_selector(row: Row) -> Hashable:
    """Return the value that selects the face in the row's file: `face` in a video, and `face_id` in an export."""
    return str(parse_face_choice(row.get("face", ""))) if is_video(row["recording"]) else row.get("face_id")


def _format_duplicates(rows: list[Row], predicate: str) -> str:
    names = [
        f"{row.get('recording', row['id'])} (subject {row['subject'] or 'unknown'})" for row in rows[:MAX_LISTED_ROWS]
    ]
    if len(rows) > MAX_LISTED_ROWS:
        names.append(f"{len(rows) - MAX_LISTED_ROWS:,} more")
    return f"the same recording is listed twice: {' and '.join(names)} {predicate}; keep one"
