"""Find the clips in a directory, for a study that takes landmark files and tracker exports as well as video."""

import os
from pathlib import Path

from faceflow.errors import InputError, format_error
from faceflow.io.discovery import find_files, find_recordings, is_video, sort_file_names, walk_directory

AAM_SUFFIX = "_aam.txt"  # of UNBC-McMaster's landmark files
TABLE_SUFFIXES = {".csv", ".tsv", ".xlsx"}


def find_clips(directory: Path) -> list[Path]:
    """Return the directories of UNBC-McMaster landmarks; or else the videos and frame directories; or else tables."""
    paths = (
        [Path(parent) for parent, file_names in walk_directory(directory) if _has_landmark_files(file_names)]
        or find_recordings(directory)
        or find_files(directory, TABLE_SUFFIXES)
        # FaceReader and iMotions write .txt, but beside other tables such a file is a note.
        or find_files(directory, {".txt"})
    )
    if not paths:
        message = "there is no video, directory of numbered frames or tracker's export in it"
        raise InputError(format_error(directory, message))
    return paths


def needs_tracking(path: str) -> bool:
    """Return whether `path` is a video or a directory of frames, as opposed to an export or landmark files."""
    if not is_video(path):
        return False
    return not (Path(path).is_dir() and _has_landmark_files(os.listdir(path)))  # noqa: PTH208


def list_landmark_files(directory: Path) -> list[Path]:
    """Return the directory's UNBC-McMaster landmark files, one for each frame, in natural order."""
    names = [name for name in os.listdir(directory) if name.endswith(AAM_SUFFIX)]  # noqa: PTH208
    return [directory / name for name in sort_file_names(names, {".txt"})]


def _has_landmark_files(file_names: list[str]) -> bool:
    return any(name.endswith(AAM_SUFFIX) for name in file_names)
