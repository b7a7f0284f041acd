"""Read subject codes, and detect missing ones and different spellings of one subject."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

import pandas as pd

from faceflow.errors import format_error
from faceflow.io.tables import Table

MAX_LISTED_SUBJECTS = 5
# Case-sensitive, because Nan and Na are names.
_MISSING_CODES = {"N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A", "<NA>", "#REF!", "undefined"}
_GENERIC_PREFIX = re.compile(r"^(?:subject|subj|sub|participant)(?=\d)")
_SEPARATORS = re.compile(r"[\s_.,#'\u2010-\u2015\u2019\u2212-]+")


def read_subjects(table: Table) -> pd.Series:
    """Return the `subject` column, with "" where it is missing. NA is missing unless it can be initials."""
    subjects = table.read_labels("subject", set())
    subjects = subjects.mask(subjects.isin(_MISSING_CODES), "")
    other_codes = set(subjects) - {"", "NA"}
    if len(other_codes) < 2 or any(map(_is_initials, other_codes)):
        return subjects
    return subjects.mask(subjects == "NA", "")


def find_spelling_conflicts(subjects: Iterable[str]) -> list[list[str]]:
    """Return each group of codes that differ only in case, separators, leading zeros or a prefix such as `sub-`."""
    spellings = defaultdict(list)
    for subject in dict.fromkeys(subjects):
        if subject:
            spellings[_normalize_subject(subject)].append(subject)
    return [codes for codes in spellings.values() if len(codes) > 1]


def format_spelling_conflict(codes: list[str]) -> str:
    """Return the error message for one group of `find_spelling_conflicts`."""
    quoted_codes = " and ".join(map(repr, codes[:MAX_LISTED_SUBJECTS]))
    return (
        f"subjects differ only in letter case, punctuation, prefix or leading zeros: {quoted_codes}; "
        "spell one person one way, or give different people clearly different codes"
    )


def check_subjects(table: Table, subjects: pd.Series) -> None:
    """Record an error for each subject with several spellings, which would put it on both sides of a fold."""
    conflicts = find_spelling_conflicts(subjects.unique())
    if not conflicts:
        return
    row_numbers = subjects.index.groupby(subjects.to_numpy())
    for codes in conflicts:
        first_rows = sorted({min(row_numbers[code]) for code in codes})
        table.errors.append(format_error(table.path, format_spelling_conflict(codes), first_rows))


def _is_initials(code: str) -> bool:
    return len(code) <= 3 and code.isalpha() and code.isupper()


def _normalize_subject(subject: str) -> str:
    """Return the form that all spellings of `subject` share."""
    text = unicodedata.normalize("NFKC", subject).casefold()
    text = "".join(character for character in text if unicodedata.category(character) != "Cf")  # zero-width
    text = re.sub(r"^(\d+)[.,]0+$", r"\1", text)
    # The terminator keeps 1_12 apart from 11_2.
    text = re.sub(r"\d+", lambda match: f"{match[0].lstrip('0') or 0};", text)
    return _GENERIC_PREFIX.sub("", _SEPARATORS.sub("", text))
