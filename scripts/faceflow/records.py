"""Read the records that describe each recording's outputs. `workflow.recording_cache` writes them.

A stage (tracking, flow or a feature extractor) runs on batches of recordings. A batch's only declared output is its
manifest, `work/<stage>/<batch>.json`, which lists one record for each recording.
"""

import time
from pathlib import Path
from typing import Any

from faceflow.storage import read_json

PROGRESS_INTERVAL_SECONDS = 15
# Each stage adds to the record of the previous one. These keys are stored, besides those of the stage's results:
#   name, id, path   the sample sheet's id, its form that is safe in a file name, and the recording's path
#   stamp            the fingerprint of the recording's content
#   key              the hash of everything that this stage's outputs depend on
#   files, sizes     the output paths of all stages so far, by kind; and their sizes in bytes, by path
#   made             the output paths of this stage
#   problem, notes   why the recording cannot be used; and warnings about one that can
Record = dict[str, Any]

_last_progress_time = time.monotonic()


def get_record_path(stage_directory: Path, recording_id: str) -> Path:
    """Return the path of one recording's record in `stage_directory`, which is `work/<stage>`."""
    return stage_directory / "recordings" / f"{recording_id}.json"


def read_records(*manifest_paths: Path) -> list[Record]:
    """Return the records of all `manifest_paths`."""
    return [record for path in manifest_paths for record in read_json(path)]


def read_records_by_stage(manifest_paths: list[Path]) -> dict[str, dict[str, Record]]:
    """Return the records of `manifest_paths` by their stage, and then by the sample sheet's id."""
    records_by_stage: dict[str, dict[str, Record]] = {}
    for manifest_path in manifest_paths:
        stage_records = records_by_stage.setdefault(manifest_path.parent.name, {})
        stage_records.update({record["name"]: record for record in read_records(manifest_path)})
    return records_by_stage


def list_record_errors(record: Record) -> list[str]:
    """Return the reason why the recording cannot be used or, if it can, its warnings."""
    if record.get("problem"):
        return [record["problem"]]
    return list(record.get("notes", []))


def report_progress(message: str) -> None:
    """Print `message`, at most once in PROGRESS_INTERVAL_SECONDS."""
    global _last_progress_time
    if time.monotonic() - _last_progress_time >= PROGRESS_INTERVAL_SECONDS:
        _last_progress_time = time.monotonic()
        print(message, flush=True)
