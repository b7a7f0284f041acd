"""Write the optical flow of a batch of tracked videos."""

from pathlib import Path
from typing import Any

from faceflow.records import read_records
from faceflow.workflow.flow_stage import build_flow_stage
from faceflow.workflow.script import run_script


def main(snakemake: Any) -> None:
    study_directory = Path("results", snakemake.wildcards.study)
    stage = build_flow_stage(study_directory, snakemake.params.settings, snakemake.threads)
    stage.run_batch(read_records(Path(snakemake.input.manifest)), Path(snakemake.output.manifest))


if __name__ == "__main__":
    run_script(main)
