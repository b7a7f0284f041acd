"""Keep the spoken response out of the methods.

The critical item is answered "yes" in one session and "no" in the next. A subject who speaks a little differently in
two sessions, or only rests their mouth differently, would therefore seem to react to it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from faceflow.channels import is_upper_face
from faceflow.models.preprocessing import correlate_features, standardize_features
from faceflow.models.stored_keys import StoredKey

# A lower-face channel is moved by speech if any of its features separates "yes" from "no" by more than this z.
SPEECH_Z_THRESHOLD = 4.5


def compute_speech_z(standardized: np.ndarray, responses: np.ndarray) -> np.ndarray:
    """Return how far each feature of `standardized` differs between the two `responses`, in standard errors."""
    correlations = correlate_features(standardized, responses, np.ones(len(responses)))
    return np.abs(correlations) * np.sqrt(len(responses))


@dataclass(frozen=True)
class SpeechMask:
    """An encoder that zeroes the features of channels that speech moves. No method weighs a constant feature."""

    is_masked: Annotated[np.ndarray, StoredKey("spoken")]  # (feature_count,)

    def transform(self, features: np.ndarray) -> np.ndarray:
        """Return `features` with the masked columns set to 0."""
        return np.where(self.is_masked, 0, features)


def fit_speech_mask(
    feature_names: Sequence[str], channels: Sequence[str], features: np.ndarray, responses: np.ndarray
) -> SpeechMask:
    """Find which of `channels` speech moves. Each of `feature_names` is `group/statistic/channel`."""
    lower_face_indices = {channel: index for index, channel in enumerate(channels) if not is_upper_face(channel)}
    channel_indices = np.array([lower_face_indices.get(name.split("/", 2)[-1], -1) for name in feature_names])
    standardized, _, _ = standardize_features(features, np.ones(len(features)))
    is_moved = (compute_speech_z(standardized, responses) > SPEECH_Z_THRESHOLD) & (channel_indices >= 0)
    return SpeechMask(np.isin(channel_indices, channel_indices[is_moved]))
