"""RAVDESS as it is downloaded.

A file's name gives the modality, the vocal channel, the emotion, the intensity, the statement, the repetition and
the actor.
"""

from pathlib import Path
from typing import Any

from faceflow.datasets.acted_clips import match_clip_names
from faceflow.io.clip_discovery import find_clips

EMOTIONS = ("neutral", "calm", "happy", "sad", "angry", "fearful", "disgust", "surprised")  # numbered from 1
# Modalities 1 and 2 are the same video, with and without sound.
_NAME_PATTERN = r"0[12]-(?P<video>0[12]-0(?P<emotion>[1-8])-0[12]-0[12]-0[12]-(?P<actor>\d\d))"


def read_ravdess(directory: Path) -> list[dict[str, Any]]:
    """Return the `id`, `recording`, `subject` and `target` of each distinct clip in or below `directory`."""
    matches = match_clip_names(directory, find_clips(directory), _NAME_PATTERN, "01-01-06-01-02-01-01.mp4")
    return [
        {
            "id": path.stem,
            "recording": str(path),
            "subject": f"actor{match['actor']}",
            "target": EMOTIONS[int(match["emotion"]) - 1],
        }
        for path, match in matches.items()
    ]
