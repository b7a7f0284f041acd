"""Read a `Track` from a table: a tracker's export, faceflow's own table, or any table with a `time` column."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from faceflow.channels import BLENDSHAPES, POSE_AXES
from faceflow.errors import InputError, format_error
from faceflow.io import trackers
from faceflow.io.export_rows import (
    PY_FEAT_BOX_KEYS,
    TRACKED_KEYS,
    find_tracked_rows,
    read_boxes,
    read_frame_indices,
    select_face_rows,
)
from faceflow.io.faceshift import is_faceshift_text, read_faceshift_text
from faceflow.io.frame_times import CLOCK_KEYS, check_time_order, read_frame_times
from faceflow.io.head_pose import POSE_COLUMNS, PY_FEAT_LANDMARK_KEYS, find_pose_columns, read_head_pose
from faceflow.io.identifiers import is_frame_counter, is_identifier_name
from faceflow.io.landmarks import LANDMARK_COUNT, find_coordinate_columns, map_landmark_columns
from faceflow.io.tables import Table, normalize_key, read_table
from faceflow.track import BOX_COLUMNS, Track

MAX_CHANNELS = 200
MAX_CHANNEL_VALUE = 1e9

_METADATA_KEYS = CLOCK_KEYS | TRACKED_KEYS | {*PY_FEAT_BOX_KEYS, *BOX_COLUMNS, "faceid", "confidence", "unnamed0"}
# The columns that identify faceflow's own table, whichever measures it has.
_FACE_TABLE_KEYS = {"frame", "time", "tracked", *BOX_COLUMNS}


@dataclass(frozen=True)
class TrackOptions:
    """What to read from a track's file, and what the file does not state itself."""

    fps: float | None = None  # for a file with frame numbers and no usable times
    face_id: float | None = None  # for a file with several numbered faces, such as OpenFace's
    channels: tuple[str, ...] = ()  # columns to read instead of the recognised ones
    landmarks: bool = False  # read x and y of the 66 standard landmarks instead of channels
    pose: bool = False  # read the head pose too
    verbatim: bool = False  # keep float64 precision, and every column and `tracked` flag of faceflow's own table


@dataclass(frozen=True)
class Export:
    """A track, and the table that it was read from. The table has one row for each frame of the track."""

    track: Track
    table: Table

    @property
    def row_times(self) -> pd.Series:
        """Return the time of each frame in seconds, indexed by its row number in the file."""
        return pd.Series(self.track.time, self.table.cells.index)


def read_export(path: Path, options: TrackOptions, extra_columns: tuple[str, ...] = ()) -> Export:
    """Read any supported export. `extra_columns` are kept in the table, and are not channels.

    A frame is untracked, and its values are NaN, if the tracker reports no face, if a channel is empty, or if an
    earlier tracked frame has the same time.
    """
    non_channel_keys = _METADATA_KEYS | set(map(normalize_key, extra_columns))
    if options.pose:
        non_channel_keys |= set(map(normalize_key, POSE_COLUMNS))
    table = _read_frame_table(path, options, non_channel_keys)
    if _is_verbatim_face_table(table.header, options):
        return Export(_build_face_table_track(table, options), table)
    track = _build_export_track(table, options, non_channel_keys)
    if options.landmarks:
        track = _convert_channels_to_landmarks(track, table)
    return Export(track, table)


def _is_verbatim_face_table(header: dict[str, str], options: TrackOptions) -> bool:
    return options.verbatim and header.keys() >= _FACE_TABLE_KEYS


