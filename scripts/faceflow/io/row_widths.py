"""Detect rows whose values a surplus or missing cell has moved into other columns."""

import csv
from collections.abc import Iterator
from itertools import chain

import pandas as pd

# In a typed table, irregular rows that are rarer than this are errors, and not the author's convention.
MAX_ACCIDENTAL_FRACTION = 0.05


def count_cells(lines: Iterator[str], separator: str) -> Iterator[tuple[int, int]]:
    """Yield each record's number of cells, and that number without its trailing empty cells."""
    padding = f"{separator} \t\r\n"
    for line in lines:
        if '"' in line:
            cells = next(csv.reader(chain([line], lines), delimiter=separator, skipinitialspace=True))
            filled_width = len(cells)
            while filled_width and not cells[filled_width - 1].strip():
                filled_width -= 1
            yield len(cells), filled_width
        else:  # several times faster than the csv module on a wide export
            width = line.count(separator) + 1
            content_length = len(line.rstrip(padding))
            filled_width = width - line.count(separator, content_length) if content_length else 0
            yield width, filled_width


def find_shifted_rows(widths: pd.DataFrame, header_width: int, is_strict: bool) -> tuple[pd.Index, pd.Index]:
    """Return the rows with too many cells and those with too few, from the columns `width` and `filled_width`.

    Users and editors omit or add trailing separators, which moves no value. Unless `is_strict`, an unusual width
    therefore counts only where the other rows show that the file is written regularly. A row with at most half of
    the cells is a lost frame or a footer.
    """
    rows = widths[(widths["filled_width"] > 0) & (widths["width"] > header_width / 2)]
    median_width = rows["width"].quantile(0.5, interpolation="higher")
    is_long = rows["width"] > max(header_width, median_width)
    is_short = rows["width"] < min(header_width, median_width)
    irregular_count = (is_long | is_short).sum()
    padded_count = ((rows["width"] == median_width) & (rows["filled_width"] < median_width)).sum()
    is_regular = is_strict or irregular_count < padded_count or irregular_count <= MAX_ACCIDENTAL_FRACTION * len(rows)
    has_surplus_value = rows["filled_width"] > header_width
    return rows.index[has_surplus_value | (is_long & is_regular)], rows.index[is_short & is_regular]
