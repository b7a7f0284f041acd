"""Define the baseline `codec`, which uses no pixels: only the codec, resolution, bit rate, frame rate and duration."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from scipy.special import logit

from faceflow.evaluation.labeled_rows import LabeledRows
from faceflow.models.stored_keys import StoredKey
from faceflow.models.trees import Forest
from faceflow.studies.deepfake.features.columns import FILE_COLUMNS

FAKE_CLASS = 0  # classes are numbered in alphabetical order
REAL_CLASS = 1


@dataclass(frozen=True)
class ForestDetector:
    """Extremely randomized trees with balanced class weights. It predicts the log odds of a fake."""

    forest: Annotated[Forest, StoredKey("forest")]

    def predict(self, x: np.ndarray) -> np.ndarray:
        return logit(self.forest.predict(x)[:, FAKE_CLASS].clip(0.01, 0.99))


def compute_features(video_windows: list[np.ndarray]) -> np.ndarray:
    """Return each video's file properties, which are the same in all of its windows."""
    return np.array([windows[0, FILE_COLUMNS] for windows in video_windows])


def fit_model(seed: int, training: LabeledRows) -> ForestDetector:
    """Fit the trees. The minimum leaf size grows with the number of videos, which bounds the model's size."""
    min_leaf_rows = max(2, len(training.y) // 500)
    forest = Forest.fit(
        training.x, training.y, tree_count=100, min_leaf_rows=min_leaf_rows, max_features=0.5, seed=seed
    )
    return ForestDetector(forest)
