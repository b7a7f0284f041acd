"""Score new videos with a saved detector."""

from pathlib import Path

import numpy as np
import pandas as pd

from faceflow.analysis.bundle_policy import METRIC_COLUMNS
from faceflow.analysis.dataset import ClipDataset, load_clips
from faceflow.analysis.input_limits import find_range_violations
from faceflow.analysis.prediction import add_prediction_notes, load_predictor
from faceflow.analysis.step import Job
from faceflow.report.tables import write_tables
from faceflow.studies.deepfake.features.columns import CUE_COLUMNS, TIME_COLUMNS, TIME_NAMES
from faceflow.studies.deepfake.input_limits import INPUT_LIMITS, find_unstable_verdicts
from faceflow.studies.deepfake.methods import faceflow
from faceflow.studies.deepfake.metrics import compute_metric_rows, compute_verdicts
from faceflow.studies.deepfake.predictor import PREDICTOR
from faceflow.studies.deepfake.videos import SUBJECT_COLUMNS, build_video_table


def write_predictions(job: Job) -> None:
    """Write new_predictions.tsv, new_timeline.tsv and new_metrics.tsv."""
    dataset = load_clips(job.get_input("features"))
    tables, is_simulated = build_prediction_tables(Path(job.settings["model"]), dataset, job.settings["seed"])
    write_tables(job.outputs.values(), tables, is_simulated)


def build_prediction_tables(model_path: Path, dataset: ClipDataset, seed: int) -> tuple[dict[str, pd.DataFrame], bool]:
    """Return the tables by name, and whether the model's training data or `dataset` is simulated."""
    model, video_windows, metadata = load_predictor(model_path, PREDICTOR, dataset)
    log_odds = model.predict(faceflow.compute_features(video_windows)) if video_windows else np.zeros(0)

    # A video outside the model's range has no score. One with an unstable verdict has a score but no verdict.
    range_violations = find_range_violations(dataset, INPUT_LIMITS, metadata)
    has_score = range_violations == ""
    reasons = np.where(has_score, find_unstable_verdicts(dataset, log_odds, metadata), range_violations)
    videos = build_video_table(dataset).assign(**compute_verdicts(log_odds))
    videos["score"] = videos["score"].where(has_score)
    videos["predicted"] = videos["predicted"].where(reasons == "")

    scored_windows = {dataset.id[index]: video_windows[index] for index in np.flatnonzero(has_score)}
    predictions = videos[["id", "subject", "label", "score", "predicted"]]
    tables = {
        "new_predictions": add_prediction_notes(predictions, dataset, reasons),
        "new_timeline": _build_timeline(model, scored_windows),
        "new_metrics": _build_metrics(videos[has_score & (videos["label"] != "")], seed),
    }
    return tables, metadata["simulated"] or dataset.simulated


def _build_timeline(model: faceflow.Model, windows_by_id: dict[str, np.ndarray]) -> pd.DataFrame:
    """Return the score of each window."""
    tables = [pd.DataFrame()]  # `concat` rejects an empty list
    for video_id, windows in windows_by_id.items():
        scores = compute_verdicts(model.predict(windows[:, CUE_COLUMNS]))["score"]
        tables.append(pd.DataFrame(windows[:, TIME_COLUMNS], columns=TIME_NAMES).assign(id=video_id, score=scores))
    return pd.concat(tables).reindex(columns=["id", *TIME_NAMES, "score"])


def _build_metrics(labeled_videos: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Return the metrics of `labeled_videos`. A video with no subject counts as a separate subject."""
    if labeled_videos.empty:
        return pd.DataFrame(columns=METRIC_COLUMNS)
    videos = labeled_videos.copy()
    for column in SUBJECT_COLUMNS:
        videos[column] = videos[column].where(videos[column] != "", videos["id"])
    return pd.DataFrame(compute_metric_rows(videos, {"faceflow": videos["score"].to_numpy()}, "new", seed))
