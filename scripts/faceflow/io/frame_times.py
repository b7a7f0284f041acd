"""The time of each frame of a tracker's export, in seconds from the start of the recording."""

import numpy as np
import pandas as pd

from faceflow.channels import FACESHIFT_TO_ARKIT
from faceflow.io import trackers
from faceflow.io.frame_numbers import MAX_FRAME_SECONDS
from faceflow.io.tables import Table

TIMECODE_RATES = np.array([24, 25, 30, 50, 60, 100, 120])
CLOCK_KEYS = {"time", "timestamp", "timecode", "videotime", "frametimeinms", "frame", "frameidx", "frameno"}
DAY_SECONDS = 86_400
# Longer spans come from a second clock, such as Unix time after a first row of 0, or from a wrong unit.
MAX_RECORDING_SECONDS = DAY_SECONDS
MAX_GAP_SECONDS = 3600
MIN_FRAME_SECONDS = 0.0019  # no camera is faster
MIN_FPS = 1
MAX_FPS = 500
_FPS_ADVICE = "give the video's frame rate in an fps column of the sample sheet, or in load_track's fps"


def read_frame_times(table: Table, fps: float | None) -> pd.Series:
    """Return each row's time in seconds. Raise the table's errors if it has no valid clock."""
    time = _read_clock(table, fps)
    table.raise_errors()
    check_time_order(table, time)

    median_interval = np.median(np.diff(time.unique())) if time.nunique() > 1 else 0.0
    intervals = time.diff()
    if len(time) < 2:
        table.add_error("it has only one frame")
    elif median_interval < MIN_FRAME_SECONDS:
        advice = _FPS_ADVICE if "frame" in table and "time" not in table else "times must be in seconds"
        table.add_error(f"its frames are {median_interval * 1000:.3g} ms apart, which is no camera's rate; {advice}")
    elif median_interval > MAX_FRAME_SECONDS:
        table.add_error(
            f"its frames are {median_interval:.3g} s apart: the times look like milliseconds, and must be seconds"
        )
    elif intervals.max() > MAX_GAP_SECONDS:
        table.add_error(
            f"the time jumps by {intervals.max():,.0f} s, and the limit is {MAX_GAP_SECONDS:,} s; "
            "give all rows one clock, or split the file",
            intervals > MAX_GAP_SECONDS,
        )
    else:
        check_span(table, time)
    table.raise_errors()
    return time


def check_time_order(table: Table, time: pd.Series) -> None:
    """Raise an InputError for the rows in which `time` is missing or decreases."""
    table.add_error("the time is missing", time.isna())
    table.add_error("the time runs backwards", time.diff() < 0)
    table.raise_errors()


def check_span(table: Table, seconds: pd.Series) -> None:
    """Record an error if `seconds` span more than MAX_RECORDING_SECONDS. It names the row farthest from the median."""
    span = seconds.max() - seconds.min()
    if span > MAX_RECORDING_SECONDS:
        distance = (seconds - seconds.median()).abs()
        table.add_error(
            f"the times span {span:,.0f} s, and the limit is {MAX_RECORDING_SECONDS:,} s; "
            "give all rows one clock and one unit",
            distance == distance.max(),
        )


def get_first_frame_number(table: Table) -> int:
    """Return the number that the tracker gives a video's first frame: 1 in OpenFace, and 0 in the others."""
    return 1 if "success" in table else 0


def _read_clock(table: Table, fps: float | None) -> pd.Series:
    """Return each row's time in seconds, from the column that its tracker uses."""
    frame_column = next((name for name in ("frame", "frame_idx") if name in table), None)
    tracker = trackers.detect_tracker(table.header)
    if "timecode" in table:
        return _read_timecode(table)
    if tracker == trackers.FACEREADER:
        return _read_video_time(table)
    if "time" in table:
        return table.read_numbers("time")
    if "timestamp" in table and any(name in table for name in FACESHIFT_TO_ARKIT):
        time = _convert_to_seconds(table.read_numbers("timestamp"))
        return time - time.min()  # Faceshift does not count from the first frame
    if "timestamp" in table and tracker in (trackers.FACET, trackers.AFFDEX):
        return _convert_to_seconds(table.read_numbers("timestamp"))
    if "frametimeinms" in table:  # despite the name, LibreFace writes seconds where ffmpeg decodes the video
        return _convert_to_seconds(table.read_numbers("frametimeinms"))
    if fps and frame_column:
        return (table.read_numbers(frame_column) - get_first_frame_number(table)) / fps
    if "timestamp" in table:
        return table.read_numbers("timestamp")
    if frame_column:
        table.add_error(f"it has frame numbers but no times; {_FPS_ADVICE}")
    else:
        table.add_error("it has no time column")
    return pd.Series()


def _convert_to_seconds(time: pd.Series) -> pd.Series:
    """Return `time` in seconds, for a tracker that writes either seconds or milliseconds."""
    intervals = time.diff()
    is_milliseconds = intervals[intervals > 0].quantile(0.5) > MAX_FRAME_SECONDS
    return time / 1000 if is_milliseconds else time


def _read_video_time(table: Table) -> pd.Series:
    """Return FaceReader's hours:minutes:seconds in seconds."""
    text = table.get_text("videotime").str.replace(",", ".")
    parts = text.str.extract(r"^(\d+):(\d+):(\d+(?:\.\d+)?)$")
    table.add_error("the Video Time is not hours:minutes:seconds", parts[0].isna())
    return parts.astype(float) @ np.array([3600, 60, 1])


def _read_timecode(table: Table) -> pd.Series:
    """Return Live Link Face's time of day, hours:minutes:seconds:frame.fraction, in seconds from the first row."""
    text = table.get_text("timecode").str.replace(",", ".")
    parts = text.str.extract(r"^(\d+):(\d+):(\d+)[:;](\d+(?:\.\d+)?)$")
    table.add_error("the Timecode is not hours:minutes:seconds:frame", parts[0].isna())
    table.raise_errors()
    hours, minutes, seconds, frames = (parts[part].astype(float) for part in parts)
    # The frames of a second are counted at the timecode's rate, which need not be the camera's.
    rate_index = np.searchsorted(TIMECODE_RATES, frames.max(), side="right")
    rate = TIMECODE_RATES[min(rate_index, len(TIMECODE_RATES) - 1)]
    time = hours * 3600 + minutes * 60 + seconds + frames / rate
    passes_midnight = time.diff() < -DAY_SECONDS / 2
    time += DAY_SECONDS * passes_midnight.cumsum()
    return time - time.iloc[0]
