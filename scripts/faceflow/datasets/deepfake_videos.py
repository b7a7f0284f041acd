"""What Celeb-DF and FaceForensics++ share: each video's relative path encodes its subjects and its label."""

import re
from pathlib import Path
from typing import Any

from faceflow.errors import InputError, format_error
from faceflow.io.discovery import VIDEO_SUFFIXES, find_files, walk_directory

MAX_LISTED_NAMES = 3


def build_video_record(
    subject: str, label: str, source_subject: str = "", manipulation: str = "", split: str = ""
) -> dict[str, Any]:
    """Return a video's record for the deepfake study. `split` is train or test, where the data set defines one."""
    details = {"source_subject": source_subject, "manipulation": manipulation, "split": split}
    return {"subject": subject, "target": label, "details": details}


def get_split(video_name: str, test_names: set[str]) -> str:
    """Return `test` or `train`, or "" if the download has no list of `test_names`."""
    if not test_names:
        return ""
    return "test" if video_name in test_names else "train"


def find_named_files(directory: Path, lowercase_name: str) -> list[Path]:
    """Return the files in or below `directory` that have `lowercase_name`, in any letter case."""
    paths = []
    for parent, file_names in walk_directory(directory):
        paths += [Path(parent, name) for name in file_names if name.casefold() == lowercase_name]
    return paths


def match_video_paths(
    directory: Path, pattern: str, example: str, ignored_directories: frozenset[str] = frozenset()
) -> dict[Path, re.Match[str]]:
    """Return the match of `pattern` with each video's path, relative to `directory` and without its suffix.

    A video that does not match is an error, unless it is in `ignored_directories`. Messages quote the path `example`.
    """
    matches = {}
    unmatched_names = []
    for path in find_files(directory, VIDEO_SUFFIXES):
        relative_path = path.relative_to(directory)
        stem_path = relative_path.with_suffix("")
        if not ignored_directories.isdisjoint(map(str.casefold, stem_path.parts)):
            continue
        if match := re.fullmatch(pattern, stem_path.as_posix(), re.IGNORECASE):
            matches[path] = match
        else:
            unmatched_names.append(str(relative_path))
    if unmatched_names:
        name_list = ", ".join(unmatched_names[:MAX_LISTED_NAMES])
        message = f"{len(unmatched_names)} videos are not placed like {example}, such as {name_list}"
    elif not matches:
        message = f"the directory holds no video such as {example}"
    else:
        return matches
    raise InputError(format_error(directory, f"{message}; check the layout setting, move them, or use a sample sheet"))


def check_unique_ids(records: list[dict[str, Any]]) -> None:
    """Raise an InputError if two of `records` have the same `id` and different paths."""
    paths_by_id: dict[str, str] = {}
    for record in records:
        first_path = paths_by_id.setdefault(record["id"], record["recording"])
        if first_path != record["recording"]:
            raise InputError(format_error(Path(record["recording"]), f"{first_path} is the same video; move one away"))
