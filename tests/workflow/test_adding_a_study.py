"""Follow "Adding a study" in docs/development.md on a copy of the workflow, and run the new study."""

import os
import re
import subprocess
import sys

import numpy as np
import pandas as pd

from faceflow.paths import WORKFLOW_DIRECTORY
from support.checkout import copy_workflow


def add_documented_study(checkout):
    manual = (WORKFLOW_DIRECTORY / "docs/development.md").read_text("utf-8")
    section = manual.partition("## Adding a study")[2].partition("\n## ")[0]
    declaration, registry_import, config_section = re.findall(r"```\w+\n(.*?)```", section, re.DOTALL)
    package = checkout / "scripts/faceflow/studies/amusement"
    package.mkdir()
    (package / "__init__.py").touch()
    (package / "study.py").write_text(declaration)
    registry_path = package.with_name("registry.py")
    registry = registry_path.read_text().replace("    FACES_STUDY,\n", "    FACES_STUDY,\n    AMUSEMENT_STUDY,\n")
    registry_path.write_text(registry_import + registry)
    with (checkout / "config.yaml").open("a") as file:
        file.write(config_section)


def write_exports(directory, subject_count):
    """Write a low and a high recording for each subject, which differ in AU12. Return the sheet's rows."""
    rng = np.random.default_rng(0)
    rows = []
    for subject_index in range(subject_count):
        for label, mean in (("low", 0.2), ("high", 0.7)):
            name = f"p{subject_index}-{label}.csv"
            channels = {"AU04": rng.random(20), "AU12": rng.normal(mean, 0.05, 20)}
            pd.DataFrame({"time": np.arange(20) / 10} | channels).to_csv(directory / name, index=False)
            rows.append(f"p{subject_index},{name},{label}\n")
    return rows


def test_documented_study_runs_from_init_to_prune(tmp_path):
    checkout = tmp_path / "checkout"
    copy_workflow(checkout)
    add_documented_study(checkout)
    project = tmp_path / "project"
    project.mkdir()

    def run_faceflow(*arguments, expected_exit_code=0):
        environment = os.environ | {"PYTHONPATH": str(checkout / "scripts")}
        command = [sys.executable, "-m", "faceflow", *arguments]
        run = subprocess.run(command, cwd=project, env=environment, capture_output=True, text=True, check=False)
        assert run.returncode == expected_exit_code, run.stderr
        return run.stdout + run.stderr

    assert re.search(r"amusement_report +How amused is the subject\?", run_faceflow("--help"))
    assert "amusement has no demo" in run_faceflow("amusement_report", expected_exit_code=1)

    run_faceflow("init", "amusement")
    sheet_path = project / "amusement_samples.csv"
    header = sheet_path.read_text()
    assert header == "subject,recording,amusement\n"
    rows = write_exports(project, subject_count=8)
    sheet_path.write_text(header + "".join(rows))
    run_faceflow("amusement_report", "--cores", "2")
    predictions = pd.read_csv(project / "results/amusement/predictions.tsv", sep="\t").query("method == 'logistic'")
    assert len(predictions) == 16
    assert predictions["predicted"].tolist() == predictions["amusement"].tolist()
    assert "Amusement" in (project / "results/amusement/report.html").read_text("utf-8")

    sheet_path.write_text(header + "".join(rows[2:]))
    run_faceflow("prune")
    assert not list(project.glob("results/**/p0-*"))
    assert list(project.glob("results/**/p1-*"))
