"""Videos rendered from one image of a real face, with head motion, blinks and brief movements at known times."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from faceflow.io.video_reader import VideoReader
from faceflow.simulation.warping import add_sensor_noise, build_displacement_field, warp_image
from faceflow.tracking.mesh import MeshModel
from faceflow.tracking.tracker import Tracker
from real_frames import read_rgb_frames

# Each face's clip under shared/data, the index of its frame, and its `faces.face` setting.
FACES = {
    "woman": ("clips/WolfgangLanger_Pexels.mp4", 280, "largest"),
    "actor": ("emotion/crema-d/VideoFlash/1001_DFA_NEU_XX.flv", 0, "largest"),
    "man": ("clips/single_face.mp4", 0, "largest"),
    "beard": ("clips/test_format_2sec.mp4", 0, "largest"),
    "small": ("clips/sorry.mkv", 0, "largest"),
    "turned": ("clips/head-pose-face-detection-female-and-male.gif", 0, "right"),
}
TUNING_FACES = ("woman", "actor")  # the faces on which the spotter's constants were chosen
# Each movement's landmarks, with their directions: x to the right of the image, and y down.
MOVEMENTS = {
    "brows up": {105: (0, -1), 334: (0, -1)},
    "smile": {61: (-0.7, -0.7), 291: (0.7, -0.7)},
    "one corner": {291: (0.8, -0.6)},
    "one brow": {63: (0, -1)},
    "frown": {55: (0.7, 0.7), 285: (-0.7, 0.7)},
    "nose wrinkle": {102: (0, -1), 331: (0, -1)},
    "cheek": {425: (0.3, -0.95)},
    "chin up": {200: (0, -1)},
    "corners down": {57: (0, 1), 287: (0, 1)},
}
UPPER_LID_LANDMARKS = [159, 386]
RIGHT_LID_LANDMARKS = [159, 145]  # upper and lower
BLINK_SECONDS = 0.25
HEAD_MOTION_AMPLITUDE = 0.05  # in face heights for a translation, and in radians for a rotation
NOISE_STANDARD_DEVIATION = 2.0  # in gray levels


@dataclass(frozen=True)
class FaceImage:
    """A square RGB image centered on a face."""

    image: np.ndarray
    landmarks: np.ndarray  # (478, 3) in pixels

    @property
    def face_pixels(self) -> float:
        """The height of the face."""
        return float(np.ptp(self.landmarks[:, 1]))


@cache
def load_face_image(data_directory: Path, model_path: Path, face_name: str, scale: float = 1.0) -> FaceImage:
    """Return the face `face_name` of FACES, resized by `scale`."""
    clip_path, frame_index, face_choice = FACES[face_name]
    video = VideoReader(data_directory / clip_path)
    frames = video.decode_frames(video.read_timeline(), 0, frame_index + 1)
    *_, (_, face) = Tracker(MeshModel(model_path), face_choice).track_frames(frames)
    landmarks = face.measures["landmarks"] * scale
    frame = read_rgb_frames(data_directory / clip_path, frame_index + 1)[-1]
    frame = cv2.resize(frame, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    crop_pixels = 16 * round(max(1.7 * np.ptp(landmarks[:, 1]), 160) / 16)
    top_left = np.rint(landmarks[:, :2].mean(axis=0) - crop_pixels / 2)
    translation = np.column_stack([np.eye(2), -top_left])
    image = cv2.warpAffine(frame, translation, (crop_pixels, crop_pixels), borderMode=cv2.BORDER_REFLECT)
    return FaceImage(image, landmarks - (*top_left, 0))


def plan_movements(rng: np.random.Generator, seconds: float, movement_names: tuple[str, ...]) -> pd.DataFrame:
    """Return about one of `movement_names` every three seconds, of 2 to 6 pixels and 0.2 to 0.5 s."""
    earliest_onsets = np.arange(1, seconds - 2.5, 3.0) if movement_names else np.zeros(0)
    count = len(earliest_onsets)
    columns = {
        "onset": earliest_onsets + rng.uniform(0, 1.5, count),
        "duration": rng.uniform(0.2, 0.5, count),
        "pixels": rng.uniform(2, 6, count),
        "radius": rng.uniform(0.05, 0.09, count),  # in face heights
        "movement": [movement_names[index] for index in rng.integers(len(movement_names) or 1, size=count)],
    }
    return pd.DataFrame(columns).round(4)


def render_frames(
    face: FaceImage, movements: pd.DataFrame, seed: int, seconds: float, fps: int
) -> Iterator[np.ndarray]:
    """Yield RGB frames of `face` with the `movements` of `plan_movements`, and a blink about every four seconds.

    The head translates by up to 5% of the face's height, and rotates by up to 3 degrees about each axis.
    """
    rng = np.random.default_rng(seed)
    movement_fields = [
        _build_movement_field(face, row.movement, row.pixels, row.radius) for row in movements.itertuples()
    ]
    onsets = movements["onset"].to_numpy()
    durations = movements["duration"].to_numpy()
    blink_field = _build_blink_field(face)
    earliest_blink_onsets = np.arange(0.5, seconds, 4)
    blink_onsets = earliest_blink_onsets + rng.uniform(0, 3, len(earliest_blink_onsets))
    # Each of the head's six degrees of freedom follows the mean of three sinusoids.
    frequencies_hz = rng.uniform(0.1, 0.8, (6, 3))
    phases = rng.uniform(0, 2 * np.pi, (6, 3))
    pixel_xy = np.indices(face.image.shape[:2], np.float32)[::-1].transpose(1, 2, 0)
    centered_xy = pixel_xy - face.landmarks[:, :2].mean(axis=0, dtype="f4")
    depth_map = _compute_depth_map(face)
    face_pixels = face.face_pixels

    for time in np.arange(round(seconds * fps)) / fps:
        head_pose = np.sin(2 * np.pi * frequencies_hz * time + phases).mean(axis=1) * HEAD_MOTION_AMPLITUDE
        x, y, roll, zoom, yaw, pitch = head_pose.tolist()
        in_plane_motion = np.array([[zoom / 2, -roll, x * face_pixels], [roll, zoom / 2, y * face_pixels]])
        field = cv2.transform(centered_xy, in_plane_motion)
        field += cv2.merge([depth_map * yaw, depth_map * pitch])
        _add_pulses(field, movement_fields, (time - onsets) / durations)
        _add_pulses(field, [blink_field] * len(blink_onsets), (time - blink_onsets) / BLINK_SECONDS)
        yield add_sensor_noise(warp_image(face.image, field), rng, NOISE_STANDARD_DEVIATION)


def _add_pulses(field: np.ndarray, apex_fields: list[np.ndarray], progress: np.ndarray) -> None:
    """Add to `field` each of `apex_fields` whose `progress` is between 0, its onset, and 1, its offset."""
    for index in np.flatnonzero((progress > 0) & (progress < 1)):
        field += apex_fields[index] * float(np.sin(np.pi * progress[index]) ** 2)


def _build_movement_field(face: FaceImage, movement_name: str, amplitude_pixels: float, radius: float) -> np.ndarray:
    radius_pixels = radius * face.face_pixels
    return sum(
        build_displacement_field(
            face.image.shape, [face.landmarks[landmark]], amplitude_pixels * np.array(direction), radius_pixels
        )
        for landmark, direction in MOVEMENTS[movement_name].items()
    )


def _build_blink_field(face: FaceImage) -> np.ndarray:
    upper_lid, lower_lid = face.landmarks[RIGHT_LID_LANDMARKS]
    displacement = np.array([0, np.linalg.norm(upper_lid - lower_lid)])
    centers = face.landmarks[UPPER_LID_LANDMARKS]
    return build_displacement_field(face.image.shape, centers, displacement, 0.03 * face.face_pixels)


def _compute_depth_map(face: FaceImage) -> np.ndarray:
    """Return each pixel's depth behind the mean of the landmarks, which fades to 0 outside the face."""
    mean_depth = face.landmarks[:, 2].mean()
    sums = np.zeros((*face.image.shape[:2], 2), np.float32)
    for x, y, depth in face.landmarks:
        sums[int(y), int(x)] += (depth - mean_depth, 1)
    depth_sums, weights = cv2.split(cv2.GaussianBlur(sums, (0, 0), 0.04 * face.face_pixels))
    return depth_sums / (weights + 0.02 * weights.max())
