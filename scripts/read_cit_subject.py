"""Read one subject's recordings and event logs."""

from pathlib import Path
from typing import Any

from faceflow.studies.cit.subject_reader import import_subject
from faceflow.workflow.script import run_script


def main(snakemake: Any) -> None:
    import_subject(snakemake.params.rows, snakemake.params.settings, Path(snakemake.output.subject))


if __name__ == "__main__":
    run_script(main)
