"""Stabilize crops: they follow the image motion of the face, and converge only slowly to the tracker's ROI.

Smoothing the tracker's ROI instead would lag behind the head, and using it unsmoothed would jitter.
"""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from faceflow.geometry import Roi, create_roi, to_complex_points, to_frame_coordinates, to_roi_coordinates
from faceflow.io.frame import Frame

PATCH_SIZE = (64, 64)
MAX_DRIFT = 0.12  # in face sizes; a crop that is further from the tracker's ROI is pulled back immediately
REWEIGHTING_ITERATIONS = 3
# Patch pixels on the forehead, eyes, nose and upper cheeks. The mouth is excluded because it is not rigid.
_FEATURE_POINTS = np.array([(x, y) for x in (19, 27.5, 35.5, 44) for y in (13, 22, 30, 37)], np.float32)


class _PreviousCrop(NamedTuple):
    time: float
    roi: Roi
    patch: np.ndarray


@dataclass
class CropStabilizer:
    """The state of one run of consecutive tracked frames."""

    settling_seconds: float  # the time constant of the convergence
    _previous: _PreviousCrop | None = None

    def stabilize_roi(self, frame: Frame, target_roi: Roi) -> Roi:
        """Return the ROI of the crop of `frame`, in which the tracker located the face at `target_roi`."""
        roi = target_roi
        previous = self._previous
        if previous is not None:
            motion = estimate_rigid_motion(previous.patch, frame.crop_grayscale(previous.roi, PATCH_SIZE))
            if motion is not None:
                roi = to_frame_coordinates(previous.roi, motion)
                drift = np.abs(to_roi_coordinates(target_roi, roi) - (0, 1)).max()
                settling_weight = 1 - np.exp((previous.time - frame.time) / self.settling_seconds)
                drift_weight = 1 - MAX_DRIFT / max(drift, MAX_DRIFT)
                roi += max(settling_weight, drift_weight) * (target_roi - roi)
        self._previous = _PreviousCrop(frame.time, roi, frame.crop_grayscale(roi, PATCH_SIZE))
        return roi


def estimate_rigid_motion(previous_patch: np.ndarray, patch: np.ndarray) -> Roi | None:
    """Return where the unit square of `previous_patch` is in `patch`, or None if most feature points are lost.

    A similarity transform is fitted to Lucas-Kanade flow by iteratively reweighted least squares, so that points that
    an expression moves have little weight.
    """
    moved_points, status, _ = cv2.calcOpticalFlowPyrLK(
        previous_patch, patch, _FEATURE_POINTS, None, winSize=(11, 11), maxLevel=1
    )
    is_matched = status.ravel() > 0
    if is_matched.sum() < len(_FEATURE_POINTS) / 2:
        return None
    sources = _to_unit_square(_FEATURE_POINTS[is_matched])
    targets = _to_unit_square(moved_points.reshape(-1, 2)[is_matched])
    displacements = targets - sources
    median_displacement = complex(*np.median([displacements.real, displacements.imag], axis=1))
    residuals = np.abs(displacements - median_displacement)
    for _ in range(REWEIGHTING_ITERATIONS):
        median_residual = np.sort(residuals)[len(residuals) // 2]
        weights = 1 / (1 + (residuals / (median_residual + 1e-4)) ** 4)
        weights /= weights.sum()
        centered_sources = sources - weights @ sources
        axis = (weights * centered_sources.conj()) @ targets / (weights @ np.abs(centered_sources) ** 2)
        center = weights @ (targets - axis * sources)
        residuals = np.abs(center + axis * sources - targets)
    return create_roi(center, axis)


def _to_unit_square(pixel_indices: np.ndarray) -> np.ndarray:
    """Convert patch pixel indices, shape (point_count, 2), to complex points in the unit square centered on 0."""
    return (to_complex_points(pixel_indices) + 0.5 + 0.5j) / PATCH_SIZE[0] - (0.5 + 0.5j)
