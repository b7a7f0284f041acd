"""Compute the displacement of the landmarks from a sequence's median shape, which removes the subject's identity."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from faceflow.geometry import to_complex_points
from faceflow.io.landmarks import LANDMARK_COUNT

STEP_SECONDS = 0.1
SMOOTHING_SECONDS = 0.4
TIME_TOLERANCE_SECONDS = 1e-4  # keeps rounding from moving a frame across a window's boundary
RIGHT_EYE_CORNERS = [36, 39]
LEFT_EYE_CORNERS = [42, 45]
EYE_CORNERS = RIGHT_EYE_CORNERS + LEFT_EYE_CORNERS
RIGID_LANDMARKS = [0, 1, 2, 14, 15, 16, 27, 28, 29, 30, *EYE_CORNERS]  # temples, nose and eye corners
X_AXIS = 0
Y_AXIS = 1


class _Contrast(NamedTuple):
    """The mean of the `positive` landmarks minus the mean of the `negative` ones, along `axis`."""

    positive: Sequence[int]
    negative: Sequence[int]
    axis: int


# The movements of Prkachin and Solomon's pain score.
_PAIN_MOVEMENTS = {
    "brows lowered": _Contrast(range(18, 26), EYE_CORNERS, Y_AXIS),
    "eyes narrowed": _Contrast([37, 38, 43, 44], [40, 41, 46, 47], Y_AXIS),
    "upper lip raised": _Contrast(EYE_CORNERS, [31, 35, 49, 50, 51, 52, 53], Y_AXIS),
    "mouth stretched": _Contrast([54], [48], X_AXIS),
    "mouth opened": _Contrast([63, 64, 65], [60, 61, 62], Y_AXIS),
}


@dataclass(frozen=True)
class Trajectory:
    """The smoothed landmark motion of one sequence, in interocular distances, with the eyes on a horizontal line."""

    displacements: np.ndarray  # (step_count, 132), from the median shape
    covariance: np.ndarray  # (132, 132)


def split_sequence(sequence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the seconds, shape (frame_count,), and the landmarks as complex points, shape (frame_count, 66).

    `sequence` has shape (frame_count, 1 + 132): the time, then each landmark's x and y.
    """
    landmarks = sequence[:, 1:].astype(float).reshape(-1, LANDMARK_COUNT, 2)
    return sequence[:, 0], to_complex_points(landmarks)


def compute_trajectory(sequence: np.ndarray) -> Trajectory:
    """Align and smooth `sequence`, which is as for `split_sequence`."""
    time, shapes = split_sequence(sequence)
    smoothed = _average_over_windows(time.astype(float), _align_shapes(shapes))
    centered = smoothed - smoothed.mean(axis=0)
    covariance = centered.T @ centered / len(centered)
    displacements = smoothed - np.median(smoothed, axis=0)
    return Trajectory(displacements.astype(np.float32), covariance.astype(np.float32))


def build_pain_movement_filters() -> np.ndarray:
    """Return a spatial filter for each movement of a pain expression, positive in its direction, shape (132, 5)."""
    filters = np.zeros((LANDMARK_COUNT, 2, len(_PAIN_MOVEMENTS)))
    for index, (positive, negative, axis) in enumerate(_PAIN_MOVEMENTS.values()):
        filters[list(positive), axis, index] = 1 / len(positive)
        filters[list(negative), axis, index] = -1 / len(negative)
    return filters.reshape(2 * LANDMARK_COUNT, -1)


def _align_shapes(shapes: np.ndarray) -> np.ndarray:
    """Fit each frame's rigid landmarks to the mean shape by a similarity transform. Return shape (frame_count, 132)."""
    shapes = shapes - shapes[:, RIGID_LANDMARKS].mean(axis=1, keepdims=True)
    eye_axes = shapes[:, LEFT_EYE_CORNERS].mean(axis=1) - shapes[:, RIGHT_EYE_CORNERS].mean(axis=1)
    has_axis = eye_axes != 0
    template = np.mean(shapes[has_axis] / eye_axes[has_axis, None], axis=0)[RIGID_LANDMARKS]
    rigid_shapes = shapes[:, RIGID_LANDMARKS]
    transforms = rigid_shapes.conj() @ template / (np.abs(rigid_shapes) ** 2).sum(axis=1).clip(1e-12)
    return np.ascontiguousarray(shapes * transforms[:, None]).view(float)


def _average_over_windows(time: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return the mean of `values` in a window around each multiple of STEP_SECONDS that has a frame.

    The windows are in seconds, so that the result does not depend on the frame rate, and a gap yields no step.
    """
    centers = np.unique(np.rint(time / STEP_SECONDS)) * STEP_SECONDS
    starts = np.searchsorted(time, centers - SMOOTHING_SECONDS / 2 + TIME_TOLERANCE_SECONDS)
    stops = np.searchsorted(time, centers + SMOOTHING_SECONDS / 2 + TIME_TOLERANCE_SECONDS)
    cumulative_sums = np.vstack([np.zeros(values.shape[1]), values.cumsum(axis=0)])
    return (cumulative_sums[stops] - cumulative_sums[starts]) / (stops - starts)[:, None]
