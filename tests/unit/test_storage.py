"""Atomic writes, and the detection of corrupt files."""

import hashlib
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faceflow import storage
from faceflow.errors import CorruptFileError, InputError
from faceflow.models.serialization import load_arrays, save_models
from faceflow.report.tables import read_table, write_table

WRITERS = {
    "a.h5": lambda path: storage.save_tree(path, {"values": np.arange(9000)}),
    "a.tsv": lambda path: write_table(path, pd.DataFrame({"n": range(900)}), simulated=False),
    "a.safetensors": lambda path: save_models(path, {"a": {"b": np.arange(900)}}, {}),
}
READERS = {
    "a.h5": storage.load_tree,
    "a.tsv": read_table,
    "a.safetensors": lambda path: load_arrays(path, "a"),
}
FULL_DISK_SCRIPT = """
from pathlib import Path
from types import SimpleNamespace
from faceflow.workflow.script import run_script

snakemake = SimpleNamespace(log=["job.log"])
run_script(lambda snakemake: Path("/dev/full").write_text("a"))
"""


def test_failed_write_leaves_only_the_old_file(tmp_path):
    path = tmp_path / "table.tsv"
    path.write_text("old")
    with pytest.raises(RuntimeError), storage.write_atomically(path) as partial_path:
        partial_path.write_text("half")
        raise RuntimeError
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("file_name", WRITERS)
@given(relative_offset=st.floats(0.3, 0.95), is_truncated=st.booleans())
def test_corrupt_file_raises_an_error_with_its_name(tmp_path_factory, file_name, relative_offset, is_truncated):
    path = tmp_path_factory.mktemp("study") / file_name
    (path.parent / "work").mkdir()
    WRITERS[file_name](path)
    content = bytearray(path.read_bytes())
    offset = int(relative_offset * len(content))
    if is_truncated:
        del content[offset:]
    else:
        content[offset] ^= 1
    path.write_bytes(content)
    with pytest.raises((CorruptFileError, InputError), match=rf"{file_name}: .*delete"):
        READERS[file_name](path)


def test_full_disk_is_reported_without_a_traceback(tmp_path):
    command = [sys.executable, "-c", FULL_DISK_SCRIPT]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert process.returncode == 1
    assert process.stderr + (tmp_path / "job.log").read_text() == ""
    assert "the disk is full" in process.stdout


@pytest.mark.parametrize(
    ("content", "expected"), [(None, {}), (b'{"a": 1', {}), (b"\xff", {}), (b"[1]", {}), (b'{"a": 1}', {"a": 1})]
)
def test_json_cache_is_empty_unless_the_file_holds_an_object(tmp_path, content, expected):
    if content is not None:
        (tmp_path / "cache.json").write_bytes(content)
    assert storage.read_json_cache(tmp_path / "cache.json") == expected


def test_sha256_of_several_files_is_that_of_their_concatenation(tmp_path):
    (tmp_path / "a").write_bytes(b"first")
    (tmp_path / "b").write_bytes(b"second")
    assert storage.compute_sha256(tmp_path / "a", tmp_path / "b") == hashlib.sha256(b"firstsecond").hexdigest()
