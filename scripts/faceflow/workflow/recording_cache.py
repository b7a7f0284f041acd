"""Decide whether a recording's outputs are current, and compute those that are not.

Each record is also stored on its own, so a batch that runs again because a recording was added, or because it was
killed, skips the recordings that are current. `shared_outputs` extends that to the outputs of other studies.
"""

import re
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from faceflow.analysis.plan import FLOW_STAGE, TRACKS_STAGE
from faceflow.errors import CorruptFileError, InputError
from faceflow.records import Record, get_record_path, read_records, report_progress
from faceflow.storage import format_json, hash_values, read_json_cache, write_text
from faceflow.workflow.locking import LockHeldError
from faceflow.workflow.shared_outputs import SharedOutputs, copy_or_compute, delete_entries, is_available

BATCH_NAME_PATTERN = r"(?:batch|exports)-\d+-of-\d+|long-[\w-]+"
# `all.json` lists the files of a step that writes one for each recording, so that a deleted file is restored.
MANIFEST_NAME_PATTERN = re.compile(rf"(?:{BATCH_NAME_PATTERN}|all)\.json")


@dataclass(frozen=True)
class Stage:
    """One computation that is applied to each recording of a study."""

    study_directory: Path
    name: str
    settings: Any  # everything besides the input record that the outputs depend on, including the code's version
    compute: Callable[[Record], dict[str, Any]]  # returns the fields to add, with the output paths under `files`
    get_shared_outputs: Callable[[Record], SharedOutputs] | None = None  # where other studies may copy them

    def run_batch(self, input_records: list[Record], manifest_path: Path) -> None:
        """Update every recording, and write the manifest. An InputError excludes only the recording that raised it."""
        records: dict[int, Record] = {}
        # The first pass skips recordings that another study's job is computing, and the second waits for them.
        for blocking in (False, True):
            for index, input_record in enumerate(input_records):
                if index in records:
                    continue
                with suppress(LockHeldError):
                    records[index] = self._update_record(input_record, blocking)
                report_progress(f"{self.name}, {manifest_path.stem}: {len(records)} of {len(input_records)} recordings")
        write_text(manifest_path, format_json([records[index] for index in range(len(input_records))]))

    def is_cached(self, input_record: Record) -> bool:
        """Return whether `run_batch` would keep or copy the recording's outputs, without computing them."""
        if self._is_current(read_json_cache(self._get_record_path(input_record)), input_record):
            return True
        if self.get_shared_outputs is None:
            return False
        return is_available(self.get_shared_outputs(input_record).content_keys[0])

    def _get_record_path(self, input_record: Record) -> Path:
        return get_record_path(self.study_directory / "work" / self.name, input_record["id"])

    def _is_current(self, stored_record: Record, input_record: Record) -> bool:
        return stored_record.get("key") == hash_values(input_record, self.settings) and has_all_files(stored_record)

    def _update_record(self, input_record: Record, blocking: bool) -> Record:
        record_path = self._get_record_path(input_record)
        stored_record = read_json_cache(record_path)
        if self._is_current(stored_record, input_record):
            return stored_record

        record_path.unlink(missing_ok=True)
        for outdated_path in stored_record.get("made", []):
            Path(outdated_path).unlink(missing_ok=True)
        fields = self._compute_fields(input_record, blocking)
        files = fields.pop("files", {})
        sizes = {path: Path(path).stat().st_size for path in files.values()}
        record = input_record | fields
        record["key"] = hash_values(input_record, self.settings)
        record["made"] = list(files.values())
        record["files"] = input_record.get("files", {}) | files
        record["sizes"] = input_record.get("sizes", {}) | sizes
        write_text(record_path, format_json(record))
        return record

    def _compute_fields(self, input_record: Record, blocking: bool) -> dict[str, Any]:
        if input_record.get("problem"):
            return {}
        try:
            if self.get_shared_outputs is None:
                return self.compute(input_record)
            outputs = self.get_shared_outputs(input_record)
            fields = copy_or_compute(self.study_directory, outputs, partial(self.compute, input_record), blocking)
        except InputError as error:
            return {"problem": "; ".join(error.messages)}
        return fields | {"content_keys": list(outputs.content_keys)}


def has_all_files(record: Record) -> bool:
    """Return whether the files of the record's stage, and of the earlier ones, all exist with their recorded sizes."""
    try:
        has_expected_sizes = all(Path(path).stat().st_size == size for path, size in record.get("sizes", {}).items())
    except FileNotFoundError:
        return False
    return has_expected_sizes and all(Path(path).exists() for path in record["made"])


def find_incomplete_manifests(study_directory: Path) -> list[Path]:
    """Return the manifests that are corrupt, or that list a missing or truncated file."""
    return [path for path in list_manifests(study_directory) if not _is_manifest_complete(path)]


def delete_obsolete_manifests(study_directory: Path, batch_names: Collection[str]) -> None:
    """Delete the manifests of batches that are not in `batch_names`. They list files that this run may replace."""
    for manifest_path in list_manifests(study_directory):
        if manifest_path.stem != "all" and manifest_path.stem not in batch_names:
            manifest_path.unlink()


def invalidate_records(
    study_directory: Path, stage_name: str, recording_ids: list[str], flow_independent_stages: Collection[str] = ()
) -> None:
    """Make the next job compute `stage_name` for the recordings, and every stage that depends on it."""
    work_directory = study_directory / "work"
    stage_names = {path.parent.name for path in work_directory.glob("*/recordings")}
    if stage_name == FLOW_STAGE:
        stage_names -= {TRACKS_STAGE, *flow_independent_stages}
    elif stage_name != TRACKS_STAGE:
        stage_names = {stage_name}
    for invalid_stage_name in stage_names:
        for recording_id in recording_ids:
            record_path = get_record_path(work_directory / invalid_stage_name, recording_id)
            if invalid_stage_name in (TRACKS_STAGE, FLOW_STAGE):
                delete_entries(read_json_cache(record_path).get("content_keys", []))
            record_path.unlink(missing_ok=True)


def list_manifests(study_directory: Path) -> list[Path]:
    """Return the manifests of every stage of a study."""
    paths = (study_directory / "work").glob("*/*.json")
    return [path for path in paths if MANIFEST_NAME_PATTERN.fullmatch(path.name)]


def _is_manifest_complete(manifest_path: Path) -> bool:
    try:
        return all(map(has_all_files, read_records(manifest_path)))
    except CorruptFileError:
        return False
