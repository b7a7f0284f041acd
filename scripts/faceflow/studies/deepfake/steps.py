"""Declare the steps of the deepfake study, which has its own folds, scoring and predictions.

The study's declaration imports this module, so numerical libraries are imported inside the functions.
"""

from __future__ import annotations

from math import prod
from pathlib import Path
from typing import TYPE_CHECKING

from faceflow.analysis import predictive
from faceflow.analysis.predictive import FEATURES_PATH, FOLDS_PATH, PREDICTOR_PATH
from faceflow.analysis.step import Cost, Job, Settings, Step, name_tables
from faceflow.analysis.study import Analysis
from faceflow.studies.deepfake.config import DeepfakeConfig
from faceflow.workflow.flow_settings import add_flow_settings

if TYPE_CHECKING:
    import numpy as np

    from faceflow.analysis.design_checks import DesignError
    from faceflow.analysis.plan import StudyPlan
    from faceflow.analysis.prediction import Predictor

SCORE_TABLES = ("metrics", "predictions", "accuracies", "grid", "training", "left_out")
CONVLSTM_FIT_PATTERN = "work/paper/{fold}.h5"
LITEFLOWNET_MEGABYTES = 800


def get_convlstm_settings(plan: StudyPlan[DeepfakeConfig]) -> Settings:
    """Return the settings of one fold's training. `unseen_manipulations` only adds folds, so it retrains none."""
    return plan.settings["paper"] | plan.select_settings("seed") | {"unseen_manipulations": None}


def get_scoring_settings(plan: StudyPlan[DeepfakeConfig]) -> Settings:
    """Return the settings of the step `score`. Its permutation test assigns folds again."""
    return plan.select_settings("seed", "folds", "permutations")


def reproduce_tables(job: Job) -> None:
    """Run the step `score` on an unpacked bundle, whose manifest is `job.settings`."""
    outputs = {name: job.directory / path for name, path in SCORING_STEP.outputs.items()}
    SCORING_STEP.run(Job(job.study, job.directory, job.settings["steps"]["score"], job.inputs, outputs))


def _find_design_errors(subjects: np.ndarray, labels: np.ndarray) -> list[DesignError]:
    from faceflow.studies.deepfake.splits import find_design_errors

    return find_design_errors(subjects, labels)


def _load_predictor() -> Predictor:
    from faceflow.studies.deepfake.predictor import PREDICTOR

    return PREDICTOR


def _write_folds(job: Job) -> None:
    from faceflow.studies.deepfake.splits import write_folds

    write_folds(job)


def _train_fold(job: Job) -> None:
    from faceflow.studies.deepfake.convlstm.training import train_fold

    train_fold(job)


def _write_flow_fields(job: Job) -> None:
    from faceflow.studies.deepfake.flow_fields import write_flow_fields

    write_flow_fields(job)


def _write_scores(job: Job) -> None:
    from faceflow.studies.deepfake.scoring import write_scores

    write_scores(job)


def _write_predictions(job: Job) -> None:
    from faceflow.studies.deepfake.prediction import write_predictions

    write_predictions(job)


def _get_checked_fold_inputs(plan: StudyPlan[DeepfakeConfig]) -> dict[str, list[str]]:
    """Return the input `features`. Raise an InputError now, before hours of tracking, if there can be no folds."""
    from faceflow.studies.deepfake.splits import assign_scheme_folds
    from faceflow.studies.deepfake.videos import build_video_table

    inputs = predictive.get_checked_feature_inputs(_find_design_errors, plan)
    assign_scheme_folds(Path(plan.source["samples"]), build_video_table(plan.rows), plan.settings)
    return inputs


def _get_features_and_folds(plan: StudyPlan[DeepfakeConfig]) -> dict[str, list[str]]:
    return {"features": plan.get_paths(FEATURES_PATH), "folds": plan.get_paths(FOLDS_PATH)}


def _get_convlstm_fit_paths(plan: StudyPlan[DeepfakeConfig]) -> list[str]:
    from faceflow.studies.deepfake.splits import list_convlstm_jobs
    from faceflow.studies.deepfake.videos import build_video_table

    if not plan.config.run_paper:
        return []
    videos = build_video_table(plan.rows)
    job_names = list_convlstm_jobs(videos, plan.config.folds, plan.config.paper.unseen_manipulations)
    return plan.get_paths(*(CONVLSTM_FIT_PATTERN.format(fold=job_name) for job_name in job_names))


