"""What CREMA-D and RAVDESS share: each file's name encodes the actor and the emotion."""

import re
from pathlib import Path

from faceflow.errors import InputError, format_error

MAX_LISTED_NAMES = 3


def match_clip_names(directory: Path, paths: list[Path], pattern: str, example: str) -> dict[Path, re.Match[str]]:
    """Return the match of `pattern` with each path's upper-case stem.

    Of the paths with the same `video` group, only the first is returned. Error messages quote the name `example`.
    """
    if not paths:
        raise InputError(format_error(directory, f"the directory holds no recording such as {example}"))
    matches = {}
    video_names = set()
    unmatched_names = []
    for path in paths:
        match = re.fullmatch(pattern, path.stem.upper())
        if match is None:
            unmatched_names.append(str(path.relative_to(directory)))
        elif match["video"] not in video_names:
            video_names.add(match["video"])
            matches[path] = match
    if unmatched_names:
        message = (
            f"{len(unmatched_names)} of its recordings are not named like {example}, "
            f"such as {', '.join(unmatched_names[:MAX_LISTED_NAMES])}; "
            "check the layout setting, move them, or use a sample sheet"
        )
        raise InputError(format_error(directory, message))
    return matches
