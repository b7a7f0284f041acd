"""Draw one image of a recording: its crops, its flow and its curves.

OpenCV draws it, since matplotlib would take longer than tracking a short clip does.
"""

from pathlib import Path

import cv2
import h5py
import numpy as np

from faceflow import storage
from faceflow.measures.registry import select_measures
from faceflow.records import Record

# The layout, in pixels.
IMAGE_WIDTH = 1000
LEFT_MARGIN = 100
RIGHT_MARGIN = 6
TILE_SIZE = 108
LANE_HEIGHT = 30
TEXT_HEIGHT = 20
MIN_TICK_SPACING = 80

CROP_TILE_COUNT = 7
ARROW_GRID_SIZE = 12
FLOW_TILE_QUANTILE = 0.95  # of the speed; the maximum is often a hand or a scene cut
CHUNK_ROW_COUNT = 8192
SUBPIXEL_BITS = 4  # OpenCV's `shift`: lines are drawn at sixteenths of a pixel

# BGR.
TEXT_COLOR = (34, 34, 34)
CURVE_COLOR = (178, 114, 0)
BASELINE_COLOR = (215, 215, 215)
ARROW_COLOR = (66, 228, 255)
SIMULATED_LABEL_COLOR = (0, 94, 213)

_RANGES_BY_UNIT = {"degrees": (-90, 90)}
_DEFAULT_RANGE = (0, 1)


