"""Read a `Track` from faceflow's table, from its stored HDF5 track, or from another tracker's export."""

import os
from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from pathlib import Path

import h5py
import numpy as np
import pandas as pd

from faceflow import storage
from faceflow.channels import POSE_AXES
from faceflow.errors import CorruptFileError, InputError, format_error
from faceflow.io.discovery import VIDEO_SUFFIXES
from faceflow.io.exports import TrackOptions, read_export
from faceflow.io.files import check_file
from faceflow.io.frame_times import MAX_FPS, MIN_FPS
from faceflow.io.landmarks import LANDMARK_INDICES, MESH_LANDMARK_COUNT
from faceflow.io.trackers import FACEFLOW
from faceflow.track import Track

STORED_SUFFIX = ".h5"
LANDMARK_CHUNK_SIZE = 4096  # frames; the full mesh of a long video would not fit in a job's memory

_DEFAULT_OPTIONS = TrackOptions()
_REQUIRED_DATASETS = ("time", "frame", "tracked", "box")


def load_track(path: str | os.PathLike[str], *, fps: float | None = None, face_id: int | None = None) -> pd.DataFrame:
    """Load a faceflow table, a stored track (`.h5`) or another tracker's export. No file is written.

    Args:
        path: The file. Its tracker, encoding and separator are detected.
        fps: The video's frame rate, for an export that has frame numbers but no usable times.
        face_id: The face to load from a file whose `face_id` column has several.

    Returns:
        One row for each frame, with the columns of `results/faces/tables/<id>.csv`: `frame` (from 0), `time`
        (seconds), `tracked` (0 or 1), `x`, `y`, `width`, `height` (pixels), `pitch`, `yaw`, `roll` (degrees) and
        the 51 blendshapes. Other channels, such as `AU12`, follow. A value that was not measured is NaN.
        `attrs["tracker"]` names the tracker, and `attrs["notes"]` lists what the reader excluded.

    Raises:
        InputError: If an argument is invalid, or the file is missing, malformed or ambiguous.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"path must be a str or a Path, not {type(path).__name__}")
    if fps is not None and not (_is_number(fps) and MIN_FPS <= fps <= MAX_FPS):
        raise InputError(f"fps must be a number between {MIN_FPS} and {MAX_FPS}, not {fps!r}")
    if face_id is not None and not _is_number(face_id):
        raise InputError(f"face_id must be a number, not {face_id!r}")
    track_path = Path(os.path.expanduser(path))  # noqa: PTH111  (Path.expanduser raises for an unknown user)
    if track_path.suffix.lower() in VIDEO_SUFFIXES:
        raise InputError(format_error(track_path, "the file is a video, not a table; use faceflow.track_video"))
    check_file(track_path)
    if track_path.suffix.lower() == STORED_SUFFIX and not storage.is_stored_file(track_path):
        raise InputError(format_error(track_path, "the file is not a track that faceflow wrote, or it is truncated"))
    try:
        track = read_track(track_path, TrackOptions(fps, face_id, pose=True, verbatim=True))
    except CorruptFileError as error:
        raise InputError(str(error)) from error
    table = track.to_dataframe()
    table.attrs = {"tracker": track.tracker, "notes": list(track.notes)}
    return table


def read_track(path: Path, options: TrackOptions = _DEFAULT_OPTIONS) -> Track:
    """Return every frame, tracked or not, of a faceflow table, a stored track or another tracker's export."""
    if path.suffix.lower() != STORED_SUFFIX:
        return read_export(path, options).track
    check_file(path)
    if options.landmarks:
        track = read_stored_track(path, landmark_indices=LANDMARK_INDICES[MESH_LANDMARK_COUNT], read_channels=False)
        if track.landmarks is None:
            raise InputError(format_error(path, "the track has no landmarks; track the video with the mesh tracker"))
        return replace(track, landmarks=np.ascontiguousarray(track.landmarks[..., :2]))
    track = read_stored_track(path)
    missing_channels = [name for name in options.channels if name not in track.channels]
    if missing_channels:
        message = f"the channels setting names {', '.join(missing_channels)}, which it lacks"
        raise InputError(format_error(path, message))
    return track.select_channels(tuple(sorted(options.channels)) or track.channels)


