"""Apply one of a study's feature extractors to a batch of tracked videos or of exports."""

from typing import Any

from faceflow.records import read_records
from faceflow.studies.registry import get_study
from faceflow.workflow.extraction_stage import build_extraction_stage
from faceflow.workflow.script import build_job, run_script


def main(snakemake: Any) -> None:
    job = build_job(snakemake, get_study)
    records = snakemake.params.export_records or read_records(job.get_input("manifest"))
    stage = build_extraction_stage(job, job.study.get_extractor(job.wildcards["extractor"]))
    stage.run_batch(records, job.outputs["manifest"])


if __name__ == "__main__":
    run_script(main)
