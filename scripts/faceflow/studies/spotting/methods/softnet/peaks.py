"""Peak detection, which turns SOFTNet's frame scores into intervals."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.ndimage import uniform_filter1d
from scipy.signal import find_peaks


@dataclass(frozen=True)
class PeakThreshold:
    """The score that a peak must reach in a recording."""

    fraction: float  # of the way from the recording's mean score to its maximum; the paper's p
    floor: float  # the minimum threshold, which a video without movement does not reach

    def to_dict(self) -> dict[str, float]:
        """Return the threshold under its keys in a saved model and in training.tsv."""
        return {"p": self.fraction, "floor": self.floor}

    @classmethod
    def from_dict(cls, values: dict[str, float]) -> "PeakThreshold":
        """Invert `to_dict`."""
        return cls(fraction=values["p"], floor=values["floor"])


@dataclass(frozen=True)
class ScoreSeries:
    """One recording's smoothed scores, which are NaN where the face is not tracked."""

    times: np.ndarray  # in seconds, midway between the two frames of each flow field
    scores: np.ndarray
    gap_frames: int  # between those two frames; the paper's k
    gap_seconds: float

    @classmethod
    def from_frame_scores(cls, frame_times: np.ndarray, frame_scores: np.ndarray, gap_frames: int) -> "ScoreSeries":
        """Smooth `frame_scores` with a centered moving average of 2 * `gap_frames` frames that skips NaN."""
        is_valid = ~np.isnan(frame_scores)
        window_frames = 2 * gap_frames
        window_means = uniform_filter1d(np.nan_to_num(frame_scores).astype(float), window_frames, mode="constant")
        valid_fractions = uniform_filter1d(is_valid.astype(float), window_frames, mode="constant")
        scores = np.where(is_valid, window_means / valid_fractions.clip(1e-9), np.nan)
        gap_seconds = gap_frames * float(np.ptp(frame_times)) / max(1, len(frame_times) - 1)
        return cls(frame_times + gap_seconds / 2, scores, gap_frames, gap_seconds)

    def normalize_scores(self, threshold: PeakThreshold) -> np.ndarray:
        """Return the scores, scaled so that their mean is 0 and `threshold` is 1."""
        if np.isnan(self.scores).all():
            return self.scores
        mean = np.nanmean(self.scores)
        scale = max(threshold.fraction * (np.nanmax(self.scores) - mean), threshold.floor - mean, 1e-9)
        return (self.scores - mean) / scale

    def find_candidates(self, threshold: PeakThreshold, min_score: float = 1) -> pd.DataFrame:
        """Return `onset`, `apex`, `duration` and normalized `score` of each peak that reaches `min_score`.

        Peaks are at least `gap_frames` apart, and an interval extends `gap_frames` to either side of its peak.
        """
        scores = np.nan_to_num(self.normalize_scores(threshold), nan=-np.inf)
        peak_indices, _ = find_peaks(scores, height=min_score, distance=self.gap_frames)
        apex = self.times[peak_indices]
        onset = (apex - self.gap_seconds).clip(0)
        offset = (apex + self.gap_seconds).clip(0)
        return pd.DataFrame({"onset": onset, "apex": apex, "duration": offset - onset, "score": scores[peak_indices]})