def _read_frame_table(path: Path, options: TrackOptions, non_channel_keys: set[str]) -> Table:
    """Return the table with only the columns that are used, since an export can have thousands."""

    def select_keys(header: dict[str, str]) -> set[str]:
        if _is_verbatim_face_table(header, options):
            return set(header)
        keys = set(_select_channels(path, header, options, non_channel_keys)) | non_channel_keys
        pose_keys = find_pose_columns(header).keys()
        if keys & pose_keys:
            keys |= pose_keys | PY_FEAT_LANDMARK_KEYS
        return keys & header.keys()

    def is_known_key(key: str) -> bool:
        return key in CLOCK_KEYS or trackers.is_channel_key(key)

    if is_faceshift_text(path):
        return read_faceshift_text(path)
    expected_header = "a time, timestamp, Timecode, Video Time or frame column"
    return read_table(path, is_known_key, expected_header, select_keys, allow_truncated=True)


def _build_face_table_track(table: Table, options: TrackOptions) -> Track:
    """Return faceflow's own table as it was written, whichever measures it has. A text column is not a channel."""
    notes = select_face_rows(table, options.face_id)
    time = table.read_numbers("time")
    table.raise_errors()
    check_time_order(table, time)
    blendshape_names = {normalize_key(name): name for name in BLENDSHAPES}
    channels = {}
    for key, name in table.header.items():
        if key in _FACE_TABLE_KEYS or key in (*POSE_AXES, "faceid", "simulated"):
            continue
        if key in blendshape_names or table.has_numbers(key) or table.read_labels(key).eq("").all():
            channels[key] = blendshape_names.get(key, name)
        else:
            notes.append(f"the text column {name}")
    track = Track(
        time=time.to_numpy(),
        values=table.read_matrix(list(channels)),
        channels=tuple(channels.values()),
        tracked=find_tracked_rows(table),
        frame_indices=read_frame_indices(table),
        boxes=table.read_matrix(BOX_COLUMNS),
        pose=table.read_matrix(POSE_AXES),
        tracker=trackers.FACEFLOW,
        simulated=bool(table.read_flags("simulated").any()),
        notes=tuple(notes),
    )
    table.raise_errors()
    return track


def _build_export_track(table: Table, options: TrackOptions, non_channel_keys: set[str]) -> Track:
    """Return the track of one face, and drop the other rows from `table`."""
    channels = _select_channels(table.path, table.header, options, non_channel_keys)
    if options.landmarks and "z0" in table.header:
        table.duplicate_keys -= set(channels)  # OpenFace has x_0 in the image, and after it X_0 in space
    trackers.normalize_cells(table)
    notes = select_face_rows(table, options.face_id)
    time = read_frame_times(table, options.fps).to_numpy()
    if not (options.channels or options.landmarks or trackers.find_channels(table.header)):
        notes += _drop_identifiers(table, channels)
    values = _read_channel_values(table, channels, np.float64 if options.verbatim else np.float32)
    has_face = find_tracked_rows(table)
    pose = read_head_pose(table) if options.pose else None
    table.raise_errors()

    # A channel that is mostly empty would otherwise make most frames untracked.
    value_counts = (~np.isnan(values))[has_face].sum(axis=0)
    is_usable = value_counts >= value_counts.max() / 2
    names = np.array(list(channels.values()))
    if not is_usable.all():
        notes.append(f"channels that are mostly empty: {', '.join(names[~is_usable])}")
    values = values[:, is_usable]

    tracked = has_face & ~np.isnan(values).any(axis=1)
    tracked[tracked] = np.diff(time[tracked], prepend=-np.inf) > 0
    boxes = read_boxes(table)
    for array in (values, pose, boxes):
        if array is not None:
            array[~tracked] = np.nan
    return Track(
        time=time,
        values=values,
        channels=tuple(names[is_usable].tolist()),
        tracked=tracked,
        frame_indices=read_frame_indices(table),
        boxes=boxes,
        pose=pose,
        tracker=trackers.detect_tracker(table.header),
        notes=tuple(notes),
    )


