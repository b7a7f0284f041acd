"""Copy the workflow, for tests that edit its source."""

import shutil

from faceflow.paths import WORKFLOW_DIRECTORY


def copy_workflow(output_directory):
    """Copy the Snakefile and everything that it reads to `output_directory`, with their modification times."""
    for name in ("envs", "profiles", "rules", "scripts"):
        shutil.copytree(
            WORKFLOW_DIRECTORY / name, output_directory / name, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("Snakefile", "config.yaml"):
        shutil.copy2(WORKFLOW_DIRECTORY / name, output_directory)
