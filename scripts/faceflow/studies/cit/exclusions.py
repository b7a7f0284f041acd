"""Define the record of a part of a subject's data that is not analysed."""

from enum import StrEnum
from typing import NamedTuple


class ExclusionKind(StrEnum):
    """What the analysis and the bundle need to know about an exclusion. The values are stored."""

    SUBJECT = "subject"  # the subject is not analysed at all
    LOWER_FACE = "lower_face"  # only the eyes and brows are analysed
    OTHER = "other"


class Exclusion(NamedTuple):
    """One row of left_out.tsv, without its subject. `part` and `reason` are for display only."""

    part: str
    reason: str
    kind: ExclusionKind = ExclusionKind.OTHER


def exclude_subject(reason: str) -> Exclusion:
    """Return the exclusion of an entire subject. Bundles share `reason`, so it must name no file, item or subject."""
    return Exclusion("The whole person", reason, ExclusionKind.SUBJECT)


def exclude_lower_face(reason: str) -> Exclusion:
    """Return the exclusion of the channels that speech moves. Bundles share `reason`, as for `exclude_subject`."""
    return Exclusion("Mouth, jaw and cheeks", reason, ExclusionKind.LOWER_FACE)