def read_stored_track(
    path: Path,
    *,
    frames: slice | np.ndarray = slice(None),
    landmark_indices: Sequence[int] | np.ndarray | None = None,
    read_channels: bool = True,
) -> Track:
    """Return the rows `frames` of a `tracks/<id>.h5` file. An array of rows must be increasing.

    Landmarks are read only if `landmark_indices` selects some of the mesh; their shape is then
    (frame_count, len(landmark_indices), 3). A Haar track has no channels, pose or landmarks.
    """
    with storage.open_hdf5(path) as file:
        missing_datasets = [name for name in _REQUIRED_DATASETS if name not in file]
        if missing_datasets:
            message = f"the file is not a track: it has no {' or '.join(missing_datasets)} data set"
            raise InputError(format_error(path, message))
        rows = np.arange(len(file["time"]))[frames]
        arrays = {name: _read_rows(file[name], rows) for name in (*_REQUIRED_DATASETS, "pose") if name in file}
        channel_datasets = _list_channel_datasets(file) if read_channels else []
        channel_blocks = [_read_rows(dataset, rows) for dataset in channel_datasets]
        landmarks = None
        if landmark_indices is not None and "landmarks" in file:
            landmarks = _read_landmarks(file["landmarks"], rows, np.asarray(landmark_indices))
        width, height = file["box"].attrs["picture_size"].tolist()
        return Track(
            time=arrays["time"],
            values=np.hstack([np.empty((len(rows), 0), np.float32), *channel_blocks]),
            channels=tuple(str(name) for dataset in channel_datasets for name in dataset.attrs["names"]),
            tracked=arrays["tracked"] > 0,
            frame_indices=arrays["frame"],
            boxes=arrays["box"],
            pose=arrays.get("pose"),
            landmarks=landmarks,
            source_landmark_count=file["landmarks"].shape[1] if "landmarks" in file else 0,
            frame_size=(width, height),
            tracker=FACEFLOW,
            simulated=file.attrs.get("simulated") == "true",  # attributes are JSON
        )


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _list_channel_datasets(file: h5py.File) -> list[h5py.Dataset]:
    """Return the data sets whose `names` attribute lists facial channels, in the order in which they were written."""
    datasets = [dataset for name, dataset in file.items() if name not in _REQUIRED_DATASETS]
    return [dataset for dataset in datasets if tuple(dataset.attrs.get("names", POSE_AXES)) != POSE_AXES]


def _read_rows(dataset: h5py.Dataset, rows: np.ndarray) -> np.ndarray:
    """Return `dataset[rows]`, through one slice, which h5py reads faster than a list of rows."""
    if not len(rows):
        return dataset[:0]
    block = dataset[rows[0] : rows[-1] + 1]
    return block if len(block) == len(rows) else block[rows - rows[0]]


def _read_landmarks(dataset: h5py.Dataset, rows: np.ndarray, landmark_indices: np.ndarray) -> np.ndarray:
    """Return `dataset[rows][:, landmark_indices]`. Each row is compressed separately, so no other row is read."""
    landmarks = np.empty((len(rows), len(landmark_indices), dataset.shape[2]), dataset.dtype)
    run_starts = np.flatnonzero(np.diff(rows, prepend=-2) != 1)
    starts = np.union1d(run_starts, np.arange(0, len(rows), LANDMARK_CHUNK_SIZE)).tolist()
    for start, stop in zip(starts, [*starts[1:], len(rows)], strict=False):
        landmarks[start:stop] = dataset[rows[start] : rows[stop - 1] + 1][:, landmark_indices]
    return landmarks
