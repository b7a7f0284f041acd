"""The part of the results that is pruned against one listing, and how that listing is read."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from faceflow.analysis.listing import Listing
from faceflow.analysis.study import Row, SampleSource, Study
from faceflow.errors import InputError
from faceflow.io.feature_tables import read_feature_table


@dataclass(frozen=True)
class PruneScope:
    """The results of a study or, with `is_new`, of its recordings to predict."""

    study: Study[Any]
    is_new: bool = False

    @property
    def directory(self) -> Path:
        """results/<study>, or results/<study>/new."""
        return Path("results", self._relative_path)

    @property
    def log_directory(self) -> Path:
        """logs/<study>, or logs/<study>/new."""
        return Path("logs", self._relative_path)

    @property
    def _relative_path(self) -> str:
        return f"{self.study.name}/new" if self.is_new else self.study.name


def read_listing(study: Study[Any], source: SampleSource) -> Listing:
    """Return the recordings and subjects that `source` lists. Raise an InputError if its sheet has any error."""
    rows = _read_feature_rows(study, source) if source["is_table"] else study.list_recordings(source)
    # A study may defer its sheet's errors to a job, by returning them as rows.
    sheet_errors = [row["problem"] for row in rows if row.get("is_sheet_error")]
    if sheet_errors:
        raise InputError(*sheet_errors)
    ids = frozenset(row["id"] for row in rows)
    subjects = frozenset(str(row.get("subject", row["id"])) for row in rows)
    return Listing(ids, subjects)


def _read_feature_rows(study: Study[Any], source: SampleSource) -> list[Row]:
    required_columns = () if source["is_new"] else ("subject",)
    feature_table = read_feature_table(Path(source["samples"]), study.sample_schema.target_column, required_columns)
    feature_table.table.raise_errors()
    return list(feature_table.rows.to_dict("records"))
