"""Compute the SHA-256 of each of a study's input files."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from faceflow import storage


def build_hash_table(files: Iterable[tuple[str, str, str]], cache_path: Path) -> pd.DataFrame:
    """Return the `kind`, `id`, `bytes` and `sha256` of `files`, each given as its kind, id and path.

    A directory counts as its concatenated files. `cache_path` stores the hashes, so only changed files are read again.
    """
    cached_hashes = storage.read_json_cache(cache_path)
    hashes: dict[str, str] = {}
    rows = []
    for kind, file_id, path in files:
        try:
            part_paths = _list_parts(Path(path))
            statuses = [part_path.stat() for part_path in part_paths]
            fingerprint = storage.hash_values(path, [(status.st_size, status.st_ctime_ns) for status in statuses])
            if fingerprint not in hashes:
                hashes[fingerprint] = cached_hashes.get(fingerprint) or storage.compute_sha256(*part_paths)
        except OSError:
            continue  # the study reports what it could not read
        rows.append((kind, file_id, sum(status.st_size for status in statuses), hashes[fingerprint]))
    storage.write_text(cache_path, storage.format_json(hashes))
    return pd.DataFrame(rows, columns=["kind", "id", "bytes", "sha256"])


def _list_parts(path: Path) -> list[Path]:
    return sorted(filter(Path.is_file, path.iterdir())) if path.is_dir() else [path]
