"""Define the recordings and subjects that a study lists, against which `faceflow prune` compares its results."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from faceflow import storage
from faceflow.errors import CorruptFileError


@dataclass(frozen=True)
class Listing:
    """Recording ids and subjects, as the sample sheet spells them."""

    ids: frozenset[str] = frozenset()
    subjects: frozenset[str] = frozenset()

    def contains_all(self, other: Listing) -> bool:
        """Return whether every id and subject of `other` is listed here."""
        return other.ids - {""} <= self.ids and other.subjects - {""} <= self.subjects

    def contains_any(self, other: Listing) -> bool:
        """Return whether any id or subject of `other` is listed here."""
        return bool(other.ids & self.ids or (other.subjects - {""}) & self.subjects)


class StaleSubjects(NamedTuple):
    """The result of `Study.find_stale_subjects`."""

    names: set[str]  # the safe names of the subjects that are no longer listed
    paths: set[Path]  # the per-subject files to delete; not all of them exist


def read_result_listing(path: Path) -> Listing:
    """Return what a result table, `features.h5` or `cohort.json` holds, or nothing if it is missing or corrupt."""
    from faceflow.report.tables import read_table  # pandas is slow to import

    try:
        if path.suffix == ".json":
            subject_entries = storage.read_json(path)["people"]
            return Listing(subjects=frozenset(entry["subject"] for entry in subject_entries))
        columns = read_table(path) if path.suffix == ".tsv" else _read_feature_columns(path)
    except (FileNotFoundError, CorruptFileError):
        return Listing()
    return Listing(frozenset(columns.get("id", ())), frozenset(columns.get("subject", ())))


def _read_feature_columns(path: Path) -> dict[str, list[str]]:
    """Return `id` and `subject` of both the used and the excluded recordings in a features.h5."""
    columns: dict[str, list[str]] = {"id": [], "subject": []}
    with storage.open_hdf5(path) as file:
        for group in (file.get("recordings", file), file.get("left_out", {})):
            for name, cells in columns.items():
                if name in group:
                    cells.extend(cell.decode() for cell in group[name][()])
    return columns
