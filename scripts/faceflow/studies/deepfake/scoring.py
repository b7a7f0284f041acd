"""Compute every method's held-out scores under every split scheme, and the result tables."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from faceflow.analysis.dataset import ClipDataset
from faceflow.analysis.step import Job, Settings
from faceflow.evaluation.cross_validation import predict_held_out
from faceflow.evaluation.labeled_rows import FitFunction, LabeledRows
from faceflow.evaluation.metrics import compute_accuracy, compute_balanced_accuracy
from faceflow.evaluation.splits import Folds
from faceflow.io.table_store import create_typed_table
from faceflow.models.serialization import save_models
from faceflow.models.training_history import build_training_table
from faceflow.report.tables import write_table
from faceflow.studies.deepfake.methods import baselines, faceflow
from faceflow.studies.deepfake.metrics import compute_metric_rows, compute_verdicts
from faceflow.studies.deepfake.permutation_test import compute_detector_p_values
from faceflow.studies.deepfake.results import METHOD_NAMES, UNTESTED, DeepfakeResults
from faceflow.studies.deepfake.splits import BY_SUBJECT, SplitScheme, read_scheme_folds
from faceflow.studies.deepfake.videos import build_video_table

_VIDEO_COLUMNS = ["id", "subject", "source_subject", "manipulation", "label", "fold"]  # of predictions.tsv


def write_scores(job: Job) -> None:
    """Write the result tables, and the fold models of the detectors that need no network."""
    results = DeepfakeResults.from_job(job)
    tables, models = build_result_tables(results, job.settings)
    save_models(job.outputs["models"], models, {"simulated": results.simulated})
    for name, table in tables.items():
        write_table(job.outputs[name], table, results.simulated)


def build_result_tables(results: DeepfakeResults, settings: Settings) -> tuple[dict[str, pd.DataFrame], dict[str, Any]]:
    """Return the tables by name, and each detector's models of the `by_subject` folds."""
    videos = build_video_table(results.clips)
    scheme_folds = read_scheme_folds(results.load_table("folds"))
    detectors = _prepare_detectors(results.clips, settings["seed"])
    prediction_tables = []
    metric_rows: list[dict[str, Any]] = []
    models = {}
    for scheme, folds in scheme_folds.items():
        log_odds = _collect_convlstm_log_odds(results, scheme, folds)
        for name, (fit_detector, rows) in detectors.items():
            log_odds[name], fold_models = predict_held_out(fit_detector, rows, folds)
            if scheme.protocol == BY_SUBJECT:
                models[name] = {f"fold{fold + 1}": model for fold, model in fold_models.items()}
        verdicts = {name: compute_verdicts(log_odds[name]) for name in METHOD_NAMES if name in log_odds}

        tested_videos = videos.assign(fold=folds.test_fold + 1)[folds.test_fold >= 0]
        for name, columns in verdicts.items():
            table = tested_videos[_VIDEO_COLUMNS].assign(**scheme.to_columns(), method=name, **columns)
            prediction_tables.append(table)

        p_values = compute_detector_p_values(videos, detectors, settings) if scheme.protocol == BY_SUBJECT else {}
        scores = {name: columns["score"] for name, columns in verdicts.items()}
        metric_rows += compute_metric_rows(
            tested_videos, scores, scheme.protocol, settings["seed"], scheme.unseen_manipulation, p_values
        )
    untested_videos = _list_untested_videos(videos, scheme_folds[SplitScheme(BY_SUBJECT)])
    tables = {
        "predictions": pd.concat(prediction_tables),
        "metrics": pd.DataFrame(metric_rows),
        "accuracies": _build_accuracy_table(results, videos["is_fake"].to_numpy()),
        "grid": _build_grid_table(results),
        "training": build_training_table([{"training": _collect_convlstm_rows(results, "training")}]),
        "left_out": pd.concat([pd.DataFrame(results.clips.exclusions), untested_videos]),
    }
    return tables, models


def _prepare_detectors(dataset: ClipDataset, seed: int) -> dict[str, tuple[FitFunction, LabeledRows]]:
    """Return the fit function and the rows of each detector that needs no network."""
    video_windows = dataset.get_feature_values("cues")
    cue_rows = dataset.to_labeled_rows(faceflow.compute_features(video_windows))
    file_rows = dataset.to_labeled_rows(baselines.compute_features(video_windows))
    return {
        "faceflow": (partial(faceflow.fit_model, len(dataset.classes), seed), cue_rows),
        "codec": (partial(baselines.fit_model, seed), file_rows),
    }


def _collect_convlstm_log_odds(results: DeepfakeResults, scheme: SplitScheme, folds: Folds) -> dict[str, np.ndarray]:
    """Return the tested videos' log odds under the key `paper`, or nothing if the ConvLSTM did not run on `scheme`."""
    job_names = [scheme.get_job_name(fold) for fold, _, _ in folds.iter_splits()]
    if job_names[0] not in results.convlstm_fits:
        return {}
    scores = pd.concat(results.convlstm_fits[job_name]["scores"] for job_name in job_names)
    return {"paper": scores[scores["part"] == "test"].sort_values("video")["log_odds"].to_numpy()}


def _collect_convlstm_rows(results: DeepfakeResults, table_name: str) -> list[dict[str, Any]]:
    """Return the rows of every fold's table `table_name`, with a `fold` column."""
    return [row | {"fold": job_name} for job_name, fit in results.convlstm_fits.items() for row in fit[table_name]]


def _build_grid_table(results: DeepfakeResults) -> pd.DataFrame:
    rows = _collect_convlstm_rows(results, "grid")
    return create_typed_table(
        rows, fold=str, learning_rate=float, batch=int, hidden=int, validation_loss=float, chosen=bool
    )


def _build_accuracy_table(results: DeepfakeResults, is_fake: np.ndarray) -> pd.DataFrame:
    """Return the paper's table for each fold: the ConvLSTM's training, validation and test accuracy."""
    rows = []
    for job_name, fit in results.convlstm_fits.items():
        for partition, scores in fit["scores"].groupby("part", sort=False):
            labels = is_fake[scores["video"]]
            predictions = scores["log_odds"].to_numpy() > 0
            weights = np.ones(len(scores))
            accuracy = float(compute_accuracy(labels, predictions, weights))
            balanced_accuracy = float(compute_balanced_accuracy(labels, predictions, weights))
            rows.append((job_name, partition, len(scores), accuracy, balanced_accuracy))
    return create_typed_table(rows, fold=str, part=str, n=int, accuracy=float, balanced_accuracy=float)


def _list_untested_videos(videos: pd.DataFrame, folds: Folds) -> pd.DataFrame:
    """Return the rows of left_out.tsv for the videos that no fold tests."""
    spans_two_folds = (~folds.training_mask).sum(axis=1) > 1
    reasons = np.where(
        spans_two_folds,
        "Its two people are in different folds.",
        "Its fold's training people lack either real or fake videos.",
    )
    return videos[["id", "subject"]].assign(what=UNTESTED, why=reasons)[folds.test_fold < 0]
