"""The CIT paper's method in pandas and scikit-learn, one answer and one fit at a time.

The fast version in `faceflow.studies.cit` is tested against this reference and timed beside it. It is written for the
paper's design, in which both classes are equally frequent.
"""

import numpy as np
import pandas as pd
from scipy.signal import find_peaks
from scipy.stats import kurtosis, skew
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

# For each count of peaks: the prefix of its channels, and the minimum prominence.
PEAK_FEATURES = {"smiles": ("mouthSmile", 0.75), "blinks": ("eyeBlink", 0.1)}
FEATURE_GROUP_COUNT = 4
SPEECH_Z_THRESHOLD = 4.5
TIME_TOLERANCE = 1e-6


def quantize_series(series: pd.Series, level_count: int = 4) -> np.ndarray:
    """Return each frame's K-Means level, with level 0 at rest."""
    distinct_values = np.unique(series)
    if len(distinct_values) <= level_count:
        return np.searchsorted(distinct_values, series)
    quantile_indices = (len(distinct_values) * (np.arange(level_count) + 0.5) / level_count).astype(int)
    initial_centers = distinct_values[quantile_indices, None]
    model = KMeans(level_count, init=initial_centers, n_init=1, tol=0, max_iter=1000).fit(series.to_frame())
    cluster_ranks = model.cluster_centers_.ravel().argsort().argsort()
    return cluster_ranks[model.labels_]


def compute_answer_features(values: pd.DataFrame, levels: pd.DataFrame) -> pd.Series:
    """Return the 619 features of one answer. Both tables have a row for each frame and a column for each channel."""
    varying = drop_constant_columns(values)
    is_active = levels > 0
    activation_counts = (is_active & ~is_active.shift(fill_value=False)).sum()
    level_changes = levels.diff().abs().iloc[1:]
    statistics = {
        "moments/mean": values.mean(),
        "moments/variance": values.var(ddof=0),
        "moments/skewness": pd.Series(skew(varying), varying.columns).reindex(values.columns, fill_value=0),
        "moments/kurtosis": pd.Series(kurtosis(varying), varying.columns).reindex(values.columns, fill_value=0),
        "states/activation_ratio": is_active.mean(),
        "states/activation_length": is_active.sum() / activation_counts.clip(lower=1),
        "states/activation_level": levels.mean(),
        "dynamics/slow_change_ratio": (level_changes == 1).mean(),
        "dynamics/fast_change_ratio": (level_changes > 1).mean(),
        "dynamics/change_ratio": (level_changes > 0).mean(),
        "miscellaneous/minimum": values.min(),
        "miscellaneous/maximum": values.max(),
    }
    features = {}
    for name, by_channel in statistics.items():
        for channel, value in by_channel.items():
            features[f"{name}/{channel}"] = value
    features["states/average_volume/face"] = levels.mean().mean()
    for name, (prefix, prominence) in PEAK_FEATURES.items():
        left_count = len(find_peaks(values[f"{prefix}Left"], prominence=prominence)[0])
        right_count = len(find_peaks(values[f"{prefix}Right"], prominence=prominence)[0])
        for side, count in {"left": left_count, "right": right_count, "both": max(left_count, right_count)}.items():
            features[f"miscellaneous/{name}_{side}/face"] = count
    return pd.Series(features)