def _estimate_convlstm_cost(plan: StudyPlan[DeepfakeConfig]) -> Cost:
    """Return the cost of one fold if no grid point stops early."""
    paper = plan.config.paper
    batch_sizes = paper.batch if isinstance(paper.batch, list) else [paper.batch]
    grid_axes = (paper.learning_rate, paper.batch, paper.hidden)
    grid_point_count = prod(len(values) for values in grid_axes if isinstance(values, list))
    clip_count = min(paper.clips * plan.recording_count, plan.frame_count / 40)
    pass_count = grid_point_count * paper.epochs + 1  # the last pass scores the clips
    return Cost(
        megabytes=650 + 0.04 * paper.size**2 * max(batch_sizes),
        seconds=10 + 1.1e-4 * paper.size**2 * clip_count * pass_count,
    )


def _has_liteflownet(plan: StudyPlan[DeepfakeConfig]) -> bool:
    return bool(plan.workflow_config.faces.liteflownet.checkpoint)


def _get_flow_comparison_settings(plan: StudyPlan[DeepfakeConfig]) -> Settings:
    """Return the settings of each flow method that is compared besides OpenCV's, by its name."""
    return add_flow_settings({}, "liteflownet", plan.workflow_config) if _has_liteflownet(plan) else {}


FOLD_STEP = Step[DeepfakeConfig](
    name="assign_folds",
    run=_write_folds,
    outputs={"folds": FOLDS_PATH},
    get_inputs=_get_checked_fold_inputs,
    get_settings=lambda plan: plan.select_settings("folds", "seed") | {"samples": plan.source["samples"]},
    estimate_cost=lambda plan: Cost(200 + 0.01 * plan.recording_count, 3 + 0.001 * plan.recording_count),
    is_local=True,
)
TRAINING_STEP = Step[DeepfakeConfig](
    name="train_convlstm",
    run=_train_fold,
    outputs={"fit": CONVLSTM_FIT_PATTERN, "model": "models/convlstm_{fold}.safetensors"},
    get_inputs=lambda plan: _get_features_and_folds(plan) | {"manifests": plan.get_manifest_paths("sequences")},
    get_settings=get_convlstm_settings,
    estimate_cost=_estimate_convlstm_cost,
    uses_torch=True,
)
FLOW_COMPARISON_STEP = Step[DeepfakeConfig](
    name="compare_flows",
    run=_write_flow_fields,
    outputs=name_tables("flow_fields"),
    # The folds are an input because their step checks that there is a real and a fake video.
    get_inputs=lambda plan: _get_features_and_folds(plan) | {"manifests": plan.get_manifest_paths("cues")},
    get_settings=_get_flow_comparison_settings,
    estimate_cost=lambda plan: Cost(250 + (LITEFLOWNET_MEGABYTES if _has_liteflownet(plan) else 0), 20),
)
SCORING_STEP = Step[DeepfakeConfig](
    name="score",
    run=_write_scores,
    outputs=name_tables(*SCORE_TABLES) | {"models": "models/detectors_folds.safetensors"},
    get_inputs=lambda plan: _get_features_and_folds(plan) | {"fits": _get_convlstm_fit_paths(plan)},
    get_settings=get_scoring_settings,
    estimate_cost=lambda plan: Cost(250 + 0.03 * plan.recording_count, 15 + 0.02 * plan.recording_count),
)
ANALYSIS = Analysis[DeepfakeConfig](
    steps=(
        predictive.build_collection_step(streamed_extractors=("sequences",)),
        FOLD_STEP,
        TRAINING_STEP,
        FLOW_COMPARISON_STEP,
        SCORING_STEP,
        predictive.build_predictor_step(_load_predictor, _find_design_errors),
        predictive.build_prediction_step(
            _write_predictions, name_tables("new_predictions", "new_timeline", "new_metrics"), setting_keys=("seed",)
        ),
    ),
    tables=(*SCORE_TABLES, "flow_fields"),
    get_fit_paths=_get_convlstm_fit_paths,
    list_other_results=lambda plan: (FEATURES_PATH, FOLDS_PATH, PREDICTOR_PATH),
    supports_prediction=True,
)
