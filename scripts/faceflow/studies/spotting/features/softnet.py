"""SOFTNet's inputs: for each frame, a three-channel image of the optical flow to the frame k later."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np

from faceflow import storage
from faceflow.flow.flow_file import compute_valid_mask
from faceflow.flow.methods import create_flow_estimator
from faceflow.records import Record, report_progress
from faceflow.studies.spotting.features.sites import IS_LID, SITE_LANDMARKS, locate_sites

INPUT_PIXELS = 42
INPUT_SHAPE = (INPUT_PIXELS, INPUT_PIXELS, 3)
ROI_MARGIN_PIXELS = 12
NOSE_ROI_PIXELS = 11
EYE_MASK_SEMI_AXES_PIXELS = (13, 7)
EYE_MASK_OFFSET_PIXELS = 3  # below the upper lid
CHUNK_SIZE = 256  # frames

_IS_IN_BROW_ROI = np.isin(SITE_LANDMARKS, (70, 105, 334, 300, 159, 386))
_IS_IN_MOUTH_ROI = np.isin(SITE_LANDMARKS, (61, 291, 37, 267, 84, 314))
_IS_IN_NOSE_ROI = np.isin(SITE_LANDMARKS, (197, 4))


def write_softnet_inputs(path: Path, record: Record, settings: dict[str, Any]) -> None:
    """Write a group for each kind in `settings["gap_seconds"]`, with `inputs`, `valid` and the gap in frames, `k`."""
    compute_flow = create_flow_estimator(settings["flow"], settings)
    track_path = Path(record["files"]["tracks"])
    with (
        storage.open_hdf5(Path(record["files"]["crops"])) as crop_file,
        storage.create_hdf5(path) as output_file,
    ):
        times = crop_file["time"][:]
        is_tracked = crop_file["tracked"][:] > 0
        crops = crop_file["crops"]
        storage.write_tree(output_file, {"time": times})
        for kind, gap_seconds in settings["gap_seconds"].items():
            gap_frames = max(1, round(gap_seconds * record["frames"] / (record["seconds"] or np.inf)))
            is_valid = compute_valid_mask(times, is_tracked, gap_frames)
            storage.write_tree(output_file, {kind: {"k": gap_frames, "valid": is_valid}})
            units = "|u|, |v| and strain, 0 to 255"
            dataset = storage.create_row_dataset(output_file[kind], "inputs", INPUT_SHAPE, np.uint8, units)
            for start in range(0, len(times), CHUNK_SIZE):
                rows = slice(start, start + CHUNK_SIZE)
                chunk_crops = crops[start : start + CHUNK_SIZE + gap_frames]
                positions, _ = locate_sites(track_path, crop_file, rows)
                pixel_positions = (positions + 0.5 + 0.5j) * crops.shape[2]
                inputs = np.zeros((len(positions), *INPUT_SHAPE), np.uint8)
                for index in np.flatnonzero(is_valid[rows]):
                    flow = compute_flow(chunk_crops[index], chunk_crops[index + gap_frames])
                    inputs[index] = compute_softnet_input(flow, pixel_positions[index])
                storage.append_rows(dataset, inputs)
                report_progress(f"{record['id']}: SOFTNet's {kind} inputs of {len(dataset)} of {len(times)} frames")


def compute_softnet_input(flow: np.ndarray, site_positions: np.ndarray) -> np.ndarray:
    """Return |u|, |v| and the optical strain of the brows above those of the mouth, as uint8 of INPUT_SHAPE.

    `flow` has shape (pixels, pixels, 2), and `site_positions` holds x + iy in pixels. The flow at the nose stands
    for the head's motion and is subtracted, and the eyes are masked.
    """
    u, v = cv2.split(flow)
    crop_pixels = len(u)
    nose_center = site_positions[_IS_IN_NOSE_ROI].mean(keepdims=True)
    nose_roi = _get_bounding_roi(nose_center, NOSE_ROI_PIXELS // 2, crop_pixels)
    channels = cv2.merge([np.abs(u - u[nose_roi].mean()), np.abs(v - v[nose_roi].mean()), _compute_strain(u, v)])
    for lid_position in site_positions[IS_LID]:
        eye_center = (round(lid_position.real), round(lid_position.imag) + EYE_MASK_OFFSET_PIXELS)
        cv2.ellipse(channels, eye_center, EYE_MASK_SEMI_AXES_PIXELS, 0, 0, 360, (0, 0, 0), cv2.FILLED)

    halves = []
    for is_in_roi in (_IS_IN_BROW_ROI, _IS_IN_MOUTH_ROI):
        roi = _get_bounding_roi(site_positions[is_in_roi], ROI_MARGIN_PIXELS, crop_pixels)
        halves.append(cv2.resize(channels[roi], (INPUT_PIXELS, INPUT_PIXELS // 2)))
    image = cv2.vconcat(halves)
    return cv2.merge([cv2.normalize(channel, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U) for channel in cv2.split(image)])


def _compute_strain(u: np.ndarray, v: np.ndarray) -> np.ndarray:
    """Return the magnitude of the optical strain tensor of the flow components `u` and `v`."""
    du_dx, du_dy = _compute_gradient(u)
    dv_dx, dv_dy = _compute_gradient(v)
    return np.sqrt(du_dx * du_dx + dv_dy * dv_dy + (du_dy + dv_dx) ** 2 / 2)


def _compute_gradient(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the central differences of `image` along x and y."""
    return cv2.Sobel(image, -1, 1, 0, ksize=1, scale=0.5), cv2.Sobel(image, -1, 0, 1, ksize=1, scale=0.5)


def _get_bounding_roi(positions: np.ndarray, margin_pixels: int, crop_pixels: int) -> tuple[slice, slice]:
    """Return the rows and columns that enclose `positions` with a margin. They hold at least one pixel of the crop."""

    def get_bounds(coordinates: list[float]) -> slice:
        start = min(crop_pixels - 1, max(0, int(min(coordinates)) - margin_pixels))
        stop = max(1, int(max(coordinates)) + margin_pixels + 1)
        return slice(start, stop)

    return get_bounds(positions.imag.tolist()), get_bounds(positions.real.tolist())
