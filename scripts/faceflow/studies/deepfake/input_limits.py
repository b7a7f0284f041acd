"""Define the range of new videos that the detector scores. benchmarks/predict_stability.py measures these values."""

from typing import Any

import numpy as np

from faceflow.analysis.dataset import ClipDataset
from faceflow.analysis.input_limits import FRAME_RATE, InputLimit, get_training_ranges
from faceflow.studies.deepfake.crop_layout import CROP_MARGIN, CROP_PIXELS

FACE_HEIGHT = "face_height"
CROP_FACE_PIXELS = CROP_PIXELS / CROP_MARGIN  # a larger face is scaled down to this height
# The cues are distances from the real training videos, so those define the ranges.
INPUT_LIMITS = (
    InputLimit(FRAME_RATE, "frame rate, without repeated frames,", "frames a second", tolerance=1.3, target="real"),
    InputLimit(FACE_HEIGHT, "face's height", "pixels", tolerance=1.5, saturation=CROP_FACE_PIXELS, target="real"),
)
LOG_ODDS_SLOPE = 6  # the log odds of a real video rise by up to this times the logarithm of the rates' ratio


def find_unstable_verdicts(dataset: ClipDataset, log_odds: np.ndarray, metadata: dict[str, Any]) -> np.ndarray:
    """Return, for each video, a reason if a slightly low frame rate alone could explain a `fake` verdict, or ""."""
    reasons = np.full(len(dataset), "", object)
    if FRAME_RATE not in dataset.properties:
        return reasons
    frame_rates = dataset.properties[FRAME_RATE]
    training_rate, _ = get_training_ranges(metadata)[FRAME_RATE]
    is_unstable = (log_odds > 0) & (log_odds < LOG_ODDS_SLOPE * np.log(training_rate / frame_rates))
    for index in np.flatnonzero(is_unstable):
        reasons[index] = (
            f"No verdict: at {frame_rates[index]:.3g} frames a second, against the model's {training_rate:.3g}, "
            "a real video can have this score."
        )
    return reasons
