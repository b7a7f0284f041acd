"""The entry point of the `faceflow` command: its subcommands, and Snakemake for any other first argument."""

import argparse
import os
import sys
from difflib import get_close_matches
from pathlib import Path

from faceflow import __version__
from faceflow.cli.init_project import initialize_study
from faceflow.cli.run_workflow import run_workflow
from faceflow.cli.targets import describe_targets
from faceflow.errors import InputError, exit_on_expected_errors
from faceflow.paths import PROJECT_CONFIG_NAME
from faceflow.studies.registry import STUDIES, get_study

COMMAND_DESCRIPTIONS = {
    "init": f"Add a study to {PROJECT_CONFIG_NAME}, and write a sample sheet to fill in",
    "reproduce": "Refit a bundle's models, and report whether the numbers match",
    "prune": "Delete what was derived from recordings and subjects that are no longer listed",
}
USAGE = """faceflow <target>... [--cores N] [any other flag of Snakemake]
       faceflow init <study>
       faceflow reproduce <bundle> [--output DIRECTORY]
       faceflow prune [--dry-run]
       faceflow --version"""
DESCRIPTION = f"""\
Results go to results/ in this directory. The settings come from --configfile, or else from {PROJECT_CONFIG_NAME} if it
is here. With neither, each target runs on simulated people. --profile profiles/slurm runs it on a cluster."""
HELP_WIDTH = 120


def main() -> None:
    """Run the command on `sys.argv`. An error in the user's input is printed without a traceback."""
    arguments = sys.argv[1:]
    with exit_on_expected_errors():
        if arguments and arguments[0] in (*COMMAND_DESCRIPTIONS, "--version"):
            options = build_parser().parse_args(arguments)
            options.run_command(options)
        elif not arguments or "--help" in arguments or "-h" in arguments:
            build_parser().print_help()
        else:
            _check_target(arguments[0])
            run_workflow(arguments)


def build_parser() -> argparse.ArgumentParser:
    """Return the parser of the subcommands. Its help also lists the targets."""
    parser = argparse.ArgumentParser(
        "faceflow",
        usage=USAGE,
        description=DESCRIPTION,
        epilog=_format_target_list(),
        formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, width=HELP_WIDTH),
    )
    parser.add_argument("--version", action="version", version=f"faceflow {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="<command>", prog="faceflow", required=True)
    command_parsers = {
        name: subparsers.add_parser(name, help=description, description=f"{description}.")
        for name, description in COMMAND_DESCRIPTIONS.items()
    }
    _add_init_arguments(command_parsers["init"])
    _add_reproduce_arguments(command_parsers["reproduce"])
    _add_prune_arguments(command_parsers["prune"])
    return parser


def _add_init_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("study", choices=[study.name for study in STUDIES], type=str.lower)
    parser.set_defaults(run_command=_run_init)


def _add_reproduce_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bundle", type=Path)
    parser.add_argument("--output", type=Path, help="a new directory; by default the bundle's name with -reproduced")
    parser.set_defaults(run_command=_run_reproduce)


def _add_prune_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--configfile", "--configfiles", nargs="+", type=Path, help=f"by default {PROJECT_CONFIG_NAME}")
    parser.add_argument("--config", "-C", nargs="+", metavar="KEY=VALUE", help="as for any target")
    parser.add_argument("--directory", "-d", type=Path, default=Path(), help="the directory that holds results/")
    parser.add_argument("--dry-run", "--dryrun", "-n", action="store_true", help="only list the files")
    parser.add_argument("--cores", "-c", help=argparse.SUPPRESS)  # so that a target's flags can be reused
    parser.set_defaults(run_command=_run_prune)


def _run_init(options: argparse.Namespace) -> None:
    print(initialize_study(get_study(options.study)))


def _run_reproduce(options: argparse.Namespace) -> None:
    # One thread, as in the workflow's jobs, gives the same sums. numpy reads these variables when it is imported.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    from faceflow.cli.reproduce_bundle import reproduce_bundle

    reproduce_bundle(options.bundle, options.output or Path(f"{options.bundle.stem}-reproduced"))


def _run_prune(options: argparse.Namespace) -> None:
    from faceflow.cli.prune import prune_project  # slow to import

    prune_project(options.directory, options.configfile, options.config, options.dry_run)


def _check_target(name: str) -> None:
    """Raise an InputError with the nearest name, unless `name` is a target, a flag or a path under results/."""
    target_names = list(describe_targets())
    if name in target_names or name.startswith(("-", "results/")):
        return
    (nearest_name,) = get_close_matches(name.lower(), [*target_names, *COMMAND_DESCRIPTIONS], n=1, cutoff=0)
    raise InputError(f"there is no target {name}; did you mean {nearest_name}? faceflow --help lists them")


def _format_target_list() -> str:
    descriptions = describe_targets()
    name_width = max(map(len, descriptions))
    lines = [f"  {name:{name_width}}  {description}" for name, description in descriptions.items()]
    return "\n".join(["targets:", *lines])
