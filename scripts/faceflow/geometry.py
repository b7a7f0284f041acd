"""Square regions of interest (ROIs) in the upright frame.

A point is the complex number x + iy in pixels, with the first pixel's center at 0.5 + 0.5i. An ROI is the pair
(center, axis), where the axis runs along the top edge: its length is the side, and its angle the rotation. The point u
of the unit square centered on 0 maps to center + axis * u, so ROIs can be interpolated linearly.
"""

import numpy as np

Roi = np.ndarray  # shape (2,), complex: center and axis


def create_roi(center: complex, axis: complex) -> Roi:
    """Return the ROI with this `center` and top edge `axis`, both in pixels."""
    return np.array([center, axis], complex)


def scale_roi(roi: Roi, factor: float) -> Roi:
    """Return `roi` scaled by `factor` about its center."""
    return roi * (1, factor)


def compute_roi_distance(reference: Roi, other: Roi) -> float:
    """Return the distance between the centers, in side lengths of `reference`."""
    return float(abs(other[0] - reference[0]) / abs(reference[1]))


def to_frame_coordinates(parent: Roi, relative_roi: Roi) -> Roi:
    """Convert `relative_roi` from the unit square of `parent` to frame pixels."""
    return create_roi(parent[0] + parent[1] * relative_roi[0], parent[1] * relative_roi[1])


def to_roi_coordinates(parent: Roi, roi: Roi) -> Roi:
    """Convert `roi` from frame pixels to the unit square of `parent`. This inverts `to_frame_coordinates`."""
    return create_roi((roi[0] - parent[0]) / parent[1], roi[1] / parent[1])


def to_complex_points(coordinates: np.ndarray) -> np.ndarray:
    """Return x + iy for `coordinates` of shape (..., 2) or (..., 3)."""
    return coordinates[..., 0] + 1j * coordinates[..., 1]


def compute_crop_transform(roi: Roi, size: tuple[int, int]) -> np.ndarray:
    """Return the affine matrix, shape (3, 3), from a crop's pixel indices to frame coordinates.

    The crop has `size` (width, height) and is as wide as `roi`.
    """
    width, height = size
    pixel_step = complex(roi[1]) / width
    origin = complex(roi[0]) + pixel_step * complex(1 - width, 1 - height) / 2
    return np.array(
        [
            [pixel_step.real, -pixel_step.imag, origin.real],
            [pixel_step.imag, pixel_step.real, origin.imag],
            [0, 0, 1],
        ]
    )
