"""The `Table` type and the one reader of input tables, however a spreadsheet or a logger saved them."""

import csv
import io
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from faceflow.errors import InputError, format_error
from faceflow.io import files
from faceflow.io.row_widths import count_cells, find_shifted_rows

MAX_HEADER_ROW = 40
MAX_LISTED_LABELS = 10
MAX_QUOTED_LENGTH = 60
SEPARATORS = ",;\t|"
# As BIDS, R, pandas, Excel, SPSS, SAS, E-Prime, JavaScript and C's printf write a missing value.
MISSING_VALUES = {
    *("", ".", "n/a", "n.a.", "na", "<na>", "nan", "none", "null", "undefined", "#n/a", "#null!"),
    *("-nan", "nan(ind)", "-nan(ind)", "1.#ind", "-1.#ind", "1.#qnan", "-1.#qnan"),
}
# `none` can name a class, and a spreadsheet's error value cannot.
MISSING_CATEGORIES = (MISSING_VALUES - {"none"}) | {"#ref!", "#value!", "#name?", "#div/0!", "#num!"}
BOOLEANS = dict.fromkeys(("true", "yes", "y", "1"), True) | dict.fromkeys(("false", "no", "n", "0"), False)
# U+2212 or a dash that is the sign of a number or of its exponent, or that stands alone.
_MINUS_SIGN = re.compile(r"(?:^|(?<=\d[eE]))[\u2010-\u2015\u2212](?=[\d.,]|$)")
_DIGIT_BOUNDARY = re.compile(r"(?<=\d)[\W_]+(?=\d)")
_THOUSANDS_PATTERN = r"-?[1-9]\d{0,2},\d{3}"

csv.field_size_limit(files.HEAD_BYTES)  # jsPsych can put a whole sound or image into one cell


def normalize_key(name: str) -> str:
    """Return the key of a column: `name` without case, spaces and punctuation, so `Trial Type` finds `trial_type`.

    Two numbers stay apart: `dist_1_12` is not `dist_11_2`.
    """
    parts = _DIGIT_BOUNDARY.split(unicodedata.normalize("NFKC", name).casefold())
    return "_".join("".join(filter(str.isalnum, part)) for part in parts)


def normalize_keyword(label: object) -> str:
    """Return `label` without case, surplus spaces and a closing full stop."""
    return _normalize_cell(str(label)).casefold().removesuffix(".")


