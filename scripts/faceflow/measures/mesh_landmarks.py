"""Indices into the 478 landmarks of the face mesh. Left and right are the subject's."""

import numpy as np

LANDMARK_COUNT = 478
# Pairs that expressions hardly move: outer and inner eye corners, then temples and cheekbones.
RIGHT_RIGID_LANDMARKS = [33, 133, 127, 234, 21]
LEFT_RIGID_LANDMARKS = [263, 362, 356, 454, 251]
FOREHEAD_LANDMARKS = [10, 109, 338]
NOSE_BASE_LANDMARKS = [2, 98, 327]


def compute_lateral_axis(landmarks: np.ndarray) -> np.ndarray:
    """Return the sum of the right-to-left vectors of the rigid pairs, shape (3,), for `landmarks` of shape (478, 3)."""
    return (landmarks[LEFT_RIGID_LANDMARKS] - landmarks[RIGHT_RIGID_LANDMARKS]).sum(axis=0)
