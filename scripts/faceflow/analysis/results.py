"""Lazy readers of a study's results directory, for its scoring, figures and report."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from faceflow import storage
from faceflow.analysis.dataset import ClipDataset, load_clips
from faceflow.analysis.outcome import Outcome
from faceflow.analysis.predictive import FEATURES_PATH, get_predictive_analysis
from faceflow.analysis.step import Job
from faceflow.io.table_store import load_tables
from faceflow.report.tables import ResultTables


@dataclass(frozen=True)
class StudyResults(ResultTables):
    """A study's result tables, and the output files of the methods that were run."""

    fit_paths: list[Path]
    method_names: ClassVar[dict[str, str]] = {}  # each method's display name, in the report's order

    @classmethod
    def from_job(cls, job: Job) -> Self:
        """Return the results in the directory of `job`, with its input `fits`."""
        return cls(job.directory, job.inputs.get("fits", []))

    @property
    def methods(self) -> list[str]:
        """Return the methods of `method_names` that metrics.tsv contains."""
        scored_methods = set(self.metrics["method"])
        return [method for method in self.method_names if method in scored_methods]

    def get_metric(self, name: str, method: str = "faceflow", subset: str = "all") -> pd.Series:
        """Return the first row of metrics.tsv with the metric `name`, `method` and `subset`."""
        is_match = (self.metrics[["metric", "method", "subset"]] == [name, method, subset]).all(axis=1)
        return self.metrics[is_match].iloc[0]


class TableResults(StudyResults):
    """The results of a study whose features.h5 holds tables."""

    @cached_property
    def features(self) -> dict[str, Any]:
        return load_tables(self.directory / FEATURES_PATH)


class ClipResults(StudyResults):
    """The results of a study whose features.h5 holds a `ClipDataset`."""

    @cached_property
    def clips(self) -> ClipDataset:
        return load_clips(self.directory / FEATURES_PATH)

    @property
    def simulated(self) -> bool:
        return self.clips.simulated


@dataclass(frozen=True)
class PredictiveResults(ClipResults):
    """The results of a `PredictiveAnalysis`."""

    outcome: Outcome

    @classmethod
    def from_job(cls, job: Job) -> Self:
        """Return the results in the directory of `job`, with its input `fits` and its study's outcome."""
        return cls(job.directory, job.inputs["fits"], get_predictive_analysis(job.study).outcome)

    @cached_property
    def group_fits(self) -> dict[str, dict[str, Any]]:
        """Return each method group's fit, as `fit_method_group` describes it, by the group's name."""
        return {path.stem: storage.load_tree(path) for path in self.fit_paths}

    @cached_property
    def outputs(self) -> dict[str, np.ndarray]:
        """Return the held-out outputs of each method that was run, shape (clip_count, ...), in the report's order."""
        outputs: dict[str, np.ndarray] = {}
        for fit in self.group_fits.values():
            outputs |= fit["outputs"]
        return {method: outputs[method] for method in self.outcome.method_names if method in outputs}

    @cached_property
    def refit_p_values(self) -> dict[str, float]:
        """Return the p value of each method that was refitted on permuted labels."""
        p_values: dict[str, float] = {}
        for fit in self.group_fits.values():
            p_values |= fit.get("p_values", {})
        return p_values

    @cached_property
    def predicted(self) -> dict[str, np.ndarray]:
        """Return each method's predicted labels or scores."""
        return {
            method: self.outcome.build_prediction_columns(outputs, self.clips.classes)["predicted"]
            for method, outputs in self.outputs.items()
        }

    @cached_property
    def folds(self) -> pd.DataFrame:
        return self.load_table("folds")

    @property
    def protocol(self) -> str:
        return str(self.folds["protocol"].iloc[0])
