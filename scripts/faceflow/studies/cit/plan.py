"""Derive the inputs, params and costs of the CIT's per-subject jobs from the study's plan."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from faceflow.analysis.step import Cost, Settings
from faceflow.io.discovery import is_video
from faceflow.storage import hash_values
from faceflow.studies.cit.methods import METHOD_GROUP_NAMES
from faceflow.studies.cit.paths import DEMO_SHEET_FILE
from faceflow.studies.cit.subject_rows import group_rows_by_subject
from faceflow.workflow.fingerprints import compute_file_fingerprint

if TYPE_CHECKING:
    from faceflow.analysis.plan import StudyPlan, TrackReference
    from faceflow.analysis.study import Row
    from faceflow.studies.cit.config import CitConfig

    CitPlan = StudyPlan[CitConfig]

VIDEO_TABLE_MEGABYTES = 100  # assumed for the table of a tracked video
MISSING_FILE_MEGABYTES = 10  # assumed for a file that does not exist yet

# By the name of a job, the method groups that it fits. The baselines take less time than starting a job does.
GROUPS_BY_FIT_JOB: dict[str, tuple[str, ...]] = {name: (name,) for name in METHOD_GROUP_NAMES if name != "baselines"}
GROUPS_BY_FIT_JOB["faceflow"] = ("faceflow", "baselines")


@cache
def get_subject_rows(plan: CitPlan) -> dict[str, list[Row]]:
    """Return the rows that determine how each subject's recordings are read, by safe name."""
    return group_rows_by_subject(plan.rows)


def get_subject_ids(plan: CitPlan) -> dict[str, str]:
    """Return each subject as the sample sheet writes it, by safe name."""
    return {row["safe_name"]: row["subject"] for row in plan.rows}


def get_sheet_path(plan: CitPlan) -> str:
    """Return the path of the sample sheet, or of the directory of saved interviews."""
    if plan.is_demo:
        return f"{plan.directory}/{DEMO_SHEET_FILE}"
    return str(Path(plan.source["samples"]).expanduser())


def compute_sheet_fingerprint(plan: CitPlan) -> str:
    """Return a fingerprint of the sample sheet. A directory's is that of its subjects, so other files rerun nothing."""
    if plan.is_demo:
        return ""  # the sheet is an input
    sheet_path = get_sheet_path(plan)
    if Path(sheet_path).is_dir():
        return hash_values(list(get_subject_rows(plan)))
    return compute_file_fingerprint(sheet_path)


def list_subject_files(plan: CitPlan, pattern: str) -> list[str]:
    """Return a `pattern` of `paths` for every subject, and for every method group if it has that field."""
    safe_names = get_subject_rows(plan)
    group_names = METHOD_GROUP_NAMES if "{group}" in pattern else ("",)
    return plan.get_paths(*(pattern.format(subject=name, group=group) for name in safe_names for group in group_names))


def list_source_paths(plan: CitPlan, safe_name: str) -> list[str]:
    """Return the paths of a subject's recordings and event logs."""
    return [row[key] for row in get_subject_rows(plan)[safe_name] for key in ("recording", "events") if row[key]]


def list_simulated_paths(plan: CitPlan, safe_name: str) -> list[str]:
    """Return the files of a subject that the workflow must simulate first."""
    return list_source_paths(plan, safe_name) if plan.is_demo else []


def list_track_manifests(plan: CitPlan, safe_name: str) -> list[str]:
    """Return the manifests of the batches that track a subject's videos."""
    return [track.manifest_path for track in _get_tracks(plan, safe_name).values()]


def build_reader_rows(plan: CitPlan, safe_name: str) -> list[Row]:
    """Return the `rows` argument of `read_subject`, in which a video's row has the path of its record as `track`."""
    tracks = _get_tracks(plan, safe_name)
    return [
        row | {"track": tracks[row["id"]].record_path} if row["id"] in tracks else row
        for row in get_subject_rows(plan)[safe_name]
    ]


def compute_source_fingerprints(plan: CitPlan, safe_name: str) -> list[str]:
    """Return the fingerprints of a subject's exports, event logs and tracks. The demo's files are inputs instead."""
    if plan.is_demo:
        return []
    file_paths = [path for path in list_source_paths(plan, safe_name) if not is_video(path)]
    track_fingerprints = [track.fingerprint for track in _get_tracks(plan, safe_name).values()]
    return [*map(compute_file_fingerprint, file_paths), *track_fingerprints]


def select_group_settings(plan: CitPlan, group_names: tuple[str, ...]) -> dict[str, Settings]:
    """Return the config section of each method group. Only `paper` draws random numbers, so only it gets the seed."""
    settings = {name: dict(plan.settings.get(name, {})) for name in group_names}
    if "paper" in settings:
        settings["paper"]["seed"] = plan.settings["seed"]
    return settings


def estimate_subject_megabytes(plan: CitPlan, safe_name: str) -> float:
    """Return the size of a subject's exports and event logs. A video counts as its table."""
    megabytes = 0.0
    for path in map(Path, list_source_paths(plan, safe_name)):
        if is_video(path):
            megabytes += VIDEO_TABLE_MEGABYTES
        elif path.is_file():
            megabytes += path.stat().st_size / 1e6
        else:
            megabytes += MISSING_FILE_MEGABYTES
    return megabytes


def estimate_reading_cost(plan: CitPlan, safe_name: str) -> Cost:
    """Return the cost of reading a subject's files."""
    input_megabytes = estimate_subject_megabytes(plan, safe_name)
    return Cost(200 + 4 * input_megabytes, 2 + 0.1 * input_megabytes)


def estimate_fitting_cost(plan: CitPlan, safe_name: str) -> Cost:
    """Return the cost of one job of GROUPS_BY_FIT_JOB."""
    input_megabytes = estimate_subject_megabytes(plan, safe_name)
    return Cost(350 + 2 * input_megabytes, 30 + 0.2 * input_megabytes)


def estimate_inference_cost(plan: CitPlan) -> Cost:
    """Return the cost of one subject's permutation test."""
    return Cost(300, 5 + plan.config.permutations / 1000)


def estimate_cohort_cost(fixed: Cost, per_subject: Cost, plan: CitPlan) -> Cost:
    """Return a cost that is linear in the number of subjects."""
    subject_count = len(get_subject_rows(plan))
    return Cost(
        fixed.megabytes + per_subject.megabytes * subject_count, fixed.seconds + per_subject.seconds * subject_count
    )


def _get_tracks(plan: CitPlan, safe_name: str) -> dict[str, TrackReference]:
    """Return the tracks of a subject's videos, by recording id."""
    recording_ids = sorted(row["id"] for row in get_subject_rows(plan)[safe_name])
    return {recording_id: plan.tracks[recording_id] for recording_id in recording_ids if recording_id in plan.tracks}
