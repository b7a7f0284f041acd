"""Extract the time and the 66 landmarks of each frame that shows the face, from any kind of recording."""

from pathlib import Path

import numpy as np

from faceflow.analysis.feature_extraction import RecordingFeatures, check_face_coverage, is_tracked, read_checked_track
from faceflow.datasets.unbc import read_unbc_track
from faceflow.io.landmarks import COORDINATE_NAMES
from faceflow.records import Record
from faceflow.track import Track


def extract_landmarks(record: Record) -> RecordingFeatures:
    """Return each frame's time and coordinates, shape (frame_count, 1 + 132).

    Trackers differ in their landmarks' positions and noise, so the source's landmark count is the recording's kind.
    """
    track, seconds, notes = _read_landmark_track(record)
    landmarks = track.landmarks
    assert landmarks is not None
    # Some trackers write zeros where they lose the face.
    has_face = (np.ptp(landmarks, axis=1) > 0).all(axis=1) & np.isfinite(landmarks).all(axis=(1, 2))
    notes += check_face_coverage(has_face.sum(), len(has_face))
    values = np.column_stack([track.time - track.time[0], landmarks.reshape(len(landmarks), -1)])[has_face]
    kind = f"{track.source_landmark_count} landmarks"
    properties = {"frame_rate": float(1 / np.median(np.diff(track.time)))}
    return RecordingFeatures(values, ["time", *COORDINATE_NAMES], kind, seconds, notes, properties)


def _read_landmark_track(record: Record) -> tuple[Track, float, list[str]]:
    """Return the track of a video, a UNBC-McMaster sequence or an export, its duration in seconds, and any warnings."""
    path = Path(record["path"])
    if is_tracked(record) or (record["sequence"] is None and not path.is_dir()):
        return read_checked_track(record, landmarks=True)
    # Frames that have no file stay in the track, so that the caller's check of the coverage counts them.
    fps = record["fps"] or record["folder_fps"]
    track = read_unbc_track(path, record["sequence"], fps)
    return track, track.time[-1] + 1 / fps, []