@dataclass
class Table:
    """A table's cells, indexed by their row number in the file. Methods accept any spelling of a column's name.

    A `read_*` method appends a message to `errors` for invalid cells, so that all of them are reported together.
    """

    path: Path
    header: dict[str, str]  # from the key of every column to its name as written
    cells: pd.DataFrame  # the columns that were read, by key
    decimal_comma: bool = False  # whether the file shows that its commas mark decimals
    duplicate_keys: set[str] = field(default_factory=set)  # keys that several columns have
    errors: list[str] = field(default_factory=list)
    unnamed_count: int = 0  # of the columns before the last named one, such as R's row names

    def __contains__(self, name: str) -> bool:
        return self._get_key(name) in self.cells

    def find_similar_column(self, name: str, known_keys: set[str], min_similarity: float) -> str:
        """Return the column whose name is most similar to `name`, except those of `known_keys`, or "" if none is."""
        matches = get_close_matches(normalize_key(name), set(self.header) - known_keys, n=1, cutoff=min_similarity)
        return self.header[matches[0]] if matches else ""

    def add_error(self, message: str, row_mask: pd.Series | None = None) -> None:
        """Record an error of the file, or of the rows in which `row_mask` is true if there are any."""
        if row_mask is None:
            self.errors.append(format_error(self.path, message))
        elif row_mask.any():
            self.errors.append(format_error(self.path, message, row_mask.index[row_mask]))

    def raise_errors(self) -> None:
        """Raise an InputError with all recorded errors, if there are any."""
        if self.errors:
            raise InputError(*self.errors)

    def get_text(self, name: str) -> pd.Series:
        """Return the cells of column `name` as stripped text. A column that the file lacks is empty."""
        if name not in self:
            return pd.Series("", self.cells.index, dtype=str)
        column = self._get_column(name)
        if pd.api.types.is_numeric_dtype(column):  # pandas deprecates filling a numeric column with text
            column = column.astype(object)
        return column.fillna("").astype(str).str.strip()

    def read_labels(self, name: str, missing_values: set[str] = MISSING_VALUES) -> pd.Series:
        """Return the cells as normalized text, with "" for `missing_values` and with 3.0 as 3."""
        text = self.get_text(name)
        labels = {}
        for cell in text.unique():
            label = _normalize_cell(cell)
            labels[cell] = "" if label.casefold() in missing_values else label
        return text.map(labels)

    def read_choices(self, name: str, value_map: Mapping[str, object], advice: str) -> pd.Series:
        """Return each cell's value in `value_map`, whose keys are normalized keywords, or None if it has none.

        A cell that is neither missing nor in `value_map` is an error, whose message ends with `advice`.
        """
        labels = self.read_labels(name)
        keywords = {label: normalize_keyword(label) for label in labels.unique()}
        unknown_labels = [label for label, keyword in keywords.items() if label and keyword not in value_map]
        for label in unknown_labels[:MAX_LISTED_LABELS]:
            column_name = self.header[self._get_key(name)]
            self.add_error(f"unknown {column_name} {label[:MAX_QUOTED_LENGTH]!r}; {advice}", labels == label)
        return pd.Series([value_map.get(keywords[label]) for label in labels.tolist()], labels.index, dtype=object)

    def read_flags(self, name: str) -> pd.Series:
        """Return the cells as booleans, with False for a missing value."""
        return self.read_choices(name, BOOLEANS, "expected true or false").eq(True)

    def read_numbers(self, name: str) -> pd.Series:
        """Return the cells as floats, with NaN where they are missing. A cell that is no finite number is an error."""
        if name not in self:
            return pd.Series(np.nan, self.cells.index)
        column = self._get_column(name)
        column_name = self.header[self._get_key(name)]
        if pd.api.types.is_numeric_dtype(column):
            values = column.astype(float)
            is_invalid = np.isinf(values)
        else:
            labels = self.read_labels(name)
            self._check_commas(column_name, labels)
            values = _parse_numbers(labels)
            is_invalid = ~np.isfinite(values) & (labels != "")
        if is_invalid.any():
            first_invalid = str(column[is_invalid].iloc[0])[:MAX_QUOTED_LENGTH]
            self.add_error(f"{column_name} must be a number, not {first_invalid!r}", is_invalid)
            return values.mask(is_invalid)
        return values

    def read_matrix(self, names: Sequence[str]) -> np.ndarray:
        """Return the columns `names` as `read_numbers` does, in shape (row_count, len(names))."""
        matrix = np.empty((len(self.cells), len(names)))
        for index, name in enumerate(names):
            matrix[:, index] = self.read_numbers(name)
        return matrix

    def has_numbers(self, name: str) -> bool:
        """Return whether any cell of column `name` is a number."""
        return bool(self.parse_numbers(name).notna().any())

    def parse_numbers(self, name: str) -> pd.Series:
        """Return the cells as floats, with NaN and no recorded error where a cell is not a number."""
        if name in self:
            column = self.cells[self._get_key(name)]
            if pd.api.types.is_numeric_dtype(column):
                return column.astype(float)
        return _parse_numbers(self.read_labels(name))

    def set_column(self, name: str, values: pd.Series | str) -> None:
        """Add or replace the column `name`."""
        key = normalize_key(name)
        self.header.setdefault(key, name)
        self.cells = self.cells.assign(**{key: values})

    def _get_key(self, name: str) -> str:
        return name if name in self.header else normalize_key(name)

    def _get_column(self, name: str) -> pd.Series:
        key = self._get_key(name)
        if key in self.duplicate_keys:
            self.add_error(f"two columns are named {self.header[key]}; rename one")
        return self.cells[key]

    def _check_commas(self, column_name: str, labels: pd.Series) -> None:
        """Record an error if every comma in `labels` could be either a decimal mark or a thousands separator."""
        has_comma = labels.str.contains(",")
        if not self.decimal_comma and has_comma.any() and labels[has_comma].str.fullmatch(_THOUSANDS_PATTERN).all():
            example = labels[has_comma].iloc[0]
            message = f"the comma in {column_name} {example!r} may mark decimals or thousands; write a point or none"
            self.add_error(message, has_comma)


