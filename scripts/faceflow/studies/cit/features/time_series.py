"""Compute the `faceflow` method's features of an answer: each channel's binned time series and its statistics."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from faceflow.models.stored_keys import NOT_STORED, StoredKey
from faceflow.track import Track

SAMPLE_RATE_HZ = 30.0  # every track is resampled to this, so that its frame rate does not matter
BIN_SECONDS = 0.2
BASELINE_SECONDS = 1.0  # of each series, before the onset
CONTEXT_SECONDS = 20.0  # on either side of the window
CONTEXT_STEP_SECONDS = 0.5
# Interpolation crosses untracked frames up to the longer of these two gaps.
MAX_GAP_SECONDS = 0.35
MAX_GAP_FRAMES = 2.5
CHUNK_SIZE = 50  # answers; keeps the samples in the CPU cache

SERIES_KINDS = ("level", "movement")
LEVEL_STATISTICS = ("mean", "maximum", "minimum", "active")
MOVEMENT_STATISTICS = ("spread", "restlessness", "speed")
STATISTICS = (*LEVEL_STATISTICS, *MOVEMENT_STATISTICS, "before", "after")
TIMING_FEATURES = ("log_duration", "log_response_time")  # the last columns
LOG_DURATION_COLUMN = -2


@dataclass(frozen=True)
class FeatureLayout:
    """The columns of the features: for each channel two time series and STATISTICS, then TIMING_FEATURES."""

    channels: Annotated[tuple[str, ...], NOT_STORED]
    window_seconds: Annotated[float, StoredKey("window_seconds")]

    @property
    def times(self) -> np.ndarray:
        """The centre of each bin, in seconds from the onset."""
        baseline_bin_count = round(BASELINE_SECONDS / BIN_SECONDS)
        window_bin_count = round(self.window_seconds / BIN_SECONDS)
        return ((np.arange(-baseline_bin_count, window_bin_count) + 0.5) * BIN_SECONDS).round(3)

    @property
    def names(self) -> list[str]:
        """The name of each column."""
        prefixes = [f"{kind}/{time}" for kind in SERIES_KINDS for time in ("context", *self.times)]
        prefixes += [f"answer/{statistic}" for statistic in STATISTICS]
        channel_features = [f"{prefix}/{channel}" for channel in self.channels for prefix in prefixes]
        return [*channel_features, *TIMING_FEATURES]

    def split_features(self, features: np.ndarray) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """Return the time series and the statistics in `features`, which has shape (answer_count, column_count).

        The series are a copy, shape (2, channel_count, answer_count, 1 + bin_count), and begin with their context.
        Each statistic has shape (channel_count, answer_count).
        """
        face_features = features[:, : -len(TIMING_FEATURES)]
        by_channel = face_features.reshape(len(features), len(self.channels), -1).transpose(1, 0, 2)
        series = np.stack(np.split(by_channel[..., : -len(STATISTICS)], len(SERIES_KINDS), axis=2))
        statistics = np.moveaxis(by_channel[..., -len(STATISTICS) :], 2, 0)
        return series, dict(zip(STATISTICS, statistics, strict=True))


def compute_face_features(track: Track, onsets: np.ndarray, durations: np.ndarray, layout: FeatureLayout) -> np.ndarray:
    """Return a row for each answer with the columns of `layout.names`, except for TIMING_FEATURES."""
    chunks = []
    for start in range(0, len(onsets), CHUNK_SIZE):
        chunk_onsets = onsets[start : start + CHUNK_SIZE]
        series = _compute_time_series(track, chunk_onsets, layout)
        statistics = _compute_statistics(track, chunk_onsets, durations[start : start + CHUNK_SIZE])
        by_channel = np.concatenate([*series, statistics], axis=1).transpose(0, 2, 1)
        chunks.append(by_channel.reshape(len(chunk_onsets), -1))
    return np.vstack(chunks, dtype=np.float32)


def _compute_time_series(track: Track, onsets: np.ndarray, layout: FeatureLayout) -> list[np.ndarray]:
    """Return level and movement in a fixed window, each with shape (answer_count, 1 + bin_count, channel_count).

    The first element is the context: the mean over CONTEXT_SECONDS on either side of the window. It estimates the
    resting face at that time, and fills a bin that has no tracked frame.
    """
    samples_per_bin = round(BIN_SECONDS * SAMPLE_RATE_HZ)
    window_offsets = np.arange(-1, len(layout.times) * samples_per_bin) / SAMPLE_RATE_HZ - BASELINE_SECONDS
    window_samples = _sample_track(track, onsets[:, None] + window_offsets)

    distances = np.arange(CONTEXT_STEP_SECONDS / 2, CONTEXT_SECONDS, CONTEXT_STEP_SECONDS)
    context_times = onsets[:, None] + np.r_[-BASELINE_SECONDS - distances, layout.window_seconds + distances]
    context_samples = _sample_track(track, context_times[..., None] + np.array([0, 1 / SAMPLE_RATE_HZ]))

    series = []
    for in_window, in_context in zip(window_samples, context_samples, strict=True):
        bins = _average_tracked_samples(in_window.reshape(len(onsets), -1, samples_per_bin, len(layout.channels)))
        context = _average_tracked_samples(in_context[:, :, 0])
        window_mean = np.nan_to_num(_average_tracked_samples(bins))
        context = np.where(np.isnan(context), window_mean, context)[:, None]
        series.append(np.concatenate([context, np.where(np.isnan(bins), context, bins)], axis=1))
    return series


def _sample_track(track: Track, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Interpolate level and movement at `times`, except the first along the last axis.

    Each has shape (..., time_count - 1, channel_count), with NaN where the face was not tracked.
    """
    next_indices = np.clip(track.find_frame_indices(times), 1, len(track.time) - 1)
    gaps = track.time[next_indices] - track.time[next_indices - 1]
    fractions = (times - track.time[next_indices - 1]) / gaps
    is_in_long_gap = gaps > max(MAX_GAP_SECONDS, MAX_GAP_FRAMES * track.frame_interval)
    is_outside_track = np.abs(fractions - 0.5) > 0.501
    weights = np.where(is_in_long_gap | is_outside_track, np.nan, fractions).astype(np.float32)
    previous_values = track.values[next_indices - 1]
    levels = previous_values + weights[..., None] * (track.values[next_indices] - previous_values)
    # The square root keeps a blink or a word from outweighing all small movements.
    return levels[..., 1:, :], np.sqrt(np.abs(np.diff(levels, axis=-2)))


