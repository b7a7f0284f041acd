"""Write and read the file that holds one subject's features and held-out scores for one method group."""

from pathlib import Path
from typing import Any

import numpy as np

from faceflow import storage
from faceflow.studies.cit.methods.group import FeatureMatrix

NO_FEATURES = FeatureMatrix(np.empty((0, 0)), [])  # of a subject without folds


def save_fit(path: Path, features: FeatureMatrix, scores: dict[str, np.ndarray]) -> None:
    """Write `features` and `GroupFit.scores` to an HDF5 file."""
    storage.save_tree(path, {"features": serialize_features(features), "scores": scores})


def load_features(path: Path) -> FeatureMatrix:
    """Return the features in a file of `save_fit`."""
    return deserialize_features(storage.load_tree(path, ["features"])["features"])


def load_scores(path: Path) -> dict[str, np.ndarray]:
    """Return the scores in a file of `save_fit`."""
    scores: dict[str, np.ndarray] = storage.load_tree(path, ["scores"])["scores"]
    return scores


def serialize_features(features: FeatureMatrix) -> dict[str, Any]:
    """Return the HDF5 tree of `features`, which is empty for NO_FEATURES."""
    if not features.names:
        return {}
    return {"values": features.values, "names": np.array(features.names, str)}


def deserialize_features(tree: dict[str, Any]) -> FeatureMatrix:
    """Invert `serialize_features`."""
    if not tree:
        return NO_FEATURES
    return FeatureMatrix(tree["values"], tree["names"].tolist())
