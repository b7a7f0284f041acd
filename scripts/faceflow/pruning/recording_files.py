"""Find the files that belong to one recording."""

import re
from collections.abc import Iterator, Set
from contextlib import suppress
from pathlib import Path

from faceflow import storage
from faceflow.analysis.listing import Listing
from faceflow.errors import CorruptFileError
from faceflow.io.names import sanitize_name
from faceflow.pruning.scope import PruneScope
from faceflow.records import get_record_path, read_records
from faceflow.workflow.batching import LONG_BATCH_PREFIX
from faceflow.workflow.recording_cache import list_manifests

TRACKING_OUTPUT_PATTERNS = ("tables/{id}.csv", "tracks/{id}.h5", "crops/{id}.h5", "flow/{id}.h5")


def find_unlisted_ids(directory: Path, listing: Listing) -> set[str]:
    """Return the safe ids of the recordings that faceflow processed in `directory` and that `listing` lacks.

    A file's name is no proof that faceflow wrote it. A record is, or else a track with its table.
    """
    listed_ids = set(map(sanitize_name, listing.ids))
    record_paths = (path for path in directory.glob("work/*/recordings/*.json") if path.stem not in listed_ids)
    unlisted_ids = {path.stem for path in record_paths if _is_record(path)}
    for path in directory.glob("tracks/*.h5"):
        if path.stem in listed_ids or path.stem in unlisted_ids:
            continue
        if (directory / "tables" / f"{path.stem}.csv").exists() and storage.is_stored_file(path):
            unlisted_ids.add(path.stem)
    # A long recording has an index before it has a record.
    for path in directory.glob(f"work/index/{LONG_BATCH_PREFIX}*.h5"):
        unlisted_ids.add(path.stem.removeprefix(LONG_BATCH_PREFIX))
    return unlisted_ids - listed_ids


def list_recording_files(scope: PruneScope, recording_ids: Set[str]) -> Iterator[Path]:
    """Yield every path that can hold data of `recording_ids`, except their ELAN files. Not all of them exist."""
    if not recording_ids:
        return
    directory = scope.directory
    stage_directories = list(directory.glob("work/*/"))
    for recording_id in recording_ids:
        for pattern in TRACKING_OUTPUT_PATTERNS:
            yield directory / pattern.format(id=recording_id)
        for extractor in scope.study.feature_extractors:
            yield directory / extractor.output_pattern.format(name=extractor.name, id=recording_id)
        long_batch_name = LONG_BATCH_PREFIX + recording_id
        yield directory / "work" / "index" / f"{long_batch_name}.h5"
        yield from directory.glob(f"work/segments/{long_batch_name}/*.h5")
        for stage_directory in stage_directories:
            yield get_record_path(stage_directory, recording_id)
    for manifest_path in list_manifests(directory):
        with suppress(CorruptFileError):  # the next run deletes it
            if any(record.get("id") in recording_ids for record in read_records(manifest_path)):
                yield manifest_path


def list_elan_files(directory: Path, recording_ids: Set[str]) -> list[Path]:
    """Return the ELAN files of `recording_ids`, with the numbered ones that were written beside a coder's."""
    return [path for path in directory.glob("elan/*.eaf") if re.sub(r"\.\d+$", "", path.stem) in recording_ids]


def _is_record(path: Path) -> bool:
    return storage.read_json_cache(path).get("id") == path.stem
