"""Training of SOFTNet for one kind of movement, and selection of its threshold, on a fold's training subjects.

Each row of a `recordings` table has `input_path`, the file that `features.softnet` wrote for it.
"""

from collections.abc import Iterator
from enum import IntEnum
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from faceflow import storage
from faceflow.analysis.step import Settings
from faceflow.models.training import Batch, TrainingResult, TrainingTask, load_weights, predict_batches, train_network
from faceflow.models.training_data import ExampleReader, iter_batches, select_validation_subjects
from faceflow.studies.spotting.matching import compute_f1
from faceflow.studies.spotting.methods.softnet.network import SoftNet
from faceflow.studies.spotting.methods.softnet.peaks import PeakThreshold, ScoreSeries

# Values of the paper's p. The published one is first, so it is chosen where F1 is tied.
THRESHOLD_FRACTIONS = (0.55, 0.45, 0.65, 0.35, 0.75, 0.25, 0.85, 0.15)
INFERENCE_BATCH_SIZE = 64
NO_FLOW_LABEL = -1
BLUR_KERNEL_PIXELS = (7, 7)
NOISE_STANDARD_DEVIATION = 25  # in gray levels

# The columns of an array of examples.
RECORDING_COLUMN = 0
FRAME_COLUMN = 1
LABEL_COLUMN = 2
AUGMENTATION_COLUMN = 3


class Augmentation(IntEnum):
    """A transformation of a positive example."""

    NONE = 0
    FLIP = 1
    BLUR = 2
    NOISE = 3


# As published, only micro-expressions are augmented.
AUGMENTATIONS_BY_KIND = {"micro": tuple(Augmentation), "macro": (Augmentation.NONE,)}


class TrainedSpotter(NamedTuple):
    """The network for one kind of movement, and the threshold for its scores."""

    training: TrainingResult
    threshold: PeakThreshold


def train_spotter(
    kind: str,
    recordings: pd.DataFrame,
    annotations: pd.DataFrame,
    settings: Settings,
    checkpoint_directory: Path,
    fingerprint: str,
) -> TrainedSpotter | None:
    """Train on the `annotations` of `kind`. Return None if the face is tracked during none of them.

    `settings` is `spotting.paper` with `seed`. Training resumes from a checkpoint that has the same `fingerprint`.
    """
    annotations = annotations[annotations["kind"] == kind]
    labels = [
        compute_pseudo_labels(recording.input_path, kind, annotations[annotations["id"] == recording.id])
        for recording in recordings.itertuples()
    ]
    has_movement = np.array([(frame_labels == 1).any() for frame_labels in labels], bool)
    if not has_movement.any():
        return None
    # Drawn from the subjects with a movement, so that both the training and the validation set have positives.
    validation_subjects = select_validation_subjects(recordings["subject"][has_movement], settings["seed"])
    is_validation = recordings["subject"].isin(validation_subjects).to_numpy()

    examples = _list_examples(labels)
    is_validation_example = is_validation[examples[:, RECORDING_COLUMN]]
    reader = ExampleReader(list(recordings["input_path"]), f"{kind}/inputs")
    load_batches = partial(_iter_epoch_batches, reader, AUGMENTATIONS_BY_KIND[kind])
    task = TrainingTask(
        build_network=SoftNet,
        build_optimizer=partial(torch.optim.SGD, lr=settings["learning_rate"]),
        compute_losses=_compute_losses,
        load_training_batches=partial(load_batches, examples[~is_validation_example], settings["batch"]),
        load_validation_batches=partial(load_batches, examples[is_validation_example], INFERENCE_BATCH_SIZE),
        max_epochs=settings["epochs"],
        max_epochs_without_improvement=settings["patience"],
        seed=settings["seed"],
    )
    training = train_network(task, checkpoint_directory / f"{kind}.safetensors", fingerprint)

    # If only one subject has a movement there is no validation set, and the training set selects the threshold.
    tuning_indices = np.flatnonzero(is_validation) if is_validation.any() else np.arange(len(recordings))
    tuning_labels = np.concatenate([labels[index] for index in tuning_indices])
    network = load_weights(SoftNet(), training.weights)
    threshold = _select_threshold(network, kind, recordings.iloc[tuning_indices], annotations, tuning_labels)
    return TrainedSpotter(training, threshold)


