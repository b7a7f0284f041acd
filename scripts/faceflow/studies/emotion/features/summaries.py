"""The features of `faceflow`: summaries over time of each channel, of head pose, and of the flow in each region."""

from pathlib import Path

import h5py
import numpy as np

from faceflow import storage
from faceflow.analysis.feature_extraction import RecordingFeatures, check_export_track, is_tracked, read_record_export
from faceflow.analysis.input_limits import FRAME_RATE
from faceflow.channels import BLENDSHAPES, POSE_AXES
from faceflow.io.head_pose import POSE_COLUMNS
from faceflow.io.tracks import read_track
from faceflow.records import Record
from faceflow.track import TIME_TOLERANCE

REGION_ROWS = ("forehead", "brows", "eyes", "cheeks", "mouth", "chin")
REGION_COLUMNS = ("outer right", "inner right", "inner left", "outer left")  # the subject's own sides
POSE_NAMES = tuple(f"head {axis}" for axis in POSE_AXES)
SPEED_SAMPLE_RATE = 10  # per second, so that neither the frame rate nor jitter counts as movement
DECAY_SECONDS = 2.0  # of the accumulated flow, whose errors would otherwise grow in a long clip
CHUNK_SIZE = 4096  # frames


def compute_features(record: Record) -> RecordingFeatures:
    """Return the features of a tracked video or of an export, named `<channel>: <summary>`."""
    return _compute_video_features(record) if is_tracked(record) else _compute_export_features(record)


def summarize_time_series(time: np.ndarray, values: np.ndarray, channels: tuple[str, ...]) -> dict[str, float]:
    """Summarize each column of `values`, shape (frame_count, len(channels)). `time` is in seconds.

    The summaries are the mean, the quantiles 0.1 and 0.9, the standard deviation, the mean absolute speed, and the
    mean of the second half less that of the first.
    """
    low, high = np.quantile(values, [0.1, 0.9], axis=0)
    sample_times = np.linspace(time[0], time[-1], 2 + int(SPEED_SAMPLE_RATE * np.ptp(time)))
    resampled = values[np.searchsorted(time, sample_times - TIME_TOLERANCE)]
    first_half, second_half = np.array_split(values, 2)
    summaries = {
        "mean": values.mean(axis=0),
        "low": low,
        "high": high,
        "spread": values.std(axis=0),
        "speed": SPEED_SAMPLE_RATE * np.abs(np.diff(resampled, axis=0)).mean(axis=0),
        "rise": second_half.mean(axis=0) - first_half.mean(axis=0),
    }
    return _flatten_summaries(summaries, channels)


def _compute_export_features(record: Record) -> RecordingFeatures:
    export = read_record_export(record, pose=True)
    track, seconds, notes = check_export_track(export.track)
    assert track.pose is not None
    angles = dict(zip(POSE_NAMES, track.pose.T, strict=True))
    if record.get("is_new"):
        # A saved model may have been trained on the pose as the tracker writes it; see `model_upgrade`.
        for column in POSE_COLUMNS:
            angles[column] = export.table.parse_numbers(column).to_numpy()[export.track.tracked]
    complete_angles = {name: values for name, values in angles.items() if np.isfinite(values).all()}
    values = np.column_stack([track.values, *complete_angles.values()])
    features = summarize_time_series(track.time, values, (*track.channels, *complete_angles))
    return _build_recording_features(features, f"{track.tracker} export", seconds, notes, 1 / track.frame_interval)


def _compute_video_features(record: Record) -> RecordingFeatures:
    track = read_track(Path(record["files"]["tracks"]))
    features = {}
    tracker = "haar"
    if track.pose is not None:
        tracker = "mesh"
        values = np.hstack([track.select_channels(BLENDSHAPES).values, track.pose])[track.tracked]
        features = summarize_time_series(track.time[track.tracked], values, (*BLENDSHAPES, *POSE_NAMES))
    with storage.open_hdf5(Path(record["files"]["flow"])) as file:
        features |= _summarize_flow(track.time, file["flow"])
    seconds = record["seconds"]
    return _build_recording_features(features, f"video, tracked by {tracker}", seconds, [], record["frames"] / seconds)


def _build_recording_features(
    features: dict[str, float], kind: str, seconds: float, notes: list[str], frame_rate: float
) -> RecordingFeatures:
    values = np.array(list(features.values()))
    return RecordingFeatures(values, list(features), kind, seconds, notes, {FRAME_RATE: frame_rate})


def _summarize_flow(time: np.ndarray, flow: h5py.Dataset) -> dict[str, float]:
    """Return each region's speed, and the mean and standard deviation of its displacement, relative to the face."""
    region_flow = _average_regions(flow)
    # The part that an affine transform of the crop explains is head motion or tracking error.
    affine_basis = np.array([(1, *region) for region in np.ndindex(len(REGION_ROWS), len(REGION_COLUMNS))])
    residual_projection = np.eye(len(affine_basis)) - affine_basis @ np.linalg.pinv(affine_basis)
    region_flow = residual_projection @ np.nan_to_num(region_flow)

    displacement = region_flow.copy()
    for row, decay in enumerate(np.exp(-np.diff(time) / DECAY_SECONDS), start=1):
        displacement[row] += decay * displacement[row - 1]
    summaries = {"flow speed": np.linalg.norm(region_flow, axis=2).sum(axis=0) / np.ptp(time)}
    for axis, direction in enumerate(("left", "down")):
        summaries[f"shift {direction}"] = displacement[..., axis].mean(axis=0)
        summaries[f"sway {direction} and back"] = displacement[..., axis].std(axis=0)
    region_names = tuple(f"{row}, {column}" for row in REGION_ROWS for column in REGION_COLUMNS)
    return _flatten_summaries(summaries, region_names)


def _average_regions(flow: h5py.Dataset) -> np.ndarray:
    """Return the mean of `flow`, shape (frame_count, height, width, 2), by region: (frame_count, region_count, 2)."""
    frame_count, height, width, _ = flow.shape
    grid_shape = (len(REGION_ROWS), height // len(REGION_ROWS), len(REGION_COLUMNS), width // len(REGION_COLUMNS), 2)
    region_means = []
    for start in range(0, frame_count, CHUNK_SIZE):
        chunk = flow[start : start + CHUNK_SIZE].astype(np.float32)
        region_means.append(chunk.reshape(-1, *grid_shape).mean(axis=(2, 4)))
    return np.concatenate(region_means).reshape(frame_count, -1, 2)


def _flatten_summaries(summaries: dict[str, np.ndarray], channels: tuple[str, ...]) -> dict[str, float]:
    """Return `<channel>: <summary>` for each summary, which has one value for each of `channels`."""
    return {
        f"{channel}: {summary}": value
        for summary, values in summaries.items()
        for channel, value in zip(channels, values, strict=True)
    }
