"""Test that a file's fingerprint follows its content, and not its timestamps."""

import os
import time
from pathlib import Path

import numpy as np
import pytest

from faceflow.workflow import fingerprints
from faceflow.workflow.fingerprints import compute_file_fingerprint, compute_file_fingerprints


@pytest.mark.parametrize("is_directory", [False, True])
def test_cached_fingerprint_follows_the_content(tmp_path, monkeypatch, is_directory):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(fingerprints, "MIN_CACHED_AGE_NS", 0)
    Path("frames").mkdir()
    path = Path("frames/1.png")
    name = "frames" if is_directory else str(path)
    content = bytearray(np.random.default_rng(0).bytes(2_000_000))
    path.write_bytes(content)
    first_fingerprint = compute_file_fingerprint(name)
    assert first_fingerprint in fingerprints.FINGERPRINT_CACHE_PATH.read_text()
    os.utime(path, (0, 0))
    assert compute_file_fingerprint(name) == first_fingerprint
    time.sleep(0.02)  # a tick of the file system's clock
    content[1_234_567] ^= 1
    path.write_bytes(content)
    os.utime(path, (0, 0))
    assert compute_file_fingerprint(name) != first_fingerprint


def test_parallel_fingerprints_equal_serial_ones(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(fingerprints, "MIN_PARALLEL_BYTES", 3)
    names = [f"{size}.bin" for size in range(6)]
    for size, name in enumerate(names):
        Path(name).write_bytes(bytes(size))
    names.append("missing.bin")
    assert compute_file_fingerprints(names) == {name: compute_file_fingerprint(name) for name in names}
