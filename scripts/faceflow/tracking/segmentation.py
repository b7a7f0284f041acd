"""Decide how many segments a recording has. The workflow and `track_video` share this, so their tables agree."""

from pathlib import Path

DEFAULT_SEGMENT_SECONDS = 60  # the default of `faces.segment_seconds`
MAX_UNPROBED_BYTES = 1_000_000  # a file of up to this size is one segment, because opening many files slows planning


def should_probe_duration(path: Path) -> bool:
    """Return whether the recording at `path` is large enough for its duration to be read."""
    return path.is_dir() or (path.is_file() and path.stat().st_size > MAX_UNPROBED_BYTES)


def count_segments(duration_seconds: float, segment_seconds: float) -> int:
    """Return the number of segments of about `segment_seconds`. `duration_seconds` is 0 where it was not probed."""
    return max(1, round(duration_seconds / segment_seconds))
