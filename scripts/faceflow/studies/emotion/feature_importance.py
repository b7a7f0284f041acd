"""Feature importance by class: each feature's correlation with the held-out class score (Haufe et al. 2014)."""

import numpy as np
import pandas as pd

from faceflow.analysis.results import PredictiveResults
from faceflow.studies.emotion.scaling import FeatureScaler

TOP_FEATURE_COUNT = 3  # for each class


def compute_feature_correlations(results: PredictiveResults) -> pd.DataFrame:
    """Return each feature's correlation with `faceflow`'s score, with a row for each feature and a column per class."""
    clips = results.clips
    features = _standardize_columns(clips.get_feature_values("summaries"))
    scores = _standardize_columns(results.outputs["faceflow"])
    return pd.DataFrame(features.T @ scores / len(features), clips.features["summaries"]["names"], clips.classes)


def select_top_features(correlations: pd.DataFrame) -> dict[str, list[str]]:
    """Return each class's features with the largest absolute correlations, at most one for each channel."""
    top_features = {}
    for label, column in correlations.items():
        ranked_names = column[column != 0].abs().sort_values(ascending=False, kind="stable").index
        channels = pd.Index([name.partition(": ")[0] for name in ranked_names])
        top_features[label] = list(ranked_names[~channels.duplicated()][:TOP_FEATURE_COUNT])
    return top_features


def _standardize_columns(values: np.ndarray) -> np.ndarray:
    return FeatureScaler.fit(values, use_sqrt=False).transform(values)
