"""Write a study's page and its provenance."""

from typing import Any

from faceflow.report.provenance import write_report
from faceflow.studies.registry import get_study
from faceflow.workflow.script import build_job, run_script


def main(snakemake: Any) -> None:
    job = build_job(snakemake, get_study)
    write_report(job.outputs["report"], job.study.report.build_page(job), snakemake.params.recorded_settings)


if __name__ == "__main__":
    run_script(main)
