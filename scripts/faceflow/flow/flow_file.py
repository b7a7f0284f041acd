"""Compute a recording's flow file from its crop file."""

import json
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cv2
import h5py
import numpy as np

from faceflow import storage
from faceflow.flow.methods import create_flow_estimator
from faceflow.records import report_progress

# Consecutive frames that are further apart than both of these limits have a pause between them.
MAX_STEP_SECONDS = 0.5
MAX_STEP_FRAME_INTERVALS = 2.5
CHUNK_PIXELS = 2**20
FLOW_STEPS_PER_PIXEL = 128  # flow is rounded to this, which compresses better
_FLOW_UNITS = "pixels of the crop, right and down, from this frame to the one `gap_frames` later; NaN if not valid"
_SPEED_UNITS = "pixels of the crop: the mean length of this frame's flow"
_VALID_UNITS = "1 where the face was tracked from this frame to the later one, else 0"


def write_flow(output_path: Path, crops_path: Path, settings: dict[str, Any], thread_count: int = 1) -> None:
    """Write one row of flow for each row of `crops_path`. `settings` has `method`, `gap_frames` and `cell_pixels`."""
    with (
        storage.open_hdf5(crops_path) as crop_file,
        storage.create_hdf5(output_path) as flow_file,
        ThreadPoolExecutor(thread_count) as executor,
    ):
        _copy_metadata(crop_file, flow_file, settings)
        crops = crop_file["crops"]
        gap_frames = settings["gap_frames"]
        is_valid = compute_valid_mask(crop_file["time"][:], crop_file["tracked"][:] > 0, gap_frames)
        storage.append_rows(storage.create_row_dataset(flow_file, "valid", (), np.uint8, _VALID_UNITS), is_valid)
        grid_shape = tuple(max(1, side // settings["cell_pixels"]) for side in crops.shape[1:])
        flow_dataset = storage.create_row_dataset(flow_file, "flow", (*grid_shape, 2), np.float16, _FLOW_UNITS)
        speed_dataset = storage.create_row_dataset(flow_file, "speed", (), np.float32, _SPEED_UNITS)

        pending_chunks = deque[Future[tuple[np.ndarray, np.ndarray]]]()
        chunk_row_count = max(1, CHUNK_PIXELS // crops[0].size)
        for start in range(0, len(crops), chunk_row_count):
            stop = start + chunk_row_count
            images = crops[start : stop + gap_frames]
            pending_chunks.append(executor.submit(_compute_chunk, images, is_valid[start:stop], grid_shape, settings))
            max_pending_count = thread_count if stop < len(crops) else 0  # bounds the memory
            while len(pending_chunks) > max_pending_count:
                flows, speeds = pending_chunks.popleft().result()
                storage.append_rows(flow_dataset, flows)
                storage.append_rows(speed_dataset, speeds)
            report_progress(f"{output_path.stem}: flow of {len(flow_dataset)} of {len(crops)} frames")


def compute_valid_mask(times: np.ndarray, is_tracked: np.ndarray, gap_frames: int) -> np.ndarray:
    """Return whether the face is tracked, without a pause, from each row to the one `gap_frames` later."""
    steps = np.diff(times)
    max_step = max(MAX_STEP_SECONDS, MAX_STEP_FRAME_INTERVALS * np.median(steps)) if len(steps) else 0
    is_break = ~(is_tracked[1:] & is_tracked[:-1]) | (steps > max_step)
    run_ids = np.r_[0, np.cumsum(is_break)]
    is_same_run = run_ids[gap_frames:] == run_ids[:-gap_frames]
    return np.r_[is_same_run, np.zeros(min(gap_frames, len(times)), bool)]


def find_valid_runs(is_valid: np.ndarray) -> np.ndarray:
    """Return the start and stop rows of each run of valid flow, shape (run_count, 2).

    With a gap of one frame, the stop row is the row at which the run's last flow ends.
    """
    return np.flatnonzero(np.diff(is_valid > 0, prepend=False, append=False)).reshape(-1, 2)


def _copy_metadata(crop_file: h5py.File, flow_file: h5py.File, settings: dict[str, Any]) -> None:
    """Copy `time`, `frame` and the attributes, and add the flow settings to the tracking settings."""
    for name in ("time", "frame"):
        crop_file.copy(name, flow_file)
    flow_settings = {name: settings[name] for name in ("method", "gap_frames", "cell_pixels")}
    flow_file.attrs["simulated"] = crop_file.attrs["simulated"]
    flow_file.attrs["settings"] = storage.format_json(json.loads(crop_file.attrs["settings"]) | {"flow": flow_settings})


def _compute_chunk(
    images: np.ndarray, is_valid: np.ndarray, grid_shape: tuple[int, ...], settings: dict[str, Any]
) -> tuple[np.ndarray, np.ndarray]:
    """Return the flow, shape (row_count, *grid_shape, 2), and its mean magnitude. Both are NaN in invalid rows."""
    estimate_flow = create_flow_estimator(settings["method"], settings)
    flows = np.full((len(is_valid), *grid_shape, 2), np.nan, np.float32)
    for row in np.flatnonzero(is_valid):
        dense_flow = estimate_flow(images[row], images[row + settings["gap_frames"]])
        flows[row] = cv2.resize(dense_flow, grid_shape[::-1], interpolation=cv2.INTER_AREA)
    speeds = np.abs(flows.view(np.complex64)).mean(axis=(1, 2, 3))
    rounded_flows = np.rint(flows * FLOW_STEPS_PER_PIXEL) / FLOW_STEPS_PER_PIXEL
    return rounded_flows.astype(np.float16), speeds