def _convert_channels_to_landmarks(track: Track, table: Table) -> Track:
    """Return `track` with its coordinate channels as `landmarks`, which are all NaN if a coordinate was dropped."""
    shape = (len(track.time), LANDMARK_COUNT, 2)
    is_complete = len(track.channels) == 2 * LANDMARK_COUNT
    return replace(
        track,
        values=track.values[:, :0],
        channels=(),
        landmarks=track.values.reshape(shape) if is_complete else np.full(shape, np.nan),
        source_landmark_count=len(find_coordinate_columns(table.header)["x"]),
    )


def _select_channels(
    path: Path, header: dict[str, str], options: TrackOptions, non_channel_keys: set[str]
) -> dict[str, str]:
    """Map the key of each column to analyse to its standard name. Channels are ordered by name.

    Beside recognised channels, an unknown column is not used: it may be a trigger that reveals the item.
    """
    if options.landmarks:
        return map_landmark_columns(path, header)
    recognised_names = {key: channel.name for key, channel in trackers.find_channels(header).items()}
    standard_names = recognised_names | find_pose_columns(header)
    if options.channels:
        selected_keys = _find_requested_keys(path, header, standard_names, options.channels)
    else:
        selected_keys = list(recognised_names) or [key for key in header if key not in non_channel_keys]
    if not 0 < len(selected_keys) <= MAX_CHANNELS:
        message = (
            f"it has {len(selected_keys)} channels, where 1 to {MAX_CHANNELS} are needed; "
            "export blendshapes or action units, or name columns in the channels setting"
        )
        raise InputError(format_error(path, message))
    names = {key: standard_names.get(key, header[key]) for key in selected_keys}
    if len(set(names.values())) < len(names):
        raise InputError(format_error(path, "two columns name the same channel; remove one"))
    return dict(sorted(names.items(), key=lambda item: item[1]))


def _find_requested_keys(
    path: Path, header: dict[str, str], standard_names: dict[str, str], requested_names: tuple[str, ...]
) -> list[str]:
    """Return the column key of each of `requested_names`, which may be standard names or the file's own."""
    column_keys = {key: key for key in header}
    column_keys |= {normalize_key(name): key for key, name in standard_names.items()}
    missing_names = [name for name in requested_names if normalize_key(name) not in column_keys]
    if missing_names:
        raise InputError(format_error(path, f"the channels setting names {', '.join(missing_names)}, which it lacks"))
    return [column_keys[normalize_key(name)] for name in requested_names]


def _drop_identifiers(table: Table, channels: dict[str, str]) -> list[str]:
    """Remove counters and identifiers from `channels`, and return a note that names them."""
    identifier_keys = [
        key
        for key, name in channels.items()
        if is_identifier_name(name) or is_frame_counter(table.parse_numbers(key).to_numpy())
    ]
    names = ", ".join(channels.pop(key) for key in identifier_keys)
    if not channels:
        message = f"it has only counters and identifiers ({names}); export blendshapes or action units"
        raise InputError(format_error(table.path, message))
    return [f"counters and identifiers: {names}"] if identifier_keys else []


def _read_channel_values(table: Table, channels: dict[str, str], dtype: type) -> np.ndarray:
    """Return shape (row_count, channel_count), with recognised channels rescaled and head pose in degrees."""
    recognised_channels = trackers.find_channels(table.header)
    pose_columns = find_pose_columns(table.header)
    values: np.ndarray = np.empty((len(table.cells), len(channels)), dtype)
    for index, key in enumerate(channels):
        if key in pose_columns:
            axis_index = POSE_AXES.index(pose_columns[key])
            numbers = pd.Series(read_head_pose(table)[:, axis_index], table.cells.index)
        else:
            numbers = table.read_numbers(key)
        is_too_large = numbers.abs() > MAX_CHANNEL_VALUE
        table.add_error(f"{table.header[key]} is too large to be a measure of the face", is_too_large)
        numbers = numbers.clip(-MAX_CHANNEL_VALUE, MAX_CHANNEL_VALUE)
        values[:, index] = recognised_channels[key].rescale(numbers) if key in recognised_channels else numbers
    return values
