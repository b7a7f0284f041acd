"""Multi-scale search for faces of any size, with a detector that finds only large ones."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from faceflow.geometry import Roi, compute_roi_distance, create_roi
from faceflow.io.frame import Frame
from faceflow.tracking.face import FaceModel
from faceflow.tracking.identity import FaceSelector

LEVEL_COUNT = 4  # each level halves the window size
MIN_WINDOW_PIXELS = 150  # in which a face of 30 pixels is detected
WINDOW_OVERLAP = 0.4


def search_faces(model: FaceModel, frame: Frame, selector: FaceSelector) -> Iterator[list[Roi]]:
    """Yield the ROIs detected so far after each level of smaller windows. A region `selector` limits the search."""
    top_left, bottom_right = np.reshape(_get_region(selector), (2, 2)) * frame.size
    rois: list[Roi] = []
    for level in range(LEVEL_COUNT):
        side = (bottom_right - top_left).max() / 2**level
        if level and side < MIN_WINDOW_PIXELS:
            return
        centers = [_compute_window_centers(start, end, side) for start, end in zip(top_left, bottom_right, strict=True)]
        for x, y in product(*centers):
            for roi in model.detect_faces(frame, create_roi(complex(x, y), side)):
                if is_in_region(selector, frame, roi):
                    rois = add_unique_roi(rois, roi)
        yield rois


def is_in_region(selector: FaceSelector, frame: Frame, roi: Roi) -> bool:
    """Return whether the center of `roi` is in the frame, and in the region if `selector` is one."""
    left, top, right, bottom = _get_region(selector)
    return bool(left <= roi[0].real / frame.size[0] <= right and top <= roi[0].imag / frame.size[1] <= bottom)


def add_unique_roi(rois: list[Roi], roi: Roi) -> list[Roi]:
    """Return `rois` with `roi` appended, unless it duplicates one of them."""
    return rois if any(compute_roi_distance(other, roi) < 0.5 for other in rois) else [*rois, roi]


def _get_region(selector: FaceSelector) -> list[float]:
    return [0, 0, 1, 1] if isinstance(selector, str) else selector


def _compute_window_centers(start: float, end: float, side: float) -> np.ndarray:
    slack = max(0, end - start - side)
    window_count = 1 + int(np.ceil(slack / (side * (1 - WINDOW_OVERLAP)) - 0.2))
    return (start + end) / 2 + (np.linspace(-slack, slack, window_count) / 2 if window_count > 1 else np.zeros(1))
