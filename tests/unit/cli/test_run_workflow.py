"""The arguments that the command passes to Snakemake."""

import re
import sys

import pytest

from faceflow.cli.run_workflow import build_snakemake_arguments
from faceflow.errors import InputError
from faceflow.paths import WORKFLOW_DIRECTORY
from faceflow.workflow.extras import require_extra


@pytest.mark.parametrize(
    ("arguments", "expected_defaults"),
    [
        (["all"], ["--configfile", "faceflow.yaml", "--cores", "all"]),
        (["all", "-c1"], ["--configfile", "faceflow.yaml"]),
        (["all", "--configfile", "a.yaml", "b.yaml"], ["--cores", "all"]),
        (["all", "--directory", "other"], ["--cores", "all"]),
    ],
)
def test_defaults_are_added_unless_the_arguments_set_them(tmp_path, monkeypatch, arguments, expected_defaults):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "faceflow.yaml").touch()
    expected = [*arguments, "--snakefile", str(WORKFLOW_DIRECTORY / "Snakefile"), *expected_defaults]
    assert build_snakemake_arguments(arguments) == expected


def test_missing_extra_is_reported_with_its_install_command():
    with pytest.raises(InputError, match=re.escape(f"extra `deep`. Run: {sys.executable} -m pip install absent==1")):
        require_extra("deep", "absent==1", "it")
