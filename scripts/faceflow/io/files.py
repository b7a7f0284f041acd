"""Read an input file as bytes, text or worksheets, within the size limits."""

import csv
import io
import os
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from charset_normalizer import from_bytes

from faceflow.errors import InputError, format_error

HEAD_BYTES = 300_000
MAX_ROWS = 500_000
MAX_EXPORT_BYTES = 3e9
MAX_TEXT_BYTES = 1e8  # for sheets and logs, of which every cell is kept as text
MAX_WORKBOOK_BYTES = 5e7
# Enough beyond MAX_ROWS, also below a title, for the table reader to detect that the limit is exceeded.
_MAX_WORKSHEET_ROWS = MAX_ROWS + 100


def is_workbook(path: Path) -> bool:
    """Return whether `path` names an Excel workbook."""
    return path.suffix.lower() == ".xlsx"


def check_file(path: Path) -> None:
    """Raise an InputError unless `path` is an existing file."""
    # Unlike the methods of Path, these functions do not raise for an overlong name.
    if not os.path.isfile(path):  # noqa: PTH113
        message = "this is a directory, not a file" if os.path.isdir(path) else "no such file"  # noqa: PTH112
        raise InputError(format_error(path, message))


def read_head(path: Path, max_bytes: float = MAX_EXPORT_BYTES) -> tuple[str, str]:
    """Return the start of a text file, or a workbook's first worksheet as CSV, and the encoding of the whole file."""
    if is_workbook(path):
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(*read_worksheets(path, 1))
        return text.getvalue(), "utf_8"
    matches = from_bytes(read_bytes(path, max_bytes), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0)
    # Nearly any bytes are valid Windows-1252, so it is the last choice.
    best_match = min(matches, key=lambda match: match.encoding == "cp1252", default=None)
    if best_match is None:
        raise InputError(format_error(path, "it is not a table in text; save it as CSV UTF-8 or xlsx"))
    return str(best_match)[:HEAD_BYTES], best_match.encoding


def read_bytes(path: Path, max_bytes: float) -> bytes:
    """Return the file's content, or raise an InputError if it is unreadable or larger than `max_bytes`."""
    with _translate_read_errors(path, max_bytes):
        return path.read_bytes()


def is_last_line_unterminated(path: Path) -> bool:
    """Return whether the file's last line has no line ending, as when its writer was stopped."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 2))
        last_bytes = file.read().rstrip(b"\0")  # the high byte of UTF-16
    return not last_bytes.endswith((b"\n", b"\r"))


def read_worksheets(path: Path, count: int) -> list[list[tuple[Any, ...]]]:
    """Return the rows of the first `count` worksheets.

    This uses openpyxl directly, because pandas reads an error value such as #REF! as an empty cell.
    """
    from openpyxl import load_workbook  # slow to import, and few files need it

    with (
        _translate_read_errors(path, MAX_WORKBOOK_BYTES),
        warnings.catch_warnings(action="ignore"),
        closing(load_workbook(path, read_only=True, data_only=True)) as workbook,
    ):
        worksheets = workbook.worksheets[:count]
        for worksheet in worksheets:
            worksheet.reset_dimensions()
        return [list(islice(worksheet.values, _MAX_WORKSHEET_ROWS)) for worksheet in worksheets]


@contextmanager
def _translate_read_errors(path: Path, max_bytes: float) -> Iterator[None]:
    """Check the file's existence and size, and raise the block's read errors as an InputError."""
    check_file(path)
    if path.stat().st_size > max_bytes:
        raise InputError(format_error(path, f"the file is larger than the limit of {max_bytes / 1e6:,.0f} MB"))
    try:
        yield
    except (OSError, ValueError, KeyError, SyntaxError, BadZipFile) as error:
        raise InputError(format_error(path, f"it cannot be read ({error})")) from error
