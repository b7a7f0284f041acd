"""Run one step of a study's analysis."""

from typing import Any

from faceflow.studies.registry import get_study
from faceflow.workflow.script import build_job, run_script


def main(snakemake: Any) -> None:
    job = build_job(snakemake, get_study)
    job.study.get_step(snakemake.params.step_name).run(job)


if __name__ == "__main__":
    run_script(main)
