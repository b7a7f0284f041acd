"""The sites: the 39 points of the face at which optical flow is sampled."""

from pathlib import Path
from typing import NamedTuple

import h5py
import numpy as np

from faceflow.geometry import to_complex_points
from faceflow.io.tracks import read_stored_track
from faceflow.studies.spotting.constants import CROP_MARGIN

# Landmarks are read only this often. The crops follow the head, so the sites move little within them.
LANDMARK_INTERVAL_SECONDS = 0.25


class _SitePair(NamedTuple):
    """Two symmetric sites, or one on the midline if both landmarks are the same."""

    region: str
    right_landmark: int  # index in the face mesh, on the subject's right
    left_landmark: int
    # The left site's position in a Haar box of side 1, relative to the box's center.
    x: float
    y: float
    depth: float


class _Site(NamedTuple):
    region: str
    side: int
    landmark: int
    haar_box_position: tuple[float, float, float]


_SITE_PAIRS = (
    _SitePair("lids", 159, 386, 0.19, -0.13, 0.04),  # only used to detect blinks
    _SitePair("brows", 108, 337, 0.09, -0.34, 0.00),
    _SitePair("brows", 104, 333, 0.23, -0.31, 0.05),
    _SitePair("brows", 107, 336, 0.08, -0.23, -0.01),
    _SitePair("brows", 105, 334, 0.20, -0.24, 0.02),
    _SitePair("brows", 70, 300, 0.29, -0.20, 0.09),
    _SitePair("brows", 8, 8, 0.00, -0.17, -0.02),
    _SitePair("nose", 197, 197, 0.00, -0.04, -0.06),
    _SitePair("nose", 4, 4, 0.00, 0.09, -0.14),
    _SitePair("nose", 217, 437, 0.06, 0.01, -0.02),
    _SitePair("nose", 102, 331, 0.10, 0.12, -0.03),
    _SitePair("cheeks", 101, 330, 0.16, 0.04, 0.02),
    _SitePair("cheeks", 50, 280, 0.25, 0.09, 0.04),
    _SitePair("cheeks", 205, 425, 0.19, 0.14, 0.02),
    _SitePair("cheeks", 214, 434, 0.25, 0.29, 0.09),
    _SitePair("mouth", 92, 322, 0.14, 0.23, 0.00),
    _SitePair("mouth", 37, 267, 0.04, 0.25, -0.05),
    _SitePair("mouth", 61, 291, 0.15, 0.31, 0.03),
    _SitePair("mouth", 84, 314, 0.04, 0.36, -0.03),
    _SitePair("mouth", 204, 424, 0.14, 0.39, 0.04),
    _SitePair("chin", 201, 421, 0.05, 0.44, 0.00),
)


def _expand_site_pairs() -> list[_Site]:
    sites = []
    for pair in _SITE_PAIRS:
        is_midline = pair.right_landmark == pair.left_landmark
        for side in (0,) if is_midline else (-1, 1):
            landmark = pair.left_landmark if side > 0 else pair.right_landmark
            sites.append(_Site(pair.region, side, landmark, (side * pair.x, pair.y, pair.depth)))
    return sites


# Each of these arrays has a row for each site.
_SITES = _expand_site_pairs()
SITE_REGIONS = np.array([site.region for site in _SITES])
SITE_SIDES = np.array([site.side for site in _SITES])  # -1 on the subject's right, 0 on the midline, 1 on the left
SITE_LANDMARKS = np.array([site.landmark for site in _SITES])
HAAR_BOX_POSITIONS = np.array([site.haar_box_position for site in _SITES])
IS_LID = SITE_REGIONS == "lids"
IS_ABOVE_LID = np.isin(SITE_LANDMARKS, (105, 334))
IS_BELOW_LID = np.isin(SITE_LANDMARKS, (101, 330))


def locate_sites(track_path: Path, crop_file: h5py.File, rows: slice) -> tuple[np.ndarray, np.ndarray]:
    """Return the position (x + iy) and the depth of each site in `rows`, both of shape (rows, sites).

    The unit is the crop's width, and the origin its center. A track without landmarks gets fixed positions.
    """
    times = crop_file["time"][rows]
    tracked_indices = np.flatnonzero(crop_file["tracked"][rows])
    _, first_in_interval = np.unique(times[tracked_indices] // LANDMARK_INTERVAL_SECONDS, return_index=True)
    sampled_indices = tracked_indices[first_in_interval]
    landmarks = None
    if len(sampled_indices):
        frames = rows.start + sampled_indices
        track = read_stored_track(track_path, frames=frames, landmark_indices=SITE_LANDMARKS, read_channels=False)
        landmarks = track.landmarks
    if landmarks is None:
        positions = to_complex_points(HAAR_BOX_POSITIONS) / CROP_MARGIN
        depths = HAAR_BOX_POSITIONS[:, 2] / CROP_MARGIN
        return np.tile(positions, (len(times), 1)), np.tile(depths, (len(times), 1))

    crop_rois = crop_file["place"][rows][sampled_indices]
    crop_centers, crop_axes = to_complex_points(crop_rois.reshape(-1, 2, 2)).T[..., None]
    positions = (to_complex_points(landmarks) - crop_centers) / crop_axes
    depths = landmarks[..., 2] / np.abs(crop_axes)
    sampled_times = times[sampled_indices]
    return interpolate_columns(times, sampled_times, positions), interpolate_columns(times, sampled_times, depths)


def interpolate_columns(target_times: np.ndarray, times: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Interpolate `values`, shape (times, columns), linearly to shape (target_times, columns)."""
    return np.column_stack([np.interp(target_times, times, column) for column in values.T])
