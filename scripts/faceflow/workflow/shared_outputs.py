"""The part of the recording cache that lets a study copy the outputs that another study has already computed.

Outputs are identified by a content key: a hash of the recording's content and of all settings, without its name or
path. Each study lists what it has computed in `work/cache/<content key>`. There is no central store, so deleting a
study's directory deletes everything that it derived from its recordings.
"""

import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from faceflow.storage import format_json, read_json_cache, write_atomically, write_text
from faceflow.workflow.locking import hold_lock

RESULTS_DIRECTORY = Path("results")
INDEX_DIRECTORY = Path("work", "cache")  # relative to a study's directory
CONTENT_KEY_GLOB = "[0-9a-f]" * 64


class SharedOutputs(NamedTuple):
    """The outputs of one stage for one recording."""

    # The first key identifies these outputs. The others identify subsets of them, from largest to smallest.
    content_keys: Sequence[str]
    paths: Mapping[str, Path]  # by kind


def copy_or_compute(
    study_directory: Path, outputs: SharedOutputs, compute: Callable[[], dict[str, Any]], blocking: bool = True
) -> dict[str, Any]:
    """Copy `outputs` from any study that has them, or else call `compute`. Return the fields for their record.

    While another job computes the same outputs, wait for it or, if `blocking` is false, raise LockHeldError.
    """
    with hold_lock(f"recordings/{outputs.content_keys[-1]}", blocking):
        fields = _copy_outputs(outputs)
        if fields is None:
            fields = compute()
        files = {kind: str(path) for kind, path in outputs.paths.items()}
        entry = {"fields": fields, "files": files, "signatures": _read_signatures(files)}
        for key in outputs.content_keys:
            write_text(study_directory / INDEX_DIRECTORY / key, format_json(entry))
    return fields | {"files": files}


def is_available(content_key: str) -> bool:
    """Return whether any study has intact outputs with `content_key`."""
    return any(_is_intact(read_json_cache(path)) for path in _list_entry_paths(content_key))


def delete_entries(content_keys: Sequence[str]) -> None:
    """Delete every study's entries for `content_keys`, so that the next job computes those outputs again."""
    for key in content_keys:
        for entry_path in _list_entry_paths(key):
            entry_path.unlink(missing_ok=True)


def delete_stale_entries(study_directory: Path) -> None:
    """Delete the study's entries whose files were deleted or replaced. An entry names its recording."""
    for entry_path in (study_directory / INDEX_DIRECTORY).glob(CONTENT_KEY_GLOB):
        if not _is_intact(read_json_cache(entry_path)):
            entry_path.unlink()


def _copy_outputs(outputs: SharedOutputs) -> dict[str, Any] | None:
    """Copy the files from the first intact entry and return its fields, or return None if there is none."""
    for entry_path in _list_entry_paths(outputs.content_keys[0]):
        entry = read_json_cache(entry_path)
        if not _is_intact(entry):
            continue
        with suppress(FileNotFoundError):  # the other study deleted a file meanwhile
            for kind, output_path in outputs.paths.items():
                with write_atomically(output_path) as partial_path:
                    shutil.copyfile(entry["files"][kind], partial_path)
            if _is_intact(entry):
                return dict(entry["fields"])
    return None


def _list_entry_paths(content_key: str) -> list[Path]:
    """Return the existing entries for `content_key`, of every study and of its recordings to predict."""
    study_directories = sorted(RESULTS_DIRECTORY.glob("*"))
    directories = [*study_directories, *(directory / "new" for directory in study_directories)]
    entry_paths = (directory / INDEX_DIRECTORY / content_key for directory in directories)
    return [path for path in entry_paths if path.is_file()]


def _is_intact(entry: dict[str, Any]) -> bool:
    """Return whether the entry's files all exist, and were not written since."""
    try:
        return bool(entry) and _read_signatures(entry["files"]) == entry["signatures"]
    except OSError:
        return False


def _read_signatures(files: Mapping[str, str]) -> dict[str, list[int]]:
    statuses = {kind: Path(path).stat() for kind, path in files.items()}
    return {kind: [status.st_size, status.st_mtime_ns] for kind, status in statuses.items()}
