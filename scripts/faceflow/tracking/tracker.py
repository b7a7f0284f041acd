"""Track one subject through one segment of a recording: detection, tracking, loss and re-detection."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from faceflow.geometry import compute_roi_distance, scale_roi
from faceflow.io.frame import Frame
from faceflow.tracking.face import Face, FaceModel
from faceflow.tracking.identity import (
    Detections,
    FaceSelector,
    embed_faces,
    match_subject,
    move_subject,
    update_known_faces,
)
from faceflow.tracking.keyframe_interpolation import TrackedFrame, track_keyframe_interval
from faceflow.tracking.search import add_unique_roi, is_in_region, search_faces

MAX_KEYFRAME_INTERVAL_SECONDS = 0.16
MAX_BUFFERED_PIXELS = 40e6  # an interval ends earlier if its frames would take more memory
FULL_SEARCH_INTERVAL_SECONDS = 0.5  # between searches for small faces, while the subject is lost
REFRESH_INTERVAL_SECONDS = 2.0  # between updates of the known faces


@dataclass
class Tracker:
    """The state of one pass. Create a new one for each recording."""

    model: FaceModel
    selector: FaceSelector = "largest"
    known_faces: Detections = field(default_factory=Detections)
    # The first detections that did not include the subject, and the first that did, with the subject first.
    first_rejected_faces: Detections = field(default_factory=Detections)
    first_matched_faces: Detections = field(default_factory=Detections)
    _last_full_search_time: float = -np.inf
    _last_refresh_time: float = -np.inf

    def track_frames(self, frames: Iterable[Frame]) -> Iterator[tuple[Frame, Face | None]]:
        """Yield every frame in order, with the subject's face or None."""
        remaining_frames = iter(frames)
        buffer = deque[Frame]()
        previous: TrackedFrame | None = None
        while True:
            while not _is_interval_complete(previous, buffer):
                frame = next(remaining_frames, None)
                if frame is None:
                    break
                buffer.append(frame)
            if not buffer:
                return
            if buffer[0].is_missing:
                previous = None
                yield buffer.popleft(), None
                continue
            if previous is None:
                frame = buffer.popleft()
                face = self._find_subject(frame)
                previous = TrackedFrame(frame, face) if face else None
                yield frame, face
                continue
            present_frames = [frame for frame in buffer if not frame.is_missing]
            tracked_frames = track_keyframe_interval(self.model, previous, present_frames)
            for tracked_frame in tracked_frames:
                yield buffer.popleft(), tracked_frame.face
            previous = tracked_frames[-1] if tracked_frames else previous
            self.known_faces = move_subject(self.known_faces, previous.face.roi)
            if buffer or not is_in_region(self.selector, previous.frame, previous.face.roi):
                previous = None
            elif previous.frame.time - self._last_refresh_time >= REFRESH_INTERVAL_SECONDS:
                self._update_embeddings(previous)

    def _find_subject(self, frame: Frame) -> Face | None:
        is_full_search = frame.time - self._last_full_search_time >= FULL_SEARCH_INTERVAL_SECONDS
        if is_full_search:
            self._last_full_search_time = frame.time
        levels = search_faces(self.model, frame, self.selector)
        nearby_rois = []
        if len(self.known_faces):
            nearby_rois = self.model.detect_faces(frame, scale_roi(self.known_faces.rois[0], 3))
        for rois in islice(levels, None if is_full_search else 1):
            if rois and not len(self.known_faces):
                rois = next(levels, rois)  # the first selection is permanent, so it includes the next level
            for roi in nearby_rois:
                if is_in_region(self.selector, frame, roi):
                    rois = add_unique_roi(rois, roi)
            face = self._select_subject(frame, embed_faces(frame, rois))
            if face:
                return self.model.finalize_keyframe(frame, face, None)
        return None

    def _select_subject(self, frame: Frame, detections: Detections) -> Face | None:
        while (index := match_subject(self.known_faces, detections, self.selector, frame.size[0])) is not None:
            other_faces = detections[np.arange(len(detections)) != index]
            face = self.model.verify_detection(frame, detections.rois[index])
            if face:
                self.first_matched_faces = self.first_matched_faces or detections[[index]] + other_faces
                self.known_faces = update_known_faces(self.known_faces, detections, index)
                self._last_refresh_time = frame.time
                return face
            detections = other_faces
        if not self.first_matched_faces:
            self.first_rejected_faces = self.first_rejected_faces or detections
        return None

    def _update_embeddings(self, keyframe: TrackedFrame) -> None:
        """Update the subject's embedding, and record other faces of similar size so that they are not matched later."""
        self._last_refresh_time = keyframe.frame.time
        for rois in islice(search_faces(self.model, keyframe.frame, self.selector), 3):
            distances = [compute_roi_distance(keyframe.face.roi, roi) for roi in rois]
            if min(distances, default=1) < 0.5:
                detections = embed_faces(keyframe.frame, rois)
                self.known_faces = update_known_faces(self.known_faces, detections, int(np.argmin(distances)))
                return


def _is_interval_complete(previous: TrackedFrame | None, buffer: deque[Frame]) -> bool:
    if not buffer or previous is None or buffer[-1].is_missing:
        return bool(buffer)
    width, height = buffer[-1].size
    elapsed_seconds = buffer[-1].time - previous.frame.time
    return elapsed_seconds >= MAX_KEYFRAME_INTERVAL_SECONDS or len(buffer) * width * height >= MAX_BUFFERED_PIXELS
