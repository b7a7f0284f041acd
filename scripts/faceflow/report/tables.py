"""Result tables as TSV files that are safe to open in a spreadsheet."""

import re
import zlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from faceflow.errors import CorruptFileError
from faceflow.storage import compute_crc32, write_atomically, write_text

# A spreadsheet would evaluate a cell that begins like this. A leading apostrophe keeps it as text.
FORMULA_PATTERN = r"(?!-\d+(?:\.\d+)?$)['=+\-@]"
# These are read as text, even where a cell looks like a number or a missing value.
TEXT_COLUMNS = (
    "channel",
    "feature",
    "group",
    "id",
    "item",
    "label",
    "manipulation",
    "note",
    "question",
    "rater",
    "recording",
    "scene",
    "session",
    "sha256",
    "source_subject",
    "subject",
    "subset",
    "true",
    "unseen",
    "what",
    "why",
    "withheld_from",
)
# `predicted` is a class's name in a table with one of these columns, and a number or a boolean in any other.
CLASS_COLUMNS = ("label", "true", "group")
MISSING = "n/a"


@dataclass(frozen=True)
class ResultTables:
    """The tables in a study's results directory."""

    directory: Path

    def load_table(self, name: str) -> pd.DataFrame:
        """Return `<name>.tsv`."""
        return read_table(self.directory / f"{name}.tsv")

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """metrics.tsv."""
        return self.load_table("metrics")


def write_table(path: Path, table: pd.DataFrame | Iterable[pd.DataFrame], simulated: bool) -> None:
    """Write `table`, which may be an iterable of chunks. With `simulated`, add a column of that name.

    If the directory has a `work/`, as a study's does, the table's checksum and header are recorded there.
    """
    chunks = [table] if isinstance(table, pd.DataFrame) else table
    with write_atomically(path) as partial_path, partial_path.open("w", encoding="utf-8", newline="") as file:
        for chunk_index, chunk in enumerate(chunks):
            marked_chunk = chunk.assign(simulated=True) if simulated else chunk
            file.write(_format_table(marked_chunk, has_header=chunk_index == 0))
    if (path.parent / "work").is_dir():
        with path.open(encoding="utf-8") as file:
            header = file.readline()
        write_text(_get_checksum_path(path), f"{compute_crc32(path)}\n{header}")


def write_tables(paths: Iterable[Path], tables: Mapping[str, Any], simulated: bool) -> None:
    """Write to each of `paths` the table whose key in `tables` is that path's stem."""
    for path in paths:
        write_table(path, tables[path.stem], simulated)


def read_table(path: Path) -> pd.DataFrame:
    """Return the table that `write_table` wrote, without any column that a user has added since."""
    checksum_path = _get_checksum_path(path)
    has_checksum = checksum_path.exists()
    checksum_record = checksum_path.read_text("utf-8", "replace") if has_checksum else ""
    expected_checksum, _, header = checksum_record.partition("\n")
    if has_checksum and expected_checksum != compute_crc32(path):
        table = _read_extended_table(path, header.rstrip("\n").split("\t"), expected_checksum)
    else:
        columns = list(pd.read_csv(path, sep="\t", nrows=0).columns)
        table = _parse_table(path, columns, [MISSING])
    return table.drop(columns="simulated", errors="ignore")


def _read_extended_table(path: Path, columns: list[str], expected_checksum: str) -> pd.DataFrame:
    """Return `columns` of a table that another program has saved again, if their values are unchanged."""
    with suppress(ValueError):  # it cannot be parsed, or lacks one of the columns
        table = _parse_table(path, columns, [MISSING, "", "NA"])
        checksum = zlib.crc32(_format_table(table, has_header=True).encode())
        if f"{checksum:08x}" == expected_checksum:
            return table
    raise CorruptFileError(path, "it has changed since it was written")


def _format_table(table: pd.DataFrame, has_header: bool) -> str:
    escaped_table = table.copy()
    for name in table:
        if not pd.api.types.is_numeric_dtype(table[name]):
            escaped_table[name] = _replace_in_text_cells(table[name], f"^(?={FORMULA_PATTERN})", "'")
    return str(escaped_table.to_csv(sep="\t", na_rep=MISSING, float_format="%.6g", header=has_header, index=False))


def _parse_table(path: Path, columns: list[str], missing_values: list[str]) -> pd.DataFrame:
    text_columns = set(TEXT_COLUMNS)
    if set(columns) & set(CLASS_COLUMNS):
        text_columns.add("predicted")
    table = pd.read_csv(
        path,
        sep="\t",
        usecols=columns,
        dtype=dict.fromkeys(text_columns, str),
        keep_default_na=False,
        na_values={name: missing_values for name in columns if name not in text_columns},
        encoding_errors="replace",  # in an added column
    )[columns]
    for name in columns:
        if name in text_columns or table[name].dtype == "str":
            table[name] = _replace_in_text_cells(table[name], "^'", "")
    return table


def _get_checksum_path(table_path: Path) -> Path:
    """Return the file that records the checksum and the header of a study's table."""
    return table_path.parent / "work" / "checksums" / f"{table_path.name}.crc32"


def _replace_in_text_cells(cells: pd.Series, pattern: str, replacement: str) -> pd.Series:
    """Return `cells` with `pattern` replaced in those that are text."""
    texts = (cell for cell in cells.dropna().unique() if isinstance(cell, str))
    replacements = {text: re.sub(pattern, replacement, text) for text in texts if re.match(pattern, text)}
    if not replacements:
        return cells
    return cells.map(lambda cell: replacements.get(cell, cell))
