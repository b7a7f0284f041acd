"""Write and read the list of subjects that passed the input check."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from faceflow import storage


class CohortEntry(NamedTuple):
    """One subject of the sample sheet."""

    subject: str
    safe_name: str  # of the subject's files
    knowledgeable: bool | None


def save_cohort(path: Path, entries: Iterable[CohortEntry], simulated: bool) -> None:
    """Write `entries`, and whether any subject is `simulated`, as JSON."""
    records = [
        {"subject": entry.subject, "name": entry.safe_name, "knowledgeable": entry.knowledgeable} for entry in entries
    ]
    storage.write_text(path, json.dumps({"simulated": simulated, "people": records}, indent=1))


def read_cohort(path: Path) -> tuple[list[CohortEntry], bool]:
    """Return the `entries` and `simulated` that `save_cohort` wrote."""
    document = storage.read_json(path)
    entries = [CohortEntry(record["subject"], record["name"], record["knowledgeable"]) for record in document["people"]]
    return entries, document["simulated"]
