"""Convert a directory of the files that interviews saved to the rows of a sample sheet."""

import filecmp
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from faceflow.errors import InputError, collect_errors, format_error
from faceflow.io.tables import Table, normalize_keyword, read_table
from faceflow.studies.cit.browser.documents import FORMAT_VERSION, NEWER_FORMAT_MESSAGE, SAVE_AGAIN_ADVICE, iter_files
from faceflow.studies.cit.interview.registrations import PRACTICE_CODE

# Any text after the kind, such as a browser's " (1)", marks a copy.
FILE_NAME_PATTERN = re.compile(
    r"sub-(?P<code>[a-z0-9_-]+)_task-cit_run-(?P<run>\d+)_(?P<kind>video|events)", re.IGNORECASE
)
VIDEO_SUFFIXES = {".webm"}
EVENTS_SUFFIXES = {".tsv", ".csv", ".xlsx", ".txt"}
_EXPECTED_NAMES = "sub-<code>_task-cit_run-<number>_video.webm and _events.tsv"


@dataclass
class _RunFiles:
    """The files of one recording, including copies."""

    video_paths: list[Path] = field(default_factory=list)
    event_paths: list[Path] = field(default_factory=list)


def find_saved_recordings(directory: Path) -> list[dict[str, Any]]:
    """Return a row for each recording that holds an answer, in chronological order within a subject.

    The practice interview is included only if `directory` holds no other.
    """
    files_by_run, errors = _group_files_by_run(directory)
    rows = []
    for (code, run), files in sorted(files_by_run.items()):
        with collect_errors(errors):
            row = _build_row(code, run, files)
            if row is not None:
                rows.append(row)
    rows = [row for row in rows if row["subject"] != PRACTICE_CODE] or rows

    event_paths_by_subject = defaultdict(list)
    for row in rows:
        event_paths_by_subject[row["subject"]].append(Path(row["events"]))
    for event_paths in event_paths_by_subject.values():
        with collect_errors(errors):
            check_single_take(event_paths)
    if errors:
        raise InputError(*errors)
    if not rows:
        reason = f"no saved interview in this directory holds an answer; cit.samples expects {_EXPECTED_NAMES}"
        raise InputError(format_error(directory, f"{reason}, or a sample sheet"))
    return rows


def check_single_take(event_paths: list[Path]) -> None:
    """Raise InputError if two of a subject's events files hold the same presentation of the interview page."""
    first_paths: dict[int, Path] = {}
    errors = []
    for path in event_paths:
        presentations = _read_presentations(path)
        repeated_presentations = presentations & first_paths.keys()
        if repeated_presentations:
            presentation = min(repeated_presentations)
            reason = (
                f"it is of a repeated take of the interview, since {first_paths[presentation]} also holds presentation "
                f"{presentation}; keep the files of one take, normally the first, and move the others away"
            )
            errors.append(format_error(path, reason))
        for presentation in presentations:
            first_paths.setdefault(presentation, path)
    if errors:
        raise InputError(*errors)


def describe_missing_presentations(event_paths: list[Path]) -> list[str]:
    """Return a note if presentations before the last one are in none of a subject's events files."""
    presentations = {number for path in event_paths for number in _read_presentations(path)}
    last_presentation = max(presentations, default=0)
    missing_count = last_presentation - len(presentations)
    if missing_count <= 0:
        return []
    return [
        f"{missing_count} of the first {last_presentation} questions have no answer in any events file. "
        "The interview was interrupted in them, or a pair of saved files is missing."
    ]


def _group_files_by_run(directory: Path) -> tuple[dict[tuple[str, int], _RunFiles], list[str]]:
    """Return the saved files by code and run number, and an error for each video or events file with another name."""
    files_by_run: dict[tuple[str, int], _RunFiles] = defaultdict(_RunFiles)
    code_spellings: dict[str, str] = {}  # codes that differ only in case take the first spelling
    errors = []
    for path in iter_files(directory, VIDEO_SUFFIXES | EVENTS_SUFFIXES):
        is_video = path.suffix.lower() in VIDEO_SUFFIXES
        match = FILE_NAME_PATTERN.search(path.stem)
        if match and match["kind"].lower() == ("video" if is_video else "events"):
            code = code_spellings.setdefault(match["code"].casefold(), match["code"])
            files = files_by_run[code, int(match["run"])]
            paths = files.video_paths if is_video else files.event_paths
            paths.append(path)
        elif is_video or "_events" in path.stem.casefold():
            advice = "restore its name, move it away, or list the files in a sample sheet"
            errors.append(format_error(path, f"an interview saves {_EXPECTED_NAMES}; {advice}"))
    return files_by_run, errors


def _build_row(code: str, run: int, files: _RunFiles) -> dict[str, Any] | None:
    """Return the sample sheet's row for one recording, or None if it holds no scored answer."""
    if not files.event_paths:
        reason = f"its events file is not in the directory; {SAVE_AGAIN_ADVICE}"
        raise InputError(format_error(files.video_paths[0], reason))
    events_path, *copy_paths = files.event_paths
    for copy_path in copy_paths:
        if not filecmp.cmp(events_path, copy_path, shallow=False):
            reason = f"it differs from {events_path}, of the same recording; remove one"
            raise InputError(format_error(copy_path, reason))

    table = _read_events_table(events_path)
    if (table.read_numbers("format_version") > FORMAT_VERSION).any():
        raise InputError(format_error(events_path, NEWER_FORMAT_MESSAGE))
    # An interview that is stopped in its first question saves only the header, or the header and a buffer.
    if not _compute_scored_mask(table).any():
        return None
    if not files.video_paths:
        raise InputError(format_error(events_path, f"its video is not in the directory; {SAVE_AGAIN_ADVICE}"))
    # A recording never changes, so a smaller copy is an interrupted download.
    video_path = max(files.video_paths, key=lambda path: (path.stat().st_size, -len(str(path))))
    return {
        "subject": code,
        "id": f"{code}_{run}",
        "recording": str(video_path),
        "events": str(events_path),
        "knowledgeable": None if code == PRACTICE_CODE else True,  # the critical items are the subject's facts
    }


def _read_presentations(events_path: Path) -> set[int]:
    """Return the presentations that have a scored answer, or none unless the file is named as the page saves it."""
    if not FILE_NAME_PATTERN.search(events_path.stem):
        return set()
    table = _read_events_table(events_path)
    is_from_page = table.read_numbers("format_version").notna()
    presentations = table.read_numbers("presentation")[_compute_scored_mask(table) & is_from_page]
    return set(presentations.dropna().astype(int))


def _compute_scored_mask(table: Table) -> pd.Series:
    return table.read_labels("trial_type").map(normalize_keyword) != "buffer"


def _read_events_table(events_path: Path) -> Table:
    return read_table(events_path, lambda key: key in ("onset", "trialtype"), "an onset column", allow_empty=True)
