"""Self-supervised pre-training on a fold's training participants, and the extraction of every participant's F_DMA."""

from collections.abc import Iterator
from enum import Enum, auto
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import torch

from faceflow import storage
from faceflow.analysis.step import Job, Settings
from faceflow.io.table_store import load_tables
from faceflow.models.serialization import save_models
from faceflow.models.training import Batch, TrainingResult, TrainingTask, load_weights, predict_batches, train_network
from faceflow.models.training_data import (
    ExampleReader,
    iter_batches,
    open_checkpoint_directory,
    select_validation_subjects,
)
from faceflow.studies.ados.methods.micron_bert import MAX_PAIRS_PER_EPOCH, NETWORK_SIZES
from faceflow.studies.ados.methods.micron_bert.network import POOLED_GRID_SIZE, MicronBert, draw_swap_mask
from faceflow.studies.ados.summaries import summarize_participants
from faceflow.workflow.fingerprints import compute_file_fingerprint

BRIGHTNESS_RANGE = (0.6, 1.4)


class Augmentation(Enum):
    """A transformation of both frames of a pair."""

    NONE = auto()
    FLIP = auto()
    BRIGHTNESS = auto()
    EQUALIZE = auto()


# In the order of the second axis of the stored features.
AUGMENTATIONS = (Augmentation.NONE, Augmentation.FLIP, Augmentation.BRIGHTNESS, Augmentation.EQUALIZE)


def train_fold(job: Job) -> None:
    """Pre-train without the participants of `job.wildcards["fold"]`, and write the model and everyone's F_DMA."""
    fold_name = job.wildcards["fold"]
    pairs_path = job.get_input("pairs")
    summaries = summarize_participants(load_tables(job.get_input("features")))
    is_test = (summaries["fold"] == int(fold_name)).to_numpy()
    pair_data = storage.load_tree(pairs_path, ["is_event"])
    metadata = {"simulated": pair_data["simulated"], "pairs": int(pair_data["is_event"].sum())}
    fingerprint = storage.hash_values(job.settings, job.source_hash, compute_file_fingerprint(str(pairs_path)))
    with open_checkpoint_directory(job.outputs["fit"]) as directory:
        checkpoint_path = directory / "micron_bert.safetensors"
        training = pretrain_network(pairs_path, summaries[~is_test], job.settings, checkpoint_path, fingerprint)
        save_models(job.outputs["model"], {"network": training.weights}, metadata | {"settings": job.settings})
        features = compute_mean_features(pairs_path, training, is_test, job.settings)
        history = training.to_rows(network="Micron-BERT", fold=fold_name)
        storage.save_tree(job.outputs["fit"], metadata | {"values": features, "training": history})


def pretrain_network(
    pairs_path: Path, training_summaries: pd.DataFrame, settings: Settings, checkpoint_path: Path, fingerprint: str
) -> TrainingResult:
    """Train on the pairs whose `row` is in the index of `training_summaries`. No label is used.

    `settings` is `ados.paper` with `seed`. Training resumes from a checkpoint that has the same `fingerprint`.
    """
    size = NETWORK_SIZES[settings["size"]]
    summary_indices = storage.load_tree(pairs_path, ["row"])["row"]
    subjects = training_summaries["subject"]
    is_validation = subjects.isin(select_validation_subjects(subjects, settings["seed"]))
    reader = ExampleReader([pairs_path], "pairs")

    def iter_epoch_batches(selected_summaries: pd.Index, rng: np.random.Generator) -> Iterator[Batch]:
        pair_indices = np.flatnonzero(np.isin(summary_indices, selected_summaries))
        for batch_indices in iter_batches(rng.permutation(pair_indices)[:MAX_PAIRS_PER_EPOCH], settings["batch"]):
            swap_masks = np.array([draw_swap_mask(size.grid_size, rng) for _ in batch_indices])
            augmentation = AUGMENTATIONS[rng.integers(len(AUGMENTATIONS))]
            yield augment_pairs(_read_pairs(reader, batch_indices), augmentation, rng), swap_masks

    task = TrainingTask(
        build_network=partial(MicronBert, size),
        build_optimizer=partial(torch.optim.AdamW, lr=settings["learning_rate"], fused=True),
        compute_losses=MicronBert.compute_losses,
        load_training_batches=partial(iter_epoch_batches, training_summaries.index[~is_validation]),
        load_validation_batches=partial(iter_epoch_batches, training_summaries.index[is_validation]),
        max_epochs=settings["epochs"],
        max_epochs_without_improvement=settings["patience"],
        seed=settings["seed"],
    )
    return train_network(task, checkpoint_path, fingerprint)


def compute_mean_features(
    pairs_path: Path, training: TrainingResult, is_test: np.ndarray, settings: Settings
) -> np.ndarray:
    """Return the mean F_DMA of the events of each row of the summaries, shape (rows, AUGMENTATIONS, features).

    The features are 0 for a row without events, and for the augmented copies of a row in `is_test`.
    """
    size = NETWORK_SIZES[settings["size"]]
    pair_data = storage.load_tree(pairs_path, ["row", "is_event"])
    summary_indices = pair_data["row"]
    is_event = pair_data["is_event"]
    is_training_event = is_event & ~is_test[summary_indices]
    network = load_weights(MicronBert(size), training.weights)
    reader = ExampleReader([pairs_path], "pairs")
    rng = np.random.default_rng(settings["seed"])

    sums = np.zeros((len(is_test), len(AUGMENTATIONS), POOLED_GRID_SIZE**2 * size.width), np.float32)
    for augmentation_index, augmentation in enumerate(AUGMENTATIONS):
        pair_indices = np.flatnonzero(is_event if augmentation is Augmentation.NONE else is_training_event)
        for batch_indices in iter_batches(pair_indices, settings["batch"]):
            pairs = augment_pairs(_read_pairs(reader, batch_indices), augmentation, rng)
            features = predict_batches(network.compute_features, [(pairs,)])
            np.add.at(sums[:, augmentation_index], summary_indices[batch_indices], features)
    event_counts = np.bincount(summary_indices, is_event, len(sums))
    return sums / event_counts.clip(1).astype(np.float32)[:, None, None]


def augment_pairs(pairs: np.ndarray, augmentation: Augmentation, rng: np.random.Generator) -> np.ndarray:
    """Apply `augmentation` to `pairs`, uint8 of shape (pairs, 2, pixels, pixels), identically for both frames."""
    if augmentation is Augmentation.FLIP:
        return pairs[..., ::-1].copy()
    if augmentation is Augmentation.BRIGHTNESS:
        factors = rng.uniform(*BRIGHTNESS_RANGE, (len(pairs), 1, 1, 1))
        return (pairs * factors).clip(0, 255).astype(np.uint8)
    if augmentation is Augmentation.EQUALIZE:
        return np.array([cv2.equalizeHist(np.vstack(pair)).reshape(pair.shape) for pair in pairs])
    return pairs


def _read_pairs(reader: ExampleReader, pair_indices: np.ndarray) -> np.ndarray:
    file_indices = np.zeros_like(pair_indices)
    return reader.read_examples(np.column_stack([file_indices, pair_indices]))
