"""The model of the `haar` tracker: the face box of the source papers, from OpenCV's cascade classifier."""

from pathlib import Path

import cv2
import cv2.data
import numpy as np

from faceflow.geometry import Roi, compute_roi_distance, create_roi, scale_roi, to_frame_coordinates
from faceflow.io.frame import Frame
from faceflow.tracking.face import Face

CASCADE_FILENAME = "haarcascade_frontalface_alt2.xml"
DETECTION_WINDOW_PIXELS = 160
# A tracked face is located again in a small window, in which it has this size in pixels.
TRACKED_FACE_PIXELS = 36
TRACKING_WINDOW_SCALE = 1.8  # in face sizes
MAX_SIZE_RATIO = 1.25  # between a tracked face and its previous size


class HaarModel:
    """A `FaceModel` that gives only a box."""

    interpolation_tolerance = 1.2
    settling_seconds = 2.0

    def __init__(self) -> None:
        self._cascade = cv2.CascadeClassifier(str(Path(cv2.data.haarcascades, CASCADE_FILENAME)))

    def detect_faces(self, frame: Frame, window: Roi) -> list[Roi]:
        """Detect with the papers' settings: equalized grayscale, a scale factor of 1.3 and 4 neighbors."""
        return self._run_cascade(
            frame,
            window,
            window_pixels=DETECTION_WINDOW_PIXELS,
            scale_factor=1.3,
            min_neighbors=4,
            face_pixel_range=(DETECTION_WINDOW_PIXELS / 8, DETECTION_WINDOW_PIXELS),
        )

    def verify_detection(self, frame: Frame, roi: Roi) -> Face | None:
        """Return the face if the cascade detects it again at another resolution."""
        return self.locate_face(frame, roi)

    def locate_face(self, frame: Frame, roi: Roi) -> Face | None:
        """Return the detection of about the size of `roi` that is nearest to it."""
        candidates = self._run_cascade(
            frame,
            scale_roi(roi, TRACKING_WINDOW_SCALE),
            window_pixels=round(TRACKED_FACE_PIXELS * TRACKING_WINDOW_SCALE),
            scale_factor=1.1,
            min_neighbors=2,
            face_pixel_range=(TRACKED_FACE_PIXELS / MAX_SIZE_RATIO, TRACKED_FACE_PIXELS * MAX_SIZE_RATIO),
        )
        if not candidates:
            return None
        return Face(min(candidates, key=lambda candidate: compute_roi_distance(roi, candidate)), {})

    def finalize_keyframe(self, frame: Frame, face: Face, previous_face: Face | None) -> Face:
        """Return `face` with its ROI as the box."""
        center = face.roi[0]
        side = abs(face.roi[1])
        box = np.array([center.real - side / 2, center.imag - side / 2, side, side])
        return Face(face.roi, {"box": box})

    def compute_per_frame_measures(self, frame: Frame, face: Face) -> dict[str, np.ndarray]:
        """Return no values, since measures need landmarks."""
        return {}

    def compute_aligned_roi(self, face: Face) -> Roi:
        """Return the box itself."""
        return face.roi

    def _run_cascade(
        self,
        frame: Frame,
        window: Roi,
        window_pixels: int,
        scale_factor: float,
        min_neighbors: int,
        face_pixel_range: tuple[float, float],
    ) -> list[Roi]:
        """Return the detections in `window`, which is resampled to `window_pixels` on each side."""
        image = cv2.equalizeHist(frame.crop_grayscale(window, (window_pixels, window_pixels)))
        min_side, max_side = map(round, face_pixel_range)
        boxes = self._cascade.detectMultiScale(
            image, scale_factor, min_neighbors, minSize=(min_side, min_side), maxSize=(max_side, max_side)
        )
        rois = []
        for x, y, side, _ in sorted(map(tuple, boxes)):
            relative_center = complex(x + side / 2, y + side / 2) / window_pixels - (0.5 + 0.5j)
            rois.append(to_frame_coordinates(window, create_roi(relative_center, side / window_pixels)))
        return rois
