"""Compute the paper's features of each answer: 12 for each channel, and up to 7 for the whole face."""

from dataclasses import dataclass

import numpy as np

from faceflow.channels import BLINK_CHANNELS, SMILE_CHANNELS
from faceflow.studies.cit.features.quantization import compute_level_edges
from faceflow.track import Track

# For each count of peaks: its channels by side, and the minimum prominence of a peak.
PEAK_FEATURES = {"smiles": (SMILE_CHANNELS, 0.75), "blinks": (BLINK_CHANNELS, 0.1)}
FACE_CHANNEL = "face"  # stands for the channel in the name of a feature that belongs to none
MAX_CHUNK_VALUES = 3_000_000  # frames times channels; bounds the memory for a long recording


@dataclass(frozen=True)
class PaperFeatures:
    """The features of one recording's answers."""

    values: np.ndarray  # (answer_count, feature_count)
    names: tuple[str, ...]  # each is `group/statistic/channel`
    frame_counts: np.ndarray  # (answer_count,) for the frame-wise selection of channels; never an input of the SVM


def compute_paper_features(track: Track, onsets: np.ndarray, durations: np.ndarray, level_count: int) -> PaperFeatures:
    """Compute the moments, discrete states, dynamics and miscellaneous features over each answer's frames."""
    frame_indices, starts, frame_counts = track.find_window_frames(onsets, durations)
    chunk_size = max(1, MAX_CHUNK_VALUES // len(track.time))
    chunks = [
        _compute_channel_statistics(track.values[:, first : first + chunk_size], frame_indices, starts, level_count)
        for first in range(0, len(track.channels), chunk_size)
    ]
    statistics = {name: np.vstack([chunk[name] for chunk in chunks]) for name in chunks[0]}

    features = {}
    for name, by_channel in statistics.items():
        for channel, values in zip(track.channels, by_channel, strict=True):
            features[f"{name}/{channel}"] = values
    features[f"states/average_volume/{FACE_CHANNEL}"] = statistics["states/activation_level"].mean(axis=0)
    features |= _compute_peak_features(track, frame_indices, starts)
    return PaperFeatures(np.column_stack(list(features.values())), tuple(features), frame_counts)


def _compute_peak_features(track: Track, frame_indices: np.ndarray, starts: np.ndarray) -> dict[str, np.ndarray]:
    """Count the smiles and blinks of each answer, for the sides whose channel `track` has."""
    features = {}
    for name, (channels_by_side, prominence) in PEAK_FEATURES.items():
        peak_counts = {}
        for side, channel in channels_by_side.items():
            if channel in track.channels:
                series = track.values[frame_indices, track.channels.index(channel)]
                peak_counts[side] = count_peaks(series, starts, prominence)
        if peak_counts:
            peak_counts["both"] = np.max(list(peak_counts.values()), axis=0)
        for side in ("left", "right", "both"):
            if side in peak_counts:
                features[f"miscellaneous/{name}_{side}/{FACE_CHANNEL}"] = peak_counts[side]
    return features


def _compute_channel_statistics(
    values: np.ndarray, frame_indices: np.ndarray, starts: np.ndarray, level_count: int
) -> dict[str, np.ndarray]:
    """Return each statistic with shape (channel_count, answer_count).

    `values` has every frame of the recording, on which the levels are fitted without labels. `frame_indices` are the
    answers' frames end to end, and `starts` is where each answer begins in them.
    """
    intensities = np.ascontiguousarray(values[frame_indices].T, dtype=float)
    frame_counts = np.diff(starts, append=len(frame_indices))
    levels = np.zeros(intensities.shape, np.int8)
    for edge in compute_level_edges(values, level_count).T:
        levels += intensities > edge[:, None]

    def sum_by_answer(frame_values: np.ndarray) -> np.ndarray:
        dtype = float if frame_values.dtype == float else np.int32
        return np.add.reduceat(frame_values, starts, axis=1, dtype=dtype)

    minimum = np.minimum.reduceat(intensities, starts, axis=1)
    maximum = np.maximum.reduceat(intensities, starts, axis=1)
    is_varying = maximum > minimum
    mean = sum_by_answer(intensities) / frame_counts
    centered = intensities - np.repeat(mean, frame_counts, axis=1)
    squared = centered * centered
    variance = sum_by_answer(squared) / frame_counts * is_varying
    nonzero_variance = np.where(is_varying, variance, 1)
    skewness = sum_by_answer(squared * centered) / frame_counts / nonzero_variance**1.5 * is_varying
    kurtosis = (sum_by_answer(squared * squared) / frame_counts / nonzero_variance**2 - 3) * is_varying

    is_active = levels > 0
    starts_activation = is_active & ~np.roll(is_active, 1, axis=1)
    starts_activation[:, starts] = is_active[:, starts]
    active_counts = sum_by_answer(is_active)

    level_changes = np.abs(levels - np.roll(levels, 1, axis=1))
    level_changes[:, starts] = 0
    transition_counts = np.maximum(frame_counts - 1, 1)
    slow_change_ratio = sum_by_answer(level_changes == 1) / transition_counts
    fast_change_ratio = sum_by_answer(level_changes > 1) / transition_counts

    return {
        "moments/mean": mean,
        "moments/variance": variance,
        "moments/skewness": skewness,
        "moments/kurtosis": kurtosis,
        "states/activation_ratio": active_counts / frame_counts,
        "states/activation_length": active_counts / np.maximum(sum_by_answer(starts_activation), 1),
        "states/activation_level": sum_by_answer(levels) / frame_counts,
        "dynamics/slow_change_ratio": slow_change_ratio,
        "dynamics/fast_change_ratio": fast_change_ratio,
        "dynamics/change_ratio": slow_change_ratio + fast_change_ratio,
        "miscellaneous/minimum": minimum,
        "miscellaneous/maximum": maximum,
    }


def count_peaks(series: np.ndarray, starts: np.ndarray, prominence: float) -> np.ndarray:
    """Count the peaks of at least `prominence` in each segment of `series`, as `scipy.signal.find_peaks` does.

    Segments begin at `starts`. Importing scipy.signal would take longer than a subject's entire analysis.
    """
    # Infinite sentinels separate the segments, and each plateau is reduced to one sample.
    padded = np.append(np.insert(series.astype(float), starts, np.inf), np.inf)
    padded = padded[np.r_[True, padded[1:] != padded[:-1]]]
    interior = padded[1:-1]
    peak_indices = 1 + np.flatnonzero((interior > padded[:-2]) & (interior > padded[2:]) & (interior < np.inf))
    for direction in (-1, 1):
        # Step away from all peaks at once, until the series has dropped by `prominence` or risen above the peak.
        undecided = peak_indices
        prominent = [peak_indices[:0]]
        offset = 0
        while len(undecided):
            offset += direction
            drops = padded[undecided] - padded[undecided + offset]
            prominent.append(undecided[drops >= prominence])
            undecided = undecided[(drops >= 0) & (drops < prominence)]
        peak_indices = np.concatenate(prominent)
    segment_indices = np.cumsum(padded == np.inf)[peak_indices] - 1
    return np.bincount(segment_indices, minlength=len(starts))
