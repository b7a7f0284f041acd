"""Define the published method: landmark speeds, a Gaussian mixture, Fisher vectors of non-neutral kernels, an SVR."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any

import numpy as np

from faceflow.analysis.baselines import fit_median_baseline
from faceflow.analysis.dataset import ClipDataset, to_object_array
from faceflow.analysis.methods import MethodGroup
from faceflow.analysis.step import Settings
from faceflow.evaluation.labeled_rows import LabeledRows
from faceflow.models.linear import ConstantModel
from faceflow.models.preprocessing import invert_scale
from faceflow.models.stored_keys import StoredKey
from faceflow.studies.pain.mixture import Mixture, fit_mixture
from faceflow.studies.pain.regression import round_to_vas
from faceflow.studies.pain.svr import PARAMETER_NAMES, SvrGrid, search_svr
from faceflow.studies.pain.trajectories import split_sequence

NOSE_TIP = 30
MAX_FRAME_COUNT = 200_000  # more training frames are subsampled evenly, which bounds the mixture's memory
MAX_STEP_RATIO = 1.75  # to the median frame interval; a longer step spans a gap


@dataclass(frozen=True)
class FisherEncoder:
    """A robust scaler and a mixture, which map landmark speeds to Fisher vectors."""

    center: Annotated[np.ndarray, StoredKey("centre")]
    scale: Annotated[np.ndarray, StoredKey("gain")]
    mixture: Annotated[Mixture, StoredKey("mixture")]
    neutral_threshold: Annotated[float, StoredKey("threshold")]  # the one that is configured for this kernel count

    @classmethod
    def fit(cls, settings: Settings, speeds: np.ndarray) -> "FisherEncoder":
        """Fit on the sequences in `speeds`. Of several kernel counts, the one with the lowest BIC is selected."""
        frames = np.vstack(list(speeds))
        frames = frames[:: math.ceil(len(frames) / MAX_FRAME_COUNT)]
        lower_quartile, center, upper_quartile = np.quantile(frames, [0.25, 0.5, 0.75], axis=0)
        scale = invert_scale(upper_quartile - lower_quartile)
        scale = np.where(scale == 0, 1, scale)
        frames = (frames - center) * scale
        mixtures = [
            fit_mixture(frames, min(kernel_count, len(frames)), settings["seed"])
            for kernel_count in _list_kernel_counts(settings)
        ]
        best_index = 0
        if len(mixtures) > 1:
            best_index = int(np.argmin([mixture.compute_bic(frames) for mixture in mixtures]))
        thresholds = np.broadcast_to(settings["threshold_neutral"], len(mixtures))
        return cls(center, scale, mixtures[best_index], thresholds[best_index])

    def transform(self, speeds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the results of `Mixture.sum_fisher_vectors`, each stacked over the sequences in `speeds`."""
        encodings = [self.mixture.sum_fisher_vectors((sequence - self.center) * self.scale) for sequence in speeds]
        vector_sums, histograms = zip(*encodings, strict=True)
        return np.array(vector_sums), np.array(histograms)


@dataclass(frozen=True)
class Model:
    """An encoder and a regressor for each neutral threshold. It predicts shape (clip_count, threshold_count)."""

    encoder: Annotated[FisherEncoder, StoredKey("encoder")]
    kernel_masks: Annotated[np.ndarray, StoredKey("kept")]  # (threshold_count, kernel_count); true if not neutral
    # Thresholds with equal masks share a regressor, whose key is the index of the first of them.
    regressors: Annotated[dict[int, SvrGrid | ConstantModel], StoredKey("regressors")]

    def predict(self, x: np.ndarray) -> np.ndarray:
        vector_sums, _ = self.encoder.transform(x)
        columns = []
        for mask in self.kernel_masks:
            regressor = self.regressors[_find_first_match(self.kernel_masks, mask)]
            columns.append(regressor.predict(_compute_descriptors(vector_sums, mask)))
        return round_to_vas(np.hstack(columns))


def prepare_methods(dataset: ClipDataset, settings: Settings) -> MethodGroup:
    """Return the method `paper`. It predicts at `threshold_neutral`, then at each of `thresholds_neutral_to_test`."""
    sequences = dataset.get_feature_values("landmarks")
    speeds = to_object_array([compute_speeds(sequence, settings["selected_lndks_idx"]) for sequence in sequences])
    if _count_min_training_frames(speeds, dataset.subject) < max(_list_kernel_counts(settings)):
        exclusion = ("paper", "There are fewer frames than the mixture has kernels.")
        return MethodGroup({}, [exclusion], allows_refitting=False)
    exclusions = []
    if not (dataset.y == 0).any():
        exclusions.append(("The paper's neutral kernels", "No sequence has a VAS of 0."))
    return MethodGroup(
        {"paper": (speeds, partial(fit_model, settings))},
        exclusions,
        describe_models=partial(_describe_models, settings, speeds),
        allows_refitting=False,
    )


