"""Train the ConvLSTM on one fold with a grid search, and score each video as the mean of its clips."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from faceflow.analysis.dataset import load_clips
from faceflow.analysis.step import Job, Settings
from faceflow.io.table_store import save_tables
from faceflow.models.serialization import save_models
from faceflow.models.training import (
    Batch,
    TrainingResult,
    TrainingTask,
    Weights,
    load_weights,
    predict_batches,
    train_network,
)
from faceflow.models.training_data import VALIDATION_FRACTION, ExampleReader, iter_batches, open_checkpoint_directory
from faceflow.records import read_records_by_stage
from faceflow.report.tables import read_table
from faceflow.storage import hash_values
from faceflow.studies.deepfake.convlstm.network import ConvLstm
from faceflow.studies.deepfake.identity_folds import assign_identity_folds
from faceflow.studies.deepfake.splits import read_scheme_folds
from faceflow.studies.deepfake.videos import build_video_table, has_both_labels

GRID_KEYS = ("learning_rate", "batch", "hidden")


def train_fold(job: Job) -> None:
    """Train the fold that the wildcard `fold` names, and write its network and its tables."""
    dataset = load_clips(job.get_input("features"))
    videos = _add_sequence_columns(build_video_table(dataset), job.inputs["manifests"])
    split = _find_split(job.get_input("folds"), job.wildcards["fold"])
    weights: Weights = {}
    tables: dict[str, Any] = {}
    with open_checkpoint_directory(job.outputs["fit"]) as checkpoint_directory:
        if split:
            weights, tables = fit_fold(videos, *split, job.settings | {"code": job.source_hash}, checkpoint_directory)
        metadata = {"settings": job.settings, "simulated": dataset.simulated}
        save_models(job.outputs["model"], {"network": weights}, metadata)
        save_tables(job.outputs["fit"], tables)


def fit_fold(
    videos: pd.DataFrame,
    training_indices: np.ndarray,
    test_indices: np.ndarray,
    settings: Settings,
    checkpoint_directory: Path,
) -> tuple[Weights, dict[str, Any]]:
    """Return the weights of the grid point with the lowest validation loss, and the tables of the fold.

    `videos` has each video's `file` of sequences and its number of `clips`. The tables are `scores` (each video's log
    odds), `grid` (each point's validation loss) and `training` (the selected point's epochs).
    """
    partitions = _split_validation(videos, training_indices, settings["seed"]) | {"test": test_indices}
    reader = ExampleReader(list(videos["file"]), "sequences")
    fingerprint = hash_values(settings, videos.to_numpy().tolist(), training_indices.tolist())
    grid = _list_grid_points(settings)
    if not len(partitions["validation"]):
        grid = grid[:1]

    losses: list[float] = []
    for index, point in enumerate(grid):
        task = TrainingTask(
            build_network=partial(ConvLstm, settings["size"], point["hidden"]),
            build_optimizer=partial(torch.optim.Adam, lr=point["learning_rate"], fused=True),
            compute_losses=_compute_losses,
            load_training_batches=partial(_iter_epoch, reader, videos, partitions["training"], point["batch"]),
            load_validation_batches=partial(_iter_epoch, reader, videos, partitions["validation"], point["batch"]),
            max_epochs=settings["epochs"],
            max_epochs_without_improvement=settings["patience"],
            seed=settings["seed"],
        )
        result = train_network(task, checkpoint_directory / f"convlstm_{index + 1}.safetensors", fingerprint)
        loss = _get_best_validation_loss(result)
        if not losses or loss < min(losses):
            best_result = result
            best_point = point
        losses.append(loss)

    network = load_weights(ConvLstm(settings["size"], best_point["hidden"]), best_result.weights)
    scores = []
    for partition, video_indices in partitions.items():
        log_odds = _score_videos(network, reader, _list_clip_indices(videos, video_indices), best_point["batch"])
        scores.append(pd.DataFrame({"video": log_odds.index, "part": partition, "log_odds": log_odds.to_numpy()}))
    grid_rows = [
        point | {"validation_loss": loss, "chosen": point == best_point}
        for point, loss in zip(grid, losses, strict=True)
    ]
    tables = {"scores": pd.concat(scores), "grid": grid_rows, "training": best_result.to_rows(network="ConvLSTM")}
    return best_result.weights, tables


def _add_sequence_columns(videos: pd.DataFrame, manifest_paths: list[Path]) -> pd.DataFrame:
    """Add each video's `file` of sequences, its number of `clips`, and the cache `key`, which checkpoints depend on."""
    records_by_id = read_records_by_stage(manifest_paths)["sequences"]
    records = [records_by_id[video_id] for video_id in videos["id"]]
    return videos.assign(
        file=[record["files"]["sequences"] for record in records],
        clips=[record["clips"] for record in records],
        key=[record["key"] for record in records],
    )


