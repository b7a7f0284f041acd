"""Define what a study's bundle may contain, and how its results are reproduced from it."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic

from faceflow.analysis.step import ConfigT, Job, Settings

if TYPE_CHECKING:
    import pandas as pd

    from faceflow.analysis.plan import StudyPlan
    from faceflow.bundles.packing import BundlePacker

# Tables and columns that faceflow writes and no bundle holds: free text, which can name anything, and new recordings.
WITHHELD_TABLES = ("left_out", "new_predictions", "new_timeline", "new_metrics")
WITHHELD_COLUMNS = ("note", "item", "session")

# Every bundle may have these columns.
INPUT_COLUMNS = ("kind", "id", "bytes", "sha256")
METRIC_COLUMNS = ("method", "protocol", "subset", "metric", "value", "ci_low", "ci_high", "p_value", "n", "people")
FOLD_COLUMNS = ("id", "subject", "protocol", "fold")

# The columns of tables that several studies have, for `BundlePolicy.columns`.
CONFUSION_COLUMNS = ("panel", "true", "predicted", "count")
TRAINING_COLUMNS = ("network", "fold", "epoch", "kept", "training_loss", "validation_loss")
ROC_COLUMNS = ("false_positive_rate", "true_positive_rate")

# The keys of `steps` in the manifest of every study of clips, even where a step has no settings.
STEP_NAMES = ("faceflow", "paper", "baselines", "score", "figures", "report")


def build_step_settings(**settings_by_step: Settings) -> dict[str, Settings]:
    """Return a manifest's `steps`: `settings_by_step`, and empty settings for the rest of STEP_NAMES."""
    return {name: {} for name in STEP_NAMES} | settings_by_step


@dataclass(frozen=True)
class BundlePolicy(Generic[ConfigT]):
    """An allowlist: no other table or column of the study's results is read or shared.

    A figure's table is shared if the figure has a caption.
    """

    tables: tuple[str, ...]
    columns: tuple[str, ...]  # regular expressions, besides the columns that every bundle may have
    # Copies the features into the bundle. Returns, for each method that is not refitted, the reason.
    pack: Callable[[BundlePacker], dict[str, str]]
    # Returns the manifest's `steps`: the settings of each step that is run again. Its keys are a stored format.
    # The page is built with those of `report`, and the figures with those of `figures`, or else of `report`.
    # Paths in them are redacted when the bundle is written.
    get_step_settings: Callable[[StudyPlan[ConfigT]], dict[str, Settings]]
    # Writes the result tables in `job.directory` from an unpacked bundle. `job.settings` is the manifest, and
    # `job.inputs["fits"]` its fits. The figures and the page are then made by the study's `ReportSpec`.
    reproduce: Callable[[Job], None]
    # Of a bundle at analysis version 1, the tables and the methods' predictions that this release computes alike.
    version_1_tables: tuple[str, ...] = ()
    version_1_methods: tuple[str, ...] = ()
    # Whether the paths of the fits contain subjects' names. The manifest then lists no fits.
    has_subject_fits: bool = False

    def allows_column(self, name: str) -> bool:
        """Return whether a column called `name` may be in the bundle."""
        patterns = (*INPUT_COLUMNS, *METRIC_COLUMNS, *FOLD_COLUMNS, *self.columns)
        return re.fullmatch("|".join(patterns), name) is not None

    def select_columns(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return `table` with only the allowed columns."""
        return table[[name for name in table if self.allows_column(name)]]