def compute_speeds(sequence: np.ndarray, landmark_indices: list[int]) -> np.ndarray:
    """Return the distance that each landmark moves between frames, relative to the nose tip.

    The shape is (step_count, len(landmark_indices)). Steps that span a gap are dropped.
    """
    time, shapes = split_sequence(sequence)
    intervals = np.diff(time)
    speeds = np.abs(np.diff(shapes[:, landmark_indices] - shapes[:, [NOSE_TIP]], axis=0))
    return speeds[intervals < MAX_STEP_RATIO * np.median(intervals)]


def fit_model(settings: Settings, training: LabeledRows) -> Model:
    """Fit the encoder and the regressors. At a threshold where every kernel is neutral, predict the median."""
    encoder = FisherEncoder.fit(settings, training.x)
    vector_sums, histograms = encoder.transform(training.x)
    thresholds = np.array([encoder.neutral_threshold, *settings["thresholds_neutral_to_test"]])
    max_neutral_fractions = histograms[training.y == 0].max(axis=0, initial=0)
    kernel_masks = max_neutral_fractions <= thresholds[:, None]
    regressors: dict[int, SvrGrid | ConstantModel] = {}
    for index in {_find_first_match(kernel_masks, mask) for mask in kernel_masks}:
        if kernel_masks[index].any():
            descriptors = _compute_descriptors(vector_sums, kernel_masks[index])
            regressors[index] = search_svr(settings["weighted_samples"], replace(training, x=descriptors))
        else:
            regressors[index] = fit_median_baseline(training)
    return Model(encoder, kernel_masks, regressors)


def _list_kernel_counts(settings: Settings) -> list[int]:
    return list(np.atleast_1d(settings["n_kernels_GMM"]).tolist())


def _count_min_training_frames(speeds: np.ndarray, subjects: np.ndarray) -> float:
    """Return the number of frames that remain if the subject with the most frames is held out."""
    frame_counts = np.array([len(sequence) for sequence in speeds])
    _, subject_indices = np.unique(subjects, return_inverse=True)
    return frame_counts.sum() - np.bincount(subject_indices, frame_counts).max()


def _find_first_match(masks: np.ndarray, mask: np.ndarray) -> int:
    """Return the index of the first row of `masks` that equals `mask`."""
    return int((masks == mask).all(axis=1).argmax())


def _compute_descriptors(vector_sums: np.ndarray, kernel_mask: np.ndarray) -> np.ndarray:
    """Return each sequence's Fisher vector for the kernels in `kernel_mask`, with power and L2 normalization."""
    vectors = vector_sums[:, kernel_mask].reshape(len(vector_sums), -1)
    magnitudes = np.abs(vectors)
    return np.sign(vectors) * np.sqrt(magnitudes * invert_scale(magnitudes.sum(axis=1, keepdims=True)))


def _get_svr_parameters(model: Model) -> np.ndarray:
    """Return C, epsilon and gamma at `threshold_neutral`, or NaN if `model` predicts the median there."""
    regressor = model.regressors[0]
    if isinstance(regressor, SvrGrid):
        return np.ravel(regressor.grid)
    return np.full(len(PARAMETER_NAMES), np.nan)


def _describe_models(settings: Settings, speeds: np.ndarray, models: dict[str, Any]) -> dict[str, Any]:
    """Return the hyperparameters that each fold selected, and every sequence's histogram, for the figures.

    The folds' mixtures differ, so the histograms come from one more mixture that is fitted on all `speeds`.
    """
    fold_models: list[Model] = list(models["paper"].values())
    svr_parameters = np.transpose([_get_svr_parameters(model) for model in fold_models])
    encoder = FisherEncoder.fit(settings, speeds)
    _, histograms = encoder.transform(speeds)
    return {
        "rounds": {
            "kernels": np.array([model.kernel_masks.shape[1] for model in fold_models]),
            "neutral": np.array([(~model.kernel_masks[0]).sum() for model in fold_models]),
            **dict(zip(PARAMETER_NAMES, svr_parameters, strict=True)),
        },
        "kept": np.mean([model.kernel_masks[1:].sum(axis=1) for model in fold_models], axis=0),
        "histograms": histograms,
        "threshold": float(encoder.neutral_threshold),
    }
