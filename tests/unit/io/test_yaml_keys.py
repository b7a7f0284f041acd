"""A key that a config or the interview's text repeats is an error with both line numbers."""

import subprocess
import sys

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from faceflow.errors import InputError
from faceflow.io.yaml_keys import find_repeated_keys
from faceflow.paths import WORKFLOW_DIRECTORY
from faceflow.studies.cit.browser.text import load_text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("cit:\n  samples: a.csv\nseed: 1\ncit:\n  alpha: 0.01\n", "cit is on line 1 and again on line 4"),
        ("cit:\n  paper:\n    pca: global\n    'pca': grouped\n", "cit.paper.pca is on line 3 and again on line 4"),
        ("\ufeffseed: 1\r\nseed: 1\r\n", "seed is on line 1 and again on line 2"),
        ("a: {b: 1, b: 2}", "a.b is on line 1 and again on line 1"),
        ("a:\n  - b: 1\n    b: 2\n", "a.b is on line 2 and again on line 3"),
        ("a:\n  yes: 1\n  true: 2\n", "a.true is on line 2 and again on line 3"),
        ("a:\n  1: x\n  '1': y\n", "a.1 is on line 2 and again on line 3"),
        ('{\n\t"cit": {"alpha":0.1},\n\t"cit": {}\n}', "cit is on line 2 and again on line 3"),
    ],
)
def test_repeated_key_is_named_with_both_lines(tmp_path, text, expected):
    (tmp_path / "lab.yaml").write_bytes(text.encode())
    (error,) = find_repeated_keys(tmp_path / "lab.yaml")
    assert f"lab.yaml: the key {expected}" in error


def test_overriding_a_merged_key_is_allowed(tmp_path):
    (tmp_path / "lab.yaml").write_text("a: &shared {fps: 1, loop: *shared}\nb:\n  <<: *shared\n  fps: 2\n")
    assert find_repeated_keys(tmp_path / "lab.yaml") == []


@given(st.recursive(st.integers(), lambda values: st.dictionaries(st.text("ab1 :", max_size=2), values)))
def test_dumped_mapping_has_no_repeated_key(tmp_path_factory, value):
    path = tmp_path_factory.mktemp("config") / "lab.yaml"
    path.write_text(yaml.safe_dump(value))
    assert find_repeated_keys(path) == []


def test_snakemake_stops_before_any_job(tmp_path):
    (tmp_path / "lab.yaml").write_text("cit:\n  samples: a.csv\ncit:\n  alpha: 0.01\n")
    snakefile_path = WORKFLOW_DIRECTORY / "Snakefile"
    command = [sys.executable, "-m", "snakemake", "-s", snakefile_path, "-c1", "--configfile", "lab.yaml"]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert process.returncode == 1
    assert "the key cit is on line 1 and again on line 3" in process.stderr
    assert not (tmp_path / "results").exists()


def test_interview_text_is_checked(tmp_path):
    (tmp_path / "text.yaml").write_text("language: de\ndirection: ltr\nlanguage: fr\n")
    with pytest.raises(InputError, match="language is on line 1 and again on line 3"):
        load_text(str(tmp_path / "text.yaml"))
