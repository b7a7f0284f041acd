"""The range of recordings that a model was trained on, and the new recordings that lie outside it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from faceflow.analysis.dataset import ClipDataset

FRAME_RATE = "frame_rate"
RANGE_QUANTILES = (0.1, 0.9)  # a few outliers among the training recordings do not extend what a model can predict
MIN_VIDEO_FPS = 24  # assumed for a model that stores no range


@dataclass(frozen=True)
class InputLimit:
    """A property of a recording that changes a model's prediction."""

    name: str  # in `ClipDataset.properties`
    description: str
    unit: str
    tolerance: float  # the factor by which a recording may lie outside the training range
    saturation: float = np.inf  # all values above this give the same prediction
    target: str = ""  # if set, only the training recordings with this label define the range


def compute_training_ranges(clips: ClipDataset, limits: Sequence[InputLimit]) -> dict[str, list[float]]:
    """Return the RANGE_QUANTILES of each property in `limits` that `clips` have. A feature table has none."""
    ranges = {}
    for limit in limits:
        if limit.name in clips.properties:
            values = clips.properties[limit.name]
            if limit.target:
                values = values[clips.target == limit.target]
            ranges[limit.name] = np.quantile(values, RANGE_QUANTILES).tolist()
    return ranges


def get_training_ranges(metadata: dict[str, Any]) -> dict[str, list[float]]:
    """Return a saved model's ranges. For a model that stores none, assume a frame rate of at least MIN_VIDEO_FPS."""
    if "training_ranges" in metadata:
        return dict(metadata["training_ranges"])
    max_fps = metadata["settings"]["fps"] or np.inf
    return {FRAME_RATE: [min(MIN_VIDEO_FPS, max_fps), max_fps]}


def find_range_violations(clips: ClipDataset, limits: Sequence[InputLimit], metadata: dict[str, Any]) -> np.ndarray:
    """Return, for each clip, the reason why the model of `metadata` cannot predict it, or an empty string."""
    ranges = get_training_ranges(metadata)
    range_source = "the model was trained on"
    if "training_ranges" not in metadata:
        range_source = "the model stores no training range (fit it again to store one), so it is limited to"
    reasons = np.full(len(clips), "", object)
    for limit in limits:
        if limit.name not in ranges or limit.name not in clips.properties:
            continue
        values = clips.properties[limit.name]
        low, high = np.minimum(ranges[limit.name], limit.saturation)
        saturated_values = np.minimum(values, limit.saturation)
        is_outside = (saturated_values < low / limit.tolerance) | (saturated_values > high * limit.tolerance)
        for index in np.flatnonzero(is_outside & (reasons == "")):
            reasons[index] = (
                f"No prediction: its {limit.description} is {values[index]:.3g} {limit.unit}, "
                f"and {range_source} {_format_range(*ranges[limit.name])}."
            )
    return reasons


def _format_range(low: float, high: float) -> str:
    low_text = f"{low:.3g}"
    high_text = f"{high:.3g}"
    if np.isinf(high):
        return f"{low_text} or more"
    return low_text if low_text == high_text else f"{low_text} to {high_text}"
