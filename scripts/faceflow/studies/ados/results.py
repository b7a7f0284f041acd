"""Access to the ADOS study's results directory, for its scoring, figures and report."""

from functools import cached_property
from typing import Any

import pandas as pd

from faceflow import storage
from faceflow.analysis.results import TableResults
from faceflow.studies.ados.scenes import ALL_SCENES

METHOD_NAMES = {
    "faceflow": "faceflow",
    "paper": "paper (Micron-BERT)",
    "length": "recording length alone",
    "tracked": "share tracked alone",
    "majority": "the larger group",
}


class AdosResults(TableResults):
    """`fit_paths` has a file for each of Micron-BERT's folds."""

    method_names = METHOD_NAMES

    @cached_property
    def paper_metadata(self) -> dict[str, Any]:
        """The attributes of the first fit, such as the number of event `pairs`. Empty if `paper` did not run."""
        return storage.load_tree(self.fit_paths[0], keys=()) if self.fit_paths else {}

    @property
    def simulated(self) -> bool:
        """Whether any recording is simulated, or the SOFTNet that spotted for `paper` was trained on one that is."""
        return bool(self.features["simulated"] or self.paper_metadata.get("simulated"))

    @property
    def groups(self) -> list[str]:
        """The names of the reference group and the positive group."""
        return list(self.features["groups"])

    @property
    def positive_group(self) -> str:
        """The group that sensitivity refers to."""
        return self.groups[1]

    def load_overall_rows(self, table_name: str) -> pd.DataFrame:
        """Return the rows of `<table_name>.tsv` that pool all scenes."""
        table = self.load_table(table_name)
        return table[table["subset"] == ALL_SCENES]
