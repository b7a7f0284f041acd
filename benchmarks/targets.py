"""Time each target's demo on all cores: a first run, an idle run through each interface, and a changed setting."""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from faceflow.cli.targets import describe_targets
from harness import FACEFLOW_COMMAND, ROOT
from rule_costs import profile_run, summarize_rules

# By target, a value of --config that makes some of its jobs run again.
CONFIG_CHANGES = {
    "cit_report": "cit={alpha: 0.01}",
    "cit_interview": "seed=1",
    "faces_report": "faces={flow: {gap_frames: 2}}",
    "emotion_report": "emotion={folds: 4}",
    "pain_report": "pain={thresholds_neutral_to_test: []}",
    "deepfake_report": "deepfake={run_paper: false}",
    "spotting_report": "spotting={run_paper: false}",
    "ados_report": "ados={permutations: 99}",
}


def measure_seconds(command: list[str], directory: str) -> float:
    """Return the duration of `command`, run in `directory`."""
    start_time = time.perf_counter()
    subprocess.run(command, cwd=directory, check=True, capture_output=True)
    return time.perf_counter() - start_time


def measure_idle_seconds(target: str, directory: str) -> dict[str, float]:
    """Return, for each interface, the duration of a run of `target` that has nothing to do."""
    commands = {
        "command": [*FACEFLOW_COMMAND, target],
        "snakemake": [sys.executable, "-m", "snakemake", target, "-s", str(ROOT / "Snakefile"), "--cores", "all"],
        "make": ["make", "-C", str(ROOT), target, f"ARGS=--directory {directory}"],
    }
    return {interface: measure_seconds(command, directory) for interface, command in commands.items()}


def main() -> None:
    seconds_by_target = {}
    job_tables = []
    with TemporaryDirectory() as directory:
        for target in describe_targets():
            start_time = time.perf_counter()
            job_tables.append(profile_run([*FACEFLOW_COMMAND, target], directory).jobs)
            seconds = {"first": time.perf_counter() - start_time} | measure_idle_seconds(target, directory)
            print(target, {name: round(value, 1) for name, value in seconds.items()}, flush=True)
            seconds_by_target[target] = seconds
        for target, config_change in CONFIG_CHANGES.items():
            command = [*FACEFLOW_COMMAND, target, "--config", config_change]
            seconds_by_target[target]["changed"] = measure_seconds(command, directory)
        for bundle_path in sorted(Path(directory).glob("results/*/bundle.zip")):
            study_name = bundle_path.parent.name
            command = [*FACEFLOW_COMMAND, "reproduce", str(bundle_path), "--output", study_name]
            seconds_by_target[f"{study_name}_bundle"]["reproduce"] = measure_seconds(command, directory)
    print(pd.DataFrame(seconds_by_target).T.round(1).to_string())
    print(summarize_rules(pd.concat(job_tables)).to_string())


if __name__ == "__main__":
    main()
