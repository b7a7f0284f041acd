"""The spotting study's sample sheet and events files."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from faceflow.analysis.samples import (
    check_video_rows,
    list_samples,
    list_unlabeled_recordings,
    require_video_recordings,
)
from faceflow.analysis.study import Row, SampleSource
from faceflow.datasets.casme2 import read_casme2
from faceflow.datasets.samm import read_samm
from faceflow.errors import collect_errors
from faceflow.io.intervals import read_intervals
from faceflow.io.sample_sheets import build_sample_records, read_path_column, read_sample_sheet
from faceflow.io.tables import Table
from faceflow.studies.spotting.kinds import KINDS, classify_duration

LAYOUTS = {"": list_unlabeled_recordings, "casme2-long": read_casme2, "samm-long": read_samm}
# A longer median duration suggests that an events file is not in seconds.
MAX_MEDIAN_DURATION_SECONDS = 20
_KIND_SPELLINGS = {f"{kind}{suffix}": kind for kind in KINDS for suffix in ("", "-expression", " expression")}

Intervals = list[list[Any]]  # each is [onset, duration, label], with times in seconds


def list_recordings(source: SampleSource) -> list[Row]:
    """Return the rows of a sample sheet, a video, a directory of videos or a data set in one of LAYOUTS."""
    return check_video_rows(list_samples(source, read_rows, LAYOUTS))


def read_rows(path: Path) -> list[Row]:
    """Read the sample sheet at `path`. A row that names an events file gets its intervals as `annotations`."""
    table, sheet = read_sample_sheet(path, ("events",))
    require_video_recordings(table, sheet)
    events_paths = read_path_column(table, "events")
    annotations_by_path = read_events_files(table, events_paths, read_annotations)
    rows = build_sample_records(table, sheet.assign(events=events_paths))
    return [row | {"annotations": annotations_by_path[row["events"]]} if row["events"] else row for row in rows]


def read_events_files(
    sheet_table: Table, events_paths: pd.Series, read_file: Callable[[Path], Intervals]
) -> dict[str, Intervals]:
    """Read each existing file in `events_paths` once, and add its errors to those of `sheet_table`."""
    intervals_by_path = {}
    for path in events_paths.unique():
        if path and Path(path).exists():
            with collect_errors(sheet_table.errors):
                intervals_by_path[path] = read_file(Path(path))
    return intervals_by_path


def read_annotations(path: Path) -> Intervals:
    """Return the sorted [onset, duration, kind] in an events file. A missing kind follows from the duration."""
    table, intervals = read_intervals(path)
    median_seconds = intervals["duration"].quantile(0.5) if len(intervals) else 0
    if median_seconds > MAX_MEDIAN_DURATION_SECONDS:
        table.add_error(
            f"the median duration is {median_seconds:.0f} s; give times in seconds, not milliseconds or frames"
        )
    kinds = table.read_choices("kind", _KIND_SPELLINGS, "expected micro or macro")
    table.raise_errors()
    intervals = intervals.assign(kind=np.where(kinds.isna(), classify_duration(intervals["duration"]), kinds))
    return sorted(intervals.to_numpy().tolist())