def _find_split(folds_path: Path, job_name: str) -> tuple[np.ndarray, np.ndarray] | None:
    """Return the training and test indices of the fold `job_name`, or None if exclusions left it nothing to test."""
    for scheme, folds in read_scheme_folds(read_table(folds_path)).items():
        for fold, training_indices, test_indices in folds.iter_splits():
            if scheme.get_job_name(fold) == job_name:
                return training_indices, test_indices
    return None


def _list_grid_points(settings: Settings) -> list[dict[str, Any]]:
    """Return every combination of the GRID_KEYS in `settings`, each of which is a number or a list."""
    axes = [np.ravel(settings[key]).tolist() for key in GRID_KEYS]
    return [dict(zip(GRID_KEYS, values, strict=True)) for values in product(*axes)]


def _get_best_validation_loss(result: TrainingResult) -> float:
    return result.history[result.best_epoch].get("validation_loss", np.nan)


def _split_validation(videos: pd.DataFrame, indices: np.ndarray, seed: int) -> dict[str, np.ndarray]:
    """Hold out about a fifth of the subjects in `indices`, if both partitions then have both labels."""
    is_fake = videos["is_fake"].to_numpy()
    folds = assign_identity_folds(videos.iloc[indices], round(1 / VALIDATION_FRACTION), seed)
    for _, inner_training, inner_validation in folds.iter_splits():
        partitions = {"training": indices[inner_training], "validation": indices[inner_validation]}
        if all(has_both_labels(is_fake[partition]) for partition in partitions.values()):
            return partitions
    return {"training": indices, "validation": indices[:0]}


def _list_clip_indices(videos: pd.DataFrame, video_indices: np.ndarray) -> np.ndarray:
    """Return each clip's video index and its index in that video, shape (clip_count, 2)."""
    clip_counts = videos["clips"].to_numpy()
    pairs = [(video, clip) for video in video_indices for clip in range(clip_counts[video])]
    return np.array(pairs, int).reshape(-1, 2)


def _iter_epoch(
    reader: ExampleReader, videos: pd.DataFrame, video_indices: np.ndarray, batch_size: int, rng: np.random.Generator
) -> Iterator[Batch]:
    """Yield shuffled batches with every clip of the minority label, and as many random clips of the other."""
    clip_indices = rng.permutation(_list_clip_indices(videos, video_indices))
    labels = videos["is_fake"].to_numpy(np.float32)
    is_fake = labels[clip_indices[:, 0]] == 1
    real_clips = clip_indices[~is_fake]
    fake_clips = clip_indices[is_fake]
    count_per_label = min(len(real_clips), len(fake_clips))
    balanced_clips = np.vstack([real_clips[:count_per_label], fake_clips[:count_per_label]])
    for batch in iter_batches(balanced_clips, batch_size, rng):
        yield reader.read_examples(batch), labels[batch[:, 0]]


def _compute_losses(network: nn.Module, clips: Tensor, is_fake: Tensor) -> dict[str, Tensor]:
    log_odds = network(clips)
    loss = nn.functional.binary_cross_entropy_with_logits(log_odds, is_fake)
    return {"loss": loss, "accuracy": ((log_odds > 0) == is_fake).float().mean()}


def _score_videos(network: nn.Module, reader: ExampleReader, clip_indices: np.ndarray, batch_size: int) -> pd.Series:
    """Return the mean log odds of the clips in `clip_indices`, by video index."""
    batches = ((reader.read_examples(batch),) for batch in iter_batches(clip_indices, batch_size))
    return pd.Series(predict_batches(network, batches), dtype=float).groupby(clip_indices[:, 0]).mean()
