"""Removal of each subject's offset from their clips' features, without that subject's labels.

A subject's mean is their offset plus the mean of the classes that they showed. Subtracting it would remove the class
of a subject who mostly shows one, so the offset is estimated jointly with the subject's class proportions.
"""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
import pandas as pd
from scipy.linalg import eigh
from scipy.special import logsumexp, softmax

from faceflow.analysis.dataset import ClipDataset
from faceflow.evaluation.labeled_rows import LabeledRows
from faceflow.models.preprocessing import compute_group_means
from faceflow.models.stored_keys import StoredKey
from faceflow.studies.emotion.scaling import FeatureScaler

NO_CALIBRATION_REASON = (
    "Most people have only one label, and taking away a person's mean would take the label away too."
)
BACKFIT_ITERATIONS = 5
EM_ITERATIONS = 10
RESIDUAL_SHRINKAGE = 0.5  # of the covariance towards its diagonal
OFFSET_SHRINKAGE = 0.7
OFFSET_VARIANCE_SCALE = 0.5  # the training subjects' offsets also contain their clips' noise
OFFSET_PRIOR_CLIPS = 0.5  # shrinks a training subject's offset towards 0
CLASS_PRIOR_CLIPS = 0.5  # the pseudocount of each class in a subject's proportions


def can_calibrate(clips: ClipDataset) -> bool:
    """Return whether most subjects have more than one label."""
    label_counts = pd.Series(clips.y).groupby(clips.subject).nunique()
    return bool((label_counts > 1).mean() > 0.5)


def append_subject_index(x: np.ndarray, clips: ClipDataset) -> np.ndarray:
    """Return `x` with a last column that numbers the subjects. It is used only to group their clips."""
    return np.column_stack([x, np.unique(clips.subject, return_inverse=True)[1]])


@dataclass(frozen=True)
class Calibration:
    """A Gaussian model of a clip's features: a class mean, plus the subject's offset, plus a residual."""

    scaler: Annotated[FeatureScaler, StoredKey("scaling")]
    # (feature_count, feature_count). Along these axes, residuals are white and offsets are uncorrelated.
    axes: Annotated[np.ndarray, StoredKey("axes")]
    inverse_axes: Annotated[np.ndarray, StoredKey("inverse_axes")]
    class_means: Annotated[np.ndarray, StoredKey("class_means")]  # (class_count, feature_count), along the axes
    offset_variances: Annotated[np.ndarray, StoredKey("offset_variances")]  # (feature_count,), along the axes

    def transform(self, x: np.ndarray) -> np.ndarray:
        """Return scaled features less each subject's offset. The last column of `x` identifies the subject."""
        subject_indices = x[:, -1]
        z = self.scaler.transform_clipped(x[:, :-1])
        for subject_index in np.unique(subject_indices):
            is_subject = subject_indices == subject_index
            z[is_subject] -= self._estimate_offset(z[is_subject] @ self.axes) @ self.inverse_axes
        return z

    def _estimate_offset(self, features: np.ndarray) -> np.ndarray:
        """Return the offset of one subject's `features`, shape (clip_count, feature_count), along the axes.

        Expectation-maximization starts from equal class proportions and from each class being dominant. The
        solutions are averaged with their posterior probabilities.
        """
        clip_count = len(features)
        class_count = len(self.class_means)
        feature_means = features.mean(axis=0)
        reliability = clip_count * self.offset_variances / (clip_count * self.offset_variances + 1)
        similarities = features @ self.class_means.T - (self.class_means**2).sum(axis=1) / 2
        proportions = np.vstack([np.full(class_count, 1 / class_count), 0.9 * np.eye(class_count) + 0.1 / class_count])
        for _ in range(EM_ITERATIONS):
            offsets = reliability * (feature_means - proportions @ self.class_means)
            class_counts = clip_count * proportions + CLASS_PRIOR_CLIPS
            log_priors = np.log(class_counts / (clip_count + class_count * CLASS_PRIOR_CLIPS))
            log_odds = similarities + (log_priors - offsets @ self.class_means.T)[:, None]
            proportions = softmax(log_odds, axis=2).mean(axis=1)
        log_posteriors = (
            logsumexp(log_odds, axis=2).sum(axis=1)
            + clip_count * offsets @ feature_means
            - offsets**2 @ (clip_count + 1 / self.offset_variances) / 2
            + CLASS_PRIOR_CLIPS * log_priors.sum(axis=1)
        )
        return softmax(log_posteriors) @ offsets


def fit_calibration(training: LabeledRows) -> tuple[Calibration, LabeledRows]:
    """Return the calibration, and the scaled `training` rows less the offsets that their labels imply."""
    scaler = FeatureScaler.fit(training.x[:, :-1], use_sqrt=True)
    z = scaler.transform_clipped(training.x[:, :-1])
    offsets = np.zeros_like(z)
    for _ in range(BACKFIT_ITERATIONS):
        row_class_means = compute_group_means(z - offsets, training.y)
        offsets = compute_group_means(z - row_class_means, training.groups, prior_row_count=OFFSET_PRIOR_CLIPS)
    residual_covariance = _shrink_covariance(z - row_class_means - offsets, RESIDUAL_SHRINKAGE)
    offset_covariance = OFFSET_VARIANCE_SCALE * _shrink_covariance(offsets, OFFSET_SHRINKAGE)
    offset_variances, axes = eigh(offset_covariance, residual_covariance)
    class_means = row_class_means[np.unique(training.y, return_index=True)[1]] @ axes
    calibration = Calibration(scaler, axes, axes.T @ residual_covariance, class_means, offset_variances)
    return calibration, replace(training, x=z - offsets)


def _shrink_covariance(deviations: np.ndarray, shrinkage: float) -> np.ndarray:
    covariance = deviations.T @ deviations / len(deviations)
    return (1 - shrinkage) * covariance + np.diag(shrinkage * np.diag(covariance) + 1e-3)
