"""Define the `faceflow` method: learn spatial filters for pain, and regress the score on their amplitude and speed."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated

import numpy as np
from scipy.linalg import eigh

from faceflow.analysis.dataset import ClipDataset, to_object_array
from faceflow.analysis.methods import MethodGroup
from faceflow.analysis.step import Settings
from faceflow.evaluation.labeled_rows import LabeledRows
from faceflow.evaluation.metrics import compute_mae
from faceflow.evaluation.search import select_best_candidate
from faceflow.models.linear import LinearModel
from faceflow.models.preprocessing import compute_group_means, invert_scale
from faceflow.models.stored_keys import StoredKey
from faceflow.studies.pain.regression import fit_huber_ridge, round_to_vas
from faceflow.studies.pain.trajectories import build_pain_movement_filters, compute_trajectory

SHRINKAGES = (0.03, 1.0)  # added to the diagonal of the total covariance, in units of its mean variance
FILTERS_PER_SHRINKAGE = 2
PENALTIES = np.array([100, 10, 1.0])
# Divided by sqrt(subject_count): the fraction of the error that subject-specific motion can remove by chance.
CHANCE_MARGIN = 1.5
SUBJECT_CENTERING = 0.8  # the fraction of each subject's mean score that is subtracted before filters are learned
PEAK_STATISTIC_COUNT = 2  # the peak and its square root, which come first in `_summarize_responses`


@dataclass(frozen=True)
class Model:
    """Spatial filters, and a regression on their responses. It predicts shape (clip_count, candidate_count)."""

    filters: Annotated[np.ndarray, StoredKey("filters")]  # (132, filter_count)
    regression: Annotated[LinearModel, StoredKey("regression")]

    def predict(self, x: np.ndarray) -> np.ndarray:
        return round_to_vas(self.regression.predict(_summarize_responses(x, self.filters)))


def prepare_methods(dataset: ClipDataset, settings: Settings) -> MethodGroup:
    """Return the group that holds only `faceflow`."""
    trajectories = compute_features(dataset.get_feature_values("landmarks"))
    return MethodGroup({"faceflow": (trajectories, partial(fit_model, 0, 0))})


def compute_features(sequences: list[np.ndarray]) -> np.ndarray:
    """Return each sequence's `Trajectory`, as an object array of shape (clip_count,)."""
    return to_object_array([compute_trajectory(sequence) for sequence in sequences])


def fit_model(class_count: int, seed: int, training: LabeledRows) -> Model:
    """Fit the candidate with the lowest error in a cross-validation over the training subjects.

    `class_count` and `seed` belong to every predictor's signature. This deterministic regression uses neither.
    """
    best_index = select_best_candidate(_fit_candidates, training, compute_mae, _compute_selection_margin(training))
    candidates = _fit_candidates(training)
    coefficients = candidates.regression.coefficients[:, [best_index]]
    return Model(candidates.filters, LinearModel(coefficients, candidates.regression.intercept[[best_index]]))


def _compute_selection_margin(training: LabeledRows) -> float:
    """Return the fraction by which a candidate's error must be below the median's.

    It grows with the between-subject fraction of the score's variance, because subject-specific motion is then more
    likely to correlate with the score by chance.
    """
    scores = training.y
    subject_count = len(set(training.groups))
    degrees_of_freedom = len(scores) - subject_count
    within_variance = scores.var()
    if degrees_of_freedom:
        within_variance = np.sum((scores - compute_group_means(scores, training.groups)) ** 2) / degrees_of_freedom
    between_fraction = max(0, 1 - within_variance * invert_scale(scores.var()))
    return CHANCE_MARGIN / np.sqrt(subject_count) * between_fraction**2


def _fit_candidates(training: LabeledRows) -> Model:
    """Fit the median, and then each feature subset with each penalty, from the simplest to the most complex."""
    learned_filters = _fit_spoc_filters(training)
    filters = np.hstack([learned_filters, build_pain_movement_filters()])
    features = _summarize_responses(training.x, filters)
    feature_count = features.shape[1]
    coefficients = [np.zeros((feature_count, 1))]
    intercepts = [np.median(training.y, keepdims=True)]
    for is_used in _list_feature_masks(feature_count, filters.shape[1], learned_filters.shape[1]):
        regression = fit_huber_ridge(features[:, is_used], training.y, PENALTIES)
        coefficients.append(np.eye(feature_count)[:, is_used] @ regression.coefficients)
        intercepts.append(regression.intercept)
    return Model(filters, LinearModel(np.hstack(coefficients), np.hstack(intercepts)))


def _list_feature_masks(feature_count: int, filter_count: int, learned_count: int) -> list[np.ndarray]:
    """Return the masks of each shrinkage's first peak, of the fixed filters, of all peaks, and of all features."""
    statistic_indices, filter_indices = np.divmod(np.arange(feature_count), filter_count)
    is_peak = statistic_indices < PEAK_STATISTIC_COUNT
    first_peaks = [is_peak & (filter_indices == index) for index in range(0, learned_count, FILTERS_PER_SHRINKAGE)]
    return [*first_peaks, filter_indices >= learned_count, is_peak, np.ones(feature_count, bool)]


def _fit_spoc_filters(training: LabeledRows) -> np.ndarray:
    """Return the filters whose relative variance rises most with the score (SPoC, Dähne et al. 2014).

    The score is mostly centered within each subject, so that subject-specific motion is not learned as pain.
    """
    contrast = training.y - training.y.mean()
    contrast = contrast - SUBJECT_CENTERING * compute_group_means(contrast, training.groups, prior_row_count=0.25)
    covariances = np.array([trajectory.covariance for trajectory in training.x])
    weights = np.array([contrast, np.ones(len(contrast))], np.float32)
    contrast_covariance, total_covariance = np.tensordot(weights, covariances, 1).astype(float)

    dimension_count = len(total_covariance)
    ridge = (np.diag(total_covariance).mean() + 1e-12) * np.eye(dimension_count)
    top_range = (dimension_count - FILTERS_PER_SHRINKAGE, dimension_count - 1)
    filter_groups = []
    for shrinkage in SHRINKAGES:
        _, eigenvectors = eigh(contrast_covariance, total_covariance + shrinkage * ridge, subset_by_index=top_range)
        filter_groups.append(eigenvectors[:, ::-1])
    filters = np.hstack(filter_groups)

    # An eigenvector's sign is arbitrary. A pain expression is brief, so its direction has the positive skew.
    third_moments = sum(((trajectory.displacements @ filters) ** 3).mean(axis=0) for trajectory in training.x)
    return filters * np.where(third_moments < 0, -1, 1)


def _summarize_responses(trajectories: np.ndarray, filters: np.ndarray) -> np.ndarray:
    """Return five statistics of each filter's response, shape (clip_count, 5 * filter_count).

    They are the peak, its square root, the standard deviation, the mean and the fastest rise. The peak and the mean
    are relative to a baseline at the 20th percentile.
    """
    rows = []
    for trajectory in trajectories:
        responses = trajectory.displacements @ filters
        sorted_responses = np.sort(responses, axis=0)
        baseline = sorted_responses[len(responses) // 5]
        peak = sorted_responses[-1] - baseline
        max_rise = np.diff(responses, axis=0).max(axis=0, initial=0)
        rows.append([peak, np.sqrt(peak), responses.std(axis=0), responses.mean(axis=0) - baseline, max_rise])
    return np.reshape(rows, (len(trajectories), -1))
