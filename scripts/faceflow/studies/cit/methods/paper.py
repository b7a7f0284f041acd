"""The published method: select channels and features, reduce them by PCA, and fit a linear SVM.

Unlike in the authors' program, every step is fitted on the training rows only.
"""

import hashlib
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Annotated, Any

import numpy as np

from faceflow.evaluation.labeled_rows import LabeledRows
from faceflow.evaluation.metrics import compute_balanced_accuracy
from faceflow.evaluation.search import select_best_candidate
from faceflow.models.linear import LinearModel
from faceflow.models.preprocessing import correlate_features, invert_scale, standardize_features
from faceflow.models.stored_keys import StoredKey
from faceflow.models.svm import fit_linear_svm
from faceflow.studies.cit.features.paper import FACE_CHANNEL, compute_paper_features
from faceflow.studies.cit.methods.group import FeatureMatrix, MethodGroup
from faceflow.studies.cit.speech import fit_speech_mask
from faceflow.studies.cit.subject import SubjectData

FEATURE_GROUPS = ("moments", "states", "dynamics", "miscellaneous")
FRAME_COUNT_COLUMN = -1
MAX_CACHE_BYTES = 200e6  # of the coefficients of inner fits that are kept for other outer folds
MIN_COMPONENT_VARIANCE = 1e-8


@dataclass(frozen=True)
class ReductionSettings:
    """One point of the paper's grid."""

    channel_count: int
    feature_count: int
    pca: str  # global or grouped
    component_count: int


@dataclass(frozen=True)
class PaperModel(LinearModel):
    """The entire pipeline as one linear score, with the hyperparameters that the search selected."""

    penalty: Annotated[float, StoredKey("penalty")]
    channel_count: Annotated[int, StoredKey("channels")]
    feature_count: Annotated[int, StoredKey("features")]
    is_grouped: Annotated[bool, StoredKey("grouped")]
    component_count: Annotated[int, StoredKey("components")]


@dataclass(frozen=True)
class _CandidateClassifiers:
    """The classes predicted by all candidates of a search, one column for each."""

    model: LinearModel

    def predict(self, x: np.ndarray) -> np.ndarray:
        return self.model.predict(x) > 0


def extract_features(subject: SubjectData, settings: dict[str, Any]) -> FeatureMatrix:
    """Return the paper's features, followed by the frame count, which only the selection of channels uses."""
    by_recording = [compute_paper_features(*window, settings["levels"]) for window in subject.iter_windows()]
    values = np.vstack([np.column_stack([features.values, features.frame_counts]) for features in by_recording])
    return FeatureMatrix(values, [*by_recording[0].names, "frames"])


def build_method_group(subject: SubjectData, features: FeatureMatrix, settings: dict[str, Any]) -> MethodGroup:
    """Return the paper's method, whose encoder masks speech if `settings["ignore_speech"]` is set."""
    maskable_channels = subject.channels if settings["ignore_speech"] else ()
    fit_encoder = partial(fit_speech_mask, features.names, maskable_channels)
    methods = {"paper": PaperMethod(tuple(features.names[:FRAME_COUNT_COLUMN]), settings)}
    return MethodGroup(features.values, features.names, fit_encoder, methods, weight_columns=(FRAME_COUNT_COLUMN,))


def draw_penalties(settings: dict[str, Any]) -> np.ndarray:
    """Draw the random values of the SVM's C, in increasing order."""
    rng = np.random.default_rng(settings["seed"])
    return np.sort(rng.exponential(settings["penalty_scale"], settings["penalty_draws"]))


