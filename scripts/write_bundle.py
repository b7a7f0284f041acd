"""Write a study's bundle from its results."""

from typing import Any

from faceflow.bundles.writer import write_bundle
from faceflow.studies.registry import get_study
from faceflow.workflow.script import build_job, run_script


def main(snakemake: Any) -> None:
    write_bundle(build_job(snakemake, get_study))


if __name__ == "__main__":
    run_script(main)
