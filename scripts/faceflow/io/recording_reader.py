"""Open a recording with the reader for its type."""

from pathlib import Path
from typing import Any

from faceflow.io.frame_directory_reader import FrameDirectoryReader
from faceflow.io.video_reader import VideoReader

# The keys are `id`, `path`, `face` (a face selector), `fps` (of a directory of frames) and `simulated`.
Recording = dict[str, Any]


def open_recording(recording: Recording) -> VideoReader | FrameDirectoryReader:
    """Return the reader for `recording["path"]`, which is a video or a directory of frames."""
    path = Path(recording["path"])
    if path.is_dir():
        return FrameDirectoryReader(path, recording["fps"])
    return VideoReader(path)
