"""The `FrameMeasure` interface and its input."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import numpy as np
from numpy.typing import NDArray

from faceflow.channels import Channel

if TYPE_CHECKING:  # it imports OpenCV, and planning reads the measures' versions
    from faceflow.io.frame import Frame


@dataclass(frozen=True)
class FaceBatch:
    """The input of a measure. Every field but `load_network` has one entry for each face."""

    frames: Sequence["Frame"]
    rois: NDArray[np.complex128]  # (face_count, 2), see `faceflow.geometry`
    landmarks: NDArray[np.float32]  # (face_count, 478, 3) in pixels of the upright frame
    load_network: Callable[[str], Callable[[np.ndarray], list[np.ndarray]]]  # by its file name in the face model


class FrameMeasure(Protocol):
    """A stateless function from faces to channels. Subclass it to inherit the default units and preview curves.

    Planning imports every measure, so a measure's module must not import OpenCV, PyAV or LiteRT at module level.
    """

    name: str  # the value for `measures=`, and the name of the dataset in the track file
    version: int  # part of the cache key; increment it whenever the values change
    channels: tuple[Channel, ...]  # the table's columns, in the order of the values
    allows_interpolation: bool  # if true, only keyframes are computed; if false, every tracked frame

    def compute_values(self, faces: FaceBatch) -> NDArray[np.floating]:
        """Return the values, shape (face_count, channel_count). They are stored as float32."""

    def format_units(self) -> str:
        """Return the dataset's `units` attribute: the channels' common unit, or each channel's."""
        if len({channel.unit for channel in self.channels}) == 1:
            return self.channels[0].unit
        return "; ".join(f"{channel.name}: {channel.unit}" for channel in self.channels)

    def get_preview_curves(self) -> dict[str, tuple[str, ...]]:
        """Return the curves of a recording's preview: each label, and the names of the channels that it averages."""
        return {channel.name: (channel.name,) for channel in self.channels}
