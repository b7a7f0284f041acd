"""Find Snakemake's logs, job scripts and job metadata that name a recording or a subject."""

from collections.abc import Iterator, Set
from pathlib import Path

from faceflow.pruning.log_files import contains_any_name
from faceflow.workflow.snakemake_compat import list_job_records, list_logs_and_scripts


def list_snakemake_files(study_directory: Path, names: Set[str], stale_paths: Set[Path]) -> Iterator[Path]:
    """Yield the logs and records that are about `study_directory` and contain one of `names`.

    The record of an output that exists, and is not in `stale_paths`, is never yielded: without it, Snakemake would
    not notice a change of that output's settings.
    """
    if not names:
        return
    for path in list_logs_and_scripts():
        text = path.read_text("utf-8", "replace")
        if f"{study_directory}/" in text and contains_any_name(text, names):
            yield path
    for record_path, output_path in list_job_records():
        if not output_path.is_relative_to(study_directory):
            continue
        if output_path.exists() and output_path not in stale_paths:
            continue
        if contains_any_name(f"{output_path} {record_path.read_text('utf-8', 'replace')}", names):
            yield record_path
