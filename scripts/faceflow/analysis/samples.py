"""Listing of a study's recordings from a sample sheet, a dataset layout or a directory."""

from collections.abc import Callable, Mapping
from pathlib import Path

import pandas as pd

from faceflow.analysis.duplicates import check_listing
from faceflow.analysis.study import Row, SampleSource
from faceflow.errors import InputError, format_error
from faceflow.io.clip_discovery import find_clips, needs_tracking
from faceflow.io.discovery import build_recording_records, is_video
from faceflow.io.sample_sheets import build_sample_records, read_sample_sheet
from faceflow.io.tables import Table

SampleRow = Row
RowReader = Callable[[Path], list[SampleRow]]

NOT_A_VIDEO_MESSAGE = "the recording must be a video or a directory of frames, since this study needs flow"


def read_unlabeled_sheet(path: Path) -> list[SampleRow]:
    """Read a sample sheet of recordings to predict, which needs only the column `recording`."""
    return build_sample_records(*read_sample_sheet(path, required_columns=("recording",)))


def list_samples(
    source: SampleSource,
    read_sheet: RowReader,
    layouts: Mapping[str, RowReader],
    read_new_sheet: RowReader = read_unlabeled_sheet,
) -> list[SampleRow]:
    """Return the rows of `source`, which is neither a demo nor a feature table.

    `layouts` holds the reader of each dataset layout by name. The key "" reads a video or directory with no layout.
    """
    path = Path(source["samples"]).expanduser()
    layout = source["layout"]
    if not path.exists():
        raise InputError(format_error(path, f"{source['setting']} names no such file or directory"))
    if not is_video(path):
        if not source["is_new"]:
            return check_listing(path, read_sheet(path))
        rows = read_new_sheet(path)
        check_listing(path, [row for row in rows if row.get("target")])  # only these are scored
        return rows
    if source["is_new"] and not layout:
        return list_unlabeled_recordings(path)
    if layout in layouts and (path.is_dir() or not layout):
        return check_listing(path, layouts[layout](path))
    study_name = source["setting"].partition(".")[0]
    reason = f"{study_name}.samples must be a sample sheet"
    if layouts:
        reason += f", or a directory with {study_name}.layout: {' or '.join(layouts)}"
    raise InputError(format_error(path, reason))


def list_unlabeled_recordings(path: Path) -> list[SampleRow]:
    """Return a row for the video `path`, or for each recording in the directory `path`."""
    return build_recording_records(find_clips(path) if path.is_dir() else [path], path)


def read_labeled_sheet(path: Path, column: str, *optional_columns: str) -> tuple[Table, pd.DataFrame]:
    """Return the result of `read_sample_sheet`. Raise an InputError if the sheet lacks `column`."""
    table, rows = read_sample_sheet(path, (column, *optional_columns))
    if column not in table:
        table.add_error(f"there is no {column} column")
        table.raise_errors()
    return table, rows


def read_target_sheet(path: Path, column: str, read_targets: Callable[[Table], pd.Series]) -> list[SampleRow]:
    """Read a sample sheet whose only study-specific column is the target, `column`, which `read_targets` parses."""
    table, rows = read_labeled_sheet(path, column)
    return build_sample_records(table, rows.assign(target=read_targets(table)))


def require_video_recordings(table: Table, rows: pd.DataFrame) -> None:
    """Add an error to `table` for the `rows` whose recording is a tracker's export, which has no frames."""
    is_export = (rows["recording"] != "") & ~rows["recording"].map(needs_tracking)
    table.add_error(NOT_A_VIDEO_MESSAGE, is_export)


def check_video_rows(rows: list[SampleRow]) -> list[SampleRow]:
    """Return `rows`, or raise an InputError for each tracker's export among them, such as a directory may list."""
    export_paths = [row["recording"] for row in rows if "problem" not in row and not needs_tracking(row["recording"])]
    if export_paths:
        raise InputError(*(format_error(Path(path), NOT_A_VIDEO_MESSAGE) for path in export_paths))
    return rows
