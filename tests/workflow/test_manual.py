"""The manual's commands, settings and links."""

import re
import shlex
import subprocess

import pytest
import yaml

from faceflow.config import load_config
from faceflow.paths import WORKFLOW_DIRECTORY
from faceflow.simulation.cit_demo import format_export_csv, simulate_demo_subject
from faceflow.studies.registry import STUDIES

PAGE_PATHS = [
    WORKFLOW_DIRECTORY / "README.md",
    WORKFLOW_DIRECTORY / "results/README.md",
    *sorted(WORKFLOW_DIRECTORY.glob("docs/*.md")),
]
RELATIVE_LINK_PATTERN = r"\]\((?!http)([^)#]*)#?([^)]*)\)"
CLUSTER_FLAGS = {"--profile", "--resources"}


def find_code_blocks(page_path, language):
    return re.findall(rf"```{language}\n(.*?)```", page_path.read_text(encoding="utf-8"), re.DOTALL)


def list_anchors(page_path):
    headings = re.findall(r"^#+ (.*)", page_path.read_text(encoding="utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def list_shell_commands():
    blocks = [block for page_path in PAGE_PATHS for block in find_code_blocks(page_path, "sh")]
    return [shlex.split(line, comments=True) for block in blocks for line in block.strip().splitlines()]


def add_simulated_subject(directory):
    track, events = simulate_demo_subject("knows-01", seed=0)
    (directory / "ann.csv").write_text(format_export_csv(track))
    events.to_csv(directory / "ann.tsv", sep="\t", index=False, na_rep="n/a")
    with (directory / "cit_samples.csv").open("a") as sheet:
        sheet.write("ann,ann.csv,ann.tsv,true\n")


@pytest.mark.parametrize("page_path", PAGE_PATHS, ids=lambda path: path.name)
def test_config_examples_are_valid(page_path):
    for block in find_code_blocks(page_path, "yaml"):
        # The others are the text of the interview's pages, and a section that test_adding_a_study.py runs.
        if not block.startswith(("language", "amusement")):
            load_config({study.name: study.config_model for study in STUDIES}, yaml.safe_load(block))


@pytest.mark.parametrize("page_path", PAGE_PATHS, ids=lambda path: path.name)
def test_relative_links_have_a_target(page_path):
    for file_name, anchor in re.findall(RELATIVE_LINK_PATTERN, page_path.read_text(encoding="utf-8")):
        target_path = page_path.parent / file_name if file_name else page_path
        assert target_path.exists(), file_name
        if anchor:
            assert anchor in list_anchors(target_path)


def test_commands_succeed_in_reading_order(faceflow, tmp_path):
    """The sheet is filled in where the README says so. Commands for a cluster, and make's, are dry runs."""
    command_count = 0
    for program, *arguments in list_shell_commands():
        if "--sdm" in arguments:
            continue  # it needs conda
        if program == "faceflow":
            if not CLUSTER_FLAGS.isdisjoint(arguments):
                arguments.append("--dry-run")
            process = faceflow(tmp_path, *arguments)
        elif program == "make":
            command = ["make", "--dry-run", "-C", WORKFLOW_DIRECTORY, *arguments]
            process = subprocess.run(command, capture_output=True, text=True, check=False)
        else:
            assert program in ("pip", "python3", "sudo"), "installation is tested by .ci/install"
            continue
        assert process.returncode == 0, (arguments, process.stderr)
        command_count += 1
        if arguments[0] == "init":
            add_simulated_subject(tmp_path)
    assert command_count > 8
    assert (tmp_path / "bundle-reproduced/results/report.html").exists()
