"""The presentation time of each frame of a recording, and the keyframes at which it can be split."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from faceflow.errors import InputError

MAX_HOURS = 4
MAX_FRAMES = 1_000_000
MAX_PIXELS = 4096 * 2304
MAX_CLOCK_JUMP_SECONDS = 0.5  # a larger step backwards is a clock reset


@dataclass(frozen=True)
class Timeline:
    """What can be read from a recording without decoding it. Packets are the frames in file order."""

    times: np.ndarray  # (frame_count,) seconds from 0, strictly increasing
    packet_frame_indices: np.ndarray  # (packet_count,) each packet's index in `times`; -1 if it is discarded
    keyframes: np.ndarray  # (keyframe_count, 4): packet index, byte position, byte size and timestamp
    warnings: list[str]  # defects that leave the recording usable
    stream_hash: str = ""  # of a video's packets: equal for one stream in two containers
    is_truncated: bool = False

    @property
    def keyframe_indices(self) -> np.ndarray:
        """Each keyframe's index in `times`, in file order."""
        return self.packet_frame_indices[self.keyframes[:, 0]]

    def get_segment_range(self, segment_index: int, segment_count: int) -> tuple[int, int]:
        """Return the start and stop frame indices of one of `segment_count` segments that start at keyframes."""
        frame_count = len(self.times)
        candidate_starts = np.append(np.sort(self.keyframe_indices).clip(0), frame_count)
        uniform_starts = np.searchsorted(self.times, self.times[-1] * np.arange(1, segment_count) / segment_count)
        starts = candidate_starts[np.searchsorted(candidate_starts, uniform_starts)]
        boundaries = [0, *starts.tolist(), frame_count]
        return boundaries[segment_index], boundaries[segment_index + 1]


def check_recording_limits(width: int = 0, height: int = 0, seconds: float = 0, frame_count: int = 0) -> None:
    """Raise an InputError if the frame size exceeds MAX_PIXELS, or the length exceeds MAX_HOURS or MAX_FRAMES."""
    if width * height > MAX_PIXELS:
        raise InputError(f"its frames of {width} x {height} are over the limit of {MAX_PIXELS / 1e6:.1f} megapixels")
    if seconds > MAX_HOURS * 3600 or frame_count > MAX_FRAMES:
        raise InputError(f"it is longer than the limit of {MAX_HOURS} hours or {MAX_FRAMES:,} frames")


def repair_timestamps(timestamps: np.ndarray, nominal_interval: float) -> np.ndarray:
    """Return decoding `timestamps` in seconds, with NaN and outliers interpolated and clock resets removed.

    `nominal_interval` is the frame interval to assume where the timestamps give none.
    """
    packet_indices = np.arange(len(timestamps))
    valid_indices = np.flatnonzero(~np.isnan(timestamps))
    valid_timestamps = timestamps[valid_indices]
    if len(np.unique(valid_timestamps)) < 2:
        return packet_indices * nominal_interval

    intervals = np.diff(valid_timestamps) / np.diff(valid_indices)
    positive_intervals = intervals[intervals > 0]
    median_interval = np.median(positive_intervals) if len(positive_intervals) else nominal_interval

    padded_timestamps = np.pad(valid_timestamps, 2, "reflect", reflect_type="odd")
    running_median = np.median(sliding_window_view(padded_timestamps, 5), axis=1)
    inlier_indices = valid_indices[np.abs(valid_timestamps - running_median) <= MAX_CLOCK_JUMP_SECONDS]

    steps = np.diff(timestamps[inlier_indices])
    reset_offsets = np.where(steps < -MAX_CLOCK_JUMP_SECONDS, median_interval * np.diff(inlier_indices) - steps, 0)
    drift = timestamps[inlier_indices] + np.r_[0, reset_offsets.cumsum()] - median_interval * inlier_indices
    return np.interp(packet_indices, inlier_indices, drift) + median_interval * packet_indices


def separate_duplicate_times(times: np.ndarray, nominal_interval: float) -> np.ndarray:
    """Return the sorted `times` strictly increasing: duplicates are spaced evenly towards the next distinct time."""
    distinct_times, first_indices, counts = np.unique(times.round(6), return_index=True, return_counts=True)
    intervals = np.diff(distinct_times) / counts[:-1]
    median_interval = np.median(intervals) if len(intervals) else nominal_interval
    intervals = np.minimum(np.append(intervals, median_interval), median_interval)
    duplicate_ranks = np.arange(len(times)) - first_indices.repeat(counts)
    return times + duplicate_ranks * intervals.repeat(counts)
