"""Read the deepfake study's results directory, for its scoring, figures and report."""

from functools import cached_property
from typing import Any

import pandas as pd

from faceflow.analysis.results import ClipResults
from faceflow.io.table_store import load_tables
from faceflow.studies.deepfake.splits import BY_SUBJECT, UNSEEN

METHOD_NAMES = {"faceflow": "faceflow", "paper": "paper (ConvLSTM)", "codec": "the file alone"}
UNTESTED = "Its test"  # `what` in left_out.tsv, for a usable video that no fold tests


class DeepfakeResults(ClipResults):
    """The results of the deepfake study. `fit_paths` are the files of the ConvLSTM's folds."""

    method_names = METHOD_NAMES

    @cached_property
    def convlstm_fits(self) -> dict[str, dict[str, Any]]:
        """The tables of each fold that had videos to test, by the name of its job."""
        fits = {path.stem: load_tables(path) for path in self.fit_paths}
        return {job_name: tables for job_name, tables in fits.items() if tables}

    @cached_property
    def manipulation_aucs(self) -> pd.DataFrame:
        """The rows of metrics.tsv with each manipulation's AUC on held-out subjects, trained on it and not."""
        aucs = pd.concat(self.select_metric("auc", protocol) for protocol in (BY_SUBJECT, UNSEEN))
        return aucs[aucs["subset"] != "all"]

    def select_metric(self, metric: str, protocol: str = BY_SUBJECT) -> pd.DataFrame:
        """Return the rows of metrics.tsv with `metric` and `protocol`."""
        return self.metrics[(self.metrics["metric"] == metric) & (self.metrics["protocol"] == protocol)]
