"""The `faceflow` command and the Makefile."""

import re
import subprocess

import yaml

from faceflow import __version__
from faceflow.cli.targets import describe_targets, list_torch_targets
from faceflow.config import load_config
from faceflow.paths import WORKFLOW_DIRECTORY
from faceflow.studies.registry import STUDIES

TARGET_PATTERN = r"^(all|[a-z]+_(?:report|predict|bundle)|cit_interview|cit_raters)\b"


def test_help_and_make_have_the_targets_of_the_workflow(faceflow, tmp_path):
    expected = set(describe_targets())
    rule_list = faceflow(tmp_path, "--list-target-rules").stdout
    assert set(re.findall(TARGET_PATTERN, rule_list, re.MULTILINE)) == expected
    assert set(re.findall(r"^  (\w+)  ", faceflow(tmp_path, "--help").stdout, re.MULTILINE)) == expected
    command = ["make", "--dry-run", "-C", WORKFLOW_DIRECTORY, *expected]
    make_output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert set(re.findall(r"/snakemake (\w+) --cores", make_output)) == expected


def test_only_targets_that_train_a_network_need_torch():
    expected = {f"{name}_{suffix}" for name in ("deepfake", "spotting", "ados") for suffix in ("report", "bundle")}
    assert set(list_torch_targets()) == {*expected, "all"}


def test_version_is_printed(faceflow, tmp_path):
    assert faceflow(tmp_path, "--version").stdout == f"faceflow {__version__}\n"


def test_unknown_target_suggests_the_nearest(faceflow, tmp_path):
    assert "did you mean cit_report?" in faceflow(tmp_path, "cit-report").stderr


def test_init_adds_each_study_once_and_replaces_nothing(faceflow, tmp_path):
    (tmp_path / "pain_samples.csv").write_text("mine")
    for study in STUDIES:
        assert faceflow(tmp_path, "init", study.name).returncode == 0
    assert faceflow(tmp_path, "init", "cit").returncode == 1

    overrides = yaml.safe_load((tmp_path / "faceflow.yaml").read_text())
    config = load_config({study.name: study.config_model for study in STUDIES}, overrides)
    assert all((tmp_path / section.samples).is_file() for section in config.sections.values())
    assert (tmp_path / "pain_samples.csv").read_text() == "mine"
    assert "ados_samples.csv: there are no rows" in faceflow(tmp_path, "ados_report").stderr
