"""The features of `paper`: histograms of the direction of optical flow, pooled over time.

Its crops would take 8 GB an hour, so they are not stored. They are cut from the video again, at the tracked positions.
"""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from faceflow import storage
from faceflow.analysis.feature_extraction import RecordingFeatures
from faceflow.analysis.step import Settings
from faceflow.errors import InputError
from faceflow.flow.flow_file import compute_valid_mask
from faceflow.flow.methods import create_flow_estimator
from faceflow.geometry import scale_roi
from faceflow.io.recording_reader import open_recording
from faceflow.records import Record
from faceflow.tracking.crop_stabilization import CropStabilizer

WIDTH = 240
HEIGHT = 320
GRID_SIZE = 10
DIRECTION_COUNT = 8
SETTLING_SECONDS = 0.5  # of the crop stabilizer
TIME_TOLERANCE = 1e-4  # seconds
FEATURE_NAMES = [
    f"row {row + 1}, column {column + 1}, {45 * direction}°: {pooling}"
    for pooling in ("mean", "maximum")
    for row, column, direction in np.ndindex(GRID_SIZE, GRID_SIZE, DIRECTION_COUNT)
]

_CELL_INDICES = np.arange(HEIGHT)[:, None] * GRID_SIZE // HEIGHT * GRID_SIZE + np.arange(WIDTH) * GRID_SIZE // WIDTH
_FIRST_BINS = (DIRECTION_COUNT * _CELL_INDICES).astype(np.uint16)  # of each pixel's cell
# Each direction's three bits: it points up, it points left, and it is closer to the vertical than to the horizontal.
_DIRECTION_CODES = [0b000, 0b001, 0b011, 0b010, 0b110, 0b111, 0b101, 0b100]


def compute_features(record: Record, settings: Settings) -> RecordingFeatures:
    """Return the mean and the maximum over time of each histogram bin. `settings["flow"]` names the flow method."""
    estimate_flow = create_flow_estimator(settings["flow"], settings)
    bin_sums = np.zeros(GRID_SIZE * GRID_SIZE * DIRECTION_COUNT)
    bin_maxima = np.zeros_like(bin_sums)
    pair_count = 0
    for previous_crop, crop in _iter_crop_pairs(record):
        counts = compute_flow_histogram(estimate_flow(previous_crop, crop))
        bin_sums += counts
        bin_maxima = np.maximum(bin_maxima, counts)
        pair_count += 1
    if not pair_count:
        raise InputError("the face is in no two neighbouring frames")
    return RecordingFeatures(np.r_[bin_sums / pair_count, bin_maxima], FEATURE_NAMES, "video", record["seconds"])


def compute_flow_histogram(flow: np.ndarray) -> np.ndarray:
    """Count the pixels of `flow`, shape (HEIGHT, WIDTH, 2), by grid cell and direction, clockwise from the right.

    The result has shape (800,). Three comparisons determine a direction, so no angle is computed.
    """
    x, y = flow.transpose(2, 0, 1).copy()
    is_upward = (y < 0).view(np.uint8)
    is_leftward = (x < 0).view(np.uint8)
    is_steep = (np.abs(x) < np.abs(y)).view(np.uint8)
    bins = _FIRST_BINS + (4 * is_upward + 2 * is_leftward + is_steep)
    counts = np.bincount(bins.ravel(), minlength=GRID_SIZE * GRID_SIZE * DIRECTION_COUNT)
    return counts.reshape(-1, DIRECTION_COUNT)[:, _DIRECTION_CODES].ravel()


def _iter_crop_pairs(record: Record) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the stabilized grayscale crops of each two consecutive frames between which the face was not lost."""
    with storage.open_hdf5(Path(record["files"]["crops"])) as file:
        times = file["time"][:]
        rois = file["place"][:].astype(float).view(complex)
        is_valid = compute_valid_mask(times, file["tracked"][:] > 0, 1)
        margin = json.loads(file.attrs["settings"])["crops"]["margin"]
    reader = open_recording(record)
    timeline = reader.read_timeline()
    stabilizer = CropStabilizer(SETTLING_SECONDS)
    previous_crop = None
    for frame in reader.decode_frames(timeline, 0, len(timeline.times)):
        # The track may have a lower frame rate, so a frame lies between two of its rows, or after the last.
        row = np.clip(np.searchsorted(times, frame.time - TIME_TOLERANCE) - 1, 0, len(times) - 2)
        if not is_valid[row]:
            stabilizer = CropStabilizer(SETTLING_SECONDS)
            previous_crop = None
            continue
        fraction = min(1, (frame.time - times[row]) / (times[row + 1] - times[row]))
        face_roi = scale_roi(rois[row] + fraction * (rois[row + 1] - rois[row]), 1 / margin)
        crop_roi = scale_roi(stabilizer.stabilize_roi(frame, face_roi), margin * WIDTH / HEIGHT)
        crop = frame.crop_grayscale(crop_roi, (WIDTH, HEIGHT))
        if previous_crop is not None:
            yield previous_crop, crop
        previous_crop = crop
