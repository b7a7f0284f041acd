"""Detect paths with equal content: other spellings of one path, links and copies."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from pathlib import Path

from faceflow.io.clip_discovery import list_landmark_files
from faceflow.io.discovery import list_frame_files
from faceflow.storage import compute_sha256

SAMPLE_BYTES = 16_384


def identify_files(paths: Iterable[str]) -> dict[str, str]:
    """Map each path to the first of `paths` that has the same content. A path may be a directory of frames.

    Inodes and sizes are compared first, then three samples of the content. Only files that agree in size and samples
    are read completely. An empty, missing or unreadable file equals nothing but the links to it.
    """
    first_links = {path: path for path in paths}
    for links in _split_groups([list(first_links)], _get_inode):
        first_links.update(dict.fromkeys(links, links[0]))

    groups = [list(dict.fromkeys(first_links.values()))]
    for compute_key in (_get_sizes, _hash_samples, _hash_content):
        groups = _split_groups(groups, compute_key)
    first_copies = {}
    for copies in groups:
        first_copies.update(dict.fromkeys(copies, copies[0]))
    return {path: first_copies.get(link, link) for path, link in first_links.items()}


def _split_groups(groups: list[list[str]], compute_key: Callable[[str], Hashable]) -> list[list[str]]:
    """Split each group by its paths' keys, and keep the subgroups of several paths. A key of None matches nothing."""
    subgroups = defaultdict(list)
    for group_index, paths in enumerate(groups):
        for path in paths:
            with suppress(OSError):  # the reader of the file reports the error
                path_key = compute_key(path)
                if path_key is not None:
                    subgroups[group_index, path_key].append(path)
    return [paths for paths in subgroups.values() if len(paths) > 1]


def _get_inode(path: str) -> Hashable:
    status = os.stat(path)  # noqa: PTH116  (Path("") is the working directory)
    # Some network file systems report inode 0 for every file.
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)


def _get_sizes(path: str) -> Hashable:
    files = _list_files(path)
    sizes = [file.stat().st_size for file in _sample_files(files)]
    return (len(files), *sizes) if any(sizes) else None


def _hash_samples(path: str) -> Hashable:
    sample_hash = hashlib.sha256()
    for file in _sample_files(_list_files(path)):
        last_offset = max(0, file.stat().st_size - SAMPLE_BYTES)
        with file.open("rb") as stream:
            for offset in sorted({0, last_offset // 2, last_offset}):
                stream.seek(offset)
                sample_hash.update(stream.read(SAMPLE_BYTES))
    return sample_hash.digest()


def _hash_content(path: str) -> Hashable:
    return compute_sha256(*_list_files(path))


def _list_files(path: str) -> list[Path]:
    if not os.path.isdir(path):  # noqa: PTH112
        return [Path(path)] if path else []
    return list_landmark_files(Path(path)) or list_frame_files(Path(path))


def _sample_files(files: list[Path]) -> list[Path]:
    """Return the first, the middle and the last of `files`."""
    return files if len(files) <= 3 else [files[0], files[len(files) // 2], files[-1]]
