"""FaceForensics++ as it is downloaded."""

import json
from pathlib import Path
from typing import Any

from faceflow.datasets.deepfake_videos import (
    build_video_record,
    check_unique_ids,
    find_named_files,
    get_split,
    match_video_paths,
)
from faceflow.errors import InputError, format_error
from faceflow.io.files import read_head

_PATH_PATTERN = (
    r"(?:.*/)?(?P<subset>original|manipulated)_sequences/(?:(?P<method>[^/]+)/)?(?P<quality>raw|c\d+)/videos/"
    r"(?P<target>\d+)(?:_(?P<source>\d+))?(?:__.*)?"
)
_EXAMPLE_PATH = "original_sequences/youtube/c23/videos/000.mp4"
# Directories whose videos are not sequences: masks, and the uncut source videos.
_IGNORED_DIRECTORIES = frozenset({"masks", "downloaded_videos", "downloaded_videos_info"})
# The sequences that conversion_dict.json gives the same source video as the sequence before them.
_CONTINUED_SEQUENCES = (
    *(332, 525, 567, 606, 615, 619, 640, 686, 687, 756, 767, 770),
    *(788, 838, 876, 884, 938, 943, 955, 968, 974, 983, 994),
)


def read_faceforensics(directory: Path) -> list[dict[str, Any]]:
    """Return a record for each video, of every quality. The official validation videos count as training videos."""
    test_names = _read_test_names(directory)
    first_sequences = _read_first_sequences(directory)
    records = []
    for path, match in match_video_paths(directory, _PATH_PATTERN, _EXAMPLE_PATH, _IGNORED_DIRECTORIES).items():
        method = match["method"] or "youtube"  # the first release has no such directory
        numbers = [int(number) for number in (match["target"], match["source"]) if number]
        if method.casefold() in ("actors", "deepfakedetection"):
            # The paid actors are numbered apart from the YouTube videos, and are in no split.
            subjects = [f"actor{number:02}" for number in numbers]
            split = ""
        else:
            subjects = [f"{first_sequences.get(number, number):03}" for number in numbers]
            split = get_split(f"{numbers[0]:03}", test_names)
        is_fake = match["subset"].lower() == "manipulated"
        record = build_video_record(
            subject=subjects[0],
            label="fake" if is_fake else "real",
            source_subject=subjects[1] if match["source"] else "",
            manipulation=method if is_fake else "",
            split=split,
        )
        records.append(record | {"id": f"{method}-{match['quality']}-{path.stem}", "recording": str(path)})
    check_unique_ids(records)
    return records


def _read_test_names(directory: Path) -> set[str]:
    """Return the three-digit numbers of the official test sequences."""
    test_names: set[str] = set()
    for path in find_named_files(directory, "test.json"):
        text, _ = read_head(path)
        try:
            for pair in json.loads(text):
                test_names.update(f"{int(number):03}" for number in pair)
        except (ValueError, TypeError) as error:
            raise InputError(format_error(path, "the file is not the data set's list of pairs of videos")) from error
    return test_names


def _read_first_sequences(directory: Path) -> dict[int, int]:
    """Map a sequence's number to that of the first sequence that was cut from the same source video.

    The download script does not always fetch conversion_dict.json; without it, the published groups are used.
    """
    first_sequences: dict[int, int] = {}
    paths = find_named_files(directory, "conversion_dict.json")
    if not paths:
        for sequence in _CONTINUED_SEQUENCES:
            first_sequences[sequence] = first_sequences.get(sequence - 1, sequence - 1)
        return first_sequences
    try:
        # A value is the YouTube id, a space, and the sequence's index in that video.
        video_ids = {int(number): value.split()[0] for number, value in json.loads(paths[0].read_bytes()).items()}
    except (OSError, ValueError, AttributeError, IndexError) as error:
        message = f'expected entries such as "000": "<YouTube id> 0" ({error})'
        raise InputError(format_error(paths[0], message)) from error
    first_by_video: dict[str, int] = {}
    for sequence, video_id in sorted(video_ids.items()):
        first_sequences[sequence] = first_by_video.setdefault(video_id, sequence)
    return first_sequences
