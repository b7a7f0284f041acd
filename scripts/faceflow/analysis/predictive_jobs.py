"""The functions that the steps of `build_predictive_analysis` run.

Each imports its dependencies in its body. Planning then stays fast, and a step reruns only when its own code changes.
"""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np

    from faceflow.analysis.dataset import ClipDataset
    from faceflow.analysis.design_checks import Design, DesignError, FindDesignErrors
    from faceflow.analysis.methods import MethodGroup
    from faceflow.analysis.outcome import Outcome
    from faceflow.analysis.prediction import Predictor
    from faceflow.analysis.step import Job, Settings


def find_design_errors(
    load_design: Callable[[], Design], subjects: np.ndarray, targets: np.ndarray
) -> list[DesignError]:
    """Call `find_errors` of the design that `load_design` returns."""
    return load_design().find_errors(subjects, targets)


def collect_features(job: Job) -> None:
    """Write features.h5: the subject, target and features of every usable recording."""
    from faceflow.analysis.dataset import save_clips
    from faceflow.analysis.feature_store import collect_recording_features, collect_table_features
    from faceflow.records import read_records_by_stage

    source = job.settings["source"]
    if source["is_table"]:
        table_path = Path(source["samples"]).expanduser()
        clips = collect_table_features(job.study, table_path, source["keep_columns"], source["is_new"])
    else:
        records = read_records_by_stage(job.inputs.get("manifests", []))
        clips = collect_recording_features(job.study.list_recordings(source), records, source["is_new"])
    save_clips(job.outputs["features"], clips)


def assign_folds(load_design: Callable[[], Design], job: Job) -> None:
    """Check that the usable recordings can be cross-validated, and write each one's fold to folds.tsv."""
    import pandas as pd

    from faceflow.analysis.dataset import load_clips
    from faceflow.analysis.design_checks import check_dataset_design
    from faceflow.report.tables import write_table

    design = load_design()
    clips = load_clips(job.get_input("features"))
    check_dataset_design(design.find_errors, Path(job.settings["samples"]), clips)
    protocol, folds = design.assign_folds(clips, job.settings)
    table = pd.DataFrame({"id": clips.id, "subject": clips.subject, "protocol": protocol, "fold": folds.test_fold + 1})
    write_table(job.outputs["folds"], table, clips.simulated)


def fit_methods(
    prepare: Callable[[ClipDataset, Settings], MethodGroup],
    outcome: Outcome,
    load_design: Callable[[], Design],
    job: Job,
) -> None:
    """Cross-validate a method group, and write its held-out outputs, its p values and its folds' models."""
    from faceflow.analysis.dataset import load_clips
    from faceflow.analysis.methods import fit_method_group
    from faceflow.analysis.permutation_tests import compute_method_p_values
    from faceflow.evaluation.splits import split_by_groups
    from faceflow.models.serialization import save_models
    from faceflow.report.tables import read_table
    from faceflow.storage import save_tree

    clips = load_clips(job.get_input("features"))
    folds = split_by_groups(read_table(job.get_input("folds"))["fold"].to_numpy())
    group = prepare(clips, job.settings)
    fit, models = fit_method_group(clips, group, folds, job.thread_count)
    fit["p_values"] = compute_method_p_values(clips, group, outcome, load_design(), job.settings, job.thread_count)
    save_tree(job.outputs["fit"], fit)
    metadata = {"settings": job.settings, "classes": clips.classes, "simulated": clips.simulated}
    save_models(job.outputs["models"], models, metadata)


def score_methods(outcome: Outcome, job: Job) -> None:
    """Write the held-out predictions, the metrics, the per-subject results and the exclusions."""
    from faceflow.analysis.results import PredictiveResults
    from faceflow.analysis.scoring import build_result_tables
    from faceflow.report.tables import write_tables

    results = PredictiveResults(job.directory, job.inputs["fits"], outcome)
    write_tables(job.outputs.values(), build_result_tables(results, job.settings["seed"]), results.simulated)


def fit_predictor(load_predictor: Callable[[], Predictor], find_errors: FindDesignErrors, job: Job) -> None:
    """Fit the study's predictor on all of its recordings, and save it."""
    from faceflow.analysis.dataset import load_clips
    from faceflow.analysis.design_checks import check_dataset_design
    from faceflow.analysis.prediction import save_predictor

    clips = load_clips(job.get_input("features"))
    check_dataset_design(find_errors, Path(job.settings["samples"]), clips)
    save_predictor(job.outputs["model"], load_predictor(), clips, job.settings["predictor"])


def predict_recordings(load_predictor: Callable[[], Predictor], outcome: Outcome, job: Job) -> None:
    """Write a prediction for each new recording, or the reason why it has none."""
    from faceflow.analysis.dataset import load_clips
    from faceflow.analysis.prediction import predict_clips
    from faceflow.report.tables import write_table

    clips = load_clips(job.get_input("features"))
    table, is_simulated = predict_clips(Path(job.settings["model"]), load_predictor(), outcome, clips)
    write_table(job.outputs["new_predictions"], table, is_simulated)
