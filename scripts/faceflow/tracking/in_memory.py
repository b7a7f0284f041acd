"""Track a recording into a DataFrame, with the segments, merge and number formats of the workflow, and no files."""

from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd

from faceflow.io.recording_reader import Recording, open_recording
from faceflow.tracking.context import TrackingContext
from faceflow.tracking.identity import Detections
from faceflow.tracking.merger import SegmentMerger
from faceflow.tracking.schema import Rows, Schema, build_table_schema
from faceflow.tracking.segmentation import DEFAULT_SEGMENT_SECONDS, count_segments, should_probe_duration
from faceflow.tracking.segments import Segment, SegmentSummary, create_segment, detect_initial_faces, track_segment
from faceflow.tracking.table import format_table_rows, list_table_columns


def track_to_dataframe(
    recording: Recording, context: TrackingContext, segment_seconds: float = DEFAULT_SEGMENT_SECONDS
) -> tuple[pd.DataFrame, list[str]]:
    """Return the table of `recording` as `pandas.read_csv` would read the workflow's, and its warnings.

    Beside the table itself, memory holds only the frames of one keyframe interval and the rows of one segment.
    """
    reader = open_recording(recording)
    timeline = reader.read_timeline()
    duration_seconds = reader.read_extent()[0] if should_probe_duration(Path(recording["path"])) else 0
    segment_count = count_segments(duration_seconds, segment_seconds)
    initial_faces = detect_initial_faces(recording, context, timeline) if segment_count > 1 else Detections()

    schema = build_table_schema(context)
    columns = list_table_columns(context.measures)
    merger = SegmentMerger(timeline, segment_count, recording["face"])
    chunks = []
    for segment_index in range(segment_count):
        segment = create_segment(timeline, segment_index, segment_count, initial_faces)
        summary, rows = _collect_segment_rows(recording, context, segment, schema)
        corrected_segment = merger.plan_retracking(summary)
        if corrected_segment is not None:
            summary, rows = _collect_segment_rows(recording, context, corrected_segment, schema)
        # Parsing the CSV text rounds every value exactly as the workflow's table does.
        for text in format_table_rows(merger.add_segment(summary, rows, schema), context.measures):
            chunks.append(pd.read_csv(StringIO(text), names=columns))
    merger.check_decoded_frames()
    return pd.concat(chunks, ignore_index=True), merger.list_warnings()


def _collect_segment_rows(
    recording: Recording, context: TrackingContext, segment: Segment, schema: Schema
) -> tuple[SegmentSummary, Rows]:
    # The empty block gives the shapes and types of a segment without frames.
    blocks: list[dict[str, np.ndarray]] = [
        {name: np.empty((0, *spec.row_shape), spec.dtype) for name, spec in schema.items()}
    ]
    summary = track_segment(recording, context, segment, schema, blocks.append)
    return summary, {name: np.concatenate([block[name] for block in blocks]) for name in schema}
