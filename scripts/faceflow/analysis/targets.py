"""Parsing of the target column of a sample sheet or a feature table."""

import pandas as pd

from faceflow.io.sample_sheets import read_required_labels
from faceflow.io.tables import Table


def read_target_column(table: Table, column: str, is_classification: bool) -> pd.Series:
    """Return the labels or the scores in `column`. A missing value adds an error to `table`."""
    if is_classification:
        return read_required_labels(table, column)
    scores = table.read_numbers(column)
    table.add_error(f"{column} must be a number", scores.isna())
    return scores
