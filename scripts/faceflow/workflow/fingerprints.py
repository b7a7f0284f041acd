"""Fingerprint users' files, so that a job runs again exactly when the content of its input changes."""

import hashlib
import os
import sys
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path

FINGERPRINT_CACHE_PATH = Path(".snakemake/faceflow/fingerprints.txt")
FINGERPRINT_LENGTH = 16
UNREADABLE_FINGERPRINT = "unreadable"  # of a missing file, and of a directory with any file that cannot be read
# A file can change again within one tick of its file system's clock, which is 2 s on FAT, and keep its ctime.
MIN_CACHED_AGE_NS = 2 * 10**9
MIN_ANNOUNCED_BYTES = 10**9
MIN_PARALLEL_BYTES = 10**7
MAX_HASHING_THREADS = 4  # planning may run on a cluster's login node


def compute_file_fingerprint(name: str) -> str:
    """Return a hash of a file's content, or of the names and contents of the files directly in a directory.

    The content is read only when a file's inode, size, mtime or ctime has changed. So a file replaced by another of
    the same size and mtime gets a new hash, and one that is touched or copied is read once and keeps its hash.

    Users' files reach a rule this way and not as `input`, where a brace in a name would break the graph and
    one missing file would hide all other errors.
    """
    path = Path(name)
    try:
        files = _list_visible_files(path) if path.is_dir() else {"": path}
        statuses = [file.stat() for file in files.values()]
        signature = [(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns) for status in statuses]
        cache_key = hashlib.sha256(ascii((name, list(files), signature)).encode()).hexdigest()[:32]
        cache_path = FINGERPRINT_CACHE_PATH.absolute()
        if cache_key in _load_fingerprints(cache_path):
            return _load_fingerprints(cache_path)[cache_key]
        is_cacheable = all(abs(time.time_ns() - status.st_ctime_ns) > MIN_CACHED_AGE_NS for status in statuses)
        if sum(status.st_size for status in statuses) >= MIN_ANNOUNCED_BYTES:
            print(f"faceflow is hashing {name}, which is new or has changed.", file=sys.stderr, flush=True)
        fingerprint = _hash_files(files)
    except OSError:
        return UNREADABLE_FINGERPRINT
    if is_cacheable:
        _store_fingerprint(cache_path, cache_key, fingerprint)
    return fingerprint


def compute_file_fingerprints(names: Iterable[str]) -> dict[str, str]:
    """Return the fingerprint of each of `names`. Large files are hashed in parallel, since hashing releases the GIL."""
    unique_names = dict.fromkeys(names)
    _load_fingerprints(FINGERPRINT_CACHE_PATH.absolute())  # before the threads start, so that they share it
    with ThreadPoolExecutor(MAX_HASHING_THREADS) as pool:
        futures = {name: pool.submit(compute_file_fingerprint, name) for name in unique_names if _is_large(name)}
        return {
            name: futures[name].result() if name in futures else compute_file_fingerprint(name) for name in unique_names
        }


def _is_large(name: str) -> bool:
    try:
        return Path(name).stat().st_size >= MIN_PARALLEL_BYTES
    except OSError:
        return False


def _list_visible_files(directory: Path) -> dict[str, Path]:
    return {path.name: path for path in sorted(directory.iterdir()) if path.name[0] != "." and path.is_file()}


def _hash_files(files: dict[str, Path]) -> str:
    total = hashlib.sha256()
    for name, path in files.items():
        with path.open("rb") as file:
            total.update(os.fsencode(name) + hashlib.file_digest(file, "sha256").digest())
    return total.hexdigest()[:FINGERPRINT_LENGTH]


@cache
def _load_fingerprints(cache_path: Path) -> dict[str, str]:
    """Return the cached fingerprints by key, without any line that a killed run left incomplete."""
    try:
        lines = cache_path.read_text("ascii", "replace").splitlines()
    except OSError:
        return {}
    entries = (line.partition(" ") for line in lines)
    return {key: fingerprint for key, _, fingerprint in entries if len(fingerprint) == FINGERPRINT_LENGTH}


def _store_fingerprint(cache_path: Path, cache_key: str, fingerprint: str) -> None:
    """Append one line, so that the cost does not grow with the cache and concurrent runs lose no entry."""
    _load_fingerprints(cache_path)[cache_key] = fingerprint
    with suppress(OSError):  # a read-only project can still be planned
        cache_path.parent.mkdir(parents=True, exist_ok=True)
        with cache_path.open("a", encoding="ascii") as file:
            file.write(f"{cache_key} {fingerprint}\n")
