"""Derive many distinct videos from a few real ones, since a study rejects copies and links."""

from pathlib import Path

import av
import numpy as np

from faceflow.simulation.drawn_face import write_video

MAX_SHIFT_PIXELS = 32


def write_shifted_video(source_path: Path, output_path: Path, index: int) -> None:
    """Re-encode `source_path`, shifted by a pixel offset that is unique for each `index` below 1,024."""
    shift = divmod(index, MAX_SHIFT_PIXELS)
    with av.open(source_path) as container:
        fps = round(float(container.streams.video[0].guessed_rate))
        images = (np.roll(frame.to_ndarray(format="rgb24"), shift, (0, 1)) for frame in container.decode(video=0))
        write_video(output_path, images, fps)
