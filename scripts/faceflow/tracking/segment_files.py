"""The intermediate files of a long recording: one index, and one file for each segment.

An InputError of the recording is stored in these files instead of raised, so that the merge reports it once and the
other recordings of the run continue.
"""

from pathlib import Path

import numpy as np

from faceflow import storage
from faceflow.errors import InputError
from faceflow.io.recording_reader import Recording, open_recording
from faceflow.io.timeline import Timeline
from faceflow.records import report_progress
from faceflow.tracking.context import TrackingContext
from faceflow.tracking.identity import Detections
from faceflow.tracking.schema import build_crop_schema, build_track_schema, create_datasets
from faceflow.tracking.segments import Segment, SegmentSummary, create_segment, detect_initial_faces, track_segment

_ERRORS_KEY = "problems"


def write_index(index_path: Path, recording: Recording, context: TrackingContext) -> None:
    """Write the timeline and the initial faces of `recording`, which all its segments share."""
    try:
        timeline = open_recording(recording).read_timeline()
        initial_faces = detect_initial_faces(recording, context, timeline)
    except InputError as error:
        storage.save_tree(index_path, {_ERRORS_KEY: error.messages})
        return
    timeline_tree = {
        "times": timeline.times,
        "places": timeline.packet_frame_indices,
        "keys": timeline.keyframes,
        "notes": timeline.warnings,
        "stream_hash": timeline.stream_hash,
        "cut_off": timeline.is_truncated,
    }
    storage.save_tree(index_path, {"timeline": timeline_tree, "known": initial_faces.to_tree()})


def load_index(index_path: Path) -> tuple[Timeline, Detections]:
    """Return the timeline and the initial faces that `write_index` wrote, or raise the InputError that it stored."""
    tree = storage.load_tree(index_path)
    if _ERRORS_KEY in tree:
        raise InputError(*tree[_ERRORS_KEY])
    timeline_tree = tree["timeline"]
    timeline = Timeline(
        times=timeline_tree["times"],
        packet_frame_indices=timeline_tree["places"],
        keyframes=timeline_tree["keys"],
        warnings=timeline_tree["notes"],
        stream_hash=timeline_tree["stream_hash"],
        is_truncated=timeline_tree["cut_off"],
    )
    return timeline, Detections.from_tree(tree["known"])


def write_indexed_segment(
    segment_path: Path,
    recording: Recording,
    context: TrackingContext,
    index_path: Path,
    segment_index: int,
    segment_count: int,
) -> None:
    """Track segment `segment_index` of `segment_count` of the recording that `index_path` indexes."""
    try:
        timeline, initial_faces = load_index(index_path)
        segment = create_segment(timeline, segment_index, segment_count, initial_faces)
        write_segment(segment_path, recording, context, segment)
    except InputError as error:
        storage.save_tree(segment_path, {_ERRORS_KEY: error.messages})


def write_segment(segment_path: Path, recording: Recording, context: TrackingContext, segment: Segment) -> None:
    """Track `segment`, and write its rows and its summary."""
    schema = build_track_schema(context) | build_crop_schema(context)
    with storage.create_hdf5(segment_path) as file:
        datasets = create_datasets(file, schema)

        def write_block(block: dict[str, np.ndarray]) -> None:
            for name, dataset in datasets.items():
                storage.append_rows(dataset, block[name])
            report_progress(f"{recording['id']}: {block['time'][-1]:.0f} of {segment.timeline.times[-1]:.0f} s tracked")

        summary = track_segment(recording, context, segment, schema, write_block)
        summary_tree = {
            "decoded": summary.decoded_frame_count,
            "damaged": summary.corrupt_frame_count,
            "size": summary.frame_size,
            "started": summary.initial_faces.to_tree(),
            "known": summary.final_faces.to_tree(),
            "passed_over": summary.first_rejected_faces.to_tree(),
            "found_among": summary.first_matched_faces.to_tree(),
        }
        storage.write_tree(file, summary_tree)


def load_segment_summary(segment_path: Path) -> SegmentSummary:
    """Return the summary that `write_segment` wrote, without reading the rows."""
    tree = storage.load_tree(segment_path, ("started", "known", "passed_over", "found_among"))
    return SegmentSummary(
        decoded_frame_count=tree["decoded"],
        corrupt_frame_count=tree["damaged"],
        frame_size=tuple(tree["size"]),
        initial_faces=Detections.from_tree(tree["started"]),
        final_faces=Detections.from_tree(tree["known"]),
        first_rejected_faces=Detections.from_tree(tree["passed_over"]),
        first_matched_faces=Detections.from_tree(tree["found_among"]),
    )


def check_segment_errors(segment_paths: list[Path]) -> None:
    """Raise an InputError with the messages that are stored in any of `segment_paths`."""
    messages = []
    for segment_path in segment_paths:
        messages += storage.load_tree(segment_path, ()).get(_ERRORS_KEY, [])
    if messages:
        raise InputError(*messages)
