"""Read a directory of numbered images as one recording."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from faceflow.errors import InputError
from faceflow.io.discovery import list_frame_files
from faceflow.io.frame import Frame
from faceflow.io.frame_numbers import locate_frames
from faceflow.io.timeline import MAX_PIXELS, Timeline, check_recording_limits

_PLACEHOLDER_IMAGE = np.zeros((1, 1, 3), np.uint8)


@dataclass
class FrameDirectoryReader:
    """Images in the order of their frame numbers, with the interface of `VideoReader`."""

    path: Path
    fps: float  # the rate at which the frame numbers count
    corrupt_frame_count: int = 0  # images so far that could not be decoded

    @cached_property
    def image_paths(self) -> list[Path]:
        """The directory's images, in natural order."""
        image_paths = list_frame_files(self.path)
        if not image_paths:
            raise InputError("the directory holds no images")
        return image_paths

    @cached_property
    def _frame_index(self) -> tuple[np.ndarray, dict[int, Path]]:
        """The time in seconds of every frame, missing ones included, and the image path by frame index."""
        times, frame_indices = locate_frames(self.image_paths, self.fps)
        check_recording_limits(seconds=times[-1], frame_count=len(times))
        return times, dict(zip(frame_indices.tolist(), self.image_paths, strict=True))

    def read_extent(self) -> tuple[float, float, int]:
        """Return the duration in seconds, the frame rate and the pixels per frame."""
        times, _ = self._frame_index
        seconds = float(times[-1] + 1 / self.fps)
        first_image = _read_image(self.image_paths[0])
        pixel_count = 0 if first_image is None else first_image.size // 3
        return seconds, len(times) / seconds, pixel_count

    def read_encoding(self) -> tuple[str, int]:
        """Return the images' suffix and their total size in bytes."""
        return self.image_paths[0].suffix.lower(), sum(path.stat().st_size for path in self.image_paths)

    def read_timeline(self) -> Timeline:
        """Return the timeline, in which every frame that has an image is a keyframe."""
        times, paths_by_index = self._frame_index
        warnings = []
        missing_count = len(times) - len(paths_by_index)
        if missing_count:
            warnings.append(
                f"its numbering skips {missing_count:,} of {len(times):,} frames, which count as not tracked"
            )
        keyframes = np.tile(np.array(list(paths_by_index))[:, None], 4)  # only the first column is read
        return Timeline(times, np.arange(len(times)), keyframes, warnings)

    def decode_frames(self, timeline: Timeline, start_index: int, stop_index: int) -> Iterator[Frame]:
        """Yield the frames from `start_index` up to but excluding `stop_index`.

        A missing or unreadable image gives a placeholder frame, which keeps its time.
        """
        _, paths_by_index = self._frame_index
        for frame_index, time in enumerate(timeline.times[start_index:stop_index], start_index):
            image = None
            if frame_index in paths_by_index:
                image = _read_image(paths_by_index[frame_index])
                if image is None:
                    self.corrupt_frame_count += 1
            y, v, u = cv2.split(cv2.cvtColor(_PLACEHOLDER_IMAGE if image is None else image, cv2.COLOR_BGR2YCrCb))
            height, width = y.shape
            yield Frame(time, (y, u, v), (width, height), is_missing=image is None)


def _read_image(path: Path) -> np.ndarray | None:
    """Return the image as BGR, or None if it cannot be decoded. Its size is checked from the header first."""
    try:
        with Image.open(path) as header:
            check_recording_limits(*header.size)
        return cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR)
    except Image.DecompressionBombError as error:
        raise InputError(f"its frame {path.name} is over the limit of {MAX_PIXELS / 1e6:.1f} megapixels") from error
    except OSError:
        return None
