"""Read the text log that E-Prime writes during a run: nested frames of `name: value` lines."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from faceflow.errors import InputError, format_error
from faceflow.io import files
from faceflow.io.tables import Table, normalize_key


class _LogFrame(NamedTuple):
    level: int  # a trial's is higher than its block's
    line_number: int
    values: dict[str, str]  # by column key


def is_eprime_text(path: Path) -> bool:
    """Return whether the file begins with E-Prime's header frame."""
    if files.is_workbook(path):
        return False
    head, _ = files.read_head(path, files.MAX_TEXT_BYTES)
    return head.lstrip().startswith("*** Header Start ***")


def read_eprime_text(path: Path) -> Table:
    """Return one row for each innermost frame, indexed by its first line, with the values of the frames around it."""
    header: dict[str, str] = {}
    rows: dict[int, dict[str, str]] = {}
    pending_frames: list[tuple[int, list[int]]] = []  # the level and the rows of each frame whose parent is to come
    _, encoding = files.read_head(path, files.MAX_TEXT_BYTES)
    with path.open(encoding=encoding) as lines:
        for frame in _parse_frames(lines, header):
            row_numbers = []
            while pending_frames and pending_frames[-1][0] > frame.level:  # a frame is written after those inside it
                row_numbers += pending_frames.pop()[1]
            row_numbers = row_numbers or [frame.line_number]
            for row_number in row_numbers:
                rows[row_number] = frame.values | rows.get(row_number, {})
            pending_frames.append((frame.level, row_numbers))
    if not rows:
        raise InputError(format_error(path, "this E-Prime log holds no complete LogFrame"))
    return Table(path, header, pd.DataFrame(list(rows.values()), index=list(rows), columns=list(header)))


def _parse_frames(lines: Iterable[str], header: dict[str, str]) -> Iterator[_LogFrame]:
    """Yield each complete frame, and add the key and name of each of its variables to `header`."""
    level = 0
    start_line = 0  # outside a frame
    values: dict[str, str] = {}
    for line_number, line in enumerate(map(str.strip, lines), start=1):
        name, separator, value = line.partition(":")
        if line == "*** LogFrame Start ***":
            values = {}
            start_line = line_number
        elif line == "*** LogFrame End ***":
            yield _LogFrame(level, start_line, values)
            start_line = 0
        elif separator and start_line:
            key = normalize_key(name)
            header.setdefault(key, name)
            values[key] = value.strip()
        elif name == "Level" and value.strip().isdecimal():
            level = int(value)