def _average_tracked_samples(values: np.ndarray) -> np.ndarray:
    """Return the mean over axis -2, ignoring NaN. An untracked sample is NaN in every channel."""
    is_tracked = ~np.isnan(values[..., :1])
    counts = is_tracked.sum(axis=-2, dtype=np.float32)
    return np.where(is_tracked, values, 0).sum(axis=-2) / np.where(counts > 0, counts, np.nan)


def _compute_statistics(track: Track, onsets: np.ndarray, durations: np.ndarray) -> np.ndarray:
    """Return STATISTICS over each answer's frames, shape (answer_count, statistic_count, channel_count)."""
    frame_indices, starts, frame_counts = track.find_window_frames(onsets, durations)
    values = track.values[frame_indices]
    changes = np.abs(np.diff(values, axis=0, prepend=values[:1]))
    changes[starts] = 0

    def average_by_answer(frame_values: np.ndarray, counts: np.ndarray) -> np.ndarray:
        return np.add.reduceat(frame_values, starts, dtype=np.float32) / counts.astype(np.float32)[:, None]

    def average_adjacent_bin(edge_indices: np.ndarray, direction: int) -> np.ndarray:
        bin_frame_count = max(1, round(BIN_SECONDS / track.frame_interval))
        adjacent_indices = edge_indices[:, None] + direction * np.arange(1, bin_frame_count + 1)
        return track.values[np.clip(adjacent_indices, 0, len(track.time) - 1)].mean(axis=1)

    mean = average_by_answer(values, frame_counts)
    squared_deviations = (values - np.repeat(mean, frame_counts, axis=0)) ** 2
    statistics = {
        "mean": mean,
        "maximum": np.maximum.reduceat(values, starts),
        "minimum": np.minimum.reduceat(values, starts),
        "active": average_by_answer(values > 0, frame_counts),
        "spread": average_by_answer(squared_deviations, frame_counts) ** 0.25,
        "restlessness": average_by_answer(np.sqrt(changes), frame_counts - 1),
        "speed": average_by_answer(changes * changes, frame_counts - 1) ** 0.25,
        "before": average_adjacent_bin(frame_indices[starts], -1),
        "after": average_adjacent_bin(frame_indices[starts + frame_counts - 1], 1),
    }
    return np.stack([statistics[name] for name in STATISTICS], axis=1)