def extract_features(recording: pd.DataFrame, answers: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return each answer's features, and its frames indexed by answer. `recording` is indexed by time."""
    levels = recording.apply(quantize_series)
    features = {}
    frames = {}
    for answer in answers.itertuples():
        window = slice(answer.onset - TIME_TOLERANCE, answer.onset + answer.duration - TIME_TOLERANCE)
        frames[answer.Index] = recording.loc[window]
        features[answer.Index] = compute_answer_features(recording.loc[window], levels.loc[window])
    return pd.DataFrame(features).T, pd.concat(frames).droplevel(1)


def drop_constant_columns(table: pd.DataFrame) -> pd.DataFrame:
    """Return the columns of `table` that have more than one value."""
    return table.loc[:, table.max() > table.min()]


def select_correlated_columns(table: pd.DataFrame, labels: pd.Series, count: int) -> pd.Index:
    """Return the `count` columns of `table` with the largest absolute correlation with `labels`."""
    correlations = drop_constant_columns(table).corrwith(labels).abs().round(12)
    return correlations.sort_values(ascending=False, kind="stable").index[:count]


def find_speech_channels(features: pd.DataFrame, responses: pd.Series) -> set[str]:
    """Return the lower-face channels of which some feature separates "yes" from "no" by SPEECH_Z_THRESHOLD."""
    correlations = drop_constant_columns(features).corrwith((responses == "yes").astype(int))
    z = correlations.abs() * np.sqrt(len(features))
    channels = {name.split("/")[2] for name in z.index[z > SPEECH_Z_THRESHOLD]}
    return {channel for channel in channels if not channel.startswith(("eye", "brow", "face"))}


def fit_reduction(
    features: pd.DataFrame, frames: pd.DataFrame, labels: pd.Series, settings: dict
) -> tuple[pd.Index, Pipeline]:
    """Return the selected features, and their scaling and PCA, fitted on the answers in `labels`."""
    frames = frames.loc[labels.index]
    frame_labels = labels.loc[frames.index].reset_index(drop=True)
    channels = select_correlated_columns(frames.reset_index(drop=True), frame_labels, settings["channels"])
    eligible = [name for name in features if name.split("/")[2] in {*channels, "face"}]
    selected = select_correlated_columns(features.loc[labels.index, eligible], labels, settings["features"])
    if settings["pca"] == "global":
        pca = PCA(settings["components"], svd_solver="full")
    else:
        columns_by_group = pd.Series(range(len(selected))).groupby([name.split("/")[0] for name in selected])
        component_count = round(settings["components"] / FEATURE_GROUP_COUNT)
        transformers = [
            (PCA(min(component_count, len(columns)), svd_solver="full"), list(columns))
            for _, columns in columns_by_group
        ]
        pca = make_column_transformer(*transformers)
    return selected, make_pipeline(StandardScaler(), pca).fit(features.loc[labels.index, selected])


def compute_held_out_scores(
    recording: pd.DataFrame, answers: pd.DataFrame, settings: dict, penalties: np.ndarray, tolerance: float = 1e-3
) -> pd.Series:
    """Return each answer's score with its question held out. Every inner fold is fitted with all `penalties`."""
    features, frames = extract_features(recording, answers)
    labels = (answers["trial_type"] == "critical").astype(int)

    def score_rows(
        is_training: pd.Series, is_test: pd.Series, penalties: np.ndarray, ignored_channels: set[str]
    ) -> list[np.ndarray]:
        training_labels = labels[is_training]
        selected, pipeline = fit_reduction(features, frames.drop(columns=ignored_channels), training_labels, settings)
        training_x = pipeline.transform(features.loc[is_training, selected])
        test_x = pipeline.transform(features.loc[is_test, selected])
        models = [SVC(kernel="linear", C=penalty, tol=tolerance) for penalty in penalties]
        return [model.fit(training_x, training_labels).decision_function(test_x) for model in models]

    scores = pd.Series(np.nan, answers.index)
    for question in answers["question"].unique():
        is_test = answers["question"] == question
        ignored_channels = set()
        if settings["ignore_speech"]:
            ignored_channels = find_speech_channels(features[~is_test], answers["response"])
        accuracies = []
        for validation_question in answers.loc[~is_test, "question"].unique():
            is_validation = answers["question"] == validation_question
            validation_scores = score_rows(~is_test & ~is_validation, is_validation, penalties, ignored_channels)
            predictions = np.array(validation_scores) > 0
            accuracies.append((predictions == labels[is_validation].to_numpy()).mean(axis=1))
        best_index = np.argmax(np.mean(accuracies, axis=0).round(12))
        scores[is_test] = score_rows(~is_test, is_test, penalties[[best_index]], ignored_channels)[0]
    return scores
