"""Implement the pain paper's method with scikit-learn alone. The fast version is tested and timed against this one."""

import numpy as np
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.preprocessing import RobustScaler, normalize
from sklearn.svm import SVR

GRID = {
    "C": list(range(5, 100, 5)),
    "epsilon": [1e-5, 5e-5, 1e-4, 5e-4, 1e-3, 0.01, 0.1, 1],
    "gamma": [0.1, 1, 3, 5, 10, 15, 20],
}
NOSE_TIP = 30
VAS_LEVEL_COUNT = 11
INNER_FOLD_COUNT = 5


class WeightedSVR(SVR):
    """An SVR in which each VAS level has the same total sample weight."""

    def fit(self, x: np.ndarray, y: np.ndarray) -> SVR:
        level_counts = (y[:, None] == y).sum(axis=1)
        return super().fit(x, y, len(y) / (VAS_LEVEL_COUNT * level_counts))


def compute_speeds(landmarks: np.ndarray, landmark_indices: list[int]) -> np.ndarray:
    """Return the speeds relative to the nose tip, from `landmarks` of shape (frame_count, 66, 2)."""
    return np.linalg.norm(np.diff(landmarks - landmarks[:, [NOSE_TIP]], axis=0), axis=2)[:, landmark_indices]


def compute_signed_root(values: np.ndarray) -> np.ndarray:
    return np.sign(values) * np.sqrt(np.abs(values))


def compute_fisher_vectors(mixture: GaussianMixture, frames: np.ndarray) -> np.ndarray:
    """Return each frame's normalized Fisher vector, shape (frame_count, kernel_count, 2 * dimension_count)."""
    posteriors = mixture.predict_proba(frames)
    gradients = []
    for kernel, weight in enumerate(mixture.weights_):
        z_scores = (frames - mixture.means_[kernel]) / np.sqrt(np.diag(mixture.covariances_[kernel]))
        mean_gradient = z_scores / np.sqrt(weight)
        variance_gradient = (z_scores**2 - 1) / np.sqrt(2 * weight)
        gradients.append(posteriors[:, [kernel]] * np.hstack([mean_gradient, variance_gradient]))
    return normalize(compute_signed_root(np.hstack(gradients))).reshape(len(frames), len(gradients), -1)


def predict_scores(
    sequences: list[np.ndarray],
    vas: np.ndarray,
    subjects: np.ndarray,
    is_training: np.ndarray,
    settings: dict,
    grid: dict = GRID,
) -> np.ndarray:
    """Fit on the sequences in the mask `is_training`, and return the unrounded score of each other sequence."""
    speeds = [compute_speeds(sequence, settings["selected_lndks_idx"]) for sequence in sequences]
    frames = np.vstack([speeds[index] for index in np.flatnonzero(is_training)])
    scaler = RobustScaler().fit(frames)
    frames = scaler.transform(frames)
    kernel_counts = np.atleast_1d(settings["n_kernels_GMM"])
    mixtures = [GaussianMixture(count, random_state=settings["seed"]).fit(frames) for count in kernel_counts]
    best_index = np.argmin([mixture.bic(frames) for mixture in mixtures]) if settings["fit_by_bic"] else 0
    sequence_vectors = [compute_fisher_vectors(mixtures[best_index], scaler.transform(values)) for values in speeds]

    histograms = normalize([np.abs(vectors).sum(axis=(0, 2)) for vectors in sequence_vectors], "l1")
    threshold = np.atleast_1d(settings["threshold_neutral"])[best_index]
    is_neutral = (histograms[is_training & (vas == 0)] > threshold).any(axis=0)
    vector_sums = np.array([vectors[:, ~is_neutral].sum(axis=0).ravel() for vectors in sequence_vectors])
    descriptors = normalize(compute_signed_root(vector_sums))

    _, subject_indices = np.unique(subjects[is_training], return_inverse=True)
    inner_folds = PredefinedSplit(subject_indices % INNER_FOLD_COUNT)
    estimator = WeightedSVR() if settings["weighted_samples"] else SVR()
    search = GridSearchCV(estimator, grid, scoring="neg_mean_absolute_error", cv=inner_folds)
    return search.fit(descriptors[is_training], vas[is_training]).predict(descriptors[~is_training])
