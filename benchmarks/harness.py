"""Run and time the workflow as users run it."""

import filecmp
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import yaml

ROOT = Path(__file__).parents[1]
FACEFLOW_COMMAND = [sys.executable, "-m", "faceflow"]
SMALL_CONFIG_ARGUMENTS = ["--configfile", str(ROOT / "benchmarks" / "small.yaml")]
CORES = sorted(os.sched_getaffinity(0))
# A child's peak memory starts at its parent's, so this small process starts the workflow. It prints kilobytes.
LAUNCHER_SOURCE = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=sys.stderr, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def limit_cores(core_count: int) -> None:
    """Restrict this process and its children to the last `core_count` cores. Linux only."""
    os.sched_setaffinity(0, CORES[-core_count:])


def run_target(directory: Path, config: dict[str, Any], *targets: str, cores: int = 1) -> tuple[float, float]:
    """Run Snakemake in `directory`. Return its duration in seconds, and the peak megabytes of its largest process."""
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "my.yaml").write_text(yaml.safe_dump(config))
    log_path = directory / "run.log"
    command = [sys.executable, "-c", LAUNCHER_SOURCE, sys.executable, "-m", "snakemake", *targets]
    command += ["-s", str(ROOT / "Snakefile"), "--cores", str(cores), "--configfile", "my.yaml"]
    start_time = time.perf_counter()
    with log_path.open("w") as log_file:
        process = subprocess.run(command, cwd=directory, stdout=subprocess.PIPE, stderr=log_file, check=False)
    if process.returncode:
        sys.exit(log_path.read_text())
    return time.perf_counter() - start_time, int(process.stdout) / 1024


def measure_directory_mb(directory: Path) -> float:
    """Return the total size in megabytes of the files below `directory`."""
    return sum(path.stat().st_size for path in directory.rglob("*") if path.is_file()) / 1e6


def find_differing_tables(expected_project: Path, actual_project: Path) -> list[str]:
    """Return the result tables of `expected_project` that `actual_project` lacks, or has with other bytes."""
    expected_paths = [*expected_project.glob("results/*/*.tsv"), *expected_project.glob("results/*/figures/*.tsv")]
    assert expected_paths, f"{expected_project} has no results"
    differing_names = []
    for expected_path in expected_paths:
        relative_path = expected_path.relative_to(expected_project)
        actual_path = actual_project / relative_path
        if not actual_path.exists() or not filecmp.cmp(expected_path, actual_path, shallow=False):
            differing_names.append(str(relative_path))
    return differing_names