def write_preview(output_path: Path, record: Record) -> None:
    """Write the JPEG preview of a recording in which a face was tracked."""
    with (
        storage.open_hdf5(Path(record["files"]["tracks"])) as track_file,
        storage.open_hdf5(Path(record["files"]["crops"])) as crop_file,
        storage.open_hdf5(Path(record["files"]["flow"])) as flow_file,
    ):
        times = track_file["time"][:]
        speeds = flow_file["speed"][:]
        curves = compute_measure_curves(track_file) | {"movement": speeds / np.nanmax(speeds, initial=0.1)}
        lanes_top = TILE_SIZE + TEXT_HEIGHT + 8
        image_height = lanes_top + LANE_HEIGHT * len(curves) + TEXT_HEIGHT + 4
        canvas = np.full((image_height, IMAGE_WIDTH, 3), 255, np.uint8)
        _draw_crop_tiles(canvas, crop_file["crops"], times, np.flatnonzero(track_file["tracked"][:]))
        _draw_flow_tile(canvas, crop_file["crops"], flow_file["flow"], speeds)
    _draw_text(canvas, "crops", 4, TILE_SIZE // 2)
    if record["simulated"]:
        _draw_text(canvas, "Simulated data", 4, 14, SIMULATED_LABEL_COLOR)
    _draw_lanes(canvas[lanes_top:], times, curves, record)
    _, jpeg = cv2.imencode(".jpg", canvas, [cv2.IMWRITE_JPEG_QUALITY, 80])
    with storage.write_atomically(output_path) as partial_path:
        jpeg.tofile(partial_path)


def compute_measure_curves(track_file: h5py.File) -> dict[str, np.ndarray]:
    """Return the preview curves of the measures in `track_file` by label, scaled to the range 0 to 1."""
    curves = {}
    for measure in select_measures():
        if measure.name not in track_file:
            continue
        dataset = track_file[measure.name]
        channel_names = [channel.name for channel in measure.channels]
        columns_by_label = {
            label: [channel_names.index(name) for name in names]
            for label, names in measure.get_preview_curves().items()
        }
        means_by_label = {label: np.empty(len(dataset), np.float32) for label in columns_by_label}
        for start in range(0, len(dataset), CHUNK_ROW_COUNT):
            rows = slice(start, start + CHUNK_ROW_COUNT)
            chunk = dataset[rows]
            for label, columns in columns_by_label.items():
                means_by_label[label][rows] = chunk[:, columns].mean(axis=1)
        for label, columns in columns_by_label.items():
            minimum, maximum = _RANGES_BY_UNIT.get(measure.channels[columns[0]].unit, _DEFAULT_RANGE)
            curves[label] = ((means_by_label[label] - minimum) / (maximum - minimum)).clip(0, 1)
    return curves


def _draw_crop_tiles(canvas: np.ndarray, crops: h5py.Dataset, times: np.ndarray, tracked_rows: np.ndarray) -> None:
    sample_indices = np.linspace(0, len(tracked_rows) - 1, CROP_TILE_COUNT).astype(int)
    for tile_index, row in enumerate(np.unique(tracked_rows[sample_indices])):
        x = LEFT_MARGIN + tile_index * (TILE_SIZE + 2)
        _draw_tile(canvas, x, _resize_to_tile(crops[row]), f"{times[row]:.1f} s")


def _draw_flow_tile(canvas: np.ndarray, crops: h5py.Dataset, flows: h5py.Dataset, speeds: np.ndarray) -> None:
    """Draw the flow of a frame with strong movement over its crop. The longest arrow spans 1.5 grid cells."""
    valid_rows = np.flatnonzero(~np.isnan(speeds))
    if not len(valid_rows):
        return
    rows_by_speed = valid_rows[np.argsort(speeds[valid_rows])]
    row = rows_by_speed[int(FLOW_TILE_QUANTILE * (len(valid_rows) - 1))]
    tile = _resize_to_tile(crops[row]) // 2
    tile_height, tile_width = tile.shape[:2]
    grid_size = (ARROW_GRID_SIZE, ARROW_GRID_SIZE)
    cell_flows = cv2.resize(flows[row].astype(np.float32), grid_size, interpolation=cv2.INTER_AREA)
    max_magnitude = np.linalg.norm(cell_flows, axis=2).max()
    arrows = cell_flows * 1.5 * TILE_SIZE / ARROW_GRID_SIZE / max(max_magnitude, 0.5)
    for cell_y, cell_x in np.argwhere(np.linalg.norm(arrows, axis=2) > 1.5):
        origin = (np.array([cell_x, cell_y]) + 0.5) / ARROW_GRID_SIZE * (tile_width, tile_height)
        tail, tip = _to_subpixels(np.array([origin, origin + arrows[cell_y, cell_x]])).tolist()
        cv2.arrowedLine(tile, tail, tip, ARROW_COLOR, 1, cv2.LINE_AA, SUBPIXEL_BITS, tipLength=0.3)
    _draw_tile(canvas, IMAGE_WIDTH - TILE_SIZE - RIGHT_MARGIN, tile, f"flow to {max_magnitude:.1f} px")


def _draw_lanes(canvas: np.ndarray, times: np.ndarray, curves: dict[str, np.ndarray], record: Record) -> None:
    """Draw each curve in a lane of its own, over the hatched gaps and above the time axis."""
    pixels_per_second = (IMAGE_WIDTH - LEFT_MARGIN - RIGHT_MARGIN) / max(record["seconds"], 1e-3)
    axis_y = LANE_HEIGHT * len(curves)
    for onset, duration in record["gaps"]:
        left = LEFT_MARGIN + int(onset * pixels_per_second)
        gap_region = canvas[:axis_y, left : left + max(2, round(duration * pixels_per_second))]
        is_stripe = np.indices(gap_region.shape[:2]).sum(axis=0) % 8 < 2
        gap_region[:] = np.where(is_stripe[..., None], 170, 232)

    x = LEFT_MARGIN + times * pixels_per_second
    for lane_number, (label, curve) in enumerate(curves.items(), start=1):
        bottom = lane_number * LANE_HEIGHT
        cv2.line(canvas, (LEFT_MARGIN, bottom - 1), (IMAGE_WIDTH - RIGHT_MARGIN, bottom - 1), BASELINE_COLOR)
        _draw_text(canvas, label, 4, bottom - 9)
        points = np.column_stack([x, bottom - 2 - (LANE_HEIGHT - 4) * curve])
        runs = np.flatnonzero(np.diff(~np.isnan(curve), prepend=False, append=False)).reshape(-1, 2)
        polylines = [_to_subpixels(points[start:stop]) for start, stop in runs]
        cv2.polylines(canvas, polylines, False, CURVE_COLOR, 1, cv2.LINE_AA, SUBPIXEL_BITS)
    _draw_time_axis(canvas, axis_y, record["seconds"], pixels_per_second)


def _draw_time_axis(canvas: np.ndarray, y: int, duration_seconds: float, pixels_per_second: float) -> None:
    candidate_steps = np.outer(10.0 ** np.arange(-2, 5), (1, 2, 5)).ravel()
    step_seconds = candidate_steps[np.searchsorted(candidate_steps, MIN_TICK_SPACING / pixels_per_second)]
    for tick_seconds in np.arange(0, duration_seconds, step_seconds):
        x = LEFT_MARGIN + round(tick_seconds * pixels_per_second)
        cv2.line(canvas, (x, y), (x, y + 4), TEXT_COLOR)
        _draw_text(canvas, f"{tick_seconds:g} s", min(x - 4, IMAGE_WIDTH - 48), y + 18)


def _to_subpixels(points: np.ndarray) -> np.ndarray:
    return (2**SUBPIXEL_BITS * points).astype(np.int32)


def _resize_to_tile(crop: np.ndarray) -> np.ndarray:
    """Return the grayscale `crop` as a BGR image whose longer side is TILE_SIZE."""
    size = [round(TILE_SIZE * side / max(crop.shape)) for side in crop.shape[::-1]]
    return cv2.cvtColor(cv2.resize(crop, size, interpolation=cv2.INTER_AREA), cv2.COLOR_GRAY2BGR)


def _draw_tile(canvas: np.ndarray, x: int, tile: np.ndarray, label: str) -> None:
    canvas[: tile.shape[0], x : x + tile.shape[1]] = tile
    _draw_text(canvas, label, x, TILE_SIZE + 15)


def _draw_text(canvas: np.ndarray, text: str, x: int, y: int, color: tuple[int, int, int] = TEXT_COLOR) -> None:
    cv2.putText(canvas, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, 0.45, color, 1, cv2.LINE_AA)
