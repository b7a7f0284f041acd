"""Copy the face model into the project, from the user's copy or from their cache."""

from pathlib import Path
from typing import Any

from faceflow.tracking.model_registry import copy_model
from faceflow.workflow.script import run_script


def main(snakemake: Any) -> None:
    copy_model(Path(snakemake.output.model), snakemake.params.configured_path)


if __name__ == "__main__":
    run_script(main)
