"""The logs and job records that prune finds."""

import subprocess
import sys
from pathlib import Path

import pytest

from faceflow.pruning.log_files import list_log_files
from faceflow.pruning.scope import PruneScope
from faceflow.pruning.snakemake_files import list_snakemake_files
from faceflow.studies.registry import get_study

LONG_DIRECTORY_NAME = "d" * 200  # Snakemake splits the record of such a path into directories
SNAKEFILE = f"""
rule all:
    input: "results/a/ann.txt", "results/a/{LONG_DIRECTORY_NAME}/ann.txt", "results/a/anna.txt", "results/b/ann.txt"

rule write:
    output: touch("results/{{name}}.txt")
    shell: "true"
"""


@pytest.fixture
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    ("study_name", "name", "stale_logs", "kept_logs"),
    [
        (
            "emotion",
            "ann",
            {"track/long-ann/0.log": "", "flow/batch-0-of-2.log": "ann: no face", "score.log": "(ann)"},
            {"flow/batch-1-of-2.log": "anna, ann_2", "my_notes.log": "ann", "new/flow/batch-0-of-2.log": "ann"},
        ),
        ("spotting", "ann", {"train_softnet/2.log": "ann"}, {"notes/ann.log": "", "track/my_notes.log": "ann"}),
        (
            "cit",
            "1",
            {"read/1.log": "", "fit/paper/1.log": "", "raters/sub-1.log": ""},
            {"track/long-2/1.log": "", "read/2.log": "session 1"},
        ),
    ],
    ids=["whole names", "user files", "numeric names"],
)
def test_only_job_logs_about_the_name_are_stale(working_directory, study_name, name, stale_logs, kept_logs):
    log_directory = Path("logs", study_name)
    for relative_path, text in (stale_logs | kept_logs).items():
        (log_directory / relative_path).parent.mkdir(parents=True, exist_ok=True)
        (log_directory / relative_path).write_text(text)
    stale_paths = set(list_log_files(PruneScope(get_study(study_name)), {name}))
    assert stale_paths == {log_directory / relative_path for relative_path in stale_logs}


def test_snakemake_records_are_stale_only_together_with_their_output(working_directory):
    Path("Snakefile").write_text(SNAKEFILE)
    subprocess.run([sys.executable, "-m", "snakemake", "--cores", "1"], capture_output=True, check=True)
    (log_path,) = Path(".snakemake/log").iterdir()
    study_directory = Path("results/a")
    assert list(list_snakemake_files(study_directory, {"ann"}, set())) == [log_path]
    assert list(list_snakemake_files(Path("results/c"), {"ann"}, set())) == []

    output_paths = set(Path("results").rglob("*.txt"))
    record_paths = set(list_snakemake_files(study_directory, {"ann"}, output_paths)) - {log_path}
    assert len(record_paths) == 2
    assert all(path.is_relative_to(".snakemake/metadata") for path in record_paths)
