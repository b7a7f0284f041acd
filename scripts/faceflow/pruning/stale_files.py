"""Find everything in a study's results that was derived from recordings and subjects that it no longer lists."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from faceflow import storage
from faceflow.analysis.listing import Listing, read_result_listing
from faceflow.analysis.step import Settings
from faceflow.analysis.study import SampleSource, Study
from faceflow.io.elan_writer import is_unedited
from faceflow.pruning.log_files import list_log_files
from faceflow.pruning.pooled_files import is_bundle_stale, list_pooled_files, list_table_paths
from faceflow.pruning.recording_files import find_unlisted_ids, list_elan_files, list_recording_files
from faceflow.pruning.scope import PruneScope, read_listing
from faceflow.pruning.snakemake_files import list_snakemake_files


@dataclass(frozen=True)
class StaleFiles:
    """What `faceflow prune` deletes, and what it keeps because a coder saved it."""

    derived_paths: list[Path]
    edited_paths: list[Path]


def has_stale_files(study: Study[Any], source: SampleSource) -> bool:
    """Return whether `faceflow prune` would delete any file. Raise an InputError if `source` has an error."""
    scope = PruneScope(study, source["is_new"])
    return bool(find_stale_files(scope, read_listing(study, source)).derived_paths)


def find_stale_files(scope: PruneScope, listing: Listing) -> StaleFiles:
    """Return the files of `scope` that hold data which `listing` lacks. Nothing is deleted."""
    directory = scope.directory
    is_cohort_stale = not all(listing.contains_all(read_result_listing(path)) for path in _get_cohort_paths(scope))
    recording_ids = find_unlisted_ids(directory, listing)
    unlisted_names = set(recording_ids)
    elan_paths = list_elan_files(directory, recording_ids)
    edited_paths = [path for path in elan_paths if not is_unedited(path)]

    paths = set(elan_paths).difference(edited_paths)
    paths.update(list_recording_files(scope, recording_ids))
    if scope.study.find_stale_subjects:
        stale_subjects = scope.study.find_stale_subjects(listing, is_cohort_stale)
        unlisted_names.update(stale_subjects.names)
        paths.update(stale_subjects.paths)
    paths.update(list_log_files(scope, unlisted_names))
    if is_bundle_stale(directory):
        paths.add(directory / "bundle.zip")
    if is_cohort_stale:
        paths.update(list_pooled_files(scope))
    elif paths or not listing.contains_all(read_result_listing(list_table_paths(scope)[0])):
        paths.update(_list_outdated_pooled_files(scope))

    paths.update([storage.get_partial_directory(path) for path in paths])
    paths.update(list(list_snakemake_files(directory, unlisted_names, paths)))
    return StaleFiles(sorted(filter(Path.exists, paths)), sorted(edited_paths))


def is_from_other_samples(scope: PruneScope, section: Settings, listing: Listing) -> bool:
    """Return whether the results were made from another sample sheet than the config `section` names."""
    if scope.is_new:
        return False
    provenance = storage.read_json_cache(scope.directory / "provenance.json")
    if provenance:
        recorded_section = provenance["settings"][scope.study.name]
        for key in ("samples", "features"):
            if (recorded_section.get(key) or "") != Path(section.get(key) or "").name:
                return True
    result_listing = read_result_listing(_get_cohort_paths(scope)[0])
    return result_listing != Listing() and not listing.contains_any(result_listing)


def _list_outdated_pooled_files(scope: PruneScope) -> list[Path]:
    """Return the pooled files that the latest run did not write again, and that so still hold the unlisted data."""
    cohort_path = _get_cohort_paths(scope)[0]
    cohort_time_ns = cohort_path.stat().st_mtime_ns if cohort_path.exists() else math.inf
    return [path for path in list_pooled_files(scope) if path.stat().st_mtime_ns < cohort_time_ns]


def _get_cohort_paths(scope: PruneScope) -> list[Path]:
    """Return the files that list what all other pooled files were made from. The first is written first."""
    inputs_path = scope.directory / "inputs.tsv"
    analysis = scope.study.analysis
    if analysis is None:
        return [inputs_path]
    cohort_path = scope.directory / analysis.cohort_file
    if scope.study.find_stale_subjects:  # its cohort file lists subjects, and not their recordings
        return [cohort_path, inputs_path]
    return [cohort_path]
