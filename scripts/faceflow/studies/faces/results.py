"""Build the result tables of the faces study."""

from pathlib import Path
from typing import Any

import pandas as pd

from faceflow.errors import escape_undecodable
from faceflow.records import Record, list_record_errors
from faceflow.report.tables import write_table


def sort_worst_first(records: list[Record]) -> list[Record]:
    """Return the unreadable recordings, then the truncated ones, then the others by increasing tracked fraction."""

    def get_sort_key(record: Record) -> tuple[Any, ...]:
        is_readable = not record.get("problem")
        is_complete = not record.get("cut_off")
        has_no_warning = not list_record_errors(record)
        return is_readable, is_complete, record.get("tracked"), has_no_warning, record["id"]

    return sorted(records, key=get_sort_key)


def write_result_tables(output_directory: Path, records: list[Record], is_simulated: bool) -> None:
    """Write recordings.tsv and gaps.tsv."""
    write_table(output_directory / "recordings.tsv", build_recording_table(records), is_simulated)
    write_table(output_directory / "gaps.tsv", build_gap_table(records), is_simulated)


def build_recording_table(records: list[Record]) -> pd.DataFrame:
    """Return a row for each recording, with empty numbers for an unreadable one."""
    rows = [
        {
            "id": record["id"],
            "recording": escape_undecodable(Path(record["path"]).name),
            "frames": record.get("frames"),
            "seconds": record.get("seconds"),
            "tracked": record.get("tracked"),
            "gaps": len(record["gaps"]) if "gaps" in record else None,
            "longest_gap": get_longest_gap(record) if "gaps" in record else None,
            "note": "; ".join(list_record_errors(record)),
        }
        for record in records
    ]
    return pd.DataFrame(rows)


def build_gap_table(records: list[Record]) -> pd.DataFrame:
    """Return a row for each interval without the face, with its onset and duration in seconds."""
    rows = []
    for record in records:
        rows += [(record["id"], onset, duration) for onset, duration in record.get("gaps", [])]
    return pd.DataFrame(rows, columns=["id", "onset", "duration"])


def get_longest_gap(record: Record) -> float:
    """Return the duration of the recording's longest gap in seconds, or 0 if it has none."""
    return float(max((duration for _, duration in record["gaps"]), default=0))
