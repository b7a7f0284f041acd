"""Celeb-DF as it is downloaded."""

import re
from pathlib import Path
from typing import Any

from faceflow.datasets.deepfake_videos import (
    build_video_record,
    check_unique_ids,
    find_named_files,
    get_split,
    match_video_paths,
)
from faceflow.io.files import read_head

_PATH_PATTERN = (
    r"(?:.*/)?(?P<subset>celeb-real|youtube-real|celeb-synthesis)/(?:(?P<subject>id\d+)_(?:(?P<source>id\d+)_)?)?\d+"
)


def read_celeb_df(directory: Path) -> list[dict[str, Any]]:
    """Return a record for each video. YouTube-real names no subjects, so each of its videos counts as a new one."""
    test_names = _read_test_names(directory)
    records = []
    for path, match in match_video_paths(directory, _PATH_PATTERN, "Celeb-real/id1_0007.mp4").items():
        record = build_video_record(
            subject=(match["subject"] or f"youtube-{path.stem}").lower(),
            label="fake" if match["subset"].lower() == "celeb-synthesis" else "real",
            source_subject=(match["source"] or "").lower(),
            split=get_split(path.stem.casefold(), test_names),
        )
        records.append(record | {"id": path.stem, "recording": str(path)})
    check_unique_ids(records)
    return records


def _read_test_names(directory: Path) -> set[str]:
    """Return the lower-case stems of the official test videos."""
    test_names: set[str] = set()
    for path in find_named_files(directory, "list_of_testing_videos.txt"):
        text, _ = read_head(path)
        test_names.update(map(str.casefold, re.findall(r"(?:real|synthesis)[/\\](\w+)\.", text, re.IGNORECASE)))
    return test_names
