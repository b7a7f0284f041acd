"""Render the videos of the faces demo."""

import zlib
from collections.abc import Iterator

import numpy as np

from faceflow.geometry import create_roi
from faceflow.simulation.drawn_face import draw_face, paste_face, render_idle_frames

DURATION_SECONDS = 8
OCCLUDED_FRAMES = range(70, 110)
OCCLUDED_COLUMNS = slice(140, 340)
OCCLUDER_GRAY_LEVEL = 70


def render_demo_frames(name: str, seed: int) -> Iterator[np.ndarray]:
    """Yield the RGB frames of the video `name`, which shows one subject.

    In the video `covered` the subject is occluded for a while. In `company` a smaller face is beside them.
    """
    video_seed = seed + zlib.crc32(name.encode())
    second_face = draw_face(appearance_seed=video_seed + 1)
    second_face_roi = create_roi(410 + 150j, 75)
    for frame_index, frame in enumerate(render_idle_frames(video_seed, DURATION_SECONDS)):
        if name == "covered" and frame_index in OCCLUDED_FRAMES:
            frame[:, OCCLUDED_COLUMNS] = OCCLUDER_GRAY_LEVEL
        yield paste_face(frame, second_face, second_face_roi) if name == "company" else frame
