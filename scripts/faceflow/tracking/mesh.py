"""The model of the `mesh` tracker: the detector and the 478 landmarks of MediaPipe's Face Landmarker."""

from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

from faceflow.geometry import Roi, compute_roi_distance, create_roi, scale_roi, to_complex_points
from faceflow.io.frame import Frame
from faceflow.measures.interface import FaceBatch, FrameMeasure
from faceflow.measures.mesh_landmarks import (
    LEFT_RIGID_LANDMARKS,
    NOSE_BASE_LANDMARKS,
    RIGHT_RIGID_LANDMARKS,
    compute_lateral_axis,
)
from faceflow.measures.registry import select_measures
from faceflow.tracking.face import Face
from faceflow.tracking.model_registry import DETECTOR_NETWORK, LANDMARK_NETWORK
from faceflow.tracking.networks import NetworkArchive

DETECTOR_INPUT_PIXELS = 128
LANDMARK_INPUT_PIXELS = 256
MIN_VERIFICATION_LOGIT = 1.0  # of the detector, on a centered and level face
LATERAL_AXIS_SCALE = 0.33  # from the length of the lateral axis to the height of the face

# These are in face sizes.
LANDMARK_WINDOW_SCALE = 1.5
VERIFICATION_WINDOW_SCALE = 2.5
SAME_FACE_DISTANCE = 0.5
JITTER_SCALE = 0.003  # damping moves a landmark by at most half of this
MAX_ROI_SHIFT = 0.1  # after a larger shift, the landmark network runs again on the new ROI
CROP_CENTER_OFFSET = 0.04  # below the mean of _CROP_CENTER_LANDMARKS

# The eye corners, and the nose base with double weight.
_CROP_CENTER_LANDMARKS = [*LEFT_RIGID_LANDMARKS[:2], *RIGHT_RIGID_LANDMARKS[:2], *NOSE_BASE_LANDMARKS * 2]


def _compute_anchors() -> np.ndarray:
    """Return the centers of the detector's anchors as complex points in the unit square centered on 0."""
    layers = []
    for grid_size, anchors_per_cell in ((16, 2), (8, 6)):
        cells = np.stack(np.meshgrid(range(grid_size), range(grid_size)), axis=-1)
        cell_centers = (to_complex_points(cells) + 0.5 + 0.5j) / grid_size
        layers.append(cell_centers.repeat(anchors_per_cell))
    return np.concatenate(layers) - (0.5 + 0.5j)


_ANCHORS = _compute_anchors()


