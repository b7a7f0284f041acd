"""A recording's score over time, downsampled for storage and plotting."""

import numpy as np

MIN_BIN_SECONDS = 0.05
MIN_BIN_FRAMES = 1.5  # so that no bin falls between two frames
MAX_BIN_COUNT = 7200


class Timeline:
    """The maximum score in each time bin. A bin in which the face is not tracked is NaN."""

    def __init__(self, duration_seconds: float, frame_seconds: float = 0) -> None:
        self._bin_seconds = max(MIN_BIN_SECONDS, MIN_BIN_FRAMES * frame_seconds, duration_seconds / MAX_BIN_COUNT)
        bin_count = int(duration_seconds / self._bin_seconds) + 1
        self._max_scores = np.full(bin_count, np.nan, np.float32)

    def add_scores(self, times: np.ndarray, scores: np.ndarray) -> None:
        """Merge `scores` at `times`, in seconds, into their bins."""
        bin_indices = (times / self._bin_seconds).astype(int).clip(0, len(self._max_scores) - 1)
        np.fmax.at(self._max_scores, bin_indices, scores)

    def to_columns(self) -> dict[str, np.ndarray]:
        """Return each bin's center as `time`, and its `score`."""
        bin_centers = (np.arange(len(self._max_scores)) + 0.5) * self._bin_seconds
        return {"time": bin_centers.astype(np.float32), "score": self._max_scores}