class _HeaderRow(NamedTuple):
    separator: str
    row_index: int  # from 0
    names: list[str]


def read_table(
    path: Path,
    is_known_key: Callable[[str], bool],
    expected_header: str,
    select_numeric_keys: Callable[[dict[str, str]], set[str]] | None = None,
    text_keys: tuple[str, ...] = (),
    allow_empty: bool = False,
    exact_names: bool = False,
    allow_truncated: bool = False,
) -> Table:
    """Read a CSV, TSV or xlsx file.

    Args:
        path: The file.
        is_known_key: The header is the row with the most keys that this function accepts.
        expected_header: What the header should hold, for the error message if there is none.
        select_numeric_keys: Selects from `Table.header` the only columns to read, which are then parsed as
            numbers. Without it, all columns are read as text.
        text_keys: Those of the selected columns that stay text.
        allow_empty: Accept a header with no rows below it.
        exact_names: Use the names of columns such as `x_0` and `X_0`, which would share a key, as their keys.
        allow_truncated: Drop a last row that ends before its last cell.
    """
    is_numeric = select_numeric_keys is not None
    head, encoding = files.read_head(path, files.MAX_EXPORT_BYTES if is_numeric else files.MAX_TEXT_BYTES)
    if not head.strip():
        raise InputError(format_error(path, "the file is empty"))
    try:
        separator, header_index, names = _find_header(path, head, is_known_key, expected_header)
        keys = _assign_exact_keys(names, text_keys) if exact_names else [normalize_key(name) for name in names]
        header = {key: names[keys.index(key)].strip() for key in keys if key}
        selected_keys = select_numeric_keys(header) if select_numeric_keys else set(header)
        column_indices = sorted(keys.index(key) for key in selected_keys)
        text_dtypes = {names[keys.index(key)]: str for key in text_keys if key in header}
        decimal_comma = _has_decimal_comma(head, separator)
        # Opened with universal newlines, since pandas miscounts the rows to skip where lines end in a bare CR.
        with (
            io.StringIO(head) if files.is_workbook(path) else path.open(encoding=encoding) as lines,
            warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning),
        ):
            cells = pd.read_csv(
                lines,
                sep=separator,
                decimal="," if decimal_comma else ".",
                skiprows=header_index,
                header=0,
                usecols=column_indices,
                index_col=False,
                nrows=files.MAX_ROWS + 1,
                dtype=text_dtypes if is_numeric else str,
                keep_default_na=is_numeric and not text_keys,
                na_values=[""],
                skip_blank_lines=False,
                skipinitialspace=True,
            )
            if len(cells) > files.MAX_ROWS:
                raise InputError(format_error(path, f"the file has more than the limit of {files.MAX_ROWS:,} rows"))
            lines.seek(0)
            widths = pd.DataFrame(count_cells(lines, separator), columns=["width", "filled_width"])
    except (csv.Error, ValueError) as error:
        raise InputError(format_error(path, f"it is not a regular table ({str(error).strip()})")) from error

    # Rows are numbered from 1, as in a spreadsheet.
    cells.columns = [keys[index] for index in column_indices]
    cells.index += header_index + 2
    widths.index += 1
    cells = cells.drop(_find_blank_rows(cells))
    if cells.empty and not allow_empty:
        raise InputError(format_error(path, "there are no rows below the header"))
    if allow_truncated and len(cells) > 1 and _is_last_row_truncated(path, widths):
        cells = cells.drop(widths.index[-1], errors="ignore")
        widths = widths.iloc[:-1]
    _check_widths(path, widths.iloc[header_index + 1 :], len(names), is_strict=is_numeric)
    duplicate_keys = {key for key in selected_keys if keys.count(key) > 1}
    return Table(path, header, cells, decimal_comma, duplicate_keys, unnamed_count=_count_unnamed_columns(keys))


def _normalize_cell(cell: str) -> str:
    """Return `cell` in NFKC form, with single spaces, an ASCII minus sign, and no `.0` after an integer."""
    words = unicodedata.normalize("NFKC", cell).replace("\0", " ").split()
    return re.sub(r"^(-?\d+)\.0+$", r"\1", _MINUS_SIGN.sub("-", " ".join(words)))


