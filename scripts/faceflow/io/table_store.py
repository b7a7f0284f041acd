"""Several tables in one HDF5 file, each as a group with one data set for each column."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from faceflow import storage


def save_tables(path: Path, tree: dict[str, Any]) -> None:
    """Write the DataFrames in `tree` as groups, and its other values as JSON attributes."""
    stored_tree = {
        key: _convert_to_arrays(value) if isinstance(value, pd.DataFrame) else value for key, value in tree.items()
    }
    storage.save_tree(path, stored_tree)


def load_tables(path: Path) -> dict[str, Any]:
    """Return the tree that `save_tables` wrote."""
    stored_tree = storage.load_tree(path)
    return {key: pd.DataFrame(value) if isinstance(value, dict) else value for key, value in stored_tree.items()}


def create_typed_table(rows: Any, **column_dtypes: Any) -> pd.DataFrame:
    """Return `rows` as a table whose columns have `column_dtypes`, even if there is no row."""
    return pd.DataFrame(rows, columns=list(column_dtypes)).astype(column_dtypes)


def _convert_to_arrays(table: pd.DataFrame) -> dict[str, np.ndarray]:
    """Return each column as a numeric or a string array."""
    return {
        name: column.to_numpy() if pd.api.types.is_numeric_dtype(column) else np.array(column.tolist(), str)
        for name, column in table.items()
    }
