"""The `Channel` type, and the names and facial regions of the standard channels."""

import re
from dataclasses import dataclass
from enum import StrEnum


class FacialRegion(StrEnum):
    """The part of the face that a channel measures."""

    BROWS = "brows"
    EYES = "eyes"
    NOSE = "nose"
    CHEEKS = "cheeks"
    MOUTH = "mouth"  # with the jaw, the chin and the tongue
    HEAD = "head"  # rigid movement
    FACE = "face"  # no single region, as for an emotion score


@dataclass(frozen=True)
class Channel:
    """One per-frame value of a track."""

    name: str  # its column in the track's table
    unit: str  # such as "degrees" or "0 to 1"
    region: FacialRegion


# From Faceshift's name to ARKit's, in the order in which Faceshift writes its coefficients.
FACESHIFT_TO_ARKIT = {
    "EyeBlink_L": "eyeBlinkLeft",
    "EyeBlink_R": "eyeBlinkRight",
    "EyeSquint_L": "eyeSquintLeft",
    "EyeSquint_R": "eyeSquintRight",
    "EyeDown_L": "eyeLookDownLeft",
    "EyeDown_R": "eyeLookDownRight",
    "EyeIn_L": "eyeLookInLeft",
    "EyeIn_R": "eyeLookInRight",
    "EyeOpen_L": "eyeWideLeft",
    "EyeOpen_R": "eyeWideRight",
    "EyeOut_L": "eyeLookOutLeft",
    "EyeOut_R": "eyeLookOutRight",
    "EyeUp_L": "eyeLookUpLeft",
    "EyeUp_R": "eyeLookUpRight",
    "BrowsD_L": "browDownLeft",
    "BrowsD_R": "browDownRight",
    "BrowsU_C": "browInnerUp",
    "BrowsU_L": "browOuterUpLeft",
    "BrowsU_R": "browOuterUpRight",
    "JawOpen": "jawOpen",
    "LipsTogether": "mouthClose",
    "JawLeft": "jawLeft",
    "JawRight": "jawRight",
    "JawFwd": "jawForward",
    "LipsUpperUp_L": "mouthUpperUpLeft",
    "LipsUpperUp_R": "mouthUpperUpRight",
    "LipsLowerDown_L": "mouthLowerDownLeft",
    "LipsLowerDown_R": "mouthLowerDownRight",
    "LipsUpperClose": "mouthRollUpper",
    "LipsLowerClose": "mouthRollLower",
    "MouthSmile_L": "mouthSmileLeft",
    "MouthSmile_R": "mouthSmileRight",
    "MouthDimple_L": "mouthDimpleLeft",
    "MouthDimple_R": "mouthDimpleRight",
    "LipsStretch_L": "mouthStretchLeft",
    "LipsStretch_R": "mouthStretchRight",
    "MouthFrown_L": "mouthFrownLeft",
    "MouthFrown_R": "mouthFrownRight",
    "MouthPress_L": "mouthPressLeft",
    "MouthPress_R": "mouthPressRight",
    "LipsPucker": "mouthPucker",
    "LipsFunnel": "mouthFunnel",
    "MouthLeft": "mouthLeft",
    "MouthRight": "mouthRight",
    "ChinLowerRaise": "mouthShrugLower",
    "ChinUpperRaise": "mouthShrugUpper",
    "Sneer_L": "noseSneerLeft",
    "Sneer_R": "noseSneerRight",
    "Puff": "cheekPuff",
    "CheekSquint_L": "cheekSquintLeft",
    "CheekSquint_R": "cheekSquintRight",
}
BLENDSHAPES = tuple(sorted(FACESHIFT_TO_ARKIT.values()))
POSE_AXES = ("pitch", "yaw", "roll")

# The channels whose peaks are counted, by side. Action units have no sides.
SMILE_CHANNELS = {"left": "mouthSmileLeft", "right": "mouthSmileRight", "unsided": "AU12"}
BLINK_CHANNELS = {"left": "eyeBlinkLeft", "right": "eyeBlinkRight", "unsided": "AU45", "closure": "AU43"}

# An ARKit name starts with its region. Action units are numbered as in the Facial Action Coding System.
_REGION_PATTERNS = {
    FacialRegion.BROWS: re.compile(r"brow[A-Z]|AU0[124]$"),
    FacialRegion.EYES: re.compile(r"eye[A-Z]|AU(0[57]|4[356])$"),
    FacialRegion.NOSE: re.compile(r"nose[A-Z]|AU09$"),
    FacialRegion.CHEEKS: re.compile(r"cheek[A-Z]|AU06$"),
    FacialRegion.MOUTH: re.compile(r"(mouth|jaw|tongue)[A-Z]|AU(1\d|2[02-8])$"),
    FacialRegion.HEAD: re.compile(r"(pitch|yaw|roll)$"),
}


def find_facial_region(channel_name: str) -> FacialRegion:
    """Return the region of a blendshape, an action unit or a pose axis, and FACE for any other `channel_name`."""
    for region, pattern in _REGION_PATTERNS.items():
        if pattern.match(channel_name):
            return region
    return FacialRegion.FACE


def is_upper_face(channel_name: str) -> bool:
    """Return whether the channel measures the eyes or the brows, which speech does not itself move."""
    return find_facial_region(channel_name) in (FacialRegion.BROWS, FacialRegion.EYES)


BLENDSHAPE_CHANNELS = tuple(Channel(name, "0 to 1", find_facial_region(name)) for name in BLENDSHAPES)
POSE_CHANNELS = tuple(Channel(axis, "degrees", FacialRegion.HEAD) for axis in POSE_AXES)
