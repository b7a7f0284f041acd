"""Compare the tables that were reproduced from a bundle with the expected ones that it contains."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from faceflow.analysis.bundle_policy import BundlePolicy
from faceflow.bundles.versions import select_comparable
from faceflow.report.tables import read_table

# Floating-point sums differ slightly between processors.
RELATIVE_TOLERANCE = 1e-3
ABSOLUTE_TOLERANCE = 1e-4


def find_differences(expected_directory: Path, results_directory: Path) -> dict[str, str]:
    """Return, by each expected table's relative path, how the reproduced table differs, or "" if it matches."""
    names = sorted(path.relative_to(expected_directory).as_posix() for path in expected_directory.rglob("*.tsv"))
    differences = {}
    for name in names:
        if (results_directory / name).exists():
            expected_table = read_table(expected_directory / name)
            differences[name] = _compare_tables(expected_table, read_table(results_directory / name))
        else:
            differences[name] = "it was not written"
    return differences


def find_version_1_differences(
    expected_directory: Path, results_directory: Path, policy: BundlePolicy[Any]
) -> dict[str, str]:
    """Return `find_differences` for the rows and columns of a version 1 bundle that this release computes alike."""
    differences = {}
    for name in policy.tables:
        file_name = f"{name}.tsv"
        stored_table = policy.select_columns(read_table(expected_directory / file_name))
        expected_table = select_comparable(name, stored_table, policy)
        if expected_table is not None and len(expected_table):
            actual_table = select_comparable(name, read_table(results_directory / file_name), policy)
            differences[file_name] = _compare_tables(expected_table, actual_table)
    return differences


def _compare_tables(expected: pd.DataFrame, actual: pd.DataFrame) -> str:
    """Return a description of the columns of `expected` that differ in `actual`, or "" if none does."""
    if len(actual) != len(expected) or not set(expected) <= set(actual):
        return "its rows or columns are not the same"
    differences = (_compare_columns(expected[name], actual[name]) for name in expected)
    return "; ".join(filter(None, differences))


def _compare_columns(expected: pd.Series, actual: pd.Series) -> str:
    magnitude_note = ""
    if pd.api.types.is_numeric_dtype(expected) and pd.api.types.is_numeric_dtype(actual):
        expected_values = expected.to_numpy(float)
        actual_values = actual.to_numpy(float)
        differs = ~np.isclose(expected_values, actual_values, RELATIVE_TOLERANCE, ABSOLUTE_TOLERANCE, equal_nan=True)
        absolute_errors = np.abs(expected_values[differs] - actual_values[differs])
        magnitude_note = f" by up to {np.nan_to_num(absolute_errors).max(initial=0):.2g}"
    else:
        differs = expected.fillna("") != actual.fillna("")
    if not differs.any():
        return ""
    return f"{expected.name} differs in {differs.sum():,} of {len(expected):,} rows{magnitude_note}"
