"""Compute detectors: one standardized value for each way in which a channel could react.

They are fitted without labels. Each removes from its feature what the resting face, the time before the item and the
answer's duration predict, which leaves little noise. A bank is a group of detectors, with shape
(answer_count, channel_count or 1, detector_count).
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from faceflow.channels import BLINK_CHANNELS, is_upper_face
from faceflow.models.preprocessing import invert_scale, standardize_features
from faceflow.models.stored_keys import StoredKey
from faceflow.studies.cit.features.time_series import (
    LEVEL_STATISTICS,
    LOG_DURATION_COLUMN,
    MOVEMENT_STATISTICS,
    FeatureLayout,
)
from faceflow.studies.cit.matched_filters import build_templates, fit_matched_filters
from faceflow.studies.cit.speech import SPEECH_Z_THRESHOLD, compute_speech_z

CHANNEL_BANKS = ("shape", "motion", "level", "movement")  # the other banks describe the whole face
WHITE_NOISE = np.array([0.04, 0.45], np.float32)  # of the level and the movement series
RIDGE_PENALTY = 2
SATURATION_DEVIATIONS = 1.5  # standard deviations, beyond which a rare large expression adds little
STD_PER_MEAN_DEVIATION = 1.25  # for normal noise
MAX_SPEECH_FREE_Z = 2.5  # of a matched filter that is kept in a channel that speech moves


@dataclass(frozen=True)
class Detectors:
    """The result of `fit_detectors`."""

    layout: Annotated[FeatureLayout, StoredKey("layout")]
    parameters: Annotated[dict[str, np.ndarray], StoredKey("arrays")]  # its keys are stored too

    def compute_banks(self, features: np.ndarray) -> dict[str, np.ndarray]:
        """Return each bank's values for the answers in `features`."""
        return _DetectorPipeline(self.layout, self.parameters, None).compute_banks(features)

    def get_speech_free_channels(self) -> np.ndarray:
        """Return a mask, shape (channel_count,), of the channels that the spoken response does not move."""
        return self.parameters["level_kept"][:, 0]


def fit_detectors(layout: FeatureLayout, features: np.ndarray, responses: np.ndarray) -> Detectors:
    """Fit the detectors to `features` and the spoken `responses` of the same answers."""
    parameters: dict[str, np.ndarray] = {}
    _DetectorPipeline(layout, parameters, responses).compute_banks(features)
    return Detectors(layout, parameters)


def compute_bank_shapes(layout: FeatureLayout) -> list[tuple[int, int]]:
    """Return (channel_count or 1, detector_count) of each bank, in order."""
    blank_features = np.zeros((2, len(layout.names)))
    banks = _DetectorPipeline(layout, {}, np.zeros(2)).compute_banks(blank_features)
    return [(bank.shape[1], bank.shape[2]) for bank in banks.values()]


