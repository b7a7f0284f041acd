"""Declare the emotion study."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from faceflow.analysis.bundle_policy import CONFUSION_COLUMNS, BundlePolicy
from faceflow.analysis.predictive import (
    MethodGroupSpec,
    build_predictive_analysis,
    estimate_figure_cost,
    get_step_settings,
    is_paper_enabled,
    reproduce_tables,
)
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
from faceflow.studies.emotion.captions import CAPTIONS
from faceflow.studies.emotion.config import EmotionConfig
from faceflow.studies.emotion.demo import list_demo_recordings, simulate_subject
from faceflow.studies.emotion.outcome import OUTCOME

if TYPE_CHECKING:
    from faceflow.analysis.dataset import ClipDataset
    from faceflow.analysis.methods import MethodGroup
    from faceflow.analysis.plan import StudyPlan
    from faceflow.analysis.prediction import Predictor
    from faceflow.bundles.packing import BundlePacker
    from faceflow.records import Record
    from faceflow.report.page import ReportPage


def _list_recordings(source: SampleSource) -> list[Row]:
    from faceflow.studies.emotion.samples import list_recordings

    return list_recordings(source)


def _extract_summaries(path: Path, record: Record, settings: Settings) -> dict[str, Any]:
    from faceflow.analysis.feature_extraction import extract_and_save_features
    from faceflow.studies.emotion.features.summaries import compute_features

    return extract_and_save_features(path, compute_features, record)


def _extract_histograms(path: Path, record: Record, settings: Settings) -> dict[str, Any]:
    from faceflow.analysis.feature_extraction import extract_and_save_features
    from faceflow.studies.emotion.features.histograms import compute_features

    return extract_and_save_features(path, partial(compute_features, settings=settings), record)


def _get_histogram_settings(plan: StudyPlan[EmotionConfig]) -> Settings:
    from faceflow.workflow.flow_settings import add_flow_settings

    return add_flow_settings({"flow": plan.config.paper_flow}, plan.config.paper_flow, plan.workflow_config)


def _is_histogram_enabled(plan: StudyPlan[EmotionConfig]) -> bool:
    """Return whether the paper's method is cross-validated and every recording has frames."""
    return plan.config.run_paper and not plan.is_new and not plan.has_exports


def _prepare_faceflow(clips: ClipDataset, settings: Settings) -> MethodGroup:
    from faceflow.studies.emotion.methods.faceflow import prepare_methods

    return prepare_methods(clips, settings)


def _prepare_baselines(clips: ClipDataset, settings: Settings) -> MethodGroup:
    from faceflow.studies.emotion.methods.baselines import prepare_methods

    return prepare_methods(clips)


def _prepare_paper(clips: ClipDataset, settings: Settings) -> MethodGroup:
    from faceflow.studies.emotion.methods.paper import prepare_methods

    return prepare_methods(clips)


def _load_predictor() -> Predictor:
    from faceflow.studies.emotion.predictor import PREDICTOR

    return PREDICTOR


def _draw_figures(job: Job) -> None:
    from faceflow.analysis.results import PredictiveResults
    from faceflow.report.style import FigureWriter
    from faceflow.studies.emotion.figures import draw_figures

    results = PredictiveResults.from_job(job)
    draw_figures(results, FigureWriter(job.outputs["figures"], results.simulated))


def _build_page(job: Job) -> ReportPage:
    from faceflow.analysis.results import PredictiveResults
    from faceflow.studies.emotion.report import build_page

    return build_page(PredictiveResults.from_job(job), job.settings)


def _pack_bundle(packer: BundlePacker) -> dict[str, str]:
    """Pack the features, from which every method is refitted."""
    packer.pack_features()
    return {}


STUDY = Study(
    name="emotion",
    description="Which emotion, or condition of your own, does a clip show?",
    config_model=EmotionConfig,
    sample_schema=SampleSchema(
        example_row={"subject": "ann", "recording": "clips/ann-1.mp4", "label": "happy"},
        list_recordings=_list_recordings,
        target_column=OUTCOME.column,
    ),
    # Fixed, so that a saved model's features have the same meaning in every project. No measure is required: the
    # summaries use blendshapes where the tracker gives them, and flow alone otherwise.
    tracking=TrackingRequirements(
        crops={"width": 96, "height": 96, "margin": 1.15},
        flow={"method": "dis", "gap_frames": 1, "cell_pixels": 4},
    ),
    feature_extractors=(
        FeatureExtractor("summaries", _extract_summaries),
        FeatureExtractor(
            "histograms",
            _extract_histograms,
            get_settings=_get_histogram_settings,
            is_enabled=_is_histogram_enabled,
            uses_flow=False,
            estimate_flow_load=lambda settings: 5,  # its crops have 240 x 320 pixels
        ),
    ),
    analysis=build_predictive_analysis(
        OUTCOME,
        method_groups=(
            MethodGroupSpec("faceflow", _prepare_faceflow),
            MethodGroupSpec("baselines", _prepare_baselines),
            MethodGroupSpec("paper", _prepare_paper, is_enabled=is_paper_enabled),
        ),
        load_predictor=_load_predictor,
    ),
    report=ReportSpec(
        build_page=_build_page,
        draw_figures=_draw_figures,
        captions=CAPTIONS,
        get_page_settings=lambda plan: plan.select_settings("seed", "paper_flow", "permutations"),
        estimate_cost=estimate_figure_cost,
    ),
    bundle_policy=BundlePolicy(
        tables=("metrics", "predictions", "people", "folds"),
        columns=("label", "accuracy", "balanced_accuracy", "feature", "correlation", *CONFUSION_COLUMNS),
        pack=_pack_bundle,
        get_step_settings=get_step_settings,
        reproduce=reproduce_tables,
        version_1_tables=("folds",),
        version_1_methods=("paper", "paper_max", "paper_bayes", "paper_bayes_max"),
    ),
    demo=Demo(list_demo_recordings, simulate_subject),
    example_setting="run_paper: true",
)
