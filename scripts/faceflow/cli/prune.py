"""`faceflow prune`: delete what was derived from recordings and subjects that are no longer listed."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from snakemake.cli import parse_config
from snakemake.exceptions import WorkflowError
from snakemake.settings.types import ConfigSettings

from faceflow.config import WorkflowConfig, check_config_files, load_config
from faceflow.errors import InputError, format_error
from faceflow.paths import PROJECT_CONFIG_NAME
from faceflow.pruning.scope import PruneScope, read_listing
from faceflow.pruning.stale_files import StaleFiles, find_stale_files, is_from_other_samples
from faceflow.studies.registry import STUDIES
from faceflow.workflow.batching import LONG_BATCH_PREFIX
from faceflow.workflow.demo_guard import has_real_results
from faceflow.workflow.locking import lock_results
from faceflow.workflow.shared_outputs import delete_stale_entries
from faceflow.workflow.sources import resolve_source, uses_demo

# The files in these directories identify what is stale. They are deleted last, so an interrupted command can resume.
RECORD_DIRECTORY_NAMES = ("recordings", "people")


def prune_project(
    project_directory: Path, config_paths: list[Path] | None, config_assignments: list[str] | None, is_dry_run: bool
) -> None:
    """Prune every study in `project_directory`. Every sheet is read before the first file is deleted.

    `config_paths` and `config_assignments` are the values of --configfile and --config.
    """
    workflow_config = _load_project_config(project_directory, config_paths, config_assignments)
    try:
        os.chdir(project_directory)
    except OSError as error:
        reason = f"--directory cannot be entered ({error.strerror})"
        raise InputError(format_error(project_directory, reason)) from error
    scopes = _list_existing_scopes()
    if not is_dry_run:
        lock_results(str(scope.directory) for scope in scopes)

    stale_files, skip_messages = _search_scopes(scopes, workflow_config)
    if skip_messages and not stale_files:
        raise InputError(*skip_messages)
    delete_stale_files(stale_files, is_dry_run)
    for message in skip_messages:
        print(message)


def delete_stale_files(stale_files: dict[Path, StaleFiles], is_dry_run: bool = False) -> None:
    """Delete and print the stale files of each study directory. With `is_dry_run`, only print them."""
    paths = list(dict.fromkeys(path for files in stale_files.values() for path in files.derived_paths))
    paths.sort(key=lambda path: path.parent.name in RECORD_DIRECTORY_NAMES)
    for path in paths:
        if is_dry_run:
            print(f"Would delete {path}")
        else:
            print(f"Deleting {path}")
            _delete_path(path)
    print(f"{len(paths):,} files {'would be' if is_dry_run else 'were'} deleted.")
    for directory, files in stale_files.items():
        if not is_dry_run:
            delete_stale_entries(directory)
        for path in files.edited_paths:
            print(f"Kept {path}: its recording is no longer listed, but a coder saved it.")


def _load_project_config(
    project_directory: Path, config_paths: list[Path] | None, config_assignments: list[str] | None
) -> WorkflowConfig:
    """Return the config that a target would have with the same flags."""
    config_paths = config_paths or list(project_directory.glob(PROJECT_CONFIG_NAME))
    check_config_files(config_paths)
    try:
        overrides = ConfigSettings(config=parse_config(config_assignments), configfiles=config_paths).overwrite_config
    except (WorkflowError, ValueError, OSError) as error:
        raise InputError(f"config: {error}") from error
    return load_config({study.name: study.config_model for study in STUDIES}, overrides)


def _list_existing_scopes() -> list[PruneScope]:
    scopes = [PruneScope(study) for study in STUDIES]
    scopes += [PruneScope(study, is_new=True) for study in STUDIES if study.supports_prediction]
    return [scope for scope in scopes if scope.directory.is_dir()]


def _search_scopes(
    scopes: list[PruneScope], workflow_config: WorkflowConfig
) -> tuple[dict[Path, StaleFiles], list[str]]:
    """Return the stale files by directory, and a message for each scope that `workflow_config` does not describe."""
    stale_files = {}
    skip_messages = []
    for scope in scopes:
        study = scope.study
        section = workflow_config.sections[study.name].model_dump()
        if uses_demo(section, scope.is_new):
            if has_real_results(scope.directory):
                reason = "the config names no recordings for it; pass the study's config with --configfile"
                skip_messages.append(f"{scope.directory} was not pruned: {reason}")
            continue
        listing = read_listing(study, resolve_source(study, workflow_config, scope.is_new))
        if is_from_other_samples(scope, section, listing):
            advice = f"pass that config with --configfile, or run {study.name}_report first"
            skip_messages.append(f"{scope.directory} was not pruned: it was made from other samples; {advice}")
        else:
            stale_files[scope.directory] = find_stale_files(scope, listing)
    return stale_files, skip_messages


def _delete_path(path: Path) -> None:
    try:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()
    except OSError as error:
        raise InputError(format_error(path, f"it cannot be deleted ({error.strerror})")) from error
    if path.parent.name.startswith(LONG_BATCH_PREFIX):  # a directory that is named after the recording
        with suppress(OSError):  # it has further segments
            path.parent.rmdir()
