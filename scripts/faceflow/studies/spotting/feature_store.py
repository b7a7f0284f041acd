"""Collection of every recording's candidates and annotations into features.h5."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from faceflow import storage
from faceflow.analysis.duplicates import check_tracks
from faceflow.analysis.feature_extraction import WARNING_TRACKED_FRACTION
from faceflow.analysis.feature_store import ENTIRE_RECORDING, PARTIAL_RECORDING
from faceflow.analysis.step import Job
from faceflow.analysis.study import Row
from faceflow.errors import InputError, format_error, format_sentence
from faceflow.io.table_store import create_typed_table, save_tables
from faceflow.records import Record, read_records_by_stage
from faceflow.report.tables import write_table
from faceflow.studies.spotting.constants import REGIONS
from faceflow.studies.spotting.splits import assign_recording_folds

# Values in left_out.tsv.
EXCLUDED_ANNOTATION = "An annotation"
MULTIPLE_FACES_WARNING = (
    "several faces were in view, and the largest was taken; if that is the wrong person, set the face column"
)


def write_feature_store(job: Job) -> None:
    """Write features.h5, with every recording's candidates and annotations, and folds.tsv."""
    rows = job.study.list_recordings(job.settings["source"])
    records = read_records_by_stage(job.inputs["manifests"])["movements"]
    tables = collect_recording_tables(rows, records)
    tables["annotations"] = collect_annotations(rows, records)
    recordings = tables["recordings"]
    recordings["fold"] = assign_recording_folds(recordings, job.settings["folds"], job.settings["seed"])
    save_tables(job.outputs["features"], tables)
    folds = recordings[["id", "subject", "fold"]].assign(protocol="by_subject")
    write_table(job.outputs["folds"], folds, tables["simulated"])


def collect_recording_tables(rows: list[Row], records: dict[str, Record]) -> dict[str, Any]:
    """Return `recordings`, the `faceflow` method's `candidates` and `timelines`, `left_out` and `simulated`.

    A recording is kept however rarely its face is tracked, so that its annotations count as false negatives. A
    timeline's `number` is the index of its row in `recordings`.
    """
    check_tracks(rows, records)
    recordings: list[dict[str, Any]] = []
    candidate_tables = []
    timeline_tables = []
    exclusions: list[tuple[str, str, str, str]] = []
    for row in sorted(rows, key=lambda row: (row.get("subject", ""), row["id"])):
        recording_id: str = row["id"]
        subject = row.get("subject", recording_id)
        record = records.get(recording_id, row)
        if record.get("problem"):
            exclusions.append((recording_id, subject, ENTIRE_RECORDING, format_sentence(record["problem"])))
            continue
        for warning in _list_warnings(row, record):
            exclusions.append((recording_id, subject, PARTIAL_RECORDING, format_sentence(warning)))
        for reason in row.get("exclusions", []):
            exclusions.append((recording_id, subject, EXCLUDED_ANNOTATION, format_sentence(reason)))
        movements = storage.load_tree(Path(record["files"]["movements"]))
        candidate_tables.append(pd.DataFrame(movements["candidates"]).assign(id=recording_id))
        timeline_tables.append(pd.DataFrame(movements["timeline"]).assign(number=len(recordings)))
        properties = {key: record[key] for key in ("seconds", "frames", "tracked", "rate")}
        recordings.append({"id": recording_id, "subject": subject, **properties, "annotated": "annotations" in row})
    if not recordings:
        reasons = [f"{recording_id}: {reason}" for recording_id, _, _, reason in exclusions]
        raise InputError("no recording can be used", *reasons)

    candidates = pd.concat(candidate_tables, ignore_index=True).astype({"id": str})
    candidates["region"] = np.array(REGIONS)[candidates["region"].astype(int)]
    return {
        "recordings": pd.DataFrame(recordings),
        "candidates": candidates,
        "timelines": pd.concat(timeline_tables),
        "left_out": build_exclusion_table(exclusions),
        "simulated": any(row.get("simulated") for row in rows),
    }


def build_exclusion_table(exclusions: Iterable[tuple[str, str, str, str]]) -> pd.DataFrame:
    """Return rows of left_out.tsv from tuples of recording ID, subject, excluded part and reason."""
    return create_typed_table(list(exclusions), id=str, subject=str, what=str, why=str)


def collect_annotations(rows: list[Row], records: dict[str, Record]) -> pd.DataFrame:
    """Return `id`, `onset`, `duration` and `kind` of the annotations of all usable recordings."""
    rows = [row for row in rows if "annotations" in row and not records[row["id"]].get("problem")]
    check_onsets_within_recordings(rows, records, "annotations")
    annotations = sorted([row["id"], *annotation] for row in rows for annotation in row["annotations"])
    return create_typed_table(annotations, id=str, onset=float, duration=float, kind=str)


def check_onsets_within_recordings(rows: list[Row], records: dict[str, Record], intervals_key: str) -> None:
    """Raise an InputError if an interval in `row[intervals_key]` starts after the end of an untruncated recording."""
    errors = []
    for row in rows:
        record = records[row["id"]]
        if not row.get("events") or record["cut_off"]:
            continue
        last_onset = max((onset for onset, *_ in row[intervals_key]), default=0)
        if last_onset > record["seconds"]:
            reason = (
                f"an interval starts at {last_onset:g} s, but {row['id']} lasts {record['seconds']:.1f} s; "
                "give seconds from the start of the recording"
            )
            errors.append(format_error(Path(row["events"]), reason))
    if errors:
        raise InputError(*errors)


def _list_warnings(row: Row, record: Record) -> list[str]:
    warnings = list(record["notes"])
    if 0 < record["tracked"] < WARNING_TRACKED_FRACTION:
        warnings.append(f"the face is in only {100 * record['tracked']:.0f}% of it")
    if record["faces"] > 1 and record["face"] == "largest" and not row.get("face"):
        warnings.append(MULTIPLE_FACES_WARNING)
    return warnings
