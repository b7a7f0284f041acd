"""The UNBC-McMaster shoulder pain archive: as it is distributed, and as the source paper's two tables."""

import re
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from faceflow.errors import InputError, collect_errors, format_error
from faceflow.io.clip_discovery import TABLE_SUFFIXES, find_clips, list_landmark_files
from faceflow.io.discovery import build_recording_records, sort_file_names, walk_directory
from faceflow.io.files import read_head
from faceflow.io.frame_numbers import locate_frames
from faceflow.io.landmarks import LANDMARK_COUNT
from faceflow.io.names import sanitize_name
from faceflow.io.tables import Table, read_table
from faceflow.track import Track

MAX_VAS = 10  # of the visual analogue scale of pain
UNBC_FPS = 30  # its frames and landmarks have no timestamps
_HEADER_SEARCH_LENGTH = 20_000


def read_unbc(directory: Path) -> list[dict[str, Any]]:
    """Return a record for each sequence of either layout. The archive's landmarks are preferred to its images."""
    label_directory = directory / "Sequence_Labels" / "VAS"
    if label_directory.is_dir():
        return _read_archive(directory, label_directory)
    table_paths = [directory / name for name in sort_file_names(_list_file_names(directory), TABLE_SUFFIXES)]
    sequence_paths = [path for path in table_paths if _is_sequence_table(path)]
    coordinate_paths = [path for path in table_paths if path not in sequence_paths]
    if len(sequence_paths) != 1 or len(coordinate_paths) != 1:
        message = (
            "the directory must hold Sequence_Labels/VAS, or only two tables: "
            "one with sequence_name, and the coordinates"
        )
        raise InputError(format_error(directory, message))
    return _read_sequence_table(sequence_paths[0], coordinate_paths[0])


def read_unbc_track(path: Path, sequence: int | None, fps: float) -> Track:
    """Return the landmarks of one sequence, shape (frame_count, 66, 2), as a track without channels.

    `path` is the table of coordinates, in which `sequence` selects the rows, or else a directory with a file for
    each frame. A frame whose file is missing is untracked, and its landmarks are NaN.
    """
    if sequence is None:
        time, file_rows = locate_frames(list_landmark_files(path), fps)
        landmarks = np.full((len(time), LANDMARK_COUNT, 2), np.nan)
        landmarks[file_rows] = read_aam_landmarks(path)
    else:
        landmarks = read_coordinates(path)[sequence]
        time = np.arange(len(landmarks)) / fps
    return Track(
        time=time,
        values=np.empty((len(time), 0), np.float32),
        channels=(),
        tracked=np.isfinite(landmarks).all(axis=(1, 2)),
        landmarks=landmarks,
        source_landmark_count=LANDMARK_COUNT,
        tracker="UNBC-McMaster",
    )


def read_vas(table: Table) -> pd.Series:
    """Return the `vas` column. Record an error for a score that is missing or out of range."""
    vas = table.read_numbers("vas")
    table.add_error("vas is empty", table.read_labels("vas") == "")
    table.add_error(f"vas must be from 0 to {MAX_VAS}", (vas < 0) | (vas > MAX_VAS))
    return vas


def read_aam_landmarks(directory: Path) -> np.ndarray:
    """Return shape (file_count, 66, 2) from a directory with one landmark file for each frame."""
    expected_content = f"{LANDMARK_COUNT} lines of x and y"
    frames = [_read_numbers(path, 2 * LANDMARK_COUNT, expected_content) for path in list_landmark_files(directory)]
    return np.reshape(frames, (-1, LANDMARK_COUNT, 2))


