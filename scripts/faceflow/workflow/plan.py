"""Build the plan of a study. Planning reads users' files, and writes nothing under results/."""

import math
from pathlib import Path
from typing import Any

from faceflow.analysis.plan import Batch, StudyPlan, VideoSize
from faceflow.analysis.step import ConfigT, Settings
from faceflow.analysis.study import Row, SampleSource, Study
from faceflow.config import FacesConfig, WorkflowConfig
from faceflow.errors import InputError, format_error
from faceflow.io.clip_discovery import needs_tracking
from faceflow.io.discovery import FACE_CHOICES, parse_face_choice
from faceflow.io.names import sanitize_name
from faceflow.records import Record
from faceflow.storage import hash_values
from faceflow.tracking.version import get_tracking_version
from faceflow.workflow.batching import batch_exports, batch_videos
from faceflow.workflow.fingerprints import compute_file_fingerprint, compute_file_fingerprints
from faceflow.workflow.flow_settings import add_flow_settings
from faceflow.workflow.source_hash import compute_source_hash
from faceflow.workflow.sources import read_model_metadata, resolve_source, uses_demo
from faceflow.workflow.video_sizes import read_video_sizes


def plan_study(study: Study[ConfigT], workflow_config: WorkflowConfig, is_new: bool = False) -> StudyPlan[ConfigT]:
    """Return the plan of the study's recordings or, with `is_new`, of its recordings to predict."""
    config = workflow_config.sections[study.name]
    assert isinstance(config, study.config_model)
    faces_config = workflow_config.faces
    source = resolve_source(study, workflow_config, is_new)
    listed_rows = study.list_recordings(source)
    rows = [row for row in listed_rows if "problem" not in row]

    requires_tracking = study.tracking.is_video or needs_tracking
    video_rows: list[Row] = []
    export_rows: list[Row] = []
    for row in rows:
        if requires_tracking(row["recording"]):
            video_rows.append(row)
        elif study.feature_extractors:
            export_rows.append(row)
    if study.tracking.is_video is None and not is_new:
        _check_frame_rates(rows, faces_config.folder_fps)
    tracking_settings = _build_tracking_settings(study, workflow_config, is_new, has_videos=bool(video_rows))

    fingerprints = _compute_fingerprints(study, source, video_rows + export_rows, workflow_config.seed)
    batches = _plan_video_batches(video_rows, fingerprints, faces_config, source["is_demo"])
    batches |= batch_exports([_build_export_record(row, fingerprints, faces_config, is_new) for row in export_rows])
    return StudyPlan(
        study=study,
        config=config,
        workflow_config=workflow_config,
        source=source,
        rows=rows,
        fingerprint=compute_file_fingerprint(source["samples"]) if source["is_table"] else hash_values(listed_rows),
        batches=batches,
        tracking_settings=tracking_settings,
        flow_settings=_build_flow_settings(study, workflow_config),
    )


def _check_frame_rates(rows: list[Row], default_fps: float) -> None:
    """Raise an InputError for each directory of frames or landmarks that has no frame rate."""
    if default_fps:
        return
    paths = (Path(row["recording"]) for row in rows if not row.get("fps"))
    directories = [path for path in paths if path.is_dir()]
    if directories:
        from faceflow.io.frame_numbers import MISSING_FPS_MESSAGE  # imports numpy

        raise InputError(*(format_error(directory, MISSING_FPS_MESSAGE) for directory in directories))


def _build_tracking_settings(
    study: Study[Any], workflow_config: WorkflowConfig, is_new: bool, has_videos: bool
) -> Settings:
    """Return everything besides the video and the choice of face that a track depends on."""
    faces_config = workflow_config.faces
    section = workflow_config.sections[study.name].model_dump()
    if is_new and section["model"]:
        # New recordings are tracked as the saved predictor's training recordings were.
        model_settings = read_model_metadata(study.name, section)["settings"]
        tracker = model_settings["tracker"]
        fps = model_settings["fps"]
    else:
        tracker = faces_config.tracker
        if tracker == "auto":
            tracker = "haar" if uses_demo(section) else "mesh"
        fps = min(filter(None, (faces_config.fps, section.get("fps"))), default=0)
    if has_videos and tracker == "haar" and study.tracking.measures:
        measures = " and ".join(study.tracking.measures)
        raise InputError(f"config: {study.name} needs {measures}, which faces.tracker haar does not give; use mesh")

    model_fingerprint = ""
    if has_videos and tracker == "mesh" and faces_config.model:
        model_path = Path(faces_config.model).expanduser()
        if not model_path.is_file():
            raise InputError(format_error(model_path, "faces.model names no such file"))
        model_fingerprint = compute_file_fingerprint(str(model_path))
    return {
        "tracker": tracker,
        "fps": fps,
        "crops": faces_config.crops.model_dump() if study.tracking.uses_faces_settings else study.tracking.crops,
        "model": model_fingerprint,
        "version": get_tracking_version(),
    }


def _build_flow_settings(study: Study[Any], workflow_config: WorkflowConfig) -> Settings | None:
    if not study.tracking.uses_faces_settings:
        return study.tracking.flow
    flow_config = workflow_config.faces.flow
    return add_flow_settings(flow_config.model_dump(), flow_config.method, workflow_config)


def _compute_fingerprints(study: Study[Any], source: SampleSource, rows: list[Row], seed: int) -> dict[str, str]:
    """Return the fingerprint of each recording by its path. A demo's is that of the simulation that will write it."""
    if not source["is_demo"] or study.demo is None:
        return compute_file_fingerprints(row["recording"] for row in rows)
    source_hash = compute_source_hash(study.demo.simulate)
    return {row["recording"]: hash_values(seed, source_hash, row) for row in rows}


def _plan_video_batches(
    rows: list[Row], fingerprints: dict[str, str], faces_config: FacesConfig, is_demo: bool
) -> dict[str, Batch]:
    default_face = parse_face_choice(str(faces_config.face))
    if default_face is None:
        raise InputError(f"config: faces.face must be {FACE_CHOICES}")
    records = [
        _build_record(row, fingerprints)
        | {
            "face": parse_face_choice(row.get("face", "")) or default_face,
            "fps": row.get("fps", faces_config.folder_fps) if Path(row["recording"]).is_dir() else 0,
            "simulated": row.get("simulated", False),
        }
        for row in rows
    ]
    if is_demo:  # its videos do not exist yet, and are not split into segments
        sizes = [VideoSize(row.get("plan", {}).get("seconds", 0)) for row in rows]
        return batch_videos(records, sizes, segment_seconds=math.inf)
    return batch_videos(records, read_video_sizes(records), faces_config.segment_seconds)


def _build_export_record(row: Row, fingerprints: dict[str, str], faces_config: FacesConfig, is_new: bool) -> Record:
    options = {key: row.get(key) for key in ("fps", "face_id", "sequence")}
    return _build_record(row, fingerprints) | options | {"folder_fps": faces_config.folder_fps, "is_new": is_new}


def _build_record(row: Row, fingerprints: dict[str, str]) -> Record:
    path = row["recording"]
    return {"name": row["id"], "id": sanitize_name(row["id"]), "path": path, "stamp": fingerprints[path]}
