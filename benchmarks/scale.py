"""Time planning for 70 and 7,000 clips, and complete runs on 500 and 2,000."""

import re
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import yaml

from distinct_videos import write_shifted_video
from harness import CORES, FACEFLOW_COMMAND, measure_directory_mb
from rule_costs import profile_run, summarize_rules
from video_setup import create_argument_parser

STUDY_NAMES = ("faces", "emotion", "pain", "deepfake", "spotting", "ados")
PLANNED_CLIP_COUNTS = (70, 7000)


def write_project(directory: Path, source_clips: list[Path], clip_count: int, model: Path, **settings: bool) -> None:
    """Write variants of `source_clips`, and one sheet for all studies. Without any, the files only serve planning."""
    (directory / "clips").mkdir(parents=True)
    sheet = pd.DataFrame({"recording": [f"clips/{index}.mp4" for index in range(clip_count)]})
    for index, name in enumerate(sheet["recording"]):
        if source_clips:
            shift, source_index = divmod(index, len(source_clips))
            write_shifted_video(source_clips[source_index], directory / name, shift)
        else:
            (directory / name).write_text(name)  # planning opens no video below 1 MB
    sheet["subject"] = sheet.index // max(7, clip_count // 60)
    sheet["label"] = ["fake" if index % 2 else "real" for index in sheet.index]
    sheet["vas"] = sheet.index % 11
    sheet["group"] = sheet["subject"] % 2
    sheet.to_csv(directory / "samples.csv", index=False)
    config = {name: {"samples": "samples.csv"} | settings for name in STUDY_NAMES}
    config["faces"] = {"samples": "samples.csv", "model": str(model)}
    config["ados"]["positive_group"] = "1"
    (directory / "faceflow.yaml").write_text(yaml.safe_dump(config))


def time_command(command: list[str], directory: str | Path = ".") -> tuple[float, str]:
    """Return the seconds that `command` takes, and its output."""
    start_time = time.perf_counter()
    run = subprocess.run(command, cwd=directory, capture_output=True, text=True, check=True)
    return time.perf_counter() - start_time, run.stdout + run.stderr


def benchmark_planning(directory: Path, model: Path) -> None:
    """Print the time of each study's dry run on the larger project, relative to the smaller one."""
    small_count, large_count = PLANNED_CLIP_COUNTS
    for clip_count in PLANNED_CLIP_COUNTS:
        write_project(directory / str(clip_count), [], clip_count, model)
    for name in STUDY_NAMES:
        command = [*FACEFLOW_COMMAND, f"{name}_report", "--dry-run", "--quiet", "rules"]
        small_seconds, _ = time_command(command, directory / str(small_count))
        large_seconds, output = time_command(command, directory / str(large_count))
        job_count = re.search(r"total +(\d+)", output)[1]
        print(
            f"{name}: {large_count:,} clips plan in {job_count} jobs and {large_seconds:.1f} s, "
            f"{large_seconds / small_seconds:.1f}x the time of {small_count}",
            flush=True,
        )


def benchmark_run(directory: Path, source_clips: list[Path], clip_count: int, model: Path) -> None:
    """Print the time, disk usage and overhead of deepfake_report on `clip_count` clips."""
    write_project(directory, source_clips, clip_count, model, run_paper=False)
    command = [*FACEFLOW_COMMAND, "deepfake_report"]
    start_time = time.perf_counter()
    jobs, snakemake_seconds = profile_run(command, directory)
    wall_seconds = time.perf_counter() - start_time
    startup_seconds = 0.0
    for script_name, job_count in jobs["script"].value_counts().items():
        imports = f"import snakemake.logging, {script_name}"  # what a job imports before its `main`
        startup_seconds += job_count * time_command([sys.executable, "-c", imports])[0]
    core_seconds = len(CORES) * wall_seconds
    idle_seconds = core_seconds - snakemake_seconds - jobs["cpu_seconds"].sum()
    print(f"{clip_count} clips: {wall_seconds:.0f} s, {measure_directory_mb(directory / 'results'):.0f} MB stored")
    print(
        f"  Core seconds: Snakemake {snakemake_seconds:.0f}, starting {len(jobs)} jobs {startup_seconds:.0f}, "
        f"idle {idle_seconds:.0f}"
    )
    print(f"  Overhead: {(snakemake_seconds + startup_seconds) / core_seconds:.1%}")
    print(summarize_rules(jobs).to_string())
    print(f"  With nothing to do: {time_command(command, directory)[0]:.1f} s", flush=True)


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("--clips", type=int, nargs="*", default=[500, 2000])
    options = parser.parse_args()
    source_clips = sorted(options.data.rglob("*.flv"))
    with TemporaryDirectory() as directory_name:
        benchmark_planning(Path(directory_name), options.model)
    for clip_count in options.clips:
        with TemporaryDirectory() as directory_name:
            benchmark_run(Path(directory_name), source_clips, clip_count, options.model)


if __name__ == "__main__":
    main()
