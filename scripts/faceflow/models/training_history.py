"""The table of the networks' per-epoch metrics, training.tsv."""

from typing import Any

import pandas as pd

LEADING_COLUMNS = ["network", "fold", "epoch", "kept"]


def build_training_table(fits: list[dict[str, Any]]) -> pd.DataFrame:
    """Concatenate the `training` rows of each fold in `fits`. The table has a header even if there are no rows."""
    table = pd.DataFrame([row for fit in fits for row in fit.get("training", [])])
    return table.reindex(columns=[*LEADING_COLUMNS, *table.columns.difference(LEADING_COLUMNS)])
