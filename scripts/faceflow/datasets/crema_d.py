"""CREMA-D as it is downloaded. A file's name gives the actor, the sentence, the emotion and its level."""

import re
from pathlib import Path
from typing import Any

from faceflow.datasets.acted_clips import match_clip_names
from faceflow.io.clip_discovery import find_clips

EMOTIONS = {"ANG": "angry", "DIS": "disgust", "FEA": "fearful", "HAP": "happy", "NEU": "neutral", "SAD": "sad"}
_NAME_PATTERN = rf"(?P<video>(?P<actor>\d{{4}})_[A-Z]{{3}}_(?P<emotion>{'|'.join(EMOTIONS)})_[A-Z]{{1,2}})"
# The data set's tables of actors and ratings, which are not tracker exports.
_METADATA_TABLE = re.compile(r"VideoDemographics|SentenceFilenames|finished\w*Responses\w*|summaryTable|tabulatedVotes")


def read_crema_d(directory: Path) -> list[dict[str, Any]]:
    """Return the `id`, `recording`, `subject` and `target` of each clip in or below `directory`."""
    paths = [path for path in find_clips(directory) if not _METADATA_TABLE.fullmatch(path.stem)]
    matches = match_clip_names(directory, paths, _NAME_PATTERN, "1001_DFA_ANG_XX.flv")
    return [
        {"id": path.stem, "recording": str(path), "subject": match["actor"], "target": EMOTIONS[match["emotion"]]}
        for path, match in matches.items()
    ]
