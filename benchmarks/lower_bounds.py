"""Run every demo with the lowest release of each dependency that pyproject.toml allows.

uv builds the environment, so it must be on the PATH. torch is pinned exactly and left out, and so are the networks.
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from faceflow.studies.registry import STUDIES
from harness import ROOT, SMALL_CONFIG_ARGUMENTS

BUNDLED_STUDY_NAMES = [study.name for study in STUDIES if study.bundle_policy]
CONFIG_WITHOUT_NETWORKS = {
    study.name: {"run_paper": False} for study in STUDIES if any(step.uses_torch for step in study.steps)
}
FACE_MODEL_PATH = ROOT.parent / "shared" / "models" / "face_landmarker.task"


def run_command(directory: Path, *command: str | Path) -> str:
    """Return the stdout of `command`, or exit with all its output if it fails."""
    process = subprocess.run(command, cwd=directory, capture_output=True, text=True, check=False)
    if process.returncode:
        sys.exit(process.stdout + process.stderr)
    return process.stdout


def install_lowest_versions(directory: Path) -> Path:
    """Return the `faceflow` command of a new environment in `directory`, and print the releases in it."""
    python_path = directory / "environment" / "bin" / "python"
    run_command(directory, "uv", "venv", "--python", sys.executable, "environment")
    options = ("--python", python_path, "--resolution", "lowest-direct", "--compile-bytecode")
    run_command(ROOT, "uv", "pip", "install", *options, ".")
    print(run_command(directory, "uv", "pip", "tree", "--python", python_path, "--depth", "1"))
    return python_path.with_name("faceflow")


def run_demos(directory: Path, faceflow: Path) -> None:
    """Make every report and bundle, reproduce the bundles, and track with LiteRT if the face model exists."""
    config = dict(CONFIG_WITHOUT_NETWORKS)
    if FACE_MODEL_PATH.exists():
        config["faces"] = {"tracker": "mesh", "model": str(FACE_MODEL_PATH), "fps": 2}
    (directory / "tracking.yaml").write_text(yaml.safe_dump(config))
    (directory / "studies.yaml").write_text(yaml.safe_dump(CONFIG_WITHOUT_NETWORKS))
    targets = [f"{name}_bundle" for name in BUNDLED_STUDY_NAMES] + ["cit_interview", "emotion_predict"]
    run_command(directory, faceflow, *targets, *SMALL_CONFIG_ARGUMENTS, "studies.yaml")
    run_command(directory, faceflow, "faces_report", "--configfile", "tracking.yaml")
    run_command(directory, faceflow, "pain_report", *SMALL_CONFIG_ARGUMENTS, "--report", "snakemake.html")
    for name in BUNDLED_STUDY_NAMES:
        output = run_command(directory, faceflow, "reproduce", f"results/{name}/bundle.zip", "--output", name)
        print(f"{name}: {output.splitlines()[-1]}")

    (directory / "results/faces/tracks/talking.h5").unlink()
    plan = run_command(directory, faceflow, "faces_report", "--dry-run", "--configfile", "tracking.yaml")
    if "rule track_clips:" not in plan:
        sys.exit("A dry run does not plan to replace a missing track.")
    print("Every demo runs.")


if __name__ == "__main__":
    with TemporaryDirectory() as directory_name:
        run_demos(Path(directory_name), install_lowest_versions(Path(directory_name)))
