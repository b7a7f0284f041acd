"""Extraction of one recording's features, after checking that enough of its frames show the face."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from faceflow import storage
from faceflow.errors import InputError, escape_undecodable
from faceflow.io.exports import Export, TrackOptions, read_export
from faceflow.io.tracks import read_track
from faceflow.records import Record
from faceflow.track import Track

MIN_FRAME_COUNT = 3
MIN_TRACKED_FRACTION = 0.25  # a recording with the face in fewer of its frames is excluded
WARNING_TRACKED_FRACTION = 0.9  # one with the face in fewer gets a note


@dataclass(frozen=True)
class RecordingFeatures:
    """The features of one recording."""

    values: np.ndarray  # (feature_count,), or (frame_count, feature_count)
    names: list[str]
    kind: str  # such as "OpenFace export". A saved model accepts only the kinds that it was trained on
    seconds: float
    notes: list[str] = field(default_factory=list)
    properties: dict[str, float] = field(default_factory=dict)  # of the recording, such as `frame_rate`


class CheckedTrack(NamedTuple):
    """The tracked frames of a recording that shows the face often enough."""

    track: Track
    seconds: float  # the duration of the entire recording
    notes: list[str]  # on the parts that are not used


def extract_and_save_features(
    path: Path, compute_features: Callable[[Record], RecordingFeatures], record: Record
) -> dict[str, Any]:
    """Write `compute_features(record)` to `path`, and return the fields to add to `record`.

    An InputError excludes the recording. Its messages appear in the report, so the directory is removed from them.
    """
    notes = list(record.get("notes", []))
    try:
        if record.get("cut_off"):
            raise InputError(*record["notes"])
        if is_tracked(record):
            notes += check_face_coverage(round(record["tracked"] * record["frames"]), record["frames"])
        features = compute_features(record)
    except InputError as error:
        directory = escape_undecodable(f"{Path(record['path']).parent}/")
        raise InputError(*(message.replace(directory, "") for message in error.messages)) from error
    storage.save_tree(path, {"values": features.values.astype(np.float32), "names": features.names})
    return {
        "files": {"measures": str(path)},
        "kind": features.kind,
        "seconds": features.seconds,
        "notes": notes + features.notes,
        "properties": features.properties,
    }


def compute_track_features(
    summarize_track: Callable[[Track], Mapping[str, float]], record: Record
) -> RecordingFeatures:
    """Return the features, by name, that `summarize_track` computes from the tracked frames of a video or export."""
    track, seconds, notes = read_checked_track(record, pose=True)
    features = summarize_track(track)
    kind = "video" if is_tracked(record) else f"{track.tracker} export"
    return RecordingFeatures(np.array(list(features.values()), float), list(features), kind, seconds, notes)


def is_tracked(record: Record) -> bool:
    """Return whether `record` is of a video that faceflow tracked, and not of another tracker's export."""
    return "tracked" in record


def check_face_coverage(tracked_count: int, frame_count: int) -> list[str]:
    """Raise an InputError if too few frames show the face. Return a note if it is missing from many."""
    if not tracked_count:
        raise InputError("no face was found in it")
    if frame_count < MIN_FRAME_COUNT:
        noun = "frames" if frame_count > 1 else "frame"
        raise InputError(f"it is too short: {frame_count} {noun} to analyse, and {MIN_FRAME_COUNT} are needed")
    message = f"the face is in only {tracked_count:,} of its {frame_count:,} frames"
    if tracked_count < max(MIN_FRAME_COUNT, MIN_TRACKED_FRACTION * frame_count):
        raise InputError(message)
    return [message] if tracked_count < WARNING_TRACKED_FRACTION * frame_count else []


def read_checked_track(record: Record, landmarks: bool = False, pose: bool = False) -> CheckedTrack:
    """Read the track of a video or an export. `landmarks` and `pose` are as in `TrackOptions`."""
    if not is_tracked(record):
        return check_export_track(read_record_export(record, landmarks, pose).track)
    # `extract_and_save_features` has checked a video's coverage from its record.
    track = read_track(Path(record["files"]["tracks"]), TrackOptions(landmarks=landmarks, pose=pose))
    return CheckedTrack(track.drop_untracked(), record["seconds"], [])


def read_record_export(record: Record, landmarks: bool = False, pose: bool = False) -> Export:
    """Read the export of `record`, with the `fps` and `face_id` of its row in the sample sheet."""
    options = TrackOptions(record["fps"], record["face_id"], landmarks=landmarks, pose=pose)
    return read_export(Path(record["path"]), options)


def check_export_track(track: Track) -> CheckedTrack:
    """Apply `check_face_coverage` to an export's `track`, and return its tracked frames."""
    tracked_frames = track.drop_untracked()
    notes = check_face_coverage(len(tracked_frames.time), len(track.time))
    notes += [f"not used: {note}" for note in track.notes]
    return CheckedTrack(tracked_frames, float(np.ptp(track.time) + tracked_frames.frame_interval), notes)