def _parse_numbers(labels: pd.Series) -> pd.Series:
    return pd.to_numeric(labels.astype(str).str.replace(",", "."), errors="coerce").astype(float)


def _find_header(path: Path, head: str, is_known_key: Callable[[str], bool], expected_header: str) -> _HeaderRow:
    """Return the row of `head` with the most known keys, under any separator. Ties go to the row with more names."""
    best_header = None
    best_score = (0, 0, 0)
    # A table with one column has no separator, so the comma is always tried.
    separators = [separator for separator in SEPARATORS if separator == "," or separator in head]
    for separator in separators:
        rows = csv.reader(io.StringIO(head, newline=None), delimiter=separator, skipinitialspace=True)
        for row_index, row in enumerate(islice(rows, MAX_HEADER_ROW)):
            keys = [normalize_key(cell) for cell in row if any(map(str.isalpha, cell[:20]))]
            numeric_names = [cell for cell in row if cell.isdecimal()]
            known_count = sum(map(is_known_key, keys + numeric_names))
            score = (known_count, len(keys), len(row))
            if known_count and score > best_score:
                best_header = _HeaderRow(separator, row_index, row)
                best_score = score
    if best_header is None:
        first_line = " ".join(head.strip().splitlines()[0].split())[:100]
        source = "its first sheet, the only one read," if files.is_workbook(path) else "the file"
        raise InputError(format_error(path, f"no header with {expected_header}; {source} begins {first_line!r}"))
    return best_header


def _has_decimal_comma(head: str, separator: str) -> bool:
    """Return whether `head` shows that commas mark decimals."""
    if separator == ",":
        return False
    # Semicolons go with decimal commas, and no number with a thousands comma starts with 0.
    pattern = r"\d,\d" if separator == ";" else r"[\s|-]0,\d"
    return re.search(pattern, head) is not None


def _assign_exact_keys(names: list[str], text_keys: tuple[str, ...]) -> list[str]:
    """Return each column's key, or its name where another column has that key and it is not in `text_keys`."""
    keys = [normalize_key(name) for name in names]
    ambiguous_keys = {key for key, count in Counter(keys).items() if count > 1} - {"", *text_keys}
    return [name.strip() if key in ambiguous_keys else key for name, key in zip(names, keys, strict=True)]


def _count_unnamed_columns(keys: list[str]) -> int:
    """Return the number of empty keys before the last non-empty one."""
    last_named_index = max((index for index, key in enumerate(keys) if key), default=0)
    return keys[:last_named_index].count("")


def _find_blank_rows(cells: pd.DataFrame) -> pd.Index:
    """Return the rows in which every cell is empty. It stops at the first column that leaves no candidate."""
    blank_rows = cells.index
    for key in cells:
        column = cells.loc[blank_rows, key]
        if pd.api.types.is_numeric_dtype(column):
            blank_rows = blank_rows[column.isna()]
        else:
            blank_rows = blank_rows[column.fillna("").astype(str).str.strip() == ""]
        if blank_rows.empty:
            break
    return blank_rows


def _is_last_row_truncated(path: Path, widths: pd.DataFrame) -> bool:
    is_short = widths["width"].iloc[-1] < widths["width"].iloc[-2]
    return bool(is_short) and not files.is_workbook(path) and files.is_last_line_unterminated(path)


def _check_widths(path: Path, widths: pd.DataFrame, header_width: int, is_strict: bool) -> None:
    """Raise an InputError for the rows in which a surplus or missing cell has moved the later values."""
    if files.is_workbook(path):  # its cells have addresses, so only a value beyond the header is an error
        widths = widths.assign(width=header_width)
    long_rows, short_rows = find_shifted_rows(widths, header_width, is_strict)
    rows_by_message = {
        "more cells than the header has names; quote a cell that holds a separator": long_rows,
        "fewer cells than the other rows; write a separator for each empty cell, or delete the row": short_rows,
    }
    errors = [format_error(path, message, rows) for message, rows in rows_by_message.items() if len(rows)]
    if errors:
        raise InputError(*errors)
