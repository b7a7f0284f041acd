"""Track one segment of a recording into blocks of rows. A short recording is one segment."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from faceflow.geometry import scale_roi
from faceflow.io.frame import Frame
from faceflow.io.recording_reader import Recording, open_recording
from faceflow.io.timeline import Timeline
from faceflow.tracking.context import TrackingContext
from faceflow.tracking.crop_stabilization import CropStabilizer
from faceflow.tracking.frame_sampling import mark_sampled_frames
from faceflow.tracking.identity import Detections, FaceSelector, match_subject
from faceflow.tracking.schema import Schema
from faceflow.tracking.tracker import Tracker

BLOCK_ROW_COUNT = 128
INITIAL_FRAME_COUNT = 60  # searched for the subject before a long recording is split
LANDMARK_STEPS_PER_PIXEL = 16  # landmarks are rounded to this, which compresses them to a third


@dataclass(frozen=True)
class Segment:
    """One of `count` parts of a recording, and the faces that the tracker knows at its start."""

    timeline: Timeline
    index: int
    count: int
    initial_faces: Detections


@dataclass(frozen=True)
class SegmentSummary:
    """What the merge needs from a tracked segment beside its rows."""

    decoded_frame_count: int
    corrupt_frame_count: int
    frame_size: tuple[int, int]
    initial_faces: Detections
    final_faces: Detections
    first_rejected_faces: Detections
    first_matched_faces: Detections

    def is_consistent_with(self, known_faces: Detections, selector: FaceSelector) -> bool:
        """Return whether the segment selected the face that it would have selected, starting from `known_faces`."""
        if not known_faces and not self.initial_faces:
            return True
        frame_width = self.frame_size[0]
        if match_subject(known_faces, self.first_rejected_faces, selector, frame_width) is not None:
            return False
        expected_index = 0 if self.first_matched_faces else None
        return match_subject(known_faces, self.first_matched_faces, selector, frame_width) == expected_index


def detect_initial_faces(recording: Recording, context: TrackingContext, timeline: Timeline) -> Detections:
    """Return the faces at the start of `recording`, subject first. Segments that run in parallel start from them."""
    tracker = Tracker(context.model, recording["face"])
    frames = open_recording(recording).decode_frames(timeline, 0, min(INITIAL_FRAME_COUNT, len(timeline.times)))
    for _, face in tracker.track_frames(frames):
        if face:
            break
    return tracker.known_faces


def create_segment(timeline: Timeline, index: int, count: int, initial_faces: Detections) -> Segment:
    """Return a segment for its first pass. The first segment ignores `initial_faces`, since it detects them itself."""
    return Segment(timeline, index, count, initial_faces if index else Detections())


def track_segment(
    recording: Recording,
    context: TrackingContext,
    segment: Segment,
    schema: Schema,
    write_block: Callable[[dict[str, np.ndarray]], None],
) -> SegmentSummary:
    """Decode `segment` once, and pass the datasets of `schema` to `write_block`, BLOCK_ROW_COUNT rows at a time.

    `time` counts from the start of the timeline, and `frame` from the start of the segment.
    """
    reader = open_recording(recording)
    tracker = Tracker(context.model, recording["face"], segment.initial_faces)
    start_index, stop_index = segment.timeline.get_segment_range(segment.index, segment.count)
    pending_frame_indices = deque[int]()  # of the frames in the tracker's buffer
    decoded_frame_count = 0
    frame_size = (0, 0)

    def iterate_sampled_frames() -> Iterator[Frame]:
        nonlocal decoded_frame_count, frame_size
        frames = reader.decode_frames(segment.timeline, start_index, stop_index)
        for is_sampled, frame in mark_sampled_frames(frames, segment.timeline, start_index, context.settings["fps"]):
            if not decoded_frame_count:
                frame_size = frame.size
            if is_sampled:
                pending_frame_indices.append(decoded_frame_count)
                yield frame
            decoded_frame_count += 1

    rows = _generate_rows(tracker, iterate_sampled_frames(), context.settings["crops"])
    indexed_rows = (row | {"frame": pending_frame_indices.popleft()} for row in rows)
    while block_rows := list(islice(indexed_rows, BLOCK_ROW_COUNT)):
        write_block(_stack_rows(block_rows, schema))
    return SegmentSummary(
        decoded_frame_count=decoded_frame_count,
        corrupt_frame_count=reader.corrupt_frame_count,
        frame_size=frame_size,
        initial_faces=segment.initial_faces,
        final_faces=tracker.known_faces,
        first_rejected_faces=tracker.first_rejected_faces,
        first_matched_faces=tracker.first_matched_faces,
    )


def _generate_rows(
    tracker: Tracker, frames: Iterator[Frame], crop_settings: dict[str, Any] | None
) -> Iterator[dict[str, Any]]:
    """Yield each frame's values by dataset name. An untracked frame has only its time."""
    model = tracker.model
    stabilizer = CropStabilizer(model.settling_seconds)
    for frame, face in tracker.track_frames(frames):
        if face is None:
            stabilizer = CropStabilizer(model.settling_seconds)
            yield {"time": frame.time}
            continue
        row = {"time": frame.time, "tracked": 1, **face.measures, **model.compute_per_frame_measures(frame, face)}
        if "landmarks" in row:
            row["landmarks"] = np.rint(face.measures["landmarks"] * LANDMARK_STEPS_PER_PIXEL) / LANDMARK_STEPS_PER_PIXEL
        if crop_settings:
            roi = scale_roi(stabilizer.stabilize_roi(frame, model.compute_aligned_roi(face)), crop_settings["margin"])
            row["place"] = roi.view(float)
            row["crops"] = frame.crop_grayscale(roi, (crop_settings["width"], crop_settings["height"]))
            if "colours" in crop_settings:
                row["colours"] = frame.crop_rgb(roi, tuple(crop_settings["colours"]))
        yield row


def _stack_rows(rows: list[dict[str, Any]], schema: Schema) -> dict[str, np.ndarray]:
    """Return one array for each dataset of `schema`, in its stored type."""
    block: dict[str, np.ndarray] = {}
    for name, spec in schema.items():
        empty_row = spec.create_empty_row()
        block[name] = np.array([row.get(name, empty_row) for row in rows], spec.dtype)
    return block
