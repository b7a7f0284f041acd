"""Derive the time of each file in a directory of frames from the numbers in the file names."""

import re
from itertools import pairwise
from pathlib import Path

import numpy as np

from faceflow.errors import InputError

MISSING_FPS_MESSAGE = (
    "its frames have no times; give their rate in an fps column of a sample sheet, or in faces.folder_fps"
)
# No camera is slower than this, so a longer interval is in the wrong unit or is not a time at all.
MAX_FRAME_SECONDS = 1.9
MAX_MISSING_RATIO = 10  # missing frames for each file, beyond MIN_MISSING_LIMIT
MIN_MISSING_LIMIT = 3000
CLOCK_RATES = (1e3, 1e6, 1e9)  # ticks per second of the timestamps that may stand in a name
MAX_CLOCK_RATE_ERROR = 0.1  # relative


def locate_frames(files: list[Path], fps: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the seconds of every frame from the first file to the last, and each file's index among these frames.

    `files` are in natural order. A frame number that is absent leaves an index without a file. Numbers count frames
    at `fps`, also if only every nth was saved, unless their step is that of a clock in milliseconds or finer.
    """
    if not fps:
        raise InputError(MISSING_FPS_MESSAGE)
    numbers = _parse_frame_numbers(files)
    if len(numbers) < 2:
        return np.zeros(len(numbers)), np.arange(len(numbers))
    steps = np.diff(numbers)
    frame_step = np.quantile(steps, 0.5, method="lower")
    numbers_per_second = _detect_number_rate(frame_step, fps)
    if frame_step > MAX_FRAME_SECONDS * numbers_per_second:
        raise InputError(
            f"the numbers of its files rise by {frame_step:,.0f}, which is {frame_step / fps:,.1f} s at {fps:g} fps; "
            "name the files by their frame numbers"
        )
    file_indices = np.r_[0, np.rint(steps / frame_step).clip(1).cumsum()]
    frame_count = file_indices[-1] + 1
    if frame_count - len(files) > max(MIN_MISSING_LIMIT, MAX_MISSING_RATIO * len(files)):
        gap_index = int(steps.argmax())
        raise InputError(
            f"its frame numbers jump from {files[gap_index].name} to {files[gap_index + 1].name}; "
            "keep the frames of one recording in a directory of their own"
        )
    time = np.interp(np.arange(frame_count), file_indices, numbers) / numbers_per_second
    return time, file_indices.astype(int)


def _detect_number_rate(frame_step: float, fps: float) -> float:
    """Return the increase of the files' numbers per second: a clock's rate if `frame_step` fits one, else `fps`."""
    for clock_rate in CLOCK_RATES:
        if frame_step > 1 and abs(frame_step * fps / clock_rate - 1) < MAX_CLOCK_RATE_ERROR:
            return clock_rate
    return fps


def _parse_frame_numbers(files: list[Path]) -> np.ndarray:
    """Return each file's number minus the first file's, or its index if the names hold no frame number."""
    name_numbers = [_parse_integers(file.stem) for file in files]
    for (earlier, earlier_numbers), (later, later_numbers) in pairwise(zip(files, name_numbers, strict=True)):
        if len(earlier_numbers) != len(later_numbers):
            raise InputError(f"{earlier.name} and {later.name} are not numbered alike; remove the one that is no frame")
        if earlier_numbers and earlier_numbers == later_numbers:
            raise InputError(f"{earlier.name} and {later.name} have the same frame number; remove one")
    # A name may hold other numbers: a subject's is constant, and a timestamp rises faster than the frame number.
    increasing_fields = list(filter(_is_increasing, zip(*name_numbers, strict=True)))
    if increasing_fields:
        frame_field = min(increasing_fields, key=lambda field: field[-1] - field[0])
        return np.array([number - frame_field[0] for number in frame_field], float)
    name_templates = {re.sub(r"\d+", "", file.stem).casefold() for file in files}
    if len(name_templates) > 1 and name_numbers[0]:
        raise InputError(f"{files[0].name} and {files[-1].name} belong to different sequences; give each a directory")
    return np.arange(len(files), dtype=float)


def _parse_integers(name: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", name)]


def _is_increasing(numbers: tuple[int, ...]) -> bool:
    return all(earlier < later for earlier, later in pairwise(numbers))
