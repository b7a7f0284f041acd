"""The declaration of the ADOS study. Its videos are tracked, and its events spotted, as in the spotting study."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from faceflow.analysis.bundle_policy import TRAINING_COLUMNS, BundlePolicy, build_step_settings
from faceflow.analysis.plan import StudyPlan
from faceflow.analysis.predictive import estimate_figure_cost
from faceflow.analysis.step import Cost, Job, Settings, Step, name_tables
from faceflow.analysis.study import Analysis, Demo, ReportSpec, Row, SampleSchema, SampleSource, Study
from faceflow.studies.ados.captions import CAPTIONS
from faceflow.studies.ados.config import AdosConfig
from faceflow.studies.ados.methods.micron_bert import MAX_PAIRS_PER_EPOCH
from faceflow.studies.spotting.pipeline import (
    APPLY_SOFTNET_STEP,
    MOVEMENT_EXTRACTOR,
    SAVED_SOFTNET_FIT,
    SOFTNET_EXTRACTOR,
    TRACKING,
    estimate_collection_cost,
    get_collection_inputs,
    get_training_settings,
    list_saved_models,
    simulate_subject,
)

if TYPE_CHECKING:
    from faceflow.bundles.packing import BundlePacker
    from faceflow.report.page import ReportPage

Plan = StudyPlan[AdosConfig]

TABLES = ("metrics", "predictions", "people", "effects", "events", "training", "left_out")
PAIRS_FILE = "work/pairs.h5"
MICRON_BERT_FOLD_FIT = "work/paper/{fold}.h5"
CLASSIFIERS_FILE = "models/classifiers.safetensors"

# For the cost of training, by the network's size: a job's memory, and the time for each pair.
_MICRON_BERT_MEGABYTES = {"small": 600, "published": 7000}
_MICRON_BERT_SECONDS_PER_PAIR = {"small": 0.005, "published": 3.7}
_FRAMES_PER_PAIR = 30


def _list_recordings(source: SampleSource) -> list[Row]:
    from faceflow.studies.ados.samples import list_recordings

    return list_recordings(source)


def _list_demo_recordings(source: SampleSource) -> list[Row]:
    from faceflow.studies.ados.demo import list_demo_recordings

    return list_demo_recordings(source)


def _collect_features(job: Job) -> None:
    from faceflow.studies.ados.feature_store import write_feature_store

    write_feature_store(job)


def _collect_pairs(job: Job) -> None:
    from faceflow.studies.ados.methods.micron_bert.pairs import collect_pairs

    collect_pairs(job)


def _train_micron_bert(job: Job) -> None:
    from faceflow.studies.ados.methods.micron_bert.training import train_fold

    train_fold(job)


def _score_methods(job: Job) -> None:
    from faceflow.studies.ados.scoring import write_result_tables

    write_result_tables(job)


def _draw_figures(job: Job) -> None:
    from faceflow.studies.ados.figures import draw_figures

    draw_figures(job)


def _build_page(job: Job) -> ReportPage:
    from faceflow.studies.ados.report import build_page

    return build_page(job)


def _pack_features(packer: BundlePacker) -> dict[str, str]:
    from faceflow.studies.ados.bundle import pack_features

    return pack_features(packer)


def _reproduce_tables(job: Job) -> None:
    outputs = {"models": job.directory / CLASSIFIERS_FILE}
    _score_methods(replace(job, settings=job.settings["steps"]["score"], outputs=outputs))


def _is_softnet_enabled(plan: Plan) -> bool:
    return plan.config.run_paper and bool(plan.config.model)


def _get_fit_paths(plan: Plan) -> list[str]:
    """Return Micron-BERT's fit for each fold. An invalid design raises an InputError here, before any tracking."""
    from faceflow.studies.ados.scenes import select_scenes
    from faceflow.studies.ados.splits import count_folds

    scenes = select_scenes(Path(plan.config.samples), plan.rows, plan.settings)
    if not plan.config.run_paper:
        return []
    fold_count = count_folds(scenes, plan.config.folds)
    return plan.get_paths(*(MICRON_BERT_FOLD_FIT.format(fold=fold) for fold in range(1, fold_count + 1)))


def _get_pair_inputs(plan: Plan) -> dict[str, list[str]]:
    return {
        "manifests": plan.get_manifest_paths("movements"),
        "features": plan.get_paths("features.h5"),
        "softnet_fit": plan.get_paths(SAVED_SOFTNET_FIT) if _is_softnet_enabled(plan) else [],
    }


def _get_collection_settings(plan: Plan) -> Settings:
    design_settings = plan.select_settings("scenes", "positive_group", "folds", "seed")
    return {"source": plan.source, "fingerprint": plan.fingerprint, **design_settings}