class MeshModel:
    """A `FaceModel` that gives landmarks and measures. It keeps no state between calls."""

    interpolation_tolerance = 0.25
    settling_seconds = 0.5

    def __init__(self, model_path: Path, measure_names: Iterable[str] | None = None) -> None:
        """Load the networks from `model_path`. `measure_names` selects the measures; None selects all."""
        self._networks = NetworkArchive(model_path)
        self._detector = self._networks.load_network(DETECTOR_NETWORK)
        self._landmark_network = self._networks.load_network(LANDMARK_NETWORK)
        measures = select_measures(measure_names)
        self._keyframe_measures = [measure for measure in measures if measure.allows_interpolation]
        self._per_frame_measures = [measure for measure in measures if not measure.allows_interpolation]

    def detect_faces(self, frame: Frame, window: Roi, min_logit: float = 0.0) -> list[Roi]:
        """Return the ROIs of the faces in `window` with a logit above `min_logit`, by decreasing confidence."""
        image = frame.crop_rgb(window, (DETECTOR_INPUT_PIXELS, DETECTOR_INPUT_PIXELS), cv2.BORDER_CONSTANT)
        offsets, logits = (output[0] for output in self._detector(image - np.float32(127.5), 1 / 127.5))
        anchor_indices = sorted(np.flatnonzero(logits > min_logit), key=lambda index: -logits[index, 0])
        rois: list[Roi] = []
        for anchor_index in anchor_indices:
            keypoints = to_complex_points(offsets[anchor_index, :8].reshape(4, 2)) / DETECTOR_INPUT_PIXELS
            center, size, right_eye, left_eye = keypoints
            axis = abs(size.real) * np.exp(1j * np.angle(left_eye - right_eye))
            roi = create_roi(window[0] + window[1] * (_ANCHORS[anchor_index] + center), window[1] * axis)
            if all(compute_roi_distance(accepted_roi, roi) > SAME_FACE_DISTANCE for accepted_roi in rois):
                rois.append(roi)
        return rois

    def verify_detection(self, frame: Frame, roi: Roi) -> Face | None:
        """Return the face if both the detector, on a window centered on `roi`, and the landmark network accept it."""
        candidates = self.detect_faces(frame, scale_roi(roi, VERIFICATION_WINDOW_SCALE), MIN_VERIFICATION_LOGIT)
        matches = [candidate for candidate in candidates if compute_roi_distance(roi, candidate) < SAME_FACE_DISTANCE]
        if not matches:
            return None
        coarse_face = self.locate_face(frame, matches[0])
        if coarse_face is None:
            return None
        return self.locate_face(frame, coarse_face.roi)

    def locate_face(self, frame: Frame, roi: Roi) -> Face | None:
        """Return the face at `roi` with its raw landmarks, or None if the landmark network finds none."""
        for _ in range(2):
            window = scale_roi(roi, LANDMARK_WINDOW_SCALE)
            image = frame.crop_rgb(window, (LANDMARK_INPUT_PIXELS, LANDMARK_INPUT_PIXELS))
            coordinates, presence_logit, _ = self._landmark_network(image, 1 / 255)
            if presence_logit.item() < 0:
                return None
            normalized_landmarks = coordinates.reshape(-1, 3) / LANDMARK_INPUT_PIXELS
            points = window[0] + window[1] * (to_complex_points(normalized_landmarks) - (0.5 + 0.5j))
            previous_roi = roi
            roi = _compute_enclosing_roi(points)
            if np.abs(roi - previous_roi).max() < MAX_ROI_SHIFT * abs(roi[1]):
                break
        depths = normalized_landmarks[:, 2] * abs(window[1])
        landmarks = np.column_stack([points.real, points.imag, depths]).astype(np.float32)
        return Face(roi, {"landmarks": landmarks})

    def finalize_keyframe(self, frame: Frame, face: Face, previous_face: Face | None) -> Face:
        """Damp the landmarks' jitter, then add the box and the measures that allow interpolation.

        Damping depends on a displacement's amplitude and not on time, so no movement is delayed or much attenuated.
        """
        landmarks = face.measures["landmarks"]
        if previous_face is not None:
            displacement = landmarks - previous_face.measures["landmarks"]
            jitter_pixels = float(JITTER_SCALE * abs(face.roi[1]))
            landmarks = landmarks - displacement / (1 + (displacement / jitter_pixels) ** 2)
        top_left = landmarks[:, :2].min(axis=0)
        bottom_right = landmarks[:, :2].max(axis=0)
        values = self._compute_measures(self._keyframe_measures, frame, face.roi, landmarks)
        values["box"] = np.concatenate([top_left, bottom_right - top_left])
        values["landmarks"] = landmarks
        return Face(face.roi, values)

    def compute_per_frame_measures(self, frame: Frame, face: Face) -> dict[str, np.ndarray]:
        """Return the values, by name, of the measures that do not allow interpolation."""
        return self._compute_measures(self._per_frame_measures, frame, face.roi, face.measures["landmarks"])

    def compute_aligned_roi(self, face: Face) -> Roi:
        """Return an ROI from the eyes, nose and temples, which an open mouth or a head turn does not resize."""
        landmarks = face.measures["landmarks"]
        lateral_axis = compute_lateral_axis(landmarks)
        center = to_complex_points(landmarks[_CROP_CENTER_LANDMARKS].mean(axis=0))
        rotation = np.exp(1j * np.angle(to_complex_points(lateral_axis)))
        axis = LATERAL_AXIS_SCALE * np.linalg.norm(lateral_axis) * rotation
        return create_roi(center + CROP_CENTER_OFFSET * 1j * axis, axis)

    def _compute_measures(
        self, measures: list[FrameMeasure], frame: Frame, roi: Roi, landmarks: np.ndarray
    ) -> dict[str, np.ndarray]:
        """Return the values of `measures` for one face, by name."""
        if not measures:
            return {}
        faces = FaceBatch([frame], roi[None], landmarks[None], self._networks.load_network)
        values_by_name = {}
        for measure in measures:
            values = measure.compute_values(faces)
            expected_shape = (1, len(measure.channels))
            if values.shape != expected_shape:
                raise ValueError(f"measure {measure.name!r} returned shape {values.shape}, expected {expected_shape}")
            values_by_name[measure.name] = values[0]
        return values_by_name


def _compute_enclosing_roi(points: np.ndarray) -> Roi:
    """Return the smallest ROI that contains the complex landmark `points` and is level with the eyes."""
    rotation = np.exp(1j * np.angle(points[LEFT_RIGID_LANDMARKS[0]] - points[RIGHT_RIGID_LANDMARKS[0]]))
    level_points = points / rotation
    x = level_points.real
    y = level_points.imag
    center = complex(x.max() + x.min(), y.max() + y.min()) / 2
    side = max(np.ptp(x), np.ptp(y))
    return create_roi(center * rotation, side * rotation)
