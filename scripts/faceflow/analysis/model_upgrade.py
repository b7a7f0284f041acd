"""Mapping of a saved model's features to those of new recordings, where their meaning has changed since training.

Models of feature version 1 were trained on head pose as each tracker writes it, and on Live Link Face's reversed
sides. New recordings carry that pose too, under the old names, so these models' predictions are unchanged.
"""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from faceflow.errors import InputError, format_error
from faceflow.io.tables import normalize_key
from faceflow.io.trackers import LIVE_LINK_FACE, LIVE_LINK_FACE_SIDES, PY_FEAT

FEATURE_VERSION = 2


def upgrade_feature_names(
    model_path: Path, metadata: dict[str, Any], recording_kinds: set[str], available_names: list[str]
) -> list[str]:
    """Return the current name of each feature in the model's `metadata`.

    `recording_kinds` and `available_names` are the kinds and the feature names of the new recordings.
    """
    model_features = list(metadata["features"])
    if metadata.get("feature_version", 1) > 1:
        return model_features
    channels = {name.partition(": ")[0] for name in model_features}
    # py-feat 2, which adds blendshapes, writes radians where version 0 writes degrees.
    is_py_feat_0_model = "pitch" in channels and "jawOpen" not in channels
    has_py_feat_2_exports = f"{PY_FEAT} export" in recording_kinds and "jawOpen: mean" in available_names
    if is_py_feat_0_model and has_py_feat_2_exports:
        reason = "this model was trained on py-feat 0's head pose in degrees, and the new exports have radians"
        raise InputError(format_error(model_path, f"{reason}; train it again"))
    if f"{LIVE_LINK_FACE} export" not in recording_kinds:
        return model_features
    if len(metadata["kinds"]) > 1 and channels & LIVE_LINK_FACE_SIDES.keys():
        reason = f"this model was trained on {LIVE_LINK_FACE}'s reversed mouth and jaw sides and on another tracker's"
        raise InputError(format_error(model_path, f"{reason}; train it again"))
    upgraded_names = []
    for name in model_features:
        channel, separator, summary = name.partition(": ")
        upgraded_names.append(LIVE_LINK_FACE_SIDES.get(channel, channel) + separator + summary)
    return upgraded_names


def find_feature_columns(model_features: list[str], available_names: list[str]) -> np.ndarray:
    """Return the index in `available_names` of each of `model_features`, or -1.

    A name may differ in case and punctuation, unless that makes two features ambiguous, such as `x_0` and `X_0`.
    """
    index_by_name = {name: index for index, name in enumerate(available_names)}
    key_counts = Counter(map(normalize_key, model_features)) | Counter(map(normalize_key, available_names))
    index_by_key = {
        normalize_key(name): index for index, name in enumerate(available_names) if key_counts[normalize_key(name)] == 1
    }
    return np.array([index_by_name.get(name, index_by_key.get(normalize_key(name), -1)) for name in model_features])
