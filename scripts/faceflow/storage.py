"""Atomic writes, checksums, and the JSON and HDF5 files that faceflow writes for itself.

h5py and numpy are imported on first use, since planning and the command need only the other functions.
"""

from __future__ import annotations

import hashlib
import json
import math
import os
import shutil
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from faceflow.errors import CorruptFileError, InputError, format_error

if TYPE_CHECKING:
    import h5py
    import numpy as np

FORMAT_VERSION = 1
READ_BLOCK_BYTES = 2**20
# An HDF5 file ends with this marker and the CRC-32 of all that precedes it, in hexadecimal.
CHECKSUM_MARKER = b"\ncrc32 "
CHECKSUM_DIGIT_COUNT = 8
MAX_SMALL_ROW_SIZE = 500  # elements; a larger row is an HDF5 chunk of its own
SMALL_ROWS_PER_CHUNK = 256


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path for a file or directory, and rename it to `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial_directory = get_partial_directory(path)
    shutil.rmtree(partial_directory, ignore_errors=True)  # left by a run that was killed
    # A job of that run may still be writing, so each process has its own subdirectory.
    process_directory = partial_directory / str(os.getpid())
    process_directory.mkdir(parents=True)
    partial_path = process_directory / path.name
    try:
        yield partial_path
        partial_path.replace(path)
    finally:
        shutil.rmtree(process_directory, ignore_errors=True)
        with suppress(OSError):
            partial_directory.rmdir()


def get_partial_directory(path: Path) -> Path:
    """Return the directory in which `write_atomically` writes `path`, and which a killed job leaves behind."""
    return path.with_name(f".{path.name}.partial")


def write_text(path: Path, text: str) -> None:
    """Write `text` atomically, in UTF-8."""
    with write_atomically(path) as partial_path:
        partial_path.write_text(text, encoding="utf-8")


def compute_crc32(path: Path, byte_count: int | None = None) -> str:
    """Return the hexadecimal CRC-32 of a file, or of its first `byte_count` bytes."""
    remaining_bytes = path.stat().st_size if byte_count is None else byte_count
    crc = 0
    with path.open("rb") as file:
        while block := file.read(min(remaining_bytes, READ_BLOCK_BYTES)):
            remaining_bytes -= len(block)
            crc = zlib.crc32(block, crc)
    return f"{crc:08x}"


def compute_sha256(*paths: Path) -> str:
    """Return the hexadecimal SHA-256 of a file, or of several files concatenated."""
    sha256 = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: sha256)
    return sha256.hexdigest()


def hash_values(*values: Any) -> str:
    """Return the hexadecimal SHA-256 of `values`, which are JSON types."""
    return hashlib.sha256(format_json(values).encode()).hexdigest()


def format_json(value: Any) -> str:
    """Return `value` as one line of JSON with sorted keys, so that equal values give equal text."""
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def read_json(path: Path) -> Any:
    """Return the content of a JSON file that faceflow wrote, or raise a CorruptFileError."""
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise CorruptFileError(path, "it is not JSON") from error


def read_json_cache(path: Path) -> dict[str, Any]:
    """Return the JSON object in a file that can be computed again, or an empty dict if it is missing or corrupt."""
    try:
        content = read_json(path)
    except (FileNotFoundError, CorruptFileError):
        return {}
    return content if isinstance(content, dict) else {}


@contextmanager
def create_hdf5(path: Path) -> Iterator[h5py.File]:
    """Yield a new HDF5 file. It is written atomically, with its `format_version` and a trailing checksum."""
    import h5py

    with write_atomically(path) as partial_path:
        with h5py.File(partial_path, "w", track_order=True) as file:
            file.attrs["format_version"] = FORMAT_VERSION
            yield file
        checksum = compute_crc32(partial_path)
        with partial_path.open("ab") as raw_file:  # HDF5 ignores what follows its own data
            raw_file.write(CHECKSUM_MARKER + checksum.encode())


def open_hdf5(path: Path, cache_bytes: int | None = None) -> h5py.File:
    """Verify a file that `create_hdf5` wrote, and open it for reading with a chunk cache of `cache_bytes`."""
    import h5py

    try:
        _verify_checksum(Path(path), Path(path).stat().st_ctime_ns)
        file = h5py.File(path, rdcc_nbytes=cache_bytes)
        format_version = file.attrs["format_version"]
    except (OSError, KeyError) as error:
        raise CorruptFileError(path, error) from error
    if format_version != FORMAT_VERSION:
        reason = f"another release of faceflow wrote it (format_version {format_version}); delete it and run again"
        raise InputError(format_error(path, reason))
    return file


def is_stored_file(path: Path) -> bool:
    """Return whether `path` is an HDF5 file that `create_hdf5` wrote."""
    import h5py

    try:
        with h5py.File(path) as file:
            return "format_version" in file.attrs
    except OSError:
        return False


def write_tree(group: h5py.Group, tree: dict[str, Any]) -> None:
    """Write `tree` into `group`: dicts as groups, arrays as data sets, and other values as JSON attributes."""
    import numpy as np

    for key, value in tree.items():
        if isinstance(value, dict):
            write_tree(group.create_group(key, track_order=True), value)
        elif isinstance(value, np.ndarray):
            group[key] = np.char.encode(value, "utf-8") if value.dtype.kind == "U" else value
        else:
            group.attrs[key] = json.dumps(value)


def save_tree(path: Path, tree: dict[str, Any]) -> None:
    """Write `tree` as a new HDF5 file. See `write_tree`."""
    with create_hdf5(path) as file:
        write_tree(file, tree)


def load_tree(path: Path, keys: Sequence[str] | None = None) -> dict[str, Any]:
    """Return the tree that `save_tree` wrote. With `keys`, read only those members and the top-level attributes."""
    with open_hdf5(path) as file:
        try:
            return _read_tree(file, keys)
        except (OSError, KeyError) as error:
            raise CorruptFileError(path, error) from error


def create_row_dataset(group: h5py.Group, name: str, shape: tuple[int, ...], dtype: type, units: str) -> h5py.Dataset:
    """Return a new data set of shape (0, *shape), for `append_rows`."""
    import numpy as np

    # Images shrink by only a fifth, which is not worth the time.
    is_image = dtype == np.uint8
    compression = {} if is_image else {"compression": "gzip", "compression_opts": 1, "shuffle": True}
    rows_per_chunk = 1 if math.prod(shape) > MAX_SMALL_ROW_SIZE else SMALL_ROWS_PER_CHUNK
    dataset = group.create_dataset(
        name, (0, *shape), dtype, maxshape=(None, *shape), chunks=(rows_per_chunk, *shape), **compression
    )
    dataset.attrs["units"] = units
    return dataset


def append_rows(dataset: h5py.Dataset, new_rows: np.ndarray | h5py.Dataset) -> None:
    """Append `new_rows` to `dataset`. Rows that are chunks of another data set are copied without decompression."""
    import h5py

    start_index = len(dataset)
    dataset.resize(start_index + len(new_rows), axis=0)
    if isinstance(new_rows, h5py.Dataset) and new_rows.chunks[0] == 1:
        row_origin = (0,) * (dataset.ndim - 1)
        for row_index in range(len(new_rows)):
            filter_mask, chunk = new_rows.id.read_direct_chunk((row_index, *row_origin))
            dataset.id.write_direct_chunk((start_index + row_index, *row_origin), chunk, filter_mask)
    elif len(new_rows):
        dataset[start_index:] = new_rows[:]


@cache
def _verify_checksum(path: Path, change_time_ns: int) -> None:
    """Raise a CorruptFileError if the trailing checksum is wrong. `change_time_ns` is only part of the cache key.

    A truncated file has lost its checksum, and HDF5 itself refuses it.
    """
    with path.open("rb") as file:
        content_bytes = file.seek(-len(CHECKSUM_MARKER) - CHECKSUM_DIGIT_COUNT, os.SEEK_END)
        marker = file.read(len(CHECKSUM_MARKER))
        expected_checksum = file.read()
    if marker == CHECKSUM_MARKER and compute_crc32(path, content_bytes).encode() != expected_checksum:
        raise CorruptFileError(path, "its checksum is wrong")


def _read_tree(group: h5py.Group, keys: Sequence[str] | None = None) -> dict[str, Any]:
    import h5py
    import numpy as np

    tree = {key: json.loads(value) for key, value in group.attrs.items() if key != "format_version"}
    for key in group if keys is None else keys:
        member = group[key]
        if isinstance(member, h5py.Group):
            tree[key] = _read_tree(member)
        elif member.dtype.kind == "S":
            tree[key] = np.char.decode(member[()], "utf-8")
        else:
            tree[key] = member[()]
    return tree
