"""Exceptions that are shown without a traceback, and the formatting of their messages."""

import errno
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

MAX_LISTED_ROWS = 5
MAX_LISTED_ERRORS = 20
DISK_FULL_ERRNOS = (errno.ENOSPC, errno.EDQUOT)


class InputError(Exception):
    """One or more errors in the user's files or config, which are reported together."""

    def __init__(self, *messages: str) -> None:
        self.messages = list(dict.fromkeys(map(escape_undecodable, messages)))
        super().__init__("\n".join(truncate_errors(self.messages)))

    def format_summary(self) -> str:
        """Return the text for the terminal: the number of errors, and a line for each."""
        noun = "problems" if len(self.messages) > 1 else "problem"
        lines = [f"  - {message}" for message in truncate_errors(self.messages)]
        return "\n".join([f"faceflow found {len(self.messages):,} {noun} in its input:", *lines])


class CorruptFileError(Exception):
    """A file that faceflow wrote has changed since. It stops the job, and never excludes a recording."""

    def __init__(self, path: Path, reason: object) -> None:
        super().__init__(f"faceflow cannot use {path}: it is damaged ({reason}); delete it and run again")


@contextmanager
def exit_on_expected_errors() -> Iterator[None]:
    """Exit with status 1 and no traceback on an InputError, a CorruptFileError or a full disk in the block."""
    try:
        yield
    except InputError as error:
        sys.exit(error.format_summary())
    except CorruptFileError as error:
        sys.exit(str(error))
    except (OSError, RuntimeError) as error:
        # HDF5 reports a full disk as a RuntimeError with no errno, only the C library's text for it.
        if not any(os.strerror(code) in str(error) for code in DISK_FULL_ERRNOS):
            raise
        # To stdout, since a job's stderr is a log on that disk.
        print("faceflow stopped: the disk is full. Make room and run again; what is finished is kept.", flush=True)
        os._exit(1)  # HDF5 crashes if it closes the file at exit


@contextmanager
def collect_errors(messages: list[str]) -> Iterator[None]:
    """Suppress an InputError in the block, and append its messages to `messages`."""
    try:
        yield
    except InputError as error:
        messages.extend(error.messages)


def format_error(path: Path, reason: str, row_numbers: Iterable[int] = ()) -> str:
    """Return the message for an error in the file `path`. `row_numbers` count as a spreadsheet does."""
    numbers = [str(row_number) for row_number in row_numbers]
    if not numbers:
        return f"{path}: {reason}"
    noun = "rows" if len(numbers) > 1 else "row"
    location = f"{noun} {', '.join(numbers[:MAX_LISTED_ROWS])}"
    if len(numbers) > MAX_LISTED_ROWS:
        location += f" and {len(numbers) - MAX_LISTED_ROWS} more"
    return f"{path}, {location}: {reason}"


def format_sentence(reason: str) -> str:
    """Return `reason` with a capital letter and a full stop."""
    return f"{reason[0].upper()}{reason[1:]}."


def truncate_errors(messages: list[str]) -> list[str]:
    """Return the first MAX_LISTED_ERRORS messages, followed by a count of the others if there are any."""
    omitted_count = len(messages) - MAX_LISTED_ERRORS
    if omitted_count <= 0:
        return messages
    return [*messages[:MAX_LISTED_ERRORS], f"and {omitted_count:,} more"]


def escape_undecodable(text: str) -> str:
    """Replace the bytes of a file name that are not UTF-8 by their escape sequences, so that `text` can be written."""
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")
