"""Pseudonyms for subjects, recordings and raters. They sort as the names do, so no fold and no number changes."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import pandas as pd

REDACTED_REASON = "The cause is not in the bundle, since it can name a file."
REDACTED_PART = "Part of the data"
# Columns with the same prefix share their pseudonyms.
_PREFIX_BY_COLUMN = {
    "subject": "person",
    "source_subject": "person",
    "id": "recording",
    "recording": "recording",
    "rater": "rater",
}


class Pseudonyms:
    """The pseudonym of every subject, recording and rater in a study's tables."""

    def __init__(self, tables: Iterable[pd.DataFrame]) -> None:
        names_by_prefix: dict[str, set[str]] = defaultdict(set)
        for table in tables:
            for column in table.columns.intersection(list(_PREFIX_BY_COLUMN)):
                names_by_prefix[_PREFIX_BY_COLUMN[column]].update(table[column])
        self._pseudonyms_by_prefix = {
            prefix: assign_pseudonyms(prefix, names_by_prefix[prefix]) for prefix in _PREFIX_BY_COLUMN.values()
        }

    def get_pseudonyms(self, column: str, names: Iterable[str]) -> np.ndarray:
        """Return the pseudonyms of `names`, which are values of the column called `column`."""
        pseudonyms = self._pseudonyms_by_prefix[_PREFIX_BY_COLUMN[column]]
        return np.array([pseudonyms[name] for name in names], str)

    def redact_table(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return `table` with pseudonyms, and without the free text of exclusions, which can name files and columns."""
        name_columns = [column for column in _PREFIX_BY_COLUMN if column in table]
        table = table.assign(**{column: self.get_pseudonyms(column, table[column]) for column in name_columns})
        if "why" not in table:
            return table
        # An exclusion without an id is of something else than a recording, such as a user's column.
        is_recording = table["id"] != ""
        return table.assign(what=table["what"].where(is_recording, REDACTED_PART), why=REDACTED_REASON)


def assign_pseudonyms(prefix: str, names: Iterable[str]) -> dict[str, str]:
    """Map each of `names` to `<prefix>_<rank>`, with the rank zero-padded. The empty name maps to itself."""
    sorted_names = sorted(set(names) - {""})
    digit_count = len(str(len(sorted_names)))
    pseudonyms = {name: f"{prefix}_{rank:0{digit_count}}" for rank, name in enumerate(sorted_names, start=1)}
    return {"": ""} | pseudonyms
