"""The `Track` type: one face over the frames of one recording, from faceflow's tracker or from another's export."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from faceflow.channels import BLENDSHAPES, POSE_AXES

if TYPE_CHECKING:
    import pandas as pd

# Times that were stored as text differ in their last digits. A frame this close to a boundary is on it.
TIME_TOLERANCE = 1e-6
BOX_COLUMNS = ("x", "y", "width", "height")

_FRAME_FIELDS = ("time", "values", "tracked", "frame_indices", "boxes", "pose", "landmarks")


@dataclass(frozen=True)
class Track:
    """The per-frame measurements of one face.

    The first axis of every array is the frame. An optional array is None if the source lacks it or it was not read.

    Attributes:
        time: Seconds, shape (frame_count,). It never decreases, and it increases strictly among tracked frames.
        values: Blendshapes, action units or other facial channels, shape (frame_count, channel_count), about 0 to 1.
        channels: The name of each column of `values`.
        tracked: Whether the face was measured in each frame, shape (frame_count,). The default is all true.
        frame_indices: The index of each frame in the recording, from 0, shape (frame_count,).
        boxes: The face's x, y, width and height in pixels, shape (frame_count, 4).
        pose: Pitch, yaw and roll in degrees, shape (frame_count, 3). Looking up, and turning or leaning to the
            subject's own left, are positive.
        landmarks: Coordinates in pixels, shape (frame_count, landmark_count, 2), or 3 with depth.
        source_landmark_count: The size of the tracker's landmark set, of which `landmarks` may be a subset.
        frame_size: The width and height of the upright frame, in pixels.
        tracker: The program that measured the face. Different trackers' values of one channel are not comparable.
        simulated: Whether the recording is simulated.
        notes: A description of each part of the source that the reader excluded.
    """

    time: np.ndarray
    values: np.ndarray
    channels: tuple[str, ...]
    tracked: np.ndarray = None  # type: ignore[assignment]  # replaced in __post_init__
    frame_indices: np.ndarray | None = None
    boxes: np.ndarray | None = None
    pose: np.ndarray | None = None
    landmarks: np.ndarray | None = None
    source_landmark_count: int = 0
    frame_size: tuple[int, int] | None = None
    tracker: str = ""
    simulated: bool = False
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.tracked is None:
            object.__setattr__(self, "tracked", np.ones(len(self.time), bool))
        for name, array in self._get_frame_arrays().items():
            if len(array) != len(self.time):
                raise ValueError(f"`{name}` has {len(array)} frames, but `time` has {len(self.time)}")

    @cached_property
    def frame_interval(self) -> float:
        """Return the median time from one frame to the next, in seconds."""
        return float(np.median(np.diff(self.time)))

    def drop_untracked(self) -> "Track":
        """Return a copy with only the tracked frames."""
        tracked_arrays: dict = {name: array[self.tracked] for name, array in self._get_frame_arrays().items()}
        return replace(self, **tracked_arrays)

    def select_channels(self, channels: tuple[str, ...]) -> "Track":
        """Return the track with only `channels`, in that order."""
        if channels == self.channels:
            return self
        column_indices = [self.channels.index(name) for name in channels]
        return replace(self, values=self.values[:, column_indices], channels=channels)

    def find_frame_indices(self, time: np.ndarray) -> np.ndarray:
        """Return the row of the first frame at or after each value of `time`, in seconds."""
        return np.searchsorted(self.time, time - TIME_TOLERANCE)

    def find_window_frames(self, onset: np.ndarray, duration: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the frames of the windows that `onset` and `duration` give in seconds, in the form of `reduceat`.

        The result is the concatenated rows of all windows, each window's offset among these, and its frame count.
        """
        first_rows = self.find_frame_indices(onset)
        frame_counts = self.find_frame_indices(onset + duration) - first_rows
        offsets = np.cumsum(frame_counts) - frame_counts
        rows = np.arange(frame_counts.sum()) + np.repeat(first_rows - offsets, frame_counts)
        return rows, offsets, frame_counts

    def to_dataframe(self) -> "pd.DataFrame":
        """Return one row for each frame, with the columns of `results/faces/tables/<id>.csv`.

        These are `frame`, `time`, `tracked`, the box, the head pose and the blendshapes, with NaN where the track
        has no value. Other channels follow, and then `simulated` if the track is.
        """
        import pandas as pd  # slow to import, and tracking jobs do not need it

        frame_count = len(self.time)
        frame_indices = np.arange(frame_count) if self.frame_indices is None else self.frame_indices
        columns = {
            "frame": frame_indices.astype(np.int64),
            "time": self.time.astype(np.float64),
            "tracked": self.tracked.astype(np.int64),
        }
        columns |= dict.fromkeys((*BOX_COLUMNS, *POSE_AXES, *BLENDSHAPES), np.full(frame_count, np.nan))
        for names, array in ((BOX_COLUMNS, self.boxes), (POSE_AXES, self.pose), (self.channels, self.values)):
            if array is not None:
                columns.update(zip(names, array.astype(np.float64).T, strict=True))
        if self.simulated:
            columns["simulated"] = np.ones(frame_count, bool)
        return pd.DataFrame(columns)

    def _get_frame_arrays(self) -> dict[str, np.ndarray]:
        return {name: getattr(self, name) for name in _FRAME_FIELDS if getattr(self, name) is not None}
