"""Compare `all` after kills, a full disk and corrupted files with an uninterrupted run on one core.

The full disk is a small tmpfs, so run this in a mount namespace of its own: unshare -rm python interruptions.py
"""

import os
import random
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from harness import FACEFLOW_COMMAND, SMALL_CONFIG_ARGUMENTS, find_differing_tables, measure_directory_mb

KILL_COUNT = 50
DISK_FRACTIONS = (0.1, 0.4, 0.8)  # of the size of the complete results
# Each file to corrupt, and the later outputs that are deleted so that the workflow reads it again.
CORRUPTED_FILES = {
    "emotion/crops/*.h5": ["emotion/work/histograms", "emotion/features.h5"],
    "deepfake/flow/*.h5": ["deepfake/work/cues", "deepfake/features.h5"],
    "spotting/work/softnet/values/*.h5": ["spotting/work/paper", "spotting/metrics.tsv"],
    "pain/work/landmarks/*.json": ["pain/features.h5"],
    "pain/features.h5": [],
    "emotion/folds.tsv": [],
    "cit/work/fits/paper/*.h5": [],
}


def run_all(directory: Path, *arguments: str, timeout_seconds: float | None = None) -> tuple[int, str]:
    """Return the exit code and the output of `all`. After `timeout_seconds`, the run and all its jobs are killed."""
    with TemporaryFile("w+") as output_file:
        command = [*FACEFLOW_COMMAND, "all", *SMALL_CONFIG_ARGUMENTS, *arguments]
        process = subprocess.Popen(
            command, cwd=directory, stdout=output_file, stderr=output_file, start_new_session=True
        )
        try:
            process.wait(timeout_seconds)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
        output_file.seek(0)
        return process.wait(), output_file.read()


def count_finished_jobs(output: str) -> int:
    return output.count("Finished jobid")


def finish_run(directory: Path, reference_directory: Path) -> tuple[str, bool]:
    """Run to the end, and check the tables. Return the output, and whether an error named a file to delete first."""
    exit_code, output = run_all(directory)
    corrupt_file_match = re.search(r"cannot use (\S+): it is (?:damaged|corrupt)", output) if exit_code else None
    if corrupt_file_match:
        (directory / corrupt_file_match[1]).unlink()
        exit_code, output = run_all(directory)
    if exit_code:
        sys.exit(output)
    differing_tables = find_differing_tables(reference_directory, directory)
    if differing_tables:
        sys.exit(f"These tables differ: {differing_tables}")
    return output, corrupt_file_match is not None


def check_kills(directory: Path, reference_directory: Path, job_count: int) -> None:
    """Kill runs at random times until KILL_COUNT is reached, in as many new projects as that takes."""
    rng = random.Random(0)
    kill_count = 0
    project_count = 0
    finished_count = 0
    while kill_count < KILL_COUNT:
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir()
        project_count += 1
        while kill_count < KILL_COUNT:
            exit_code, output = run_all(directory, timeout_seconds=rng.uniform(0.5, 9))
            finished_count += count_finished_jobs(output)
            if exit_code > 0:
                sys.exit(output)
            if exit_code == 0:
                break
            kill_count += 1
        output, _ = finish_run(directory, reference_directory)
        finished_count += count_finished_jobs(output)
    print(
        f"{kill_count} kills in {project_count} projects: the same tables; "
        f"{finished_count} jobs finished, of {project_count * job_count}",
        flush=True,
    )


def check_full_disk(directory: Path, reference_directory: Path) -> None:
    """Run on a file system that is too small, enlarge it in steps, and then finish."""
    directory.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "tmpfs", directory], check=False).returncode:
        print("The full disk was not tried.")
        return

    def resize_disk(fraction: float) -> int:
        megabytes = round(fraction * measure_directory_mb(reference_directory))
        subprocess.run(["mount", "-o", f"remount,size={megabytes}000k", directory], check=True)
        return megabytes

    try:
        for fraction in DISK_FRACTIONS:
            megabytes = resize_disk(fraction)
            exit_code, output = run_all(directory, timeout_seconds=600)
            names_cause = "the disk is full" in output or "No space left" in output
            finished_count = count_finished_jobs(output)
            print(
                f"{megabytes} MB of disk: exit {exit_code}, {finished_count} jobs finished, cause named: {names_cause}"
            )
        megabytes = resize_disk(3)
        output, _ = finish_run(directory, reference_directory)
        print(f"{megabytes} MB of disk: the same tables after {count_finished_jobs(output)} jobs")
    finally:
        subprocess.run(["umount", directory], check=True)


def check_corrupt_files(directory: Path, reference_directory: Path) -> None:
    """Truncate or overwrite each of CORRUPTED_FILES in a finished project, and finish it again."""
    for index, (pattern, later_outputs) in enumerate(CORRUPTED_FILES.items()):
        path = min(directory.glob(f"results/{pattern}"))
        content = path.read_bytes()
        middle = len(content) // 2
        if index % 3 == 1:
            path.write_bytes(content[:middle])
        else:
            path.write_bytes(content[:middle] + bytes(range(200, 216)) + content[middle + 16 :])
        for name in later_outputs:
            output_path = directory / "results" / name
            if output_path.is_dir():
                shutil.rmtree(output_path)
            else:
                output_path.unlink()
        output, was_reported = finish_run(directory, reference_directory)
        outcome = "reported" if was_reported else "recomputed"
        print(f"{pattern}: {outcome}; the same tables after {count_finished_jobs(output)} jobs", flush=True)


def main() -> None:
    with TemporaryDirectory() as directory_name:
        reference_directory = Path(directory_name, "reference")
        reference_directory.mkdir()
        exit_code, output = run_all(reference_directory, "--cores", "1")
        if exit_code:
            sys.exit(output)
        project_directory = Path(directory_name, "mes données")
        check_kills(project_directory, reference_directory, count_finished_jobs(output))
        check_corrupt_files(project_directory, reference_directory)
        check_full_disk(Path(directory_name, "small disk"), reference_directory)


if __name__ == "__main__":
    main()
