"""Run the body of a rule's script: redirect its errors to the log, and convert Snakemake's arguments."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from faceflow.analysis.step import Job
from faceflow.errors import exit_on_expected_errors

if TYPE_CHECKING:
    from faceflow.analysis.study import Study

GC_THRESHOLD = 20_000  # allocations between collections; the default of 700 slows the import of large libraries


def run_script(main: Callable[[Any], None]) -> None:
    """Call `main` with the `snakemake` object of the running script. Expected errors exit without a traceback."""
    snakemake = vars(sys.modules["__main__"])["snakemake"]
    gc.set_threshold(GC_THRESHOLD)
    with exit_on_expected_errors():
        with Path(snakemake.log[0]).open("w") as log_file:
            os.dup2(log_file.fileno(), sys.stderr.fileno())  # also redirects native libraries
        main(snakemake)
    gc.freeze()  # skips the collections at exit, which take a tenth of a short job's time


def get_named_paths(files: Any) -> dict[str, list[Path]]:
    """Return the named entries of `snakemake.input` or `snakemake.output`, each as a list of paths."""
    return {name: [Path(value)] if isinstance(value, str) else list(map(Path, value)) for name, value in files.items()}


def build_job(snakemake: Any, get_study: Callable[[str], Study[Any]]) -> Job:
    """Return the `Job` of a rule that has the wildcard `study` and the params `settings` and `source_hash`."""
    wildcards = dict(snakemake.wildcards.items())
    directory_name = wildcards.pop("study")
    return Job(
        study=get_study(directory_name.removesuffix("/new")),
        directory=Path("results", directory_name),
        settings=snakemake.params.settings,
        inputs=get_named_paths(snakemake.input),
        outputs={name: Path(path) for name, path in snakemake.output.items()},
        wildcards=wildcards,
        thread_count=snakemake.threads,
        source_hash=snakemake.params.source_hash,
    )
