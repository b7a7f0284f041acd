"""Run the command that is given as arguments, and compare each rule's resource usage with its request."""

import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

import pandas as pd
import psutil

SAMPLING_INTERVAL_SECONDS = 0.2
JOB_PATTERN = re.compile(
    r"rule (?P<rule>\w+):\n(?:    .*\n)*?    log: (?P<log>.*)\n(?:    .*\n)*?"
    r"    resources: (?=.*mem_mb=(?P<requested_mb>\d+)).*runtime=(?P<requested_minutes>\d+)"
)


class RunProfile(NamedTuple):
    """The resource usage of one run."""

    jobs: pd.DataFrame  # rule, script, seconds, cpu_seconds, peak_mb, requested_mb, requested_minutes
    snakemake_cpu_seconds: float


def profile_run(command: list[str], directory: str | Path = ".") -> RunProfile:
    """Run `command` in `directory`, and sample the processes of its jobs."""
    samples = {}
    snakemake_cpu_seconds = 0.0
    with TemporaryFile("w+") as output_file:
        run = psutil.Popen(command, cwd=directory, stdout=output_file, stderr=subprocess.STDOUT)
        while run.poll() is None:
            with suppress(psutil.Error, OSError):
                snakemake_cpu_seconds = sum(run.cpu_times()[:2])
                for process in run.children(recursive=True):
                    if ".snakemake/scripts/" in "".join(process.cmdline()[1:2]):
                        samples[process] = sample_job(process, Path(directory).resolve())
            time.sleep(SAMPLING_INTERVAL_SECONDS)
        output_file.seek(0)
        output = output_file.read()
    if run.returncode:
        sys.exit(output)
    requests = pd.DataFrame(match.groupdict() for match in JOB_PATTERN.finditer(output))
    requests = requests.astype({"requested_mb": int, "requested_minutes": int})
    return RunProfile(pd.DataFrame(samples.values()).merge(requests, on="log"), snakemake_cpu_seconds)


def sample_job(process: psutil.Process, directory: Path) -> dict[str, str | float]:
    """Return a job's usage so far. Its stderr is its log, which identifies it in Snakemake's output."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    peak_kilobytes = re.findall(r"VmHWM:\s*(\d+)", status)
    return {
        "log": str(Path(f"/proc/{process.pid}/fd/2").readlink()).removeprefix(f"{directory}/"),
        "script": process.cmdline()[1].split(".")[-2],
        "seconds": time.time() - process.create_time(),
        "cpu_seconds": sum(process.cpu_times()[:2]),
        "peak_mb": int(*peak_kilobytes) / 1024,
    }


def summarize_rules(jobs: pd.DataFrame) -> pd.DataFrame:
    """Return each rule's job count, the maximum usage of its jobs, and their minimum request."""
    return (
        jobs.groupby("rule")
        .agg(
            job_count=("seconds", "size"),
            seconds=("seconds", "max"),
            cpu_seconds=("cpu_seconds", "max"),
            peak_mb=("peak_mb", "max"),
            requested_mb=("requested_mb", "min"),
            requested_minutes=("requested_minutes", "min"),
        )
        .round(1)
    )


if __name__ == "__main__":
    print(summarize_rules(profile_run(sys.argv[1:]).jobs).to_string())
