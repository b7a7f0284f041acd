"""Access to the spotting study's results directory, for its scoring, figures and report."""

from functools import cached_property
from typing import Any

import pandas as pd

from faceflow.analysis.results import TableResults
from faceflow.io.table_store import load_tables

METHOD_NAMES = {"faceflow": "faceflow", "paper": "paper (SOFTNet)", "clock": "evenly spaced (no face)"}


class SpottingResults(TableResults):
    """`fit_paths` has a file for each of SOFTNet's folds, or one for a saved model."""

    method_names = METHOD_NAMES

    @cached_property
    def softnet_fits(self) -> list[dict[str, Any]]:
        """The contents of `fit_paths`."""
        return [load_tables(path) for path in self.fit_paths]

    @property
    def simulated(self) -> bool:
        """Whether any recording is simulated, or SOFTNet was trained on one that is."""
        return any(tables["simulated"] for tables in (self.features, *self.softnet_fits))

    @property
    def recordings(self) -> pd.DataFrame:
        """A row for each usable recording."""
        return self.features["recordings"]

    @property
    def annotations(self) -> pd.DataFrame:
        """A row for each annotated movement."""
        return self.features["annotations"]

    @property
    def has_annotated_recordings(self) -> bool:
        """Whether any recording is annotated, even as having no movement."""
        return bool(self.recordings["annotated"].any())

    @property
    def spotters(self) -> list[str]:
        """The methods that ran, except the baseline."""
        return [method for method in self.methods if method != "clock"]

    @cached_property
    def events(self) -> pd.DataFrame:
        """events.tsv."""
        return self.load_table("events")
