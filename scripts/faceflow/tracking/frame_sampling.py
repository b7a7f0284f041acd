"""Subsample frames to the analysis frame rate."""

from collections.abc import Iterable, Iterator

import numpy as np

from faceflow.io.frame import Frame
from faceflow.io.timeline import Timeline

# Timestamps are often rounded to milliseconds, so a frame that is this many frame intervals early counts as on time.
TIMESTAMP_TOLERANCE = 0.25


def mark_sampled_frames(
    frames: Iterable[Frame], timeline: Timeline, start_index: int, fps: float
) -> Iterator[tuple[bool, Frame]]:
    """Yield whether each of `frames`, which begin at `start_index` of `timeline`, is analyzed; and the frame.

    A frame is analyzed if it is the first in its period of 1 / `fps` seconds, or always if `fps` is 0. The first of a
    run of missing frames is analyzed too, so that no gap is lost between two periods.
    """
    tolerance_seconds = TIMESTAMP_TOLERANCE * np.median(np.diff(timeline.times)) if len(timeline.times) > 1 else 0

    def get_period_index(time: float) -> float:
        return np.floor((time + tolerance_seconds) * fps)

    previous_time = timeline.times[start_index - 1] if start_index else -np.inf
    is_in_gap = False
    for frame in frames:
        starts_period = not fps or get_period_index(frame.time) > get_period_index(previous_time)
        starts_gap = frame.is_missing and not is_in_gap
        yield starts_period or starts_gap, frame
        previous_time = frame.time
        is_in_gap = frame.is_missing