class PaperMethod:
    """The fit function for one subject. It caches inner fits, since outer folds share their training rows."""

    def __init__(self, feature_names: tuple[str, ...], settings: dict[str, Any]) -> None:
        groups, statistics, channels = np.array([name.split("/", 2) for name in feature_names]).T
        self.feature_groups = groups
        self.mean_columns = np.flatnonzero(statistics == "mean")
        self.variance_columns = np.flatnonzero(statistics == "variance")
        channel_indices = {channel: index for index, channel in enumerate(channels[self.mean_columns])}
        channel_indices[FACE_CHANNEL] = -1
        self.feature_channels = np.array([channel_indices[channel] for channel in channels])
        grid_axes = [np.atleast_1d(settings[key]).tolist() for key in ("channels", "features", "pca", "components")]
        self.grid = [ReductionSettings(*point) for point in product(*grid_axes)]
        self.penalties = draw_penalties(settings)
        self._cache: dict[bytes, _CandidateClassifiers] = {}

    def __call__(self, training: LabeledRows) -> PaperModel:
        """Select the hyperparameters on validation groups of `training`, then fit on all of its rows."""
        best_index = select_best_candidate(self._fit_candidates, training, compute_balanced_accuracy)
        grid_index, penalty_index = divmod(best_index, len(self.penalties))
        reduction = self.grid[grid_index]
        penalty = self.penalties[penalty_index]
        model = self._fit_grid(training, [reduction], np.array([penalty]))
        return PaperModel(
            model.coefficients[:, 0],
            model.intercept[0],
            penalty=penalty,
            channel_count=reduction.channel_count,
            feature_count=reduction.feature_count,
            is_grouped=reduction.pca == "grouped",
            component_count=reduction.component_count,
        )

    def _fit_candidates(self, training: LabeledRows) -> _CandidateClassifiers:
        # Testing on question A and validating on B leaves the same training rows as the reverse.
        cache_key = hashlib.sha256(training.x.tobytes() + training.y.tobytes() + training.strata.tobytes()).digest()
        classifiers = self._cache.pop(cache_key, None)
        if classifiers is None:
            classifiers = _CandidateClassifiers(self._fit_grid(training, self.grid, self.penalties))
            if (len(self._cache) + 1) * classifiers.model.coefficients.nbytes < MAX_CACHE_BYTES:
                self._cache[cache_key] = classifiers
        return classifiers

    def _fit_grid(self, training: LabeledRows, grid: list[ReductionSettings], penalties: np.ndarray) -> LinearModel:
        """Return a model with one output for each point of `grid` and each of `penalties`, which vary fastest."""
        weights = training.compute_overlap_weights()
        standardized, center, scale = standardize_features(training.x[:, :FRAME_COUNT_COLUMN], weights)
        # Features of the whole face get rank -1, so the selection of channels never removes them.
        channel_ranks = np.append(self._rank_channels(training, weights), -1)[self.feature_channels]
        ranked_features = _sort_by_magnitude(correlate_features(standardized, training.y, weights))
        coefficients = np.zeros((len(grid), training.x.shape[1], len(penalties)))
        intercepts = np.zeros((len(grid), len(penalties)))
        for index, reduction in enumerate(grid):
            eligible = ranked_features[channel_ranks[ranked_features] < reduction.channel_count]
            selected = eligible[: reduction.feature_count]
            axes = _compute_principal_axes(standardized[:, selected], self.feature_groups[selected], reduction)
            solutions = fit_linear_svm(standardized[:, selected] @ axes, training.y, weights, penalties).T
            coefficients[index, selected] = scale[selected, None] * (axes @ solutions[:-1])
            intercepts[index] = solutions[-1] - center[selected] @ coefficients[index, selected]
        return LinearModel(np.hstack(list(coefficients)), intercepts.ravel())

    def _rank_channels(self, training: LabeledRows, weights: np.ndarray) -> np.ndarray:
        """Return each channel's rank by its frame-wise correlation with the label, from the answers' moments."""
        frame_counts = training.x[:, FRAME_COUNT_COLUMN]
        frame_fractions = weights * frame_counts / (weights @ frame_counts)
        means = training.x[:, self.mean_columns] - frame_fractions @ training.x[:, self.mean_columns]
        # Standardizing within sessions can leave a variance below zero.
        variances = np.maximum(training.x[:, self.variance_columns], 0)
        standard_deviations = np.sqrt(frame_fractions @ (means * means + variances))
        covariances = (frame_fractions * training.y) @ means
        return np.argsort(_sort_by_magnitude(covariances * invert_scale(standard_deviations)))


def _sort_by_magnitude(correlations: np.ndarray) -> np.ndarray:
    """Return the indices of `correlations` by decreasing absolute value."""
    # Rounded, so that features which are equal by construction keep their order.
    return np.argsort(-np.abs(correlations).round(12), kind="stable")


def _compute_principal_axes(features: np.ndarray, groups: np.ndarray, reduction: ReductionSettings) -> np.ndarray:
    """Return the PCA axes, shape (feature_count, component_count), of all `features` or of each of their `groups`."""
    if reduction.pca == "global":
        masks = [np.ones(len(groups), bool)]
        component_count = reduction.component_count
    else:
        masks = [groups == group for group in FEATURE_GROUPS]
        component_count = max(1, round(reduction.component_count / len(FEATURE_GROUPS)))
    centered = features - features.mean(axis=0)
    axes = []
    for mask in masks:
        variances, eigenvectors = np.linalg.eigh(centered[:, mask].T @ centered[:, mask])
        eigenvectors = eigenvectors[:, variances > MIN_COMPONENT_VARIANCE][:, -component_count:]
        group_axes = np.zeros((len(groups), eigenvectors.shape[1]))
        group_axes[mask] = eigenvectors
        axes.append(group_axes)
    return np.hstack(axes)
