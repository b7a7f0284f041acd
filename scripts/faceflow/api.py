"""The public Python API, which `faceflow` re-exports. It needs no Snakemake and writes no result file."""

import os
import warnings
from collections.abc import Iterable, Sequence
from numbers import Real
from pathlib import Path

import pandas as pd

from faceflow.errors import InputError, format_error
from faceflow.io.discovery import FACE_CHOICES, FRAME_SUFFIXES, parse_face_choice
from faceflow.io.trackers import FACEFLOW
from faceflow.io.tracks import load_track
from faceflow.measures.registry import select_measures
from faceflow.tracking.model_registry import resolve_model_path

__all__ = ["InputError", "load_track", "track_video"]

MAX_FPS = 1000  # as for `faces.fps`
_TRACK_SUFFIXES = {".csv", ".tsv", ".txt", ".xlsx", ".h5"}


def track_video(
    path: str | os.PathLike[str],
    *,
    face: str | Sequence[float] = "largest",
    measures: Iterable[str] | None = None,
    fps: float = 0,
    model: str | os.PathLike[str] | None = None,
) -> pd.DataFrame:
    """Track one face through a video, and return the table that `faces_report` writes for it.

    No file is written, except that the face model is downloaded to the user's cache once if `model` is None.

    Args:
        path: A video, or a directory of numbered frames.
        face: Whom to track: `largest`, `left`, `right` (of the frame), or a region as its left, top, right and
            bottom from 0 to 1, such as `(0.5, 0, 1, 1)`.
        measures: The measures to compute, of `pose` and `blendshapes`. None computes all.
        fps: Analyze at most this many frames a second; 0 analyzes every frame. For a directory it is required, and
            is the rate at which the frames were recorded.
        model: The path of a copy of `face_landmarker.task`.

    Returns:
        One row for each analyzed frame: `frame` (from 0), `time` (seconds), `tracked` (0 or 1), `x`, `y`, `width`,
        `height` (pixels of the upright frame), then the channels of `measures`: `pitch`, `yaw`, `roll` (degrees) and
        the 51 blendshapes (0 to 1). Values are NaN where `tracked` is 0. `attrs["notes"]` lists the warnings.

    Raises:
        InputError: If an argument is invalid, or the video or the model cannot be read.

    Warns:
        UserWarning: If the video is truncated, has corrupt frames or irregular timestamps, or shows no face.
    """
    video_path = _parse_video_path(path)
    selector = _parse_face_selector(face)
    measure_names = _parse_measure_names(measures)
    is_directory = video_path.is_dir()
    _check_fps(fps, is_directory)
    model_path = resolve_model_path(None if model is None else _parse_path(model, "model"), setting_name="model")

    # These import OpenCV and PyAV, which `load_track` does not need.
    from faceflow.tracking.context import TrackingContext
    from faceflow.tracking.in_memory import track_to_dataframe

    recording = {"path": video_path, "face": selector, "fps": float(fps) if is_directory else 0}
    settings = {"tracker": "mesh", "fps": 0 if is_directory else float(fps), "crops": None, "measures": measure_names}
    try:
        table, notes = track_to_dataframe(recording, TrackingContext(settings, [model_path]))
    except InputError as error:
        raise InputError(*(format_error(video_path, message) for message in error.messages)) from error
    for note in notes:
        warnings.warn(format_error(video_path, note), stacklevel=2)
    table.attrs = {"tracker": FACEFLOW, "notes": notes}
    return table


def _parse_path(value: object, parameter_name: str) -> Path:
    if not isinstance(value, str | os.PathLike) or not os.fspath(value):
        raise InputError(f"{parameter_name} must be a path, as a str or a Path, not {value!r:.80}")
    return Path(os.path.expanduser(value))  # noqa: PTH111  (Path.expanduser raises for an unknown user)


def _parse_video_path(path: object) -> Path:
    video_path = _parse_path(path, "path")
    if not os.path.exists(video_path):  # noqa: PTH110  (Path.exists raises for a name that is too long)
        raise InputError(format_error(video_path, "no such file or directory"))
    suffix = video_path.suffix.lower() if video_path.is_file() else ""
    if suffix in _TRACK_SUFFIXES:
        raise InputError(format_error(video_path, "the file is a table, not a video; use faceflow.load_track"))
    if suffix in FRAME_SUFFIXES:
        raise InputError(format_error(video_path, "the file is an image; pass a video or a directory of frames"))
    return video_path


def _parse_face_selector(face: object) -> str | list[float]:
    selector = None
    if isinstance(face, str):
        selector = parse_face_choice(face)
    elif isinstance(face, Iterable):
        selector = parse_face_choice(" ".join(map(str, face)))
    if selector is None:
        raise InputError(f"face must be {FACE_CHOICES}, not {face!r}")
    return selector


def _parse_measure_names(measures: object) -> list[str] | None:
    if measures is None:
        return None
    if isinstance(measures, str):
        measures = [measures]
    if not isinstance(measures, Iterable):
        raise InputError(f"measures must be a list of names or None, not {measures!r}")
    return [measure.name for measure in select_measures(measures)]


def _check_fps(fps: object, is_directory: bool) -> None:
    if isinstance(fps, bool) or not isinstance(fps, Real) or not 0 <= float(fps) <= MAX_FPS:
        raise InputError(f"fps must be a number from 0 to {MAX_FPS}, not {fps!r}")
    if is_directory and not fps:
        raise InputError("fps must be given for a directory of frames, as the rate at which they were recorded")
