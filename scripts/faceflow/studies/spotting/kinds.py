"""The two kinds of facial movement: micro-expressions and macro-expressions."""

import numpy as np
from numpy.typing import ArrayLike

KINDS = ("micro", "macro")
MAX_MICRO_SECONDS = 0.5
_TOLERANCE_SECONDS = 1e-6


def classify_duration(duration: ArrayLike) -> np.ndarray:
    """Return "micro" or "macro" for each `duration` in seconds, by the Micro-Expression Grand Challenge's rule."""
    is_micro = np.asarray(duration) <= MAX_MICRO_SECONDS + _TOLERANCE_SECONDS
    return np.where(is_micro, "micro", "macro")
