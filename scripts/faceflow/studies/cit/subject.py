"""Define one subject's data as every method receives it, and its HDF5 file."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from faceflow import storage
from faceflow.evaluation.splits import Folds
from faceflow.models.stored_keys import StoredKey, from_stored_dict, to_stored_dict
from faceflow.studies.cit.exclusions import Exclusion, ExclusionKind
from faceflow.track import Track

# The protocols.
QUESTION_OUT = "question_out"
QUESTION_SESSION_OUT = "question_session_out"

# The codes of `Answers.response`.
YES = 1
NO = -1
UNKNOWN = 0
RESPONSE_CODES = {"yes": YES, "no": NO}  # the keys also name the subsets that are the Yes and No halves

MAX_MISSING_TIME_FRACTION = 0.5
# Files of release 0.1.0 store no kinds, so theirs are derived from the labels that this release wrote.
_LEGACY_EXCLUSION_KINDS = {"The whole person": ExclusionKind.SUBJECT, "Mouth, jaw and cheeks": ExclusionKind.LOWER_FACE}

Split = tuple[str, str]  # protocol and subset


@dataclass(frozen=True)
class Answers:
    """The critical and control items that can be analysed, in the order shown. Each field has shape (answer_count,)."""

    recording: Annotated[np.ndarray, StoredKey("recording")]  # index into `SubjectData.recordings`
    row: Annotated[np.ndarray, StoredKey("row")]  # in the event log
    onset: Annotated[np.ndarray, StoredKey("onset")]  # seconds, as are the next three
    duration: Annotated[np.ndarray, StoredKey("duration")]
    measured_duration: Annotated[np.ndarray, StoredKey("measured_duration")]  # NaN where the log has none
    response_time: Annotated[np.ndarray, StoredKey("response_time")]  # NaN where unknown
    critical: Annotated[np.ndarray, StoredKey("critical")]
    response: Annotated[np.ndarray, StoredKey("said")]  # YES, NO or UNKNOWN
    question: Annotated[np.ndarray, StoredKey("question")]
    item: Annotated[np.ndarray, StoredKey("item")]  # "" where unknown
    session: Annotated[np.ndarray, StoredKey("session")]
    session_type: Annotated[np.ndarray, StoredKey("session_type")]
    presentation: Annotated[np.ndarray, StoredKey("presentation")]  # unique within the subject
    position: Annotated[np.ndarray, StoredKey("position")]  # within the presentation, counting buffers
    # How often the item occurs in all logs, including buffers and untracked answers; 0 where the item is unknown.
    showing_count: Annotated[np.ndarray, StoredKey("showing_count")]

    def __len__(self) -> int:
        return len(self.onset)


@dataclass(frozen=True)
class SubjectData:
    """One subject's tracks, answers and folds. Without folds the subject is not analysed, and `exclusions` says why."""

    recordings: dict[str, Track]  # by id; only tracked frames, all with the same channels
    answers: Answers
    folds: dict[Split, Folds]
    exclusions: list[Exclusion]

    @property
    def channels(self) -> tuple[str, ...]:
        """The channels of every recording."""
        return next(iter(self.recordings.values())).channels

    def iter_windows(self) -> Iterator[tuple[Track, np.ndarray, np.ndarray]]:
        """Yield each track that has answers, with their onsets and durations, in the order of `answers`."""
        for index, track in enumerate(self.recordings.values()):
            in_recording = self.answers.recording == index
            if in_recording.any():
                yield track, self.answers.onset[in_recording], self.answers.duration[in_recording]


def count_showings(items: np.ndarray) -> np.ndarray:
    """Return how often each element of `items` occurs in it, and 0 for an empty name."""
    _, item_indices, counts = np.unique(items, return_inverse=True, return_counts=True)
    return np.where(items == "", 0, counts[item_indices])


def is_measured(seconds: np.ndarray) -> bool:
    """Return whether at least half of `seconds`, one time for each answer, are not NaN."""
    return bool(np.isnan(seconds).mean() <= MAX_MISSING_TIME_FRACTION)


def save_subject(path: Path, subject: SubjectData) -> None:
    """Write the tracks, answers, folds and exclusions of `subject` to one HDF5 file."""
    recordings = {
        str(index): {"time": track.time, "values": track.values}
        for index, track in enumerate(subject.recordings.values())
    }
    tree = {
        "ids": list(subject.recordings),
        "channels": subject.channels,
        "left_out": [(exclusion.part, exclusion.reason) for exclusion in subject.exclusions],
        "left_out_kinds": [exclusion.kind.value for exclusion in subject.exclusions],
        "recordings": recordings,
        "answers": to_stored_dict(subject.answers),
        "folds": {f"{protocol} {subset}": folds.to_columns() for (protocol, subset), folds in subject.folds.items()},
    }
    storage.save_tree(path, tree)


def load_subject(path: Path, load_frames: bool = True) -> SubjectData:
    """Read a file of `save_subject`. Without `load_frames`, the tracks have their channels and no frames."""
    tree = storage.load_tree(path, None if load_frames else ["answers", "folds"])
    channels = tuple(tree["channels"])
    recordings = {}
    for index, recording_id in enumerate(tree["ids"]):
        if load_frames:
            frames = tree["recordings"][str(index)]
            recordings[recording_id] = Track(frames["time"], frames["values"], channels)
        else:
            recordings[recording_id] = Track(np.empty(0), np.empty((0, len(channels))), channels)

    # Files of release 0.1.0 lack this field, and hold only the analysed answers to count.
    tree["answers"].setdefault("showing_count", count_showings(tree["answers"]["item"]))
    folds = {}
    for key, columns in tree["folds"].items():
        protocol, subset = key.split()
        folds[protocol, subset] = Folds.from_columns(columns["fold"], columns["withheld_from"])
    return SubjectData(recordings, from_stored_dict(Answers, tree["answers"]), folds, _parse_exclusions(tree))


def _parse_exclusions(tree: dict[str, Any]) -> list[Exclusion]:
    if "left_out_kinds" in tree:
        kinds = [ExclusionKind(value) for value in tree["left_out_kinds"]]
    else:
        kinds = [_LEGACY_EXCLUSION_KINDS.get(part, ExclusionKind.OTHER) for part, _ in tree["left_out"]]
    return [Exclusion(part, reason, kind) for (part, reason), kind in zip(tree["left_out"], kinds, strict=True)]


def save_input_errors(path: Path, errors: list[str]) -> None:
    """Write the errors in a subject's files in place of the subject, so that all subjects' are reported together."""
    storage.save_tree(path, {"problems": errors})


def load_input_errors(path: Path) -> list[str]:
    """Return the errors that `save_input_errors` wrote, or none for a file of `save_subject`."""
    errors: list[str] = storage.load_tree(path, ()).get("problems", [])
    return errors
