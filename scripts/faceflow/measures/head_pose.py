"""Head pose from the rigid landmarks of the face mesh."""

import numpy as np
from numpy.typing import NDArray

from faceflow.channels import POSE_CHANNELS
from faceflow.measures.interface import FaceBatch, FrameMeasure
from faceflow.measures.mesh_landmarks import FOREHEAD_LANDMARKS, NOSE_BASE_LANDMARKS, compute_lateral_axis

PITCH_OFFSET_DEGREES = 5.0  # the tilt of the line from forehead to nose when the head is level


class HeadPose(FrameMeasure):
    """Pitch, yaw and roll."""

    name = "pose"
    version = 1
    channels = POSE_CHANNELS
    allows_interpolation = True

    def compute_values(self, faces: FaceBatch) -> NDArray[np.floating]:
        """Return the angles in degrees, shape (face_count, 3)."""
        return np.array([compute_head_pose(landmarks) for landmarks in faces.landmarks])

    def format_units(self) -> str:
        """Return the unit with each angle's positive direction."""
        return "degrees: pitch (up), yaw (to the person's left), roll (to the person's left)"

    def get_preview_curves(self) -> dict[str, tuple[str, ...]]:
        """Return no curves, since the preview's crops show the pose."""
        return {}


def compute_head_pose(landmarks: np.ndarray) -> NDArray[np.float64]:
    """Return pitch, yaw and roll in degrees, shape (3,), from `landmarks` of shape (478, 3).

    Looking up, and turning or leaning to the subject's left, are positive. The rotation is roll about the camera's
    axis, after yaw, after pitch.
    """
    lateral_axis = compute_lateral_axis(landmarks)
    lateral_axis /= np.linalg.norm(lateral_axis)
    downward_axis = (landmarks[NOSE_BASE_LANDMARKS] - landmarks[FOREHEAD_LANDMARKS]).sum(axis=0)
    downward_axis -= (downward_axis @ lateral_axis) * lateral_axis
    pitch = np.arctan2(-downward_axis[2], lateral_axis[0] * downward_axis[1] - lateral_axis[1] * downward_axis[0])
    yaw = np.arcsin(lateral_axis[2])
    roll = np.arctan2(lateral_axis[1], lateral_axis[0])
    return np.degrees([pitch, yaw, roll]) - (PITCH_OFFSET_DEGREES, 0, 0)
