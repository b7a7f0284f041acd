"""Extract a row for each window of a video: its time, the file's properties, and the `faceflow` detector's cues."""

import zlib
from itertools import pairwise
from pathlib import Path

import numpy as np

from faceflow import storage
from faceflow.analysis.feature_extraction import RecordingFeatures
from faceflow.analysis.input_limits import FRAME_RATE
from faceflow.errors import InputError
from faceflow.flow.flow_file import find_valid_runs
from faceflow.io.recording_reader import open_recording
from faceflow.io.tracks import read_stored_track
from faceflow.records import Record
from faceflow.studies.deepfake.crop_layout import CROP_MARGIN
from faceflow.studies.deepfake.cues import compute_cues, compute_head_motion
from faceflow.studies.deepfake.features.columns import COLUMN_NAMES
from faceflow.studies.deepfake.input_limits import FACE_HEIGHT
from faceflow.studies.deepfake.repeated_frames import estimate_repeated_fraction

MIN_WINDOW_FRAMES = 40


def extract_window_features(record: Record) -> RecordingFeatures:
    """Return the features of a tracked video, shape (window_count, len(COLUMN_NAMES)). Windows are read one by one."""
    crops_path = Path(record["files"]["crops"])
    flow_path = Path(record["files"]["flow"])
    rows = []
    head_motions = []
    face_heights = []
    with storage.open_hdf5(crops_path) as crops_file, storage.open_hdf5(flow_path) as flow_file:
        time = crops_file["time"][:]
        frame_indices = crops_file["frame"][:]
        file_properties = _read_file_properties(record, frame_count=int(frame_indices[-1]) + 1)
        windows = split_into_windows(flow_file["valid"][:])
        if not windows:
            raise InputError(f"it is too short: the face must be seen in {MIN_WINDOW_FRAMES} frames in a row")
        step_lengths = _compute_step_lengths(time, frame_indices)
        for start, stop in windows:
            frames = slice(start, stop)
            steps = slice(start, stop - 1)
            rois = crops_file["place"][frames]
            flow = flow_file["flow"][steps]
            crops = crops_file["crops"][frames]
            cues = compute_cues(crops, crops_file["colours"][frames], rois, flow, step_lengths[steps])
            duration = np.ptp(time[frames]) * len(rois) / len(flow)
            rows.append([time[start], duration, *file_properties, *cues])
            head_motions.append(compute_head_motion(rois, flow))
            face_heights.append(np.hypot(rois[:, 2], rois[:, 3]).mean() / CROP_MARGIN)
    head_motion = np.concatenate(head_motions)
    frame_rate = len(head_motion) / sum(time[stop - 1] - time[start] for start, stop in windows)
    properties = {
        FRAME_RATE: float(frame_rate * (1 - estimate_repeated_fraction(head_motion))),
        FACE_HEIGHT: float(np.median(face_heights)),
    }
    return RecordingFeatures(np.array(rows), COLUMN_NAMES, "video", record["seconds"], properties=properties)


def split_into_windows(is_valid: np.ndarray) -> list[tuple[int, int]]:
    """Return the start and stop rows of windows that tile each run of valid flow with MIN_WINDOW_FRAMES or more."""
    windows: list[tuple[int, int]] = []
    for first_row, last_row in find_valid_runs(is_valid):
        window_count = (last_row + 1 - first_row) // MIN_WINDOW_FRAMES
        boundaries = np.linspace(first_row, last_row + 1, window_count + 1).astype(int)
        windows += pairwise(boundaries.tolist())
    return windows


def _compute_step_lengths(time: np.ndarray, frame_indices: np.ndarray) -> np.ndarray:
    """Return the number of the camera's frame intervals between consecutive rows. Rounding removes timestamp jitter."""
    step_seconds = np.diff(time)
    frame_seconds = np.median(step_seconds / np.diff(frame_indices))
    return np.maximum(1, np.rint(step_seconds / frame_seconds))


def _read_file_properties(record: Record, frame_count: int) -> list[float]:
    """Return the values of FILE_NAMES. The codec is a 16-bit hash of its name."""
    codec, byte_count = open_recording(record).read_encoding()
    frame_size = read_stored_track(Path(record["files"]["tracks"]), frames=slice(0)).frame_size
    assert frame_size is not None
    width, height = frame_size
    bits_per_pixel = 8 * byte_count / (frame_count * width * height)
    frame_rate = round(frame_count / record["seconds"], 2)
    return [zlib.crc32(codec.encode()) % 2**16, width, height, bits_per_pixel, frame_rate, record["seconds"]]
