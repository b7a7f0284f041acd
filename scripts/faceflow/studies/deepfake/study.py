"""Declare the deepfake study."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from faceflow.analysis.bundle_policy import ROC_COLUMNS, TRAINING_COLUMNS, BundlePolicy, build_step_settings
from faceflow.analysis.predictive import estimate_figure_cost, is_paper_enabled
from faceflow.analysis.step import Job, Settings
from faceflow.analysis.study import (
    Demo,
    FeatureExtractor,
    ReportSpec,
    Row,
    SampleSchema,
    SampleSource,
    Study,
    TrackingRequirements,
)
from faceflow.studies.deepfake.captions import CAPTIONS
from faceflow.studies.deepfake.config import DeepfakeConfig
from faceflow.studies.deepfake.crop_layout import CROP_PIXELS, CROP_SETTINGS, FLOW_SETTINGS
from faceflow.studies.deepfake.steps import ANALYSIS, get_convlstm_settings, get_scoring_settings, reproduce_tables
from faceflow.workflow.flow_settings import add_flow_settings

if TYPE_CHECKING:
    from faceflow.analysis.plan import StudyPlan
    from faceflow.bundles.packing import BundlePacker
    from faceflow.report.page import ReportPage


def _list_recordings(source: SampleSource) -> list[Row]:
    from faceflow.studies.deepfake.samples import list_recordings

    return list_recordings(source)


def _list_demo_recordings(source: SampleSource) -> list[Row]:
    from faceflow.studies.deepfake.demo import list_demo_recordings

    return list_demo_recordings(source)


def _simulate_subject(directory: Path, rows: list[Row], seed: int) -> None:
    from faceflow.studies.deepfake.demo import simulate_subject

    simulate_subject(directory, rows, seed)


def _extract_cues(path: Path, record: dict[str, Any], settings: Settings) -> dict[str, Any]:
    from faceflow.analysis.feature_extraction import extract_and_save_features
    from faceflow.studies.deepfake.features.windows import extract_window_features

    return extract_and_save_features(path, extract_window_features, record)


def _extract_sequences(path: Path, record: dict[str, Any], settings: Settings) -> dict[str, Any]:
    from faceflow.studies.deepfake.features.sequences import write_sequences

    return write_sequences(path, record, settings)


def _draw_figures(job: Job) -> None:
    from faceflow.report.style import FigureWriter
    from faceflow.studies.deepfake.figures import draw_figures
    from faceflow.studies.deepfake.results import DeepfakeResults

    results = DeepfakeResults.from_job(job)
    draw_figures(results, FigureWriter(job.outputs["figures"], results.simulated))


def _build_page(job: Job) -> ReportPage:
    from faceflow.studies.deepfake.report import build_page
    from faceflow.studies.deepfake.results import DeepfakeResults

    return build_page(DeepfakeResults.from_job(job), job.settings)


def _pack_bundle(packer: BundlePacker) -> dict[str, str]:
    from faceflow.studies.deepfake.bundle import pack_bundle

    return pack_bundle(packer)


def _get_sequence_settings(plan: StudyPlan[DeepfakeConfig]) -> Settings:
    settings = {key: plan.settings["paper"][key] for key in ("flow", "size", "face_crop", "clips")}
    return add_flow_settings(settings, settings["flow"], plan.workflow_config)


def _get_page_settings(plan: StudyPlan[DeepfakeConfig]) -> Settings:
    return plan.select_settings("paper", "seed", "permutations")


def _get_bundle_step_settings(plan: StudyPlan[DeepfakeConfig]) -> dict[str, Settings]:
    return build_step_settings(
        paper=get_convlstm_settings(plan), score=get_scoring_settings(plan), report=_get_page_settings(plan)
    )


STUDY = Study(
    name="deepfake",
    description="Is a video real or manipulated?",
    config_model=DeepfakeConfig,
    sample_schema=SampleSchema(
        example_row={
            "subject": "ann",
            "recording": "clips/1.mp4",
            "label": "fake",
            "source_subject": "ben",
            "manipulation": "swap",
        },
        list_recordings=_list_recordings,
        target_column="label",
    ),
    example_setting="run_paper: true",
    demo=Demo(_list_demo_recordings, _simulate_subject),
    tracking=TrackingRequirements(crops=CROP_SETTINGS, flow=FLOW_SETTINGS),
    feature_extractors=(
        FeatureExtractor("cues", _extract_cues),
        FeatureExtractor(
            "sequences",
            _extract_sequences,
            get_settings=_get_sequence_settings,
            is_enabled=lambda plan: is_paper_enabled(plan) and not plan.is_new,
            estimate_flow_load=lambda settings: max(1, settings["size"] / CROP_PIXELS) ** 2,
        ),
    ),
    analysis=ANALYSIS,
    report=ReportSpec(
        build_page=_build_page,
        draw_figures=_draw_figures,
        captions=CAPTIONS,
        get_page_settings=_get_page_settings,
        estimate_cost=estimate_figure_cost,
    ),
    bundle_policy=BundlePolicy(
        tables=("metrics", "predictions", "accuracies", "grid", "training", "flow_fields", "folds"),
        columns=(
            *("source_subject", "manipulation", "label", "unseen", "withheld_from", "score", "predicted"),
            *("part", "accuracy", "balanced_accuracy", "learning_rate", "batch", "hidden", "chosen"),
            *("training_accuracy", "validation_accuracy", "flow", "x", "y", "right", "down", "cue", "auc"),
            *TRAINING_COLUMNS,
            *ROC_COLUMNS,
        ),
        pack=_pack_bundle,
        get_step_settings=_get_bundle_step_settings,
        reproduce=reproduce_tables,
        version_1_tables=("accuracies", "grid", "training", "flow_fields", "folds"),
        version_1_methods=("paper",),
    ),
)
