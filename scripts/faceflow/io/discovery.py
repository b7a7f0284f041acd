"""Find videos and directories of frames, and parse the choice of a face in them."""

import os
import re
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from faceflow.errors import InputError, format_error
from faceflow.io.names import make_unique_names

VIDEO_SUFFIXES = {
    *(".mp4", ".m4v", ".mov", ".mkv", ".avi", ".flv", ".webm", ".mts", ".m2ts", ".ts"),
    *(".mpg", ".mpeg", ".wmv", ".3gp", ".ogv", ".mxf", ".dv", ".gif"),
}
FRAME_SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm"}
FACE_CHOICES = "largest, left, right, or a region as its left, top, right and bottom from 0 to 1, such as 0.5 0 1 1"
_SYSTEM_DIRECTORIES = {"lost+found", "System Volume Information", "$RECYCLE.BIN"}


def parse_face_choice(text: str) -> str | list[float] | None:
    """Return `largest`, `left`, `right` or a region's four bounds, or None if `text` is none of FACE_CHOICES."""
    choice = text.strip().casefold()
    if choice in ("largest", "left", "right"):
        return choice
    # Beside spaces or semicolons, a comma within a number is a decimal comma.
    separator_pattern = r",?[\s;]+" if re.search(r"[\s;]", choice) else ","
    parts = re.split(separator_pattern, choice.strip("[]()"))
    try:
        left, top, right, bottom = (float(part.replace(",", ".")) for part in parts)
    except ValueError:
        return None
    return [left, top, right, bottom] if 0 <= left < right <= 1 and 0 <= top < bottom <= 1 else None


def is_video(path: str | Path) -> bool:
    """Return whether `path` is a video or a directory of frames, as opposed to a tracker's export."""
    return Path(path).suffix.lower() in VIDEO_SUFFIXES or os.path.isdir(path)  # noqa: PTH112  (Path("") is a directory)


def list_frame_files(directory: Path) -> list[Path]:
    """Return the directory's images in natural order. Beside numbered images, one without a number is not a frame."""
    paths = [directory / name for name in sort_file_names(os.listdir(directory), FRAME_SUFFIXES)]  # noqa: PTH208
    return [path for path in paths if any(map(str.isdecimal, path.stem))] or paths


def walk_directory(directory: Path) -> Iterator[tuple[str, list[str]]]:
    """Yield `directory` and each directory below it once, with the names of its files.

    Symbolic links are followed after the real directories, so that a directory keeps its real path if it has one
    below `directory`. Hidden directories, faceflow's results and links to an enclosing directory are skipped.
    """
    visited_paths = set()
    roots = deque([str(directory)])
    while roots:
        for parent, child_names, file_names in os.walk(roots.popleft(), onerror=_raise_unreadable):
            real_path = os.path.realpath(parent)
            if real_path in visited_paths:
                child_names.clear()
                continue
            visited_paths.add(real_path)
            is_project = ".snakemake" in child_names
            skipped_names = _SYSTEM_DIRECTORIES | {"results"} if is_project else _SYSTEM_DIRECTORIES
            child_names[:] = sorted(name for name in child_names if name[0] != "." and name not in skipped_names)
            for child in (Path(parent, name) for name in child_names):
                if child.is_symlink() and not _is_loop(child, directory):
                    roots.append(str(child))
            _check_links(parent, file_names)
            yield parent, file_names


def find_files(directory: Path, suffixes: set[str]) -> list[Path]:
    """Return the visible files in or below `directory` that have one of `suffixes`, in natural order."""
    paths = []
    for parent, file_names in walk_directory(directory):
        paths += [Path(parent, name) for name in sort_file_names(file_names, suffixes)]
    return paths


def find_recordings(directory: Path) -> list[Path]:
    """Return every video and every directory of frames in or below `directory`."""
    paths = []
    for parent, file_names in walk_directory(directory):
        video_names = sort_file_names(file_names, VIDEO_SUFFIXES)
        if video_names:  # images beside videos are thumbnails
            paths += [Path(parent, name) for name in video_names]
        elif _count_numbered_images(file_names) > 1:
            paths.append(Path(parent))
    return paths


def build_recording_records(paths: list[Path], directory: Path) -> list[dict[str, Any]]:
    """Return a unique `id` and the `recording` for each of `paths`, which are in or below `directory`."""
    stems = [Path(os.path.abspath(path)).name if path.is_dir() else path.stem for path in paths]  # noqa: PTH100
    recording_ids = make_unique_names(stems, [str(path.relative_to(directory)) for path in paths])
    return [{"id": name, "recording": str(path)} for name, path in zip(recording_ids, paths, strict=True)]


def sort_file_names(names: list[str], suffixes: set[str]) -> list[str]:
    """Return those of `names` that have one of `suffixes` and are not hidden, in natural order: 2 before 10."""
    selected_names = [name for name in names if name[0] != "." and Path(name).suffix.lower() in suffixes]
    return sorted(selected_names, key=_compute_natural_key)


def _compute_natural_key(name: str) -> tuple[list[str | int], str]:
    parts = re.split(r"(\d+)", name.casefold())
    return [int(part) if part.isdecimal() else part for part in parts], name


def _count_numbered_images(file_names: list[str]) -> int:
    stems = (Path(name).stem for name in sort_file_names(file_names, FRAME_SUFFIXES))
    return sum(any(map(str.isdigit, stem)) for stem in stems)


def _is_loop(link: Path, root: Path) -> bool:
    return any(directory.resolve().is_relative_to(link.resolve()) for directory in (link.parent, root))


def _raise_unreadable(error: OSError) -> None:
    raise InputError(format_error(Path(error.filename), f"the directory cannot be read ({error.strerror})")) from error


def _check_links(parent: str, file_names: list[str]) -> None:
    """Raise an InputError for a broken link that is named like a directory, such as one to an unmounted drive."""
    for path in (Path(parent, name) for name in file_names if "." not in name):
        if path.is_symlink() and not os.path.lexists(os.path.realpath(path)):
            raise InputError(format_error(path, f"the link's target {path.readlink()} does not exist"))
