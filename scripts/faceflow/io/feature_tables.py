"""Read a table of precomputed features, which has one row for each clip."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from faceflow.errors import format_error
from faceflow.io.duplicate_rows import find_copied_rows
from faceflow.io.identifiers import find_identifier_values, is_identifier_name
from faceflow.io.sample_sheets import check_filled
from faceflow.io.subjects import MAX_LISTED_SUBJECTS, check_subjects, read_subjects
from faceflow.io.tables import MISSING_CATEGORIES, Table, normalize_key, normalize_keyword, read_table

MAX_FEATURES = 2000
MAX_FEATURE_VALUE = 1e12
_TEXT_KEYS = ("id", "subject", "recording", "simulated")


@dataclass(frozen=True)
class FeatureTable:
    """The columns of a feature table, by their role. Errors are recorded in `table`."""

    table: Table
    rows: pd.DataFrame  # `id`, `subject`, `simulated` and `row`
    features: pd.DataFrame
    identifiers: pd.DataFrame  # the numeric columns that count or identify rows
    identifier_reasons: dict[str, str]  # by the name of each of those
    non_numeric_columns: list[str]


def read_feature_table(
    path: Path, target: str, required_columns: tuple[str, ...], keep_columns: Sequence[str] = ()
) -> FeatureTable:
    """Read a table whose numeric columns are features, except `target` and identifiers not in `keep_columns`."""
    text_keys = (*_TEXT_KEYS, normalize_key(target))

    def is_known_key(key: str) -> bool:
        # New clips need no column of a known name, so their header is the first row with the most names.
        return key in text_keys or (not required_columns and not key.isdecimal())

    table = read_table(path, is_known_key, "named columns", set, text_keys, exact_names=True)
    for name in required_columns:
        if name not in table:
            table.add_error(f"there is no {name} column")
    table.raise_errors()
    column_keys = {name: key for key, name in table.header.items() if key not in text_keys}
    if len(column_keys) > MAX_FEATURES:
        table.add_error(f"the table has {len(column_keys):,} columns of features, and the limit is {MAX_FEATURES:,}")
        table.raise_errors()
    numeric_keys = {name: key for name, key in column_keys.items() if table.has_numbers(key)}
    non_numeric_columns = [name for name in column_keys if name not in numeric_keys]
    if not numeric_keys:
        table.add_error("the table has no column of numbers")

    rows = _read_rows(table, "subject" in required_columns)
    values, reasons = _read_columns(table, numeric_keys, keep_columns, rows["subject"], table.read_labels(target))
    features = values.drop(columns=list(reasons))
    is_too_large = (features.abs() > MAX_FEATURE_VALUE).any(axis=1)
    table.add_error("a value is too large to be a measure of the face", is_too_large)
    return FeatureTable(table, rows, features, values[list(reasons)], reasons, non_numeric_columns)


def find_repeated_rows(feature_table: FeatureTable, targets: pd.Series) -> dict[int, int]:
    """Map the number of each row that repeats an earlier one, with its subject and target, to the earlier row's.

    Record an error for copied features under different subjects or targets, where no row can be trusted.
    """
    table = feature_table.table
    subjects = feature_table.rows["subject"]
    original_rows: dict[int, int] = {}
    for indices in find_copied_rows(feature_table.features.to_numpy(), subjects.to_numpy()):
        row_numbers = subjects.index[indices].tolist()
        subject_ids = subjects.iloc[indices].unique()
        if len(subject_ids) > 1:
            conflict = f"the subjects {' and '.join(subject_ids[:MAX_LISTED_SUBJECTS])}"
        elif targets.iloc[indices].nunique() != 1:
            conflict = "different labels"
        else:
            original_rows |= dict.fromkeys(row_numbers[1:], row_numbers[0])
            continue
        message = f"identical features under {conflict}: the same recording is listed twice; keep the right row"
        table.errors.append(format_error(table.path, message, row_numbers))
    return original_rows


def _read_rows(table: Table, requires_subject: bool) -> pd.DataFrame:
    rows = pd.DataFrame({"subject": read_subjects(table), "row": table.cells.index})
    if requires_subject:
        check_filled(table, "subject", rows["subject"])
    check_subjects(table, rows["subject"])
    ids = table.read_labels("id", MISSING_CATEGORIES)
    rows["id"] = ids.where(ids != "", "row-" + rows["row"].astype(str))
    rows["simulated"] = table.read_flags("simulated")
    return rows


def _read_columns(
    table: Table, keys_by_name: dict[str, str], keep_columns: Sequence[str], subjects: pd.Series, labels: pd.Series
) -> tuple[pd.DataFrame, dict[str, str]]:
    """Return the values of the columns in `keys_by_name`, and the reason for each identifier among them."""
    present_keys = set(map(normalize_key, keys_by_name))
    for name in keep_columns:
        if normalize_key(name) not in present_keys:
            table.add_error(f"keep_columns names {name}, but there is no such column of numbers")
    kept_keys = set(map(normalize_key, keep_columns))
    candidate_names = [name for name in keys_by_name if normalize_key(name) not in kept_keys]
    reasons = dict.fromkeys(filter(is_identifier_name, candidate_names), "it is named like one")

    # An identifier may hold text such as 12b, which is an error only in a feature.
    unchecked_table = replace(table, errors=[])
    columns = {}
    for name, key in keys_by_name.items():
        source_table = unchecked_table if name in reasons else table
        columns[name] = source_table.read_numbers(key)
    values = pd.DataFrame(columns, table.cells.index)
    undecided_names = [name for name in candidate_names if name not in reasons]
    reasons |= find_identifier_values(values[undecided_names], subjects, labels.map(normalize_keyword))
    return values, reasons