def _get_scoring_settings(plan: Plan) -> Settings:
    return plan.select_settings("permutations", "seed")


def _get_page_settings(plan: Plan) -> Settings:
    return plan.select_settings("model", "paper", "permutations", "seed")


def _estimate_training_cost(plan: Plan) -> Cost:
    paper_config = plan.config.paper
    pair_count = plan.frame_count / _FRAMES_PER_PAIR
    # Each epoch draws a sample of the pairs, and feature extraction reads all of them.
    processed_count = paper_config.epochs * min(pair_count, MAX_PAIRS_PER_EPOCH) + pair_count
    seconds = 10 + _MICRON_BERT_SECONDS_PER_PAIR[paper_config.size] * processed_count
    return Cost(_MICRON_BERT_MEGABYTES[paper_config.size], seconds)


STEPS: tuple[Step[AdosConfig], ...] = (
    Step(
        name="collect_features",
        run=_collect_features,
        outputs={"features": "features.h5", "folds": "folds.tsv"},
        get_inputs=get_collection_inputs,
        get_settings=_get_collection_settings,
        estimate_cost=estimate_collection_cost,
    ),
    APPLY_SOFTNET_STEP,
    Step(
        name="collect_pairs",
        run=_collect_pairs,
        outputs={"pairs": PAIRS_FILE},
        get_inputs=_get_pair_inputs,
        get_settings=lambda plan: {"size": plan.config.paper.size},
        estimate_cost=lambda plan: Cost(250 + 2e-5 * plan.frame_count, 3 + 1e-4 * plan.frame_count),
    ),
    Step(
        name="train_micron_bert",
        run=_train_micron_bert,
        outputs={"fit": MICRON_BERT_FOLD_FIT, "model": "models/micron_bert_{fold}.safetensors"},
        get_inputs=lambda plan: {"features": plan.get_paths("features.h5"), "pairs": plan.get_paths(PAIRS_FILE)},
        get_settings=get_training_settings,
        estimate_cost=_estimate_training_cost,
        uses_torch=True,
    ),
    Step(
        name="score",
        run=_score_methods,
        outputs={**name_tables(*TABLES), "models": CLASSIFIERS_FILE},
        get_inputs=lambda plan: {"features": plan.get_paths("features.h5"), "fits": _get_fit_paths(plan)},
        get_settings=_get_scoring_settings,
        estimate_cost=lambda plan: Cost(250 + plan.recording_count, 20 + plan.recording_count),
    ),
)

STUDY = Study[AdosConfig](
    name="ados",
    description="Do those movements differ between two groups?",
    config_model=AdosConfig,
    sample_schema=SampleSchema(
        example_row={
            "subject": "ann",
            "recording": "videos/ann.mp4",
            "group": "control",
            "scene": "",
            "events": "scenes/ann.tsv",
        },
        list_recordings=_list_recordings,
        target_column="group",
    ),
    tracking=TRACKING,
    feature_extractors=(MOVEMENT_EXTRACTOR, replace(SOFTNET_EXTRACTOR, is_enabled=_is_softnet_enabled)),
    analysis=Analysis(steps=STEPS, tables=TABLES, get_fit_paths=_get_fit_paths),
    report=ReportSpec(
        build_page=_build_page,
        draw_figures=_draw_figures,
        captions=CAPTIONS,
        get_page_settings=_get_page_settings,
        estimate_cost=estimate_figure_cost,
    ),
    bundle_policy=BundlePolicy(
        tables=("metrics", "predictions", "people", "effects", "events", "training", "folds"),
        columns=(
            *("group", "scene", "score", "predicted", "measure", "mean_positive", "mean_other"),
            *("onset", "apex", "duration", "region", "size", "asymmetry"),
            *("seconds", "tracked", "events", "rate", "micro_share"),
            *("brows_rate", "nose_rate", "cheeks_rate", "mouth_rate", "chin_rate"),
            *("training_rebuilding", "validation_rebuilding", *TRAINING_COLUMNS),
        ),
        pack=_pack_features,
        get_step_settings=lambda plan: build_step_settings(
            paper=get_training_settings(plan), score=_get_scoring_settings(plan), report=_get_page_settings(plan)
        ),
        reproduce=_reproduce_tables,
        version_1_tables=("people", "effects", "events", "training", "folds"),
        version_1_methods=("faceflow", "paper"),
    ),
    demo=Demo(list_recordings=_list_demo_recordings, simulate=simulate_subject),
    example_setting="run_paper: true",
    list_extra_inputs=list_saved_models,
)
