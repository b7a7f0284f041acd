"""The declaration of the spotting study."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from faceflow.analysis.bundle_policy import TRAINING_COLUMNS, BundlePolicy, build_step_settings
from faceflow.analysis.plan import StudyPlan
from faceflow.analysis.predictive import estimate_figure_cost
from faceflow.analysis.step import Cost, Job, Settings, Step, name_tables
from faceflow.analysis.study import Analysis, Demo, ReportSpec, Row, SampleSchema, SampleSource, Study
from faceflow.studies.spotting.captions import CAPTIONS
from faceflow.studies.spotting.config import SpottingConfig
from faceflow.studies.spotting.constants import UNANNOTATED_FOLD_NAME
from faceflow.studies.spotting.pipeline import (
    APPLY_SOFTNET_STEP,
    MOVEMENT_EXTRACTOR,
    SAVED_SOFTNET_FIT,
    SOFTNET_EXTRACTOR,
    TRACKING,
    estimate_collection_cost,
    get_collection_inputs,
    get_softnet_inputs,
    get_training_settings,
    list_saved_models,
    simulate_subject,
)

if TYPE_CHECKING:
    from faceflow.bundles.packing import BundlePacker
    from faceflow.report.page import ReportPage

Plan = StudyPlan[SpottingConfig]

TABLES = ("metrics", "events", "predictions", "precision_recall", "tuning", "training", "left_out")
BUNDLED_TABLES = ("metrics", "events", "predictions", "precision_recall", "tuning", "training", "folds")
ELAN_MANIFEST = "work/elan/all.json"
SOFTNET_FOLD_FIT = "work/paper/{fold}.h5"


def _list_recordings(source: SampleSource) -> list[Row]:
    from faceflow.studies.spotting.samples import list_recordings

    return list_recordings(source)


def _list_demo_recordings(source: SampleSource) -> list[Row]:
    from faceflow.studies.spotting.demo import list_demo_recordings

    return list_demo_recordings(source)


def _collect_features(job: Job) -> None:
    from faceflow.studies.spotting.feature_store import write_feature_store

    write_feature_store(job)


def _train_softnet(job: Job) -> None:
    from faceflow.studies.spotting.methods.softnet.spotter import train_fold

    train_fold(job)


def _score_methods(job: Job) -> None:
    from faceflow.studies.spotting.scoring import write_result_tables

    write_result_tables(job)


def _export_elan_files(job: Job) -> None:
    from faceflow.studies.spotting.elan_export import export_elan_files

    export_elan_files(job)


def _draw_figures(job: Job) -> None:
    from faceflow.studies.spotting.figures import draw_figures

    draw_figures(job)


def _build_page(job: Job) -> ReportPage:
    from faceflow.studies.spotting.report import build_page

    return build_page(job)


def _pack_features(packer: BundlePacker) -> dict[str, str]:
    from faceflow.studies.spotting.bundle import pack_features

    return pack_features(packer)


def _reproduce_tables(job: Job) -> None:
    _score_methods(replace(job, settings={"seed": job.settings["settings"]["seed"]}))


def _is_softnet_enabled(plan: Plan) -> bool:
    """Return whether SOFTNet is requested, and is either saved or can be trained and tested on different subjects."""
    subjects_with_movements = {row["subject"] for row in plan.rows if row.get("annotations")}
    return plan.config.run_paper and (bool(plan.config.model) or len(subjects_with_movements) > 1)


def _get_fit_paths(plan: Plan) -> list[str]:
    """Return the one fit of a saved SOFTNet; or else a fit for each fold, and one that is trained on all subjects."""
    if not _is_softnet_enabled(plan):
        return []
    if plan.config.model:
        return plan.get_paths(SAVED_SOFTNET_FIT)
    # A recording counts as annotated even if its events file lists no movement.
    annotated_subjects = {row["subject"] for row in plan.rows if "annotations" in row}
    fold_count = min(plan.config.folds, len(annotated_subjects))
    folds = (*range(1, fold_count + 1), UNANNOTATED_FOLD_NAME)
    return plan.get_paths(*(SOFTNET_FOLD_FIT.format(fold=fold) for fold in folds))


def _get_collection_settings(plan: Plan) -> Settings:
    return {"source": plan.source, "fingerprint": plan.fingerprint, **plan.select_settings("folds", "seed")}


def _get_page_settings(plan: Plan) -> Settings:
    return plan.select_settings("run_paper", "model", "seed")


def _estimate_training_cost(plan: Plan) -> Cost:
    return Cost(500 + 2e-4 * plan.frame_count, 10 + 3e-4 * plan.config.paper.epochs * plan.frame_count)


STEPS: tuple[Step[SpottingConfig], ...] = (
    Step(
        name="collect_features",
        run=_collect_features,
        outputs={"features": "features.h5", "folds": "folds.tsv"},
        get_inputs=get_collection_inputs,
        get_settings=_get_collection_settings,
        estimate_cost=estimate_collection_cost,
    ),
    Step(
        name="train_softnet",
        run=_train_softnet,
        outputs={"fit": SOFTNET_FOLD_FIT, "model": "models/softnet_{fold}.safetensors"},
        get_inputs=get_softnet_inputs,
        get_settings=get_training_settings,
        estimate_cost=_estimate_training_cost,
        uses_torch=True,
    ),
    APPLY_SOFTNET_STEP,
    Step(
        name="score",
        run=_score_methods,
        outputs=name_tables(*TABLES),
        get_inputs=lambda plan: {"features": plan.get_paths("features.h5"), "fits": _get_fit_paths(plan)},
        get_settings=lambda plan: plan.select_settings("seed"),
        estimate_cost=lambda plan: Cost(250 + 2e-5 * plan.frame_count, 10 + 2e-4 * plan.frame_count),
    ),
    Step(
        name="export_elan",
        run=_export_elan_files,
        outputs={"manifest": ELAN_MANIFEST},
        get_inputs=lambda plan: {
            "events": plan.get_paths("events.tsv"),
            "manifests": plan.get_manifest_paths("movements"),
            "fits": _get_fit_paths(plan),
        },
        estimate_cost=lambda plan: Cost(200 + 2e-5 * plan.frame_count, 3 + 1e-5 * plan.frame_count),
    ),
)

STUDY = Study[SpottingConfig](
    name="spotting",
    description="Every brief facial movement in long recordings",
    config_model=SpottingConfig,
    sample_schema=SampleSchema(
        example_row={"subject": "ann", "recording": "videos/ann.mp4", "events": ""},
        list_recordings=_list_recordings,
    ),
    tracking=TRACKING,
    feature_extractors=(MOVEMENT_EXTRACTOR, replace(SOFTNET_EXTRACTOR, is_enabled=_is_softnet_enabled)),
    analysis=Analysis(
        steps=STEPS,
        tables=TABLES,
        get_fit_paths=_get_fit_paths,
        list_other_results=lambda plan: ("features.h5", "folds.tsv", ELAN_MANIFEST),
    ),
    report=ReportSpec(
        build_page=_build_page,
        draw_figures=_draw_figures,
        captions=CAPTIONS,
        get_page_settings=_get_page_settings,
        estimate_cost=estimate_figure_cost,
    ),
    bundle_policy=BundlePolicy(
        tables=BUNDLED_TABLES,
        columns=(
            *("onset", "apex", "offset", "duration", "score", "region", "size", "asymmetry", "time", "outcome"),
            *("annotated_onset", "annotated_duration", "threshold", "tp", "fp", "fn", "precision", "recall"),
            *("training_people", "micro_threshold", "macro_threshold", "micro_stretch", "macro_stretch"),
            *("floor", "p", *TRAINING_COLUMNS),
        ),
        pack=_pack_features,
        get_step_settings=lambda plan: build_step_settings(
            paper=get_training_settings(plan), report=_get_page_settings(plan)
        ),
        reproduce=_reproduce_tables,
        version_1_tables=BUNDLED_TABLES,
        version_1_methods=("clock", "faceflow", "paper"),
    ),
    demo=Demo(list_recordings=_list_demo_recordings, simulate=simulate_subject),
    example_setting="run_paper: true",
    list_extra_inputs=list_saved_models,
)
