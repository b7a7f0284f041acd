"""Convert each tracker's head pose to faceflow's convention.

Angles are in degrees. Looking up, and turning or leaning to the subject's own left, are positive. The rotation is
roll about the camera's axis, after yaw, after pitch.
"""

import numpy as np

from faceflow.channels import POSE_AXES
from faceflow.io import trackers
from faceflow.io.tables import Table, normalize_key

_OPENFACE_COLUMNS = ("pose_Rx", "pose_Ry", "pose_Rz")
_LIVE_LINK_FACE_COLUMNS = ("HeadPitch", "HeadYaw", "HeadRoll")
_FACET_COLUMNS = ("Pitch Degrees", "Yaw Degrees", "Roll Degrees")
POSE_COLUMNS = (*_OPENFACE_COLUMNS, *_LIVE_LINK_FACE_COLUMNS, *_FACET_COLUMNS, *POSE_AXES)
# Among py-feat's 68 landmarks: the ends of the jaw line, the tip of the nose and the outer corners of the eyes.
_PY_FEAT_POINTS = (0, 16, 30, 36, 45)
PY_FEAT_LANDMARK_KEYS = {f"{axis}{point}" for axis in "xy" for point in _PY_FEAT_POINTS}
_LATER_PY_FEAT_KEYS = {"z", "valence", "jawopen"}  # no version up to 0.6 has any of these
MIN_REVERSAL_CORRELATION = 0.5
MIN_CALIBRATION_FRAMES = 3


def find_pose_columns(header: dict[str, str]) -> dict[str, str]:
    """Return the axis of each pose column by its key. There are none where the tracker's signs are unknown."""
    if trackers.detect_tracker(header) in (trackers.FACEREADER, trackers.AFFDEX):
        return {}
    for names in (_OPENFACE_COLUMNS, _FACET_COLUMNS, _LIVE_LINK_FACE_COLUMNS, POSE_AXES):
        keys = map(normalize_key, names)
        pose_columns = {key: axis for key, axis in zip(keys, POSE_AXES, strict=True) if key in header}
        if pose_columns:
            return pose_columns
    return {}


def read_head_pose(table: Table) -> np.ndarray:
    """Return pitch, yaw and roll in degrees, shape (row_count, 3), with NaN where the table has none."""
    pose_columns = find_pose_columns(table.header)
    angles = np.full((len(table.cells), len(POSE_AXES)), np.nan)
    for key, axis in pose_columns.items():
        angles[:, POSE_AXES.index(axis)] = table.read_numbers(key)
    tracker = trackers.detect_tracker(table.header)
    if pose_columns.keys() & set(map(normalize_key, _OPENFACE_COLUMNS)):
        return _convert_camera_angles(angles)
    if tracker == trackers.LIVE_LINK_FACE:
        return np.degrees(angles) * (1, 1, -1)
    if tracker == trackers.FACET:
        return angles * (-1, 1, -1)
    if tracker == trackers.PY_FEAT:
        return _convert_py_feat_angles(angles, table)
    return angles


def _convert_camera_angles(radians: np.ndarray) -> np.ndarray:
    """Convert the angles of R = Rx Ry Rz, shape (row_count, 3), about axes that point right, down and away.

    faceflow composes them in the opposite order. With signs alone, a turned head would lean to the wrong side.
    """
    sin_x, sin_y, sin_z = np.sin(np.nan_to_num(radians)).T
    cos_x, cos_y, cos_z = np.cos(np.nan_to_num(radians)).T
    pitch = -np.arctan2(sin_x * cos_z + cos_x * sin_y * sin_z, cos_x * cos_y)
    yaw = np.arcsin(np.clip(sin_x * sin_z - cos_x * sin_y * cos_z, -1, 1))
    roll = np.arctan2(cos_x * sin_z + sin_x * sin_y * cos_z, cos_y * cos_z)
    return np.where(np.isnan(radians), np.nan, np.degrees(np.column_stack([pitch, yaw, roll])))


def _convert_py_feat_angles(angles: np.ndarray, table: Table) -> np.ndarray:
    """Convert the columns Pitch, Yaw and Roll, shape (row_count, 3), of any version of py-feat.

    Up to 0.6 they are in degrees. Later versions have radians and add the translation X, Y and Z. Some of those
    reverse the pitch, and 0.7 exchanges Roll and Yaw. The file states no version, so its landmarks decide.
    """
    if _LATER_PY_FEAT_KEYS.isdisjoint(table.header):
        return _convert_camera_angles(np.radians(angles) * (-1, 1, 1))
    pitch, yaw, roll = np.degrees(angles).T
    jaw_right, jaw_left, nose, eye_right, eye_left = (_read_complex_point(table, point) for point in _PY_FEAT_POINTS)
    jaw_line = jaw_left - jaw_right
    is_measured = np.isfinite(angles.sum(axis=1) + nose + eye_left + eye_right) & (np.abs(jaw_line) > 0)
    if is_measured.sum() >= MIN_CALIBRATION_FRAMES:
        nose_depression = ((nose - jaw_right)[is_measured] / jaw_line[is_measured]).imag
        if _is_correlated(pitch[is_measured], nose_depression):
            pitch = -pitch
        eye_slope = np.angle(eye_left - eye_right, deg=True)
        if "jawopen" not in table.header and np.nanmean(abs(yaw - eye_slope)) < np.nanmean(abs(roll + eye_slope)):
            return np.column_stack([pitch, -roll, yaw])
    return np.column_stack([pitch, -yaw, -roll])


def _read_complex_point(table: Table, point: int) -> np.ndarray:
    """Return landmark `point` as x + iy, shape (row_count,)."""
    return table.parse_numbers(f"x{point}").to_numpy() + 1j * table.parse_numbers(f"y{point}").to_numpy()


def _is_correlated(first: np.ndarray, second: np.ndarray) -> bool:
    covariance = np.mean((first - first.mean()) * (second - second.mean()))
    return bool(covariance > MIN_REVERSAL_CORRELATION * first.std() * second.std())
