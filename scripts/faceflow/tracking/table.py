"""Format a track as a CSV table with one row per analyzed frame."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from faceflow.measures.interface import FrameMeasure
from faceflow.storage import write_atomically
from faceflow.tracking.schema import Rows

CHUNK_ROW_COUNT = 4096
# For each dataset, the number format of each of its columns.
_BASE_FORMATS = {
    "frame": {"frame": "%d"},
    "time": {"time": "%.6f"},
    "tracked": {"tracked": "%d"},
    "box": dict.fromkeys(("x", "y", "width", "height"), "%.1f"),
}
_FORMATS_BY_UNIT = {"degrees": "%.2f"}
_DEFAULT_FORMAT = "%.4f"


def list_table_columns(measures: Sequence[FrameMeasure]) -> list[str]:
    """Return the column names of a table with `measures`."""
    return [column for formats in _collect_column_formats(measures).values() for column in formats]


def format_table_rows(rows: Rows, measures: Sequence[FrameMeasure], suffix: str = "") -> Iterator[str]:
    """Yield the CSV lines of `rows` in chunks, with `suffix` at the end of each line.

    NaN values, and the columns of a measure that `rows` lacks, are empty cells.
    """
    datasets = []
    cell_formats: list[str] = []
    for name, formats in _collect_column_formats(measures).items():
        if name in rows:
            datasets.append(rows[name])
            cell_formats += formats.values()
        else:
            cell_formats += [""] * len(formats)
    line_format = ",".join(cell_formats) + suffix + "\n"
    for start in range(0, len(rows["time"]), CHUNK_ROW_COUNT):
        chunk = np.column_stack([dataset[start : start + CHUNK_ROW_COUNT] for dataset in datasets])
        yield "".join(line_format % tuple(row) for row in chunk.tolist()).replace("nan", "")


def write_face_table(path: Path, rows: Rows, measures: Sequence[FrameMeasure], is_simulated: bool) -> None:
    """Write the table of `rows`. That of a simulated recording has an additional `simulated` column."""
    columns = list_table_columns(measures)
    suffix = ""
    if is_simulated:
        columns.append("simulated")
        suffix = ",True"
    with write_atomically(path) as partial_path, partial_path.open("w", encoding="utf-8", newline="") as file:
        file.write(",".join(columns) + "\n")
        file.writelines(format_table_rows(rows, measures, suffix))


def _collect_column_formats(measures: Sequence[FrameMeasure]) -> dict[str, dict[str, str]]:
    formats = dict(_BASE_FORMATS)
    for measure in measures:
        formats[measure.name] = {
            channel.name: _FORMATS_BY_UNIT.get(channel.unit, _DEFAULT_FORMAT) for channel in measure.channels
        }
    return formats
