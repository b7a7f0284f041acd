"""Hash the source code that a job runs, so that it runs again when that code changes.

Comments and docstrings are not part of the hash. Tracking and flow have explicit versions instead.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields, is_dataclass
from functools import cache, partial
from pathlib import Path
from types import FunctionType
from typing import Any

from faceflow.paths import WORKFLOW_DIRECTORY

SCRIPTS_DIRECTORY = WORKFLOW_DIRECTORY / "scripts"
HASH_LENGTH = 16
# Regular expressions are used because `ast` takes ten times as long, on every run of the planner.
IMPORT_PATTERN = re.compile(r"^from (faceflow[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
# The group matches string literals, which are kept even if they contain `#`.
COMMENT_PATTERN = re.compile(
    r"""\n *\"\"\"(?s:.*?)\"\"\"|("(?:""(?s:.*?)""|(?:[^"\\\n]|\\.)*)"|'(?:[^'\\\n]|\\.)*')|#.*""",
)


def compute_source_hash(*entries: Any) -> str:
    """Return a hash of `entries` and of every faceflow module that they import at module level, recursively.

    An entry is a path relative to scripts/, or a function. A function stands for its module, the modules that its
    body imports, and the functions that are bound into it by `functools.partial`.
    """
    paths = [SCRIPTS_DIRECTORY / entry for entry in entries if isinstance(entry, str)]
    paths += _find_function_sources(entries, visited_ids=set())
    return _hash_import_closure(frozenset(paths))


def _find_function_sources(value: Any, visited_ids: set[int]) -> Iterator[Path]:
    """Yield the source files of every function in `value`, which may be a function or contain functions."""
    if id(value) in visited_ids:
        return
    visited_ids.add(id(value))
    children: Iterable[Any] = ()
    if isinstance(value, FunctionType):
        names = value.__code__.co_names
        yield Path(value.__code__.co_filename)
        for module_name in names:
            if module_name.startswith("faceflow."):
                yield from _resolve_import(module_name, names)
        global_values = (value.__globals__.get(name) for name in names)
        children = [child for child in global_values if isinstance(child, FunctionType | partial)]
    elif isinstance(value, partial):
        children = (value.func, *value.args, *value.keywords.values())
    elif isinstance(value, Mapping):
        children = value.values()
    elif isinstance(value, tuple | list):
        children = value
    elif is_dataclass(value) and not isinstance(value, type):
        children = [getattr(value, field.name) for field in fields(value)]
    for child in children:
        yield from _find_function_sources(child, visited_ids)


def _resolve_import(module_name: str, imported_names: Iterable[str]) -> list[Path]:
    """Return the source files that `from <module_name> import <imported_names>` executes."""
    path = SCRIPTS_DIRECTORY / module_name.replace(".", "/")
    if not path.is_dir():
        return [path.with_suffix(".py")]
    submodule_paths = (path / f"{name}.py" for name in imported_names)
    return [path / "__init__.py", *filter(Path.is_file, submodule_paths)]


@cache
def _hash_import_closure(entry_paths: frozenset[Path]) -> str:
    file_hashes: dict[Path, bytes] = {}
    pending_paths = list(entry_paths)
    while pending_paths:
        path = pending_paths.pop()
        if path not in file_hashes:
            file_hashes[path], imported_paths = _scan_source_file(path)
            pending_paths += imported_paths
    # A set, because a wheel has each module twice: as the library, and beside the scripts.
    return hashlib.sha256(b"".join(sorted(set(file_hashes.values())))).hexdigest()[:HASH_LENGTH]


@cache
def _scan_source_file(path: Path) -> tuple[bytes, list[Path]]:
    """Return the hash of a file's code, and the faceflow modules that it imports at module level."""
    source = path.read_text("utf-8")
    imported_paths = []
    if path.suffix == ".py":
        source = strip_comments(source)
        for module_name, names in IMPORT_PATTERN.findall(source):
            imported_paths += _resolve_import(module_name, re.findall(r"\w+", names))
    return hashlib.sha256(source.encode()).digest(), imported_paths


def strip_comments(source: str) -> str:
    """Return Python `source` without comments, docstrings, blank lines and trailing spaces."""
    lines = "".join(filter(None, COMMENT_PATTERN.split(f"\n{source}"))).splitlines()
    return "\n".join(filter(None, map(str.rstrip, lines)))
