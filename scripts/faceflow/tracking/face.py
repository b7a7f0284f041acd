"""A face in one frame, and the interface between the tracker and a face model."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from faceflow.geometry import Roi
from faceflow.io.frame import Frame


@dataclass(frozen=True)
class Face:
    """Every field is numeric, so that a face between two keyframes is a weighted mean of theirs."""

    roi: Roi  # with the eyes level, from the forehead to the chin
    measures: dict[str, np.ndarray]  # `box`; from `MeshModel` also `landmarks` and each measure by its name

    def interpolate_to(self, other: "Face", fraction: float) -> "Face":
        """Return the linear interpolation from this face (`fraction` 0) to `other` (`fraction` 1)."""
        measures = {
            name: values + float(fraction) * (other.measures[name] - values) for name, values in self.measures.items()
        }
        return Face(self.roi + fraction * (other.roi - self.roi), measures)


class FaceModel(Protocol):
    """`MeshModel` or `HaarModel`."""

    # The largest difference, in standard deviations of brightness, between an interpolated frame and the blend of
    # its two keyframes.
    interpolation_tolerance: float
    settling_seconds: float  # the time constant with which crops follow the model's ROI, which jitters

    def detect_faces(self, frame: Frame, window: Roi) -> list[Roi]:
        """Return the ROIs of candidate faces that span about a fifth of `window` or more."""

    def verify_detection(self, frame: Frame, roi: Roi) -> Face | None:
        """Return the face that was detected at `roi`, or None if a second pass rejects it."""

    def locate_face(self, frame: Frame, roi: Roi) -> Face | None:
        """Return the face that was at `roi` in a recent frame, or None if it is lost."""

    def finalize_keyframe(self, frame: Frame, face: Face, previous_face: Face | None) -> Face:
        """Return a located `face` with its box and interpolated measures. `previous_face` is the last finalized one."""

    def compute_per_frame_measures(self, frame: Frame, face: Face) -> dict[str, np.ndarray]:
        """Return the values, by name, of the measures that do not allow interpolation."""

    def compute_aligned_roi(self, face: Face) -> Roi:
        """Return the ROI on which a crop of `face` is centered."""
