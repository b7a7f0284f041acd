"""Group the rows of the sample sheet by subject. Planning imports this module, so it does not import pandas."""

from collections.abc import Iterable
from typing import Any

# The columns that determine how a recording is read. The others affect only the result tables.
RECORDING_COLUMNS = ("id", "recording", "events", "offset", "fps", "face_id", "face", "simulated")


def group_rows_by_subject(rows: Iterable[dict[str, Any]]) -> dict[str, list[dict[str, Any]]]:
    """Return the RECORDING_COLUMNS of `rows`, by their `safe_name`."""
    rows_by_subject: dict[str, list[dict[str, Any]]] = {}
    for row in rows:
        recording = {name: row[name] for name in RECORDING_COLUMNS if name in row}
        rows_by_subject.setdefault(row["safe_name"], []).append(recording)
    return rows_by_subject
