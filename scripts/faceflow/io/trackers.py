"""Detect which tracker wrote an export, and map its columns to standard channel names and scales."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from faceflow.channels import BLENDSHAPES, FACESHIFT_TO_ARKIT
from faceflow.io.tables import Table, normalize_key

# These names are stored in feature files and saved models.
AFFDEX = "iMotions Affdex"
FACEFLOW = "faceflow"
FACEREADER = "FaceReader"
FACESHIFT = "Faceshift"
FACET = "iMotions FACET"
LIBREFACE = "LibreFace"
LIVE_LINK_FACE = "Live Link Face"
OPENFACE = "OpenFace"
PY_FEAT = "py-feat"
UNKNOWN_TRACKER = "plain"

MAX_INTENSITY = 5  # of FACS's scale, which OpenFace, LibreFace and FaceReader's letters use
MAX_EVIDENCE = 30  # avoids an overflow in the conversion to a probability
# Live Link Face names these two pairs by the observer's sides, and all others by the subject's.
LIVE_LINK_FACE_SIDES = {
    "mouthLeft": "mouthRight",
    "mouthRight": "mouthLeft",
    "jawLeft": "jawRight",
    "jawRight": "jawLeft",
}
# The first tracker that has a column key for each of its patterns wrote the file.
_MARKER_PATTERNS = {
    FACET: [r"(?:au\d\d?|joy)evidence"],
    AFFDEX: ["timestamp", "browfurrow"],
    FACEREADER: ["videotime", r"neutral|happy|sad|angry|surprised|scared|disgusted|actionunit\d.*"],
    LIBREFACE: [r"au\d\d?intensity|frametimeinms"],
    PY_FEAT: ["facerectx"],
    LIVE_LINK_FACE: ["timecode|blendshapecount"],
    FACESHIFT: ["eyeblinkl"],
    OPENFACE: ["success"],
}
_BLENDSHAPES_BY_KEY = {normalize_key(name): name for name in (*BLENDSHAPES, "tongueOut")}
_BLENDSHAPES_BY_KEY |= {normalize_key(faceshift_name): name for faceshift_name, name in FACESHIFT_TO_ARKIT.items()}
_ACTION_UNIT_KEY = re.compile(r"au(?P<number>\d\d?)(?P<suffix>r|c|intensity|evidence)?")
_FACEREADER_ACTION_UNIT_KEY = re.compile(r"actionunit(?P<number>\d\d?)(?!.*(?:left|right))[a-z]*")
_AFFDEX_ACTION_UNITS = {
    "innerbrowraise": 1, "browraise": 2, "browfurrow": 4, "eyewiden": 5, "cheekraise": 6, "lidtighten": 7,
    "nosewrinkle": 9, "upperlipraise": 10, "smile": 12, "dimpler": 14, "lipcornerdepressor": 15, "chinraise": 17,
    "lippucker": 18, "lipstretch": 20, "lippress": 24, "mouthopen": 25, "jawdrop": 26, "lipsuck": 28, "eyeclosure": 43,
}  # fmt: skip
_FACEREADER_EMOTIONS = {"neutral", "happy", "sad", "angry", "surprised", "scared", "disgusted", "contempt"}
_FACEREADER_FAILURE_PATTERN = r"^\s*(?:(?:FIND|FIT)_FAILED|MISSING|NOT_ANALYZED|Not Analyzed)\s*$"
_FACEREADER_GRADES = {"notactive": 0, "a": 1, "b": 2, "c": 3, "d": 4, "e": 5}


@dataclass(frozen=True)
class ExportChannel:
    """A recognised column: its standard name, and the function that rescales its values to the range 0 to 1."""

    name: str
    rescale: Callable[[pd.Series], pd.Series] = lambda values: values


def detect_tracker(header: dict[str, str]) -> str:
    """Return the name of the tracker whose columns `header` has, or UNKNOWN_TRACKER."""
    for tracker, patterns in _MARKER_PATTERNS.items():
        if all(_has_matching_key(header, pattern) for pattern in patterns):
            return tracker
    return UNKNOWN_TRACKER


def is_channel_key(key: str) -> bool:
    """Return whether `key` is that of a blendshape or an action unit."""
    return key in _BLENDSHAPES_BY_KEY or key in _AFFDEX_ACTION_UNITS or bool(_ACTION_UNIT_KEY.fullmatch(key))


def find_channels(header: dict[str, str]) -> dict[str, ExportChannel]:
    """Return the recognised channels by column key. Emotions count only in an export without action units."""
    tracker = detect_tracker(header)
    if tracker == FACEREADER:
        return _find_facereader_channels(header)
    if tracker == AFFDEX:
        return {
            key: ExportChannel(_format_action_unit(number), lambda percentage: percentage / 100)
            for key, number in _AFFDEX_ACTION_UNITS.items()
            if key in header
        }
    swapped_names = LIVE_LINK_FACE_SIDES if tracker == LIVE_LINK_FACE else {}
    channels = {
        key: ExportChannel(swapped_names.get(name, name)) for key, name in _BLENDSHAPES_BY_KEY.items() if key in header
    }
    channels |= _find_action_units(header)
    if tracker == FACET and not channels:
        return {key: ExportChannel(header[key], _convert_evidence) for key in header if key.endswith("evidence")}
    return channels


def normalize_cells(table: Table) -> None:
    """Replace FaceReader's words with numbers, and drop the rows that iMotions wrote for other sensors."""
    tracker = detect_tracker(table.header)
    channel_keys = [key for key in find_channels(table.header) if key in table.cells]
    if tracker == FACEREADER:
        table.cells = table.cells.replace(_FACEREADER_FAILURE_PATTERN, "", regex=True)
        for key in channel_keys:
            if not pd.api.types.is_numeric_dtype(table.cells[key]):
                text = table.get_text(key)
                intensities = text.str.lower().str.replace(" ", "").map(_FACEREADER_GRADES) / MAX_INTENSITY
                table.set_column(key, text.where(intensities.isna(), intensities.astype(str)))
    elif tracker in (FACET, AFFDEX):
        frame_keys = [key for key in ("frameno", "numberoffaces", *channel_keys) if key in table.cells]
        table.cells = table.cells[table.cells[frame_keys].notna().any(axis=1)]


