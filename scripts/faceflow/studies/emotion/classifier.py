"""`faceflow`'s classifier of scaled features: the mean of a kernel classifier and a forest, whose errors differ."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from scipy.linalg import eigh

from faceflow.evaluation.labeled_rows import LabeledRows
from faceflow.models.kernels import KernelRidge
from faceflow.models.preprocessing import compute_class_weights, compute_group_means, invert_scale
from faceflow.models.stored_keys import StoredKey
from faceflow.models.trees import Forest

GAMMA = 0.8  # of the RBF kernel, divided by the rows' total variance
OFFSET_SWAP_FRACTION = 0.8  # of a subject's offset that an augmented copy replaces with another subject's
HALF_SHRINKAGE_ROWS_PER_FEATURE = 6  # with so many rows for each feature, a covariance is shrunk by half
MIN_KERNEL_SHRINKAGE = 0.5
MIN_DISCRIMINANT_SHRINKAGE = 0.2
TREE_COUNT = 150
APPROXIMATE_LEAF_COUNT = 500  # in a tree; it bounds the training time and the saved model's size


@dataclass(frozen=True)
class KernelClassifier:
    """Kernel ridge regression of one-hot classes, after a projection that shrinks within-class variation."""

    projection: Annotated[np.ndarray, StoredKey("metric")]  # (feature_count, feature_count)
    ridge: Annotated[KernelRidge, StoredKey("ridge")]

    def predict(self, z: np.ndarray) -> np.ndarray:
        return self.ridge.predict(z @ self.projection)


@dataclass(frozen=True)
class Ensemble:
    """Predicts class scores that sum to about 1."""

    kernel_classifier: Annotated[KernelClassifier, StoredKey("machine")]
    # (feature_count, class_count - 1). The forest receives these projections beside the features.
    discriminants: Annotated[np.ndarray, StoredKey("discriminants")]
    forest: Annotated[Forest, StoredKey("forest")]
    # (training_class_count, class_count). Maps the classes that occur in the training rows to all classes.
    class_map: Annotated[np.ndarray, StoredKey("seen")]

    def predict(self, z: np.ndarray) -> np.ndarray:
        forest_scores = self.forest.predict(np.hstack([z, z @ self.discriminants])) @ self.class_map
        return (self.kernel_classifier.predict(z) + forest_scores) / 2


def fit_kernel_classifier(class_count: int, seed: int, copy_count: int, training: LabeledRows) -> KernelClassifier:
    """Fit on `training` and on `copy_count` augmented copies, in which clips have other subjects' offsets.

    Each feature is weighted by the fraction of its variance that lies between the classes.
    """
    z = training.x
    rng = np.random.default_rng(seed)
    residuals = z - compute_group_means(z, training.y)
    feature_weights = np.sqrt((z - residuals).std(axis=0) * invert_scale(z.std(axis=0)))
    eigenvalues, eigenvectors = eigh(_estimate_within_class_covariance(residuals, MIN_KERNEL_SHRINKAGE))
    projection = (eigenvectors / np.sqrt(eigenvalues)) @ eigenvectors.T * feature_weights
    projected = z @ projection
    subject_offsets = compute_group_means(residuals, training.groups) @ projection
    scale = np.sqrt(GAMMA) * invert_scale(np.sqrt(projected.var(axis=0).sum()))

    copies = [projected]
    for _ in range(copy_count):
        copies.append(projected + OFFSET_SWAP_FRACTION * (rng.permutation(subject_offsets) - subject_offsets))
    labels = np.tile(training.y, len(copies))
    targets = np.eye(class_count)[labels]
    ridge = KernelRidge.fit(np.vstack(copies) * scale, targets, compute_class_weights(labels), len(copies), rng)
    return KernelClassifier(projection * scale, ridge)


def fit_ensemble(class_count: int, seed: int, copy_count: int, training: LabeledRows) -> Ensemble:
    """Fit both classifiers. Tree splits are axis-aligned, so Fisher's discriminants supply oblique directions."""
    z = training.x
    class_means = compute_group_means(z, training.y)
    within_class_covariance = _estimate_within_class_covariance(z - class_means, MIN_DISCRIMINANT_SHRINKAGE)
    discriminants = eigh(class_means.T @ class_means, within_class_covariance)[1][:, 1 - class_count :]
    min_leaf_rows = max(2, len(z) // APPROXIMATE_LEAF_COUNT // 2)
    forest = Forest.fit(np.hstack([z, z @ discriminants]), training.y, TREE_COUNT, min_leaf_rows, "sqrt", seed)
    kernel_classifier = fit_kernel_classifier(class_count, seed, copy_count, training)
    return Ensemble(kernel_classifier, discriminants, forest, np.eye(class_count)[np.unique(training.y)])


def _estimate_within_class_covariance(residuals: np.ndarray, min_shrinkage: float) -> np.ndarray:
    """Return the covariance of `residuals`, shrunk further towards the identity the fewer rows each feature has."""
    row_count, feature_count = residuals.shape
    shrinkage = max(min_shrinkage, 1 / (1 + row_count / feature_count / HALF_SHRINKAGE_ROWS_PER_FEATURE))
    return (1 - shrinkage) * residuals.T @ residuals / row_count + shrinkage * np.eye(feature_count)
