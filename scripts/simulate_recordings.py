"""Write one output of a study's demo."""

from pathlib import Path
from typing import Any

from faceflow.studies.registry import get_study
from faceflow.workflow.script import run_script


def main(snakemake: Any) -> None:
    demo = get_study(snakemake.wildcards.study.removesuffix("/new")).demo
    assert demo is not None and demo.simulate is not None
    demo.simulate(Path(snakemake.output[0]), snakemake.params.rows, snakemake.params.seed)


if __name__ == "__main__":
    run_script(main)
