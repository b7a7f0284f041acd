"""The locations of the workflow's files, in a checkout and in an installed wheel."""

from pathlib import Path

PACKAGE_DIRECTORY = Path(__file__).resolve().parent
if PACKAGE_DIRECTORY.parent.name == "scripts":
    WORKFLOW_DIRECTORY = PACKAGE_DIRECTORY.parents[1]
else:
    WORKFLOW_DIRECTORY = PACKAGE_DIRECTORY.with_name("faceflow_workflow")
DEFAULT_CONFIG_PATH = WORKFLOW_DIRECTORY / "config.yaml"
# The command reads this file in a project's directory, unless --configfile is given.
PROJECT_CONFIG_NAME = "faceflow.yaml"
