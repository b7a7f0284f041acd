"""Fixtures for all tests: the directory of real files, and runners of the workflow and of the command."""

import os
import subprocess
import sys
from pathlib import Path

# Before numpy loads: the test workers already use every core, and BLAS threads would only compete with them.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import pytest
import yaml
from hypothesis import settings

ROOT = Path(__file__).parents[1]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The directory of real recordings and exports, which cannot be distributed with the code."""
    directory = ROOT.parent / "shared"
    if not directory.exists():
        pytest.skip("../shared, which has the real recordings and exports, is absent")
    if not os.access(directory / "data" / "exports" / "openface2.csv", os.R_OK):
        message = "../shared exists, but its files cannot be read"
        if os.environ.get("CI"):
            pytest.fail(message)
        pytest.skip(message)
    return directory


@pytest.fixture(scope="session")
def run_workflow():
    """A function that runs Snakemake in `directory`, with a `config` of the keys that differ from the defaults."""

    def run_snakemake(directory, config, *arguments, checkout=ROOT):
        config_path = directory / "my.yaml"
        config_path.write_text(yaml.safe_dump(config), encoding="utf-8")
        core_arguments = [] if "--cores" in arguments else ["--cores", "2"]
        command = [sys.executable, "-m", "snakemake", *arguments, *core_arguments, "-s", checkout / "Snakefile"]
        command += ["--directory", directory, "--configfile", config_path]
        return subprocess.run(command, cwd=directory, capture_output=True, text=True, check=False)

    return run_snakemake


@pytest.fixture(scope="session")
def faceflow():
    """A function that runs the installed `faceflow` command in `directory`."""

    def run_command(directory, *arguments):
        command = [Path(sys.executable).with_name("faceflow"), *arguments]
        return subprocess.run(command, cwd=directory, capture_output=True, text=True, check=False)

    return run_command


@pytest.fixture(scope="session")
def face_model(shared):
    """The path of face_landmarker.task."""
    return shared / "models" / "face_landmarker.task"


@pytest.fixture(scope="session")
def clips(shared):
    """The directory of real video clips."""
    return shared / "data" / "clips"
