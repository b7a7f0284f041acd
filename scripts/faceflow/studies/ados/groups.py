"""The two groups of participants: their validation, and which of them is positive."""

import re
import unicodedata
from pathlib import Path

import pandas as pd

from faceflow.errors import InputError, format_error
from faceflow.io.tables import normalize_keyword

MIN_GROUP_SIZE = 2
MAX_LISTED_GROUPS = 10

_CONTROL_WORDS = re.compile(
    r"controls?|con|ctrl|ctl|comparison|healthy|normal|(neuro)?typical(s|ly)?|neuro|td|tdc|tc|nt|hc|negative|no|false"
)
_CASE_WORDS = re.compile(r"asd|asc|autism|autistic|aspergers?|hfa|cases?|patients?|positive|yes|true")
_NEGATION = re.compile(r"^(non|not|no|without) ?(?=asd|asc|autis)|(?<=asd) negative$")
_NEUTRAL_WORDS = re.compile(
    r"groups?|cohort|child(ren)?|kids|adults?|participants?|subjects?|volunteers?|peers|with|age|matched"
    r"|develop(ing|ed|ment)|spectrum|disorders?|conditions?"
)
_CAMEL_CASE_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])")


def check_groups(sheet_path: Path, scenes: pd.DataFrame, *exclusion_reasons: str) -> None:
    """Raise an InputError unless `scenes` has two disjoint groups of at least MIN_GROUP_SIZE participants.

    `exclusion_reasons` are appended to the error about the groups' sizes.
    """
    group_counts = scenes.groupby("subject")["group"].nunique()
    ambiguous_subjects = group_counts.index[group_counts > 1]
    if len(ambiguous_subjects):
        reason = f"these subjects are in more than one group: {', '.join(ambiguous_subjects)}"
        raise InputError(format_error(sheet_path, reason))
    group_sizes = scenes.groupby("group")["subject"].nunique()
    if len(group_sizes) != 2 or group_sizes.min() < MIN_GROUP_SIZE:
        size_list = ", ".join(f"{size} in {group}" for group, size in group_sizes.head(MAX_LISTED_GROUPS).items())
        reason = f"two groups of {MIN_GROUP_SIZE} or more participants are needed; the sheet has {size_list or 'none'}"
        raise InputError(format_error(sheet_path, reason), *exclusion_reasons)


def order_group_names(scenes: pd.DataFrame, positive_group: str | float | None) -> list[str]:
    """Return the names of the reference group and the positive group. An empty `positive_group` is inferred."""
    names = sorted(set(scenes["group"]))
    if positive_group in ("", None):
        positive_group = infer_positive_group(*names)
    if positive_group is None:
        raise InputError(
            f"config: set ados.positive_group to {' or '.join(names)}; "
            "the names do not tell which group sensitivity refers to"
        )
    positive_key = normalize_keyword(positive_group)
    if positive_key not in map(normalize_keyword, names):
        raise InputError(f"config: ados.positive_group is {positive_group}, but the groups are {' and '.join(names)}")
    return sorted(names, key=lambda name: normalize_keyword(name) == positive_key)


def infer_positive_group(first_name: str, second_name: str) -> str | None:
    """Return the name that denotes a diagnosis more than the other, or None if ambiguous, as numbers always are."""
    difference = _get_polarity(first_name) - _get_polarity(second_name)
    if difference == 0:
        return None
    return first_name if difference > 0 else second_name


def _get_polarity(name: str) -> int:
    """Return -1 for a control group, 1 for a diagnosed group, and 0 if any word of `name` is unknown."""
    text = _CAMEL_CASE_BOUNDARY.sub(" ", unicodedata.normalize("NFKC", name))
    text = " ".join(re.findall(r"[^\W_]+", text.casefold()))
    text, negation_count = _NEGATION.subn("", text)
    words = [word for word in text.split() if not _NEUTRAL_WORDS.fullmatch(word)]
    if not words:
        return 0
    if all(_CASE_WORDS.fullmatch(word) for word in words):
        # A trailing minus, as in ASD-, negates too.
        return -1 if negation_count or name.endswith("-") else 1
    return -1 if all(_CONTROL_WORDS.fullmatch(word) for word in words) else 0