@cache
def read_coordinates(path: Path) -> dict[int, np.ndarray]:
    """Return each sequence's landmarks, shape (frame_count, 66, 2), by its row index in the table of sequences."""
    table = read_table(path, lambda key: bool(re.fullmatch(r"[xy]?\d+", key)), "a column named 0", set)
    keys = list(table.header)
    coordinate_keys = keys[keys.index("0") + 1 :] if "0" in keys else []
    if len(coordinate_keys) != 2 * LANDMARK_COUNT:
        message = f"the table needs a column named 0, and after it {LANDMARK_COUNT} of x and {LANDMARK_COUNT} of y"
        raise InputError(format_error(path, message))
    sequences = table.read_numbers("0")
    table.add_error("the column 0 must hold the sequence's number", sequences.isna())
    landmarks = table.read_matrix(coordinate_keys).reshape(-1, 2, LANDMARK_COUNT).transpose(0, 2, 1)
    table.raise_errors()
    return {int(sequence): landmarks[rows] for sequence, rows in sequences.groupby(sequences).indices.items()}


def _list_file_names(directory: Path) -> list[str]:
    _, file_names = next(walk_directory(directory))
    return file_names


def _is_sequence_table(path: Path) -> bool:
    text, _ = read_head(path)
    return re.search(r"sequence.?name", text[:_HEADER_SEARCH_LENGTH], re.IGNORECASE) is not None


def _read_archive(directory: Path, label_directory: Path) -> list[dict[str, Any]]:
    """Return the records of the distributed layout, in which each sequence has a file with its VAS."""
    source_directories = [directory / name for name in ("AAM_landmarks", "Images") if (directory / name).is_dir()]
    if not source_directories:
        raise InputError(format_error(directory, "the directory holds neither AAM_landmarks nor Images"))
    records = build_recording_records(find_clips(source_directories[0]), source_directories[0])
    errors: list[str] = []
    for record in records:
        sequence_path = Path(record["recording"])
        subject = sequence_path.parent.name
        label_path = label_directory / subject / f"{sequence_path.name}.txt"
        with collect_errors(errors):
            vas = float(_read_numbers(label_path, 1, "one number")[0])
            if not 0 <= vas <= MAX_VAS:
                raise InputError(format_error(label_path, f"the VAS must be from 0 to {MAX_VAS}, not {vas:g}"))
            record |= {"fps": UNBC_FPS, "subject": subject, "target": vas}
    if errors:
        raise InputError(*errors)
    return records


def _read_sequence_table(sequence_path: Path, coordinate_path: Path) -> list[dict[str, Any]]:
    """Return the records of the source paper's layout, which has a table of sequences and one of coordinates."""
    table = read_table(sequence_path, {"sequencename", "vas", "numframes"}.__contains__, "sequence_name and VAS")
    names = table.read_labels("sequence_name").str.strip("[]'\" ")
    subjects = names.str.extract(r"^([A-Za-z]{2}\d{3})")[0].str.lower()
    table.add_error("sequence_name must begin with its subject, as in aa048t2aaunaff", subjects.isna())
    table.add_error("a sequence is listed twice", names.str.lower().duplicated(keep=False))
    rows = pd.DataFrame({"id": names.map(sanitize_name), "subject": subjects, "target": read_vas(table)})
    rows = rows.assign(recording=str(coordinate_path), sequence=range(len(rows)), row=rows.index, fps=UNBC_FPS)

    # The tables are joined by position, so a deleted or sorted row would give every later one another's VAS.
    landmarks_by_sequence = read_coordinates(coordinate_path)
    frame_counts = rows["sequence"].map({sequence: len(frames) for sequence, frames in landmarks_by_sequence.items()})
    stated_counts = table.read_numbers("num_frames").fillna(frame_counts)
    message = f"num_frames is not the number of this sequence's rows in {coordinate_path.name}"
    table.add_error(message, stated_counts != frame_counts)
    table.raise_errors()
    return list(rows.to_dict("records"))


def _read_numbers(path: Path, count: int, expected_content: str) -> np.ndarray:
    """Return the `count` whitespace-separated numbers of a text file."""
    try:
        return np.array(path.read_text(encoding="utf-8-sig").split(), float).reshape(count)
    except OSError as error:
        raise InputError(format_error(path, f"it cannot be read ({error.strerror})")) from error
    except ValueError as error:
        raise InputError(format_error(path, f"the file must hold {expected_content}")) from error
