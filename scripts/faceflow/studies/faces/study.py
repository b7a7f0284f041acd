"""Declare the faces study: tracking without an analysis, with a report for checking the tracks."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from faceflow.analysis.plan import StudyPlan
from faceflow.analysis.step import Cost, Job, Settings
from faceflow.analysis.study import Demo, FeatureExtractor, ReportSpec, Row, SampleSchema, Study, TrackingRequirements
from faceflow.config import FacesConfig
from faceflow.studies.faces.samples import list_demo_recordings, list_recordings

if TYPE_CHECKING:
    from faceflow.report.page import ReportPage


def _simulate_video(output_path: Path, rows: list[Row], seed: int) -> None:
    from faceflow.simulation.drawn_face import write_video
    from faceflow.simulation.faces_demo import render_demo_frames

    write_video(output_path, render_demo_frames(rows[0]["id"], seed))


def _draw_preview(output_path: Path, record: dict[str, Any], settings: Settings) -> dict[str, Any]:
    from faceflow.studies.faces.preview import write_preview

    if not record["tracked"]:
        return {}
    write_preview(output_path, record)
    return {"files": {"preview": str(output_path)}}


def _draw_overlay(output_path: Path, record: dict[str, Any], settings: Settings) -> dict[str, Any]:
    from faceflow.tracking.overlay import write_overlay

    write_overlay(output_path, record, Path(record["files"]["tracks"]))
    return {"files": {"overlay": str(output_path)}}


def _build_page(job: Job) -> ReportPage:
    from faceflow.records import read_records
    from faceflow.studies.faces.report import build_page
    from faceflow.studies.faces.results import sort_worst_first, write_result_tables

    records = sort_worst_first(read_records(*job.inputs["manifests"]))
    is_simulated = any(record["simulated"] for record in records)
    write_result_tables(job.directory, records, is_simulated)
    return build_page(records, job.settings, is_simulated)


def _get_page_settings(plan: StudyPlan[FacesConfig]) -> Settings:
    tracking_settings = {name: plan.tracking_settings[name] for name in ("tracker", "fps", "crops")}
    return tracking_settings | plan.select_settings("flow")


def _estimate_page_cost(plan: StudyPlan[FacesConfig]) -> Cost:
    return Cost(megabytes=150 + 0.02 * plan.recording_count, seconds=2 + 0.002 * plan.recording_count)


STUDY = Study(
    name="faces",
    description="Blendshapes, head pose, crops and flow from a directory of videos",
    config_model=FacesConfig,
    sample_schema=SampleSchema(
        example_row={"recording": "videos/ann.mp4", "face": "largest"},
        list_recordings=lambda source: list_recordings(Path(source["samples"]).expanduser()),
    ),
    # Every listed path is tracked, whatever its suffix, so that an unreadable one is reported.
    tracking=TrackingRequirements(uses_faces_settings=True, is_video=lambda path: True),
    feature_extractors=(
        FeatureExtractor("previews", _draw_preview, output_pattern="previews/{id}.jpg", seconds_per_frame=5e-4),
        FeatureExtractor(
            "overlays",
            _draw_overlay,
            is_enabled=lambda plan: plan.config.overlay,
            output_pattern="overlays/{id}.mp4",
            uses_flow=False,
            seconds_per_frame=0.06,  # at 1080p
        ),
    ),
    analysis=None,
    report=ReportSpec(
        build_page=_build_page,
        get_page_settings=_get_page_settings,
        estimate_cost=_estimate_page_cost,
        get_inputs=lambda plan: {"manifests": plan.get_manifest_paths("previews")},
        tables=("recordings", "gaps"),
    ),
    demo=Demo(list_recordings=list_demo_recordings, simulate=_simulate_video, writes_directory=False),
    example_setting="overlay: false",
)