def compute_pseudo_labels(input_path: str | Path, kind: str, annotations: pd.DataFrame) -> np.ndarray:
    """Label frame i with 1 if the frames [i, i + k - 1] overlap an annotation, and else with 0.

    A frame without flow gets NO_FLOW_LABEL.
    """
    with storage.open_hdf5(Path(input_path)) as input_file:
        times = input_file["time"][:]
        is_valid = input_file[kind]["valid"][:]
        gap_frames = int(input_file[kind].attrs["k"])
    intervals = np.column_stack([annotations["onset"], annotations["onset"] + annotations["duration"]])
    labels = np.zeros(len(times), int)
    # The millisecond allows for rounding in an events file.
    for start_frame, stop_frame in np.searchsorted(times, intervals - 1e-3):
        labels[max(0, start_frame - gap_frames + 1) : stop_frame] = 1
    return np.where(is_valid, labels, NO_FLOW_LABEL)


def score_recording(network: nn.Module, input_path: str | Path, kind: str) -> ScoreSeries:
    """Return the smoothed score of every frame in `input_path`."""
    with storage.open_hdf5(Path(input_path)) as input_file:
        times = input_file["time"][:]
        group = input_file[kind]
        batch_starts = range(0, len(times), INFERENCE_BATCH_SIZE)
        batches = ((group["inputs"][start : start + INFERENCE_BATCH_SIZE],) for start in batch_starts)
        scores = np.where(group["valid"][:], predict_batches(network, batches), np.nan)
        return ScoreSeries.from_frame_scores(times, scores, int(group.attrs["k"]))


def _select_threshold(
    network: nn.Module, kind: str, recordings: pd.DataFrame, annotations: pd.DataFrame, labels: np.ndarray
) -> PeakThreshold:
    """Return the threshold with the highest F1 in `recordings`, whose frames have the concatenated `labels`.

    Its floor is midway between the median scores of the negative and the positive frames.
    """
    series_by_id = {row.id: score_recording(network, row.input_path, kind) for row in recordings.itertuples()}
    scores = np.concatenate([series.scores for series in series_by_id.values()])
    class_medians = [np.median(scores[labels == label]) for label in (0, 1) if (labels == label).any()]
    floor = float(np.mean(class_medians))

    def compute_threshold_f1(threshold: PeakThreshold) -> float:
        events = [
            series.find_candidates(threshold).assign(id=recording_id) for recording_id, series in series_by_id.items()
        ]
        return compute_f1(pd.concat(events), annotations, recordings)

    return max((PeakThreshold(fraction, floor) for fraction in THRESHOLD_FRACTIONS), key=compute_threshold_f1)


def _list_examples(labels: list[np.ndarray]) -> np.ndarray:
    """Return the recording index, frame index and label of each frame that has flow, shape (examples, 3)."""
    recording_indices = np.arange(len(labels)).repeat([len(frame_labels) for frame_labels in labels])
    frame_indices = np.concatenate([np.arange(len(frame_labels)) for frame_labels in labels])
    examples = np.column_stack([recording_indices, frame_indices, np.concatenate(labels)])
    return examples[examples[:, LABEL_COLUMN] != NO_FLOW_LABEL]


def _compute_losses(network: nn.Module, inputs: Tensor, labels: Tensor) -> dict[str, Tensor]:
    return {"loss": nn.functional.mse_loss(network(inputs), labels)}


def _iter_epoch_batches(
    reader: ExampleReader,
    augmentations: tuple[Augmentation, ...],
    examples: np.ndarray,
    batch_size: int,
    rng: np.random.Generator,
) -> Iterator[Batch]:
    """Yield shuffled batches of a random half of the negative `examples`, and each positive in all `augmentations`."""
    negatives = rng.permutation(examples[examples[:, LABEL_COLUMN] == 0])[::2]
    positives = examples[examples[:, LABEL_COLUMN] == 1]
    groups = [(negatives, Augmentation.NONE), *((positives, augmentation) for augmentation in augmentations)]
    epoch_examples = np.vstack(
        [np.insert(group, AUGMENTATION_COLUMN, augmentation, axis=1) for group, augmentation in groups]
    )
    for batch in iter_batches(epoch_examples, batch_size, rng):
        inputs = reader.read_examples(batch[:, [RECORDING_COLUMN, FRAME_COLUMN]])
        for index, augmentation in enumerate(batch[:, AUGMENTATION_COLUMN].tolist()):
            inputs[index] = _augment_image(inputs[index], augmentation, rng)
        yield inputs, batch[:, LABEL_COLUMN].astype(np.float32)


def _augment_image(image: np.ndarray, augmentation: Augmentation, rng: np.random.Generator) -> np.ndarray:
    if augmentation == Augmentation.FLIP:
        return cv2.flip(image, 1)
    if augmentation == Augmentation.BLUR:
        return cv2.GaussianBlur(image, BLUR_KERNEL_PIXELS, 0)
    if augmentation == Augmentation.NOISE:
        noise = NOISE_STANDARD_DEVIATION * rng.standard_normal(image.shape, np.float32)
        return (image + noise).clip(0, 255).astype(np.uint8)
    return image
