"""Declare the pain study."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from faceflow.analysis import predictive
from faceflow.analysis.bundle_policy import CONFUSION_COLUMNS, BundlePolicy
from faceflow.analysis.outcome import Outcome, decode_regression_outputs
from faceflow.analysis.predictive import MethodGroupSpec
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
from faceflow.studies.pain.captions import CAPTIONS
from faceflow.studies.pain.config import PainConfig

if TYPE_CHECKING:
    from faceflow.analysis.dataset import ClipDataset
    from faceflow.analysis.design_checks import Design
    from faceflow.analysis.methods import MethodGroup
    from faceflow.analysis.prediction import Predictor
    from faceflow.bundles.packing import BundlePacker
    from faceflow.report.page import ReportPage

PAPER_KEYS = ("selected_lndks_idx", "fit_by_bic", "n_kernels_GMM", "threshold_neutral", "weighted_samples", "seed")
OUTCOME = Outcome(
    column="vas",
    method_names={"faceflow": "faceflow", "paper": "paper", "clip_length": "clip length alone", "median": "median"},
    primary_metric="mae",
    constant_method="median",
    comparison_methods={"faceflow": ("paper", "clip_length", "median"), "paper": ("clip_length", "median")},
    build_prediction_columns=decode_regression_outputs,
)


def _list_recordings(source: SampleSource) -> list[Row]:
    from faceflow.studies.pain.samples import list_recordings

    return list_recordings(source)


def _list_demo_recordings(source: SampleSource) -> list[Row]:
    from faceflow.studies.pain.demo import list_demo_recordings

    return list_demo_recordings(source)


def _simulate_subject(directory: Path, rows: list[Row], seed: int) -> None:
    from faceflow.studies.pain.demo import simulate_subject

    simulate_subject(directory, rows, seed)


def _extract_landmarks(path: Path, record: dict[str, Any], settings: Settings) -> dict[str, Any]:
    from faceflow.analysis.feature_extraction import extract_and_save_features
    from faceflow.studies.pain.features.landmarks import extract_landmarks

    return extract_and_save_features(path, extract_landmarks, record)


def _prepare_faceflow(dataset: ClipDataset, settings: Settings) -> MethodGroup:
    from faceflow.studies.pain.methods.faceflow import prepare_methods

    return prepare_methods(dataset, settings)


def _prepare_baselines(dataset: ClipDataset, settings: Settings) -> MethodGroup:
    from faceflow.studies.pain.methods.baselines import prepare_methods

    return prepare_methods(dataset, settings)


def _prepare_paper(dataset: ClipDataset, settings: Settings) -> MethodGroup:
    from faceflow.studies.pain.methods.paper import prepare_methods

    return prepare_methods(dataset, settings)


def _load_design() -> Design:
    from faceflow.studies.pain.splits import DESIGN

    return DESIGN


def _load_predictor() -> Predictor:
    from faceflow.studies.pain.predictor import PREDICTOR

    return PREDICTOR


def _draw_figures(job: Job) -> None:
    from faceflow.analysis.results import PredictiveResults
    from faceflow.report.style import FigureWriter
    from faceflow.studies.pain.figures import draw_figures

    results = PredictiveResults.from_job(job)
    draw_figures(results, FigureWriter(job.outputs["figures"], results.simulated), job.settings)


def _build_page(job: Job) -> ReportPage:
    from faceflow.analysis.results import PredictiveResults
    from faceflow.studies.pain.report import build_page

    return build_page(PredictiveResults.from_job(job), job.settings)


def _pack_bundle(packer: BundlePacker) -> dict[str, str]:
    from faceflow.studies.pain.bundle import pack_bundle

    return pack_bundle(packer)


STUDY = Study(
    name="pain",
    description="How much pain did the person report?",
    config_model=PainConfig,
    sample_schema=SampleSchema(
        example_row={"subject": "ann", "recording": "clips/ann-1.mp4", "vas": "4"},
        list_recordings=_list_recordings,
        target_column="vas",
    ),
    example_setting="run_paper: true",
    demo=Demo(_list_demo_recordings, _simulate_subject),
    tracking=TrackingRequirements(measures=("landmarks",)),
    feature_extractors=(FeatureExtractor("landmarks", _extract_landmarks),),
    analysis=predictive.build_predictive_analysis(
        OUTCOME,
        method_groups=(
            MethodGroupSpec("faceflow", _prepare_faceflow, setting_keys=("seed", "permutations")),
            MethodGroupSpec("baselines", _prepare_baselines, setting_keys=("seed", "permutations")),
            MethodGroupSpec(
                "paper",
                _prepare_paper,
                setting_keys=(*PAPER_KEYS, "thresholds_neutral_to_test"),
                is_enabled=predictive.is_paper_enabled,
                max_threads=8,  # its folds are slow, and each needs little memory
            ),
        ),
        load_design=_load_design,
        fold_setting_keys=("cross_val_protocol", "seed"),
        load_predictor=_load_predictor,
    ),
    report=ReportSpec(
        build_page=_build_page,
        draw_figures=_draw_figures,
        captions=CAPTIONS,
        get_page_settings=lambda plan: plan.select_settings(*PAPER_KEYS, "permutations"),
        get_figure_settings=lambda plan: plan.select_settings("thresholds_neutral_to_test", "save_histo_figures"),
        estimate_cost=predictive.estimate_figure_cost,
    ),
    bundle_policy=BundlePolicy(
        tables=("metrics", "predictions", "people", "folds"),
        columns=(
            *("vas", "mae", "mae_faceflow", "mae_paper"),
            *("round", "kernels", "neutral", "C", "epsilon", "gamma"),
            *("threshold", "kernels_kept", r"kernel_\d+"),
            *CONFUSION_COLUMNS,
        ),
        pack=_pack_bundle,
        get_step_settings=predictive.get_step_settings,
        reproduce=predictive.reproduce_tables,
        version_1_tables=("folds",),
        version_1_methods=("faceflow", "paper", "clip_length"),
    ),
)
