"""Read Faceshift Studio's text export, which has one line for each frame: `FS 5 I time success P ... C count ...`."""

import re
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

import numpy as np
import pandas as pd

from faceflow.channels import FACESHIFT_TO_ARKIT
from faceflow.errors import InputError, format_error
from faceflow.io.files import read_head
from faceflow.io.tables import Table, normalize_key

_BLOCK_NAMES = {"I", "P", "C", "E", "M"}
_COLUMNS = ("timestamp", "success", *FACESHIFT_TO_ARKIT)


def is_faceshift_text(path: Path) -> bool:
    """Return whether the file begins with a Faceshift frame."""
    with suppress(OSError, ValueError), path.open("rb") as file:  # the table reader reports an unreadable path
        return re.match(rb"\W*FS\W+\d+\W+[IPCEM]\W", file.read(100)) is not None
    return False


def read_faceshift_text(path: Path) -> Table:
    """Return the frames as a table of `timestamp`, `success` and the 51 shapes, indexed by line number."""
    frames = {}
    invalid_lines = []
    _, encoding = read_head(path)
    with path.open(encoding=encoding) as file:
        for line_number, line in enumerate(file, start=1):
            if not line.strip():
                continue
            try:
                frames[line_number] = _parse_frame(line.split())
            except (ValueError, IndexError):
                invalid_lines.append(line_number)
    if invalid_lines:
        message = f"not a Faceshift frame with a time and {len(FACESHIFT_TO_ARKIT)} shapes"
        raise InputError(format_error(path, message, invalid_lines))
    header = {normalize_key(name): name for name in _COLUMNS}
    cells = pd.DataFrame(np.array(list(frames.values())), index=list(frames), columns=list(header))
    return Table(path, header, cells)


def _parse_frame(tokens: list[str]) -> np.ndarray:
    """Return the values of _COLUMNS, or raise a ValueError if the line has more or fewer."""
    info_start = tokens.index("I") + 1
    shapes_start = tokens.index("C") + 2  # after the count
    shapes = takewhile(lambda token: token not in _BLOCK_NAMES, tokens[shapes_start:])
    return np.array([*tokens[info_start : info_start + 2], *shapes], float).reshape(len(_COLUMNS))