def _has_matching_key(header: dict[str, str], pattern: str) -> bool:
    return any(map(re.compile(pattern).fullmatch, header))


def _find_facereader_channels(header: dict[str, str]) -> dict[str, ExportChannel]:
    matches = filter(None, map(_FACEREADER_ACTION_UNIT_KEY.fullmatch, header))
    action_units = {match.string: ExportChannel(_format_action_unit(match["number"])) for match in matches}
    return action_units or {key: ExportChannel(header[key]) for key in header if key in _FACEREADER_EMOTIONS}


def _find_action_units(header: dict[str, str]) -> dict[str, ExportChannel]:
    """Return the action-unit channels. Columns of presence, 0 or 1, count only where there are no intensities."""
    matches = list(filter(None, map(_ACTION_UNIT_KEY.fullmatch, header)))
    suffixes = {match["suffix"] for match in matches}
    channels = {}
    for match in matches:
        name = _format_action_unit(match["number"])
        suffix = match["suffix"]
        is_superseded = (suffix == "c" and "r" in suffixes) or (not suffix and "intensity" in suffixes)
        if suffix in ("r", "intensity"):
            channels[match.string] = ExportChannel(name, lambda intensity: intensity / MAX_INTENSITY)
        elif suffix == "evidence":
            channels[match.string] = ExportChannel(name, _convert_evidence)
        elif not is_superseded:
            channels[match.string] = ExportChannel(name)
    return channels


def _format_action_unit(number: str | int) -> str:
    return f"AU{int(number):02}"


def _convert_evidence(evidence: pd.Series) -> pd.Series:
    """Return the probability for FACET's `evidence`, which is the base-10 logarithm of the odds."""
    return 1 / (1 + 10 ** -evidence.clip(-MAX_EVIDENCE, MAX_EVIDENCE))
