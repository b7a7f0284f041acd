"""Combine a recording's tracked segments into one track of one subject, in files or in memory."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from faceflow.errors import InputError
from faceflow.io.timeline import Timeline
from faceflow.tracking.identity import Detections, FaceSelector
from faceflow.tracking.schema import Rows
from faceflow.tracking.segments import Segment, SegmentSummary


@dataclass
class SegmentMerger:
    """The state after the segments that were added so far. Add them in order."""

    timeline: Timeline
    segment_count: int
    selector: FaceSelector
    frame_size: tuple[int, int] = (0, 0)
    face_count: int = 0  # in the frame in which the subject was selected
    _next_segment_index: int = 0
    _known_faces: Detections = field(default_factory=Detections)
    _start_time: float | None = None  # of the first row
    _decoded_frame_count: int = 0
    _corrupt_frame_count: int = 0
    _has_tracked_frame: bool = False

    def plan_retracking(self, summary: SegmentSummary) -> Segment | None:
        """Return the next segment to track again if `summary` shows that it selected another face, or else None."""
        if summary.is_consistent_with(self._known_faces, self.selector):
            return None
        return Segment(self.timeline, self._next_segment_index, self.segment_count, self._known_faces)

    def add_segment(self, summary: SegmentSummary, rows: Rows, dataset_names: Iterable[str]) -> Rows:
        """Add the next segment. Return `dataset_names` of its `rows`, with `time` and `frame` relative to the track."""
        times = rows["time"][:]
        if self._start_time is None and len(times):
            self._start_time = times[0]
            self.frame_size = summary.frame_size
        merged_rows = {name: rows[name] for name in dataset_names}
        merged_rows["time"] = times - (self._start_time or 0)
        merged_rows["frame"] = rows["frame"][:] + self._decoded_frame_count

        if summary.first_matched_faces:
            self.face_count = self.face_count or len(summary.first_matched_faces)
            self._known_faces = summary.final_faces
        self._next_segment_index += 1
        self._decoded_frame_count += summary.decoded_frame_count
        self._corrupt_frame_count += summary.corrupt_frame_count
        self._has_tracked_frame |= bool(rows["tracked"][:].any())
        return merged_rows

    def check_decoded_frames(self) -> None:
        """Raise an InputError if the segments hold no intact frame."""
        if self._start_time is None or self._corrupt_frame_count >= self._decoded_frame_count:
            raise InputError("none of its frames can be decoded")

    def list_warnings(self) -> list[str]:
        """Return the defects that leave the recording usable."""
        warnings = list(self.timeline.warnings)
        if self._corrupt_frame_count:
            warnings.append(f"the decoder found damage in {self._corrupt_frame_count} of its frames")
        if not self._has_tracked_frame:
            warnings.append("no face was found in it")
        return warnings
