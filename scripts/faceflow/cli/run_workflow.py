"""`faceflow <target>`: run Snakemake on the workflow that this package carries."""

import argparse
from pathlib import Path

from faceflow.paths import PROJECT_CONFIG_NAME, WORKFLOW_DIRECTORY
from faceflow.workflow.extras import require_extra

SLURM_PROFILE = "profiles/slurm"


def run_workflow(arguments: list[str]) -> None:
    """Run Snakemake with `arguments` and the defaults that they do not override, and exit with its status."""
    snakemake_arguments = build_snakemake_arguments(arguments)
    # Snakemake runs in this process, so that the Snakefile does not import the registry a second time.
    from snakemake.cli import main as run_snakemake

    run_snakemake(snakemake_arguments)


def build_snakemake_arguments(arguments: list[str]) -> list[str]:
    """Return `arguments` with the Snakefile and, unless they set these, the project's config file and all cores."""
    options = _parse_known_options(arguments)
    if options.executor == "slurm" or Path(options.profile or "").name == "slurm":
        require_extra("slurm", "snakemake-executor-plugin-slurm", "SLURM")
    if options.profile == SLURM_PROFILE and not Path(SLURM_PROFILE).exists():
        packaged_profile = str(WORKFLOW_DIRECTORY / SLURM_PROFILE)
        arguments = [argument.replace(SLURM_PROFILE, packaged_profile) for argument in arguments]

    default_arguments = ["--snakefile", str(WORKFLOW_DIRECTORY / "Snakefile")]
    project_config_path = Path(options.directory or ".", PROJECT_CONFIG_NAME)
    if not options.configfile and project_config_path.exists():
        default_arguments += ["--configfile", str(project_config_path)]
    if not options.cores and not options.profile:
        default_arguments += ["--cores", "all"]
    return [*arguments, *default_arguments]


def _parse_known_options(arguments: list[str]) -> argparse.Namespace:
    """Return those of Snakemake's options on which the defaults depend."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    # These may stand without a value. Snakemake accepts that or reports it.
    parser.add_argument("--configfile", "--configfiles", nargs="?", const=".")
    parser.add_argument("--cores", "-c", "--jobs", "-j", nargs="?", const="all")
    parser.add_argument("--directory", "-d", nargs="?", const=".")
    parser.add_argument("--profile")
    parser.add_argument("--executor", "-e")
    options, _ = parser.parse_known_args(arguments)
    return options
