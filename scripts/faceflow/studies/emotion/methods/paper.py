"""The published method: pooled flow histograms, classified by an RBF SVM and by naive Bayes.

Without video, the same classifiers receive each channel's mean, or a feature table's columns.
"""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

import numpy as np
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC

from faceflow.analysis.baselines import fit_majority_baseline
from faceflow.analysis.dataset import ClipDataset
from faceflow.analysis.feature_store import FEATURE_TABLE_KIND
from faceflow.analysis.methods import MethodGroup
from faceflow.evaluation.labeled_rows import FitFunction, LabeledRows, Model
from faceflow.models.kernels import compute_rbf_kernel
from faceflow.models.stored_keys import NOT_STORED, StoredKey
from faceflow.studies.emotion.calibration import (
    NO_CALIBRATION_REASON,
    Calibration,
    append_subject_index,
    can_calibrate,
    fit_calibration,
)
from faceflow.studies.emotion.scaling import FeatureScaler

# Up to this size the kernel matrix fits in 512 MB. One matrix product computes it far faster than libsvm does.
MAX_PRECOMPUTED_KERNEL_ROWS = 8000


def prepare_methods(clips: ClipDataset) -> MethodGroup:
    """Return both classifiers for each available pooling, and the calibrated SVM if the design allows it."""
    class_count = len(clips.classes)
    exclusions = []
    if "histograms" in clips.features:
        features_by_suffix = {
            "": _select_pooling(clips, "histograms", "mean"),
            "_max": _select_pooling(clips, "histograms", "maximum"),
        }
    else:
        is_table = FEATURE_TABLE_KIND in clips.kind
        x = clips.get_feature_values("summaries") if is_table else _select_pooling(clips, "summaries", "mean")
        features_by_suffix = {"": x}
        substitute = "the table's columns" if is_table else "each channel's mean"
        exclusions.append(("The paper's histograms of flow", f"They need video, so its classifiers got {substitute}."))

    methods: dict[str, tuple[np.ndarray, FitFunction]] = {}
    for suffix, x in features_by_suffix.items():
        methods[f"paper{suffix}"] = (x, partial(fit_svm, class_count))
        methods[f"paper_bayes{suffix}"] = (x, partial(fit_naive_bayes, class_count))
    if can_calibrate(clips):
        x = append_subject_index(features_by_suffix[""], clips)
        methods["paper_calibrated"] = (x, partial(fit_svm, class_count, is_calibrated=True))
    else:
        exclusions.append(("paper, calibrated", NO_CALIBRATION_REASON))
    return MethodGroup(methods, exclusions)


@dataclass(frozen=True)
class PaperModel:
    """A scikit-learn classifier of scaled features. Its outputs are one-hot."""

    class_count: Annotated[int, StoredKey("classes")]
    scaler: Annotated[FeatureScaler, StoredKey("scaling")]
    classifier: Annotated[Any, StoredKey("classifier")]
    calibration: Annotated[Calibration | None, StoredKey("calibration")] = None
    training_features: Annotated[np.ndarray | None, NOT_STORED] = None  # if `classifier` takes a precomputed kernel

    def predict(self, x: np.ndarray) -> np.ndarray:
        if self.calibration is not None:
            x = self.calibration.transform(x)
        inputs = self.scaler.transform(x)
        if self.training_features is not None:
            inputs = _compute_kernel(inputs, self.training_features)
        return np.eye(self.class_count)[self.classifier.predict(inputs)]


def fit_svm(class_count: int, training: LabeledRows, is_calibrated: bool = False) -> Model:
    """Fit `make_pipeline(StandardScaler(), SVC())`; if `is_calibrated`, on square roots less each subject's offset."""
    calibration = None
    if is_calibrated:
        calibration, training = fit_calibration(training)
    scaler = FeatureScaler.fit(training.x, use_sqrt=False)
    z = scaler.transform(training.x)
    if not z.any() or len(set(training.y)) < 2:
        return fit_majority_baseline(class_count, training)
    if len(z) > MAX_PRECOMPUTED_KERNEL_ROWS:
        return PaperModel(class_count, scaler, SVC().fit(z, training.y), calibration)
    svm = SVC(kernel="precomputed").fit(_compute_kernel(z, z), training.y)
    return PaperModel(class_count, scaler, svm, calibration, training_features=z)


def fit_naive_bayes(class_count: int, training: LabeledRows) -> Model:
    """Fit Gaussian naive Bayes on standardized features."""
    scaler = FeatureScaler.fit(training.x, use_sqrt=False)
    z = scaler.transform(training.x)
    if not z.any():
        return fit_majority_baseline(class_count, training)
    return PaperModel(class_count, scaler, GaussianNB().fit(z, training.y))


def _select_pooling(clips: ClipDataset, extractor_name: str, pooling: str) -> np.ndarray:
    """Return the extractor's features whose names end in `: <pooling>`."""
    names = clips.features[extractor_name]["names"]
    return clips.get_feature_values(extractor_name)[:, np.char.endswith(names, f": {pooling}")]


def _compute_kernel(z: np.ndarray, training_features: np.ndarray) -> np.ndarray:
    """Return the RBF kernel with scikit-learn's `gamma="scale"`."""
    gamma = float(1 / training_features.shape[1] / training_features.var())
    return compute_rbf_kernel(z, training_features, gamma)
