"""Test every use of Snakemake's internals on a minimal workflow, so that a release which moves one fails here."""

import json
import os
import subprocess
import sys

from faceflow.workflow.snakemake_compat import list_job_records, list_logs_and_scripts
from faceflow.workflow.source_hash import SCRIPTS_DIRECTORY

SNAKEFILE = """
import json
from pathlib import Path
from faceflow.workflow.snakemake_compat import SnakemakeWorkflow

view = SnakemakeWorkflow(workflow)

def get_inputs(wildcards):
    view.mark_as_missing(Path("out/incomplete"))
    return ["out/current", "out/incomplete", "out/forced"]

rule all:
    input: get_inputs

rule write:
    output: "out/{name}"
    shell: "echo new > {output}"

view.set_rule_description("all", "A description set in a loop")

onstart:
    view.disable_local_rate_limit()
    jobs = [job for job in view.list_scheduled_jobs() if job.wildcards]
    state = {
        "jobs": {job.wildcards["name"]: [job.output_paths, job.is_forced] for job in jobs},
        "config_names": [Path(path).name for path in view.config_paths],
        "flags": [view.is_main_process, view.uses_conda, view.has_forced_rules],
    }
    Path("state.json").write_text(json.dumps(state))
    Path("out/incomplete").unlink()
"""


def run_snakemake(directory, *arguments):
    (directory / "Snakefile").write_text(SNAKEFILE)
    command = [sys.executable, "-m", "snakemake", *arguments]
    environment = os.environ | {"PYTHONPATH": str(SCRIPTS_DIRECTORY)}
    run = subprocess.run(command, cwd=directory, env=environment, capture_output=True, text=True, check=False)
    assert run.returncode == 0, f"Snakemake's internals have changed; update snakemake_compat.py:\n{run.stderr}"
    return run.stdout + run.stderr


def test_internals_have_the_expected_effects(tmp_path, monkeypatch):
    (tmp_path / "out").mkdir()
    for name in ("current", "incomplete", "forced"):
        (tmp_path / "out" / name).write_text("old\n")
    (tmp_path / "lab.yaml").write_text("seed: 1\n")
    run_snakemake(tmp_path, "all", "--cores", "1", "--configfile", "lab.yaml", "--forcerun", "out/forced")
    assert json.loads((tmp_path / "state.json").read_text()) == {
        "jobs": {"incomplete": [["out/incomplete"], False], "forced": [["out/forced"], True]},
        "config_names": ["lab.yaml"],
        "flags": [True, False, True],
    }
    contents = {path.name: path.read_text() for path in (tmp_path / "out").iterdir()}
    assert contents == {"current": "old\n", "incomplete": "new\n", "forced": "new\n"}
    monkeypatch.chdir(tmp_path)
    assert {output_path.name for _, output_path in list_job_records()} == {"incomplete", "forced"}
    assert ["out/forced" in path.read_text() for path in list_logs_and_scripts()] == [True]


def test_rule_description_is_listed(tmp_path):
    assert "A description set in a loop" in run_snakemake(tmp_path, "--list-target-rules")