@dataclass(frozen=True)
class _DetectorPipeline:
    """The steps from features to banks. With `responses`, each step fits its `parameters` before using them."""

    layout: FeatureLayout
    parameters: dict[str, np.ndarray]
    responses: np.ndarray | None

    @property
    def is_fitting(self) -> bool:
        return self.responses is not None

    def compute_banks(self, features: np.ndarray) -> dict[str, np.ndarray]:
        features = features.astype(np.float32, copy=False)
        series, statistics = self.layout.split_features(features)
        log_durations = features[:, LOG_DURATION_COLUMN]
        level_statistics = np.stack([statistics[name] for name in LEVEL_STATISTICS], axis=2)
        movement_statistics = np.stack([statistics[name] for name in MOVEMENT_STATISTICS], axis=2)
        context_predictors = [*series[..., 0], np.broadcast_to(log_durations, series.shape[1:3])]
        level_predictors = [statistics["before"], statistics["after"], *context_predictors]
        movement_predictors = [statistics["mean"], statistics["active"], *context_predictors]

        filtered_level, filtered_movement = self._apply_matched_filters(series)
        by_channel = {
            "shape": filtered_level,
            "motion": filtered_movement,
            "level": self._compute_residuals("level", level_statistics, level_predictors),
            "movement": self._compute_residuals("movement", movement_statistics, movement_predictors),
        }
        banks = {name: self._normalize_bank(name, values.transpose(1, 0, 2)) for name, values in by_channel.items()}
        banks = self._mask_speech(banks)

        mean_movement = np.concatenate([banks["motion"], banks["movement"]], axis=2).mean(axis=1, keepdims=True)
        banks["stillness"] = self._normalize_bank("stillness", mean_movement)

        blink_indices = [index for index, name in enumerate(self.layout.channels) if name in BLINK_CHANNELS.values()]
        if blink_indices:
            blink_statistics = np.concatenate([movement_statistics, statistics["maximum"][..., None]], axis=2)
            mean_blinking = blink_statistics[blink_indices].mean(axis=0, keepdims=True)
            residuals = self._compute_residuals("blinks", mean_blinking, [log_durations[None]])
            banks["blinks"] = self._normalize_bank("blinks", residuals.transpose(1, 0, 2))
        return banks

    def _center_values(self, name: str, values: np.ndarray) -> np.ndarray:
        """Subtract the training answers' mean. Answers lie along axis -2."""
        if self.is_fitting:
            self.parameters[f"{name}_centre"] = values.mean(axis=-2, keepdims=True, dtype=float).astype(np.float32)
        return values - self.parameters[f"{name}_centre"]

    def _apply_matched_filters(self, series: np.ndarray) -> np.ndarray:
        """Return the filters' outputs, shape (2, channel_count, answer_count, template_count)."""
        centered = self._center_values("curves", series)
        if self.is_fitting:
            self.parameters["filters"] = fit_matched_filters(centered, build_templates(self.layout.times), WHITE_NOISE)
        return centered @ self.parameters["filters"]

    def _compute_residuals(self, name: str, values: np.ndarray, predictors: list[np.ndarray]) -> np.ndarray:
        """Return `values`, shape (channel_count, answer_count, n), less each channel's ridge fit to `predictors`."""
        values = self._center_values(name, values)
        design = self._center_values(f"{name}_predictor", np.stack(predictors, axis=2))
        if self.is_fitting:
            scales = invert_scale(design.std(axis=1, keepdims=True))
            scaled_design = (design * scales).swapaxes(1, 2)
            penalty = RIDGE_PENALTY * np.eye(len(predictors), dtype=np.float32)
            gram = scaled_design @ scaled_design.swapaxes(1, 2) + penalty
            self.parameters[f"{name}_slopes"] = np.linalg.solve(gram, scaled_design @ values) * scales.swapaxes(1, 2)
        return values - design @ self.parameters[f"{name}_slopes"]

    def _normalize_bank(self, name: str, bank: np.ndarray) -> np.ndarray:
        """Bound the tails of `bank` with tanh, then scale it to mean 0 and standard deviation 1."""
        if self.is_fitting:
            # The mean absolute deviation is less sensitive to outliers than the standard deviation.
            saturation = STD_PER_MEAN_DEVIATION * SATURATION_DEVIATIONS * np.abs(bank).mean(axis=0)
            self.parameters[f"{name}_squash"] = invert_scale(saturation)
        bank = np.tanh(bank * self.parameters[f"{name}_squash"], order="C")
        if not self.is_fitting:
            return (bank - self.parameters[f"{name}_mean"]) * self.parameters[f"{name}_gain"]
        bank, mean, scale = standardize_features(bank, np.ones(len(bank)))
        self.parameters[f"{name}_mean"] = mean
        self.parameters[f"{name}_gain"] = scale
        return bank

    def _mask_speech(self, banks: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        """Zero the detectors of each channel that speech moves, except level filters that the word does not affect."""
        if self.responses is not None:
            speech_z = {name: compute_speech_z(bank, self.responses) for name, bank in banks.items()}
            is_lower_face = np.array([not is_upper_face(channel) for channel in self.layout.channels])
            max_speech_z = np.hstack(list(speech_z.values())).max(axis=1)
            is_moved = is_lower_face & (max_speech_z > SPEECH_Z_THRESHOLD)
            for name, z in speech_z.items():
                is_unaffected_filter = (name == "shape") & (z < MAX_SPEECH_FREE_Z)
                self.parameters[f"{name}_kept"] = ~is_moved[:, None] | is_unaffected_filter
        return {name: bank * self.parameters[f"{name}_kept"] for name, bank in banks.items()}
