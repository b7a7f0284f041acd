"""Detect video whose frames are repeated to fill a higher frame rate."""

import numpy as np
from scipy.ndimage import grey_closing

# By the maximum number of times that a frame is shown: the fraction of repeats above which they are neither pauses of
# the head, nor 24 fps stored as 30.
MIN_REPEATED_FRACTIONS = {5: 0.3, 11: 0.7}
MIN_MOTION = 0.002  # face heights for each step; below it, a codec's noise hides repeats
REPEAT_RATIO = 0.4  # of the surrounding motion; a lossy codec makes a repeat differ from its original
MIN_MOVING_STEPS = 10
MAX_WEIGHT_QUANTILE = 0.8  # so that a cut does not outweigh the other steps


def estimate_repeated_fraction(motion: np.ndarray) -> float:
    """Return the fraction of frames that repeat their predecessor, or 0 if they are too few to tell from pauses.

    `motion` has the head's motion between consecutive frames in face heights, shape (step_count,).
    """
    repeated_fraction = 0.0
    for step_count, min_fraction in MIN_REPEATED_FRACTIONS.items():
        dip_fraction = _compute_dip_fraction(motion, step_count)
        if dip_fraction > min_fraction:
            repeated_fraction = max(repeated_fraction, dip_fraction)
    return repeated_fraction


def _compute_dip_fraction(motion: np.ndarray, step_count: int) -> float:
    """Return the fraction of steps in runs shorter than `step_count` with far less motion than on both sides.

    A step is weighted by the surrounding motion, since a repeat is clearest where the head moves fast.
    """
    envelope = grey_closing(motion, step_count)
    is_moving = envelope > MIN_MOTION
    if np.count_nonzero(is_moving) < MIN_MOVING_STEPS:
        return 0.0
    surrounding_motion = envelope[is_moving]
    weights = np.minimum(surrounding_motion, np.quantile(surrounding_motion, MAX_WEIGHT_QUANTILE))
    return float(np.average(motion[is_moving] < REPEAT_RATIO * surrounding_motion, weights=weights))
