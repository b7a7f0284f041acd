"""Every use of Snakemake's undocumented attributes and files.

tests/workflow/test_snakemake_compat.py fails if one of them moves.
"""

from base64 import urlsafe_b64decode
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

SNAKEMAKE_DIRECTORY = Path(".snakemake")
# Each has one record for each output of a job, whose file name is the output's path in Base64.
RECORD_DIRECTORY_NAMES = ("metadata", "incomplete")


class ScheduledJob(NamedTuple):
    """A job that this run will execute."""

    output_paths: list[str]
    wildcards: dict[str, str]
    is_forced: bool  # by --forcerun, --force or --forceall


class SnakemakeWorkflow:
    """A view of the Snakefile's global `workflow`."""

    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow

    @property
    def config_paths(self) -> Sequence[str]:
        """The files passed with --configfile."""
        return list(self._workflow.configfiles)

    @property
    def is_main_process(self) -> bool:
        """False in a cluster's job, which parses the Snakefile again."""
        return bool(self._workflow.is_main_process)

    @property
    def uses_conda(self) -> bool:
        """Whether jobs run in conda environments."""
        return any(method.name == "CONDA" for method in self._workflow.deployment_settings.deployment_method)

    @property
    def has_forced_rules(self) -> bool:
        """Whether --forcerun names any rule or file."""
        return bool(self._workflow.dag_settings.forcerun)

    def mark_as_missing(self, path: Path) -> None:
        """Make Snakemake plan as if `path` did not exist, without deleting it."""
        io_cache = self._workflow.iocache
        io_cache.exists_local[str(path)] = False
        # Otherwise a later scan of the directory would overwrite that entry.
        _set_existing_attribute(io_cache, "remaining_wait_time", 0)

    def list_scheduled_jobs(self) -> list[ScheduledJob]:
        """Return the jobs that will run. Snakemake also forces interrupted jobs; `is_forced` is false for those."""
        settings = self._workflow.dag_settings
        dag = self._workflow.dag
        forced_paths = set(settings.forcerun)
        if settings.forcetargets:
            forced_paths.update(settings.targets)
        jobs = []
        for job in dag.needrun_jobs():
            is_forced = job.rule in dag.forcerules or not forced_paths.isdisjoint(job.output)
            jobs.append(ScheduledJob([str(path) for path in job.output], dict(job.wildcards_dict), is_forced))
        return jobs

    def disable_local_rate_limit(self) -> None:
        """Remove the limit on job starts per second, unless jobs go to a cluster's queue.

        Each finished job leaves the limiter a timer that wakes the scheduler every second from then on, so a run's
        overhead would grow with the square of its job count.
        """
        if self._workflow.local_exec:
            _set_existing_attribute(self._workflow.scheduler, "job_rate_limiter", None)

    def set_rule_description(self, rule_name: str, description: str) -> None:
        """Set the docstring of a rule that is instantiated in a loop, for --list-target-rules."""
        _set_existing_attribute(self._workflow.get_rule(rule_name), "docstring", description)


def list_logs_and_scripts() -> list[Path]:
    """Return the log of each run, and the scripts that killed jobs left behind, which contain their params."""
    return [*SNAKEMAKE_DIRECTORY.glob("log/*.snakemake.log"), *SNAKEMAKE_DIRECTORY.glob("scripts/*.py")]


def list_job_records() -> Iterator[tuple[Path, Path]]:
    """Yield the path of each of Snakemake's records of a job, with the path of that job's output."""
    for directory_name in RECORD_DIRECTORY_NAMES:
        directory = SNAKEMAKE_DIRECTORY / directory_name
        for record_path in filter(Path.is_file, directory.rglob("*")):
            # A long name is split into directories that begin with @.
            encoded_path = "".join(part.removeprefix("@") for part in record_path.relative_to(directory).parts)
            try:
                output_name = urlsafe_b64decode(encoded_path).decode()
            except ValueError:
                continue  # not a record
            yield record_path, Path(output_name)


def _set_existing_attribute(instance: Any, name: str, value: Any) -> None:
    """Raise AttributeError if Snakemake no longer has the attribute, where an assignment would silently do nothing."""
    getattr(instance, name)
    setattr(instance, name, value)
