"""Extract the ConvLSTM's input: clips of the magnitude and angle of the flow between consecutive frames."""

from itertools import pairwise
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from faceflow import storage
from faceflow.analysis.step import Settings
from faceflow.flow.methods import create_flow_estimator
from faceflow.io.recording_reader import open_recording
from faceflow.records import Record
from faceflow.studies.deepfake.crop_layout import CROP_PIXELS
from faceflow.studies.deepfake.features.windows import MIN_WINDOW_FRAMES, split_into_windows

CLIP_FRAMES = MIN_WINDOW_FRAMES  # a clip is the beginning of a window
TIME_TOLERANCE_SECONDS = 1e-4
UNITS = f"magnitude in pixels of a picture {CROP_PIXELS} wide, and angle in turns"


def write_sequences(path: Path, record: Record, settings: Settings) -> dict[str, Any]:
    """Write the data set `sequences`, shape (clip_count, 40, size, size, 2). Return the fields to add to `record`.

    The clips are evenly spaced over the video. Their frames are decoded and cropped again, so that any `size` works.
    """
    with storage.open_hdf5(Path(record["files"]["crops"])) as crops_file:
        time = crops_file["time"][:]
        rois = crops_file["place"][:].astype(float).view(complex)
    with storage.open_hdf5(Path(record["files"]["flow"])) as flow_file:
        is_valid = flow_file["valid"][:] > 0
    windows = split_into_windows(is_valid)
    window_indices = np.linspace(0, len(windows) - 1, min(len(windows), settings["clips"])).round().astype(int)

    size = settings["size"]
    image_size = max(size, CROP_PIXELS)
    clip_shape = (CLIP_FRAMES, size, size, 2)
    estimate_flow = create_flow_estimator(settings["flow"], settings)
    reader = open_recording(record)
    timeline = reader.read_timeline()
    with storage.create_hdf5(path) as file:
        sequences = storage.create_row_dataset(file, "sequences", clip_shape, np.float16, UNITS)
        for window_index in window_indices:
            start, _ = windows[window_index]
            stop = start + CLIP_FRAMES
            # The last frame's flow needs one more frame. At the end of a run there is none, and that flow stays 0.
            if is_valid[stop - 1]:
                stop += 1
            frame_indices = np.searchsorted(timeline.times, time[start:stop] - TIME_TOLERANCE_SECONDS)
            images = []
            for frame in reader.decode_frames(timeline, frame_indices[0], frame_indices[-1] + 1):
                for offset in np.flatnonzero(timeline.times[frame_indices] == frame.time):
                    roi = rois[start + offset] if settings["face_crop"] else frame.bounding_roi
                    images.append(frame.crop_grayscale(roi, (image_size, image_size)))
            clip = np.zeros(clip_shape, np.float16)
            for step, (image, next_image) in enumerate(pairwise(images)):
                clip[step] = convert_to_polar(estimate_flow(image, next_image) * (CROP_PIXELS / image_size), size)
            storage.append_rows(sequences, clip[None])
    return {"files": {"sequences": str(path)}, "clips": len(window_indices)}


def convert_to_polar(flow: np.ndarray, size: int) -> np.ndarray:
    """Return the magnitude and the angle in turns of `flow`, shape (size, size, 2).

    The vectors are resized first, because angles on either side of a full turn cannot be averaged.
    """
    right, down = cv2.split(cv2.resize(flow, (size, size), interpolation=cv2.INTER_AREA))
    magnitude, angle = cv2.cartToPolar(right, down)
    return cv2.merge([magnitude, angle / np.float32(2 * np.pi)])
