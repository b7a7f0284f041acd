"""The notice at the end of a run that names `faceflow prune`."""

import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from faceflow.analysis.plan import StudyPlan
from faceflow.errors import InputError


def print_prune_notice(plans: Iterable[StudyPlan[Any]]) -> None:
    """Print a line for each of `plans` whose directory holds files that `faceflow prune` would delete."""
    for plan in plans:
        if plan.is_demo:
            continue
        from faceflow.pruning.stale_files import has_stale_files  # slow to import, and a demo does not need it

        with suppress(InputError):  # the run has already reported the sheet's errors
            if has_stale_files(plan.study, plan.source):
                print(
                    f"{plan.directory} still holds files of recordings or subjects that are no longer listed."
                    " To delete them, run `faceflow prune` with the same config.",
                    file=sys.stderr,
                )
