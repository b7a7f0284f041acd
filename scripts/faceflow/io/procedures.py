"""Merge the columns of a log in which each procedure, routine or block writes one quantity to a separate column."""

from collections.abc import Mapping, Sequence

import pandas as pd

from faceflow.io.tables import Table


def select_disjoint_masks(masks: Mapping[str, pd.Series]) -> list[str]:
    """Return the names of `masks` that share no row, taking those with the most rows first. Empty ones are omitted."""
    selected_names: list[str] = []
    is_covered = False
    for name in sorted(masks, key=lambda name: -masks[name].sum()):
        if masks[name].any() and not (masks[name] & is_covered).any():
            selected_names.append(name)
            is_covered = masks[name] | is_covered
    return selected_names


def has_overlapping_rows(table: Table, columns: Sequence[str]) -> bool:
    """Return whether any row has a value in more than one of `columns`."""
    is_filled = pd.DataFrame({column: table.read_labels(column) != "" for column in columns})
    return bool((is_filled.sum(axis=1) > 1).any())


def merge_columns(table: Table, columns: Sequence[str], name: str) -> None:
    """Set the column `name` to each row's first value in `columns`. Columns that the table lacks count as empty."""
    merged_cells = table.get_text(columns[0])
    is_filled = table.read_labels(columns[0]) != ""
    for column in columns[1:]:
        is_used = ~is_filled & (table.read_labels(column) != "")
        merged_cells = merged_cells.mask(is_used, table.get_text(column))
        is_filled |= is_used
    table.set_column(name, merged_cells)
