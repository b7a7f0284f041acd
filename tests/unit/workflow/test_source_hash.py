"""Test that the source hash follows code, and ignores comments and docstrings."""

import ast
from functools import partial

import pytest

from faceflow.workflow import source_hash
from faceflow.workflow.source_hash import SCRIPTS_DIRECTORY, compute_source_hash, strip_comments

SOURCES = {
    "job.py": '"""A job."""\n\nfrom faceflow.library import (\n    colors,\n)\n',
    "faceflow/library/__init__.py": "",
    "faceflow/library/colors.py": 'from faceflow.library.units import SCALE\n\nRED = "#f00"  # pure\n',
    "faceflow/library/units.py": 'def scale():\n    """Return the scale."""\n    return 1\n',
    "faceflow/library/unused.py": "VALUE = 1\n",
}


def import_units():
    from faceflow.library.units import scale

    return scale()


@pytest.fixture
def hash_edited_sources(tmp_path, monkeypatch):
    """Return a function that hashes `entry` after replacing `old_text` by `new_text` in SOURCES."""

    def hash_sources(entry, old_text="", new_text=""):
        directory = tmp_path / str(len(list(tmp_path.iterdir())))
        for name, source in SOURCES.items():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            (directory / name).write_text(source.replace(old_text, new_text))
        monkeypatch.setattr(source_hash, "SCRIPTS_DIRECTORY", directory)
        return compute_source_hash(entry)

    return hash_sources


@pytest.mark.parametrize(
    ("old_text", "new_text", "should_change"),
    [
        ("# pure", "# edited\n\n# and added", False),
        ("Return the scale.", "Return the\n\n    factor.", False),
        ("A job.", "Another job.", False),
        ("VALUE = 1", "VALUE = 2", False),
        ("#f00", "#f01", True),
        ("return 1", "return 2", True),
    ],
)
def test_hash_changes_only_with_imported_code(hash_edited_sources, old_text, new_text, should_change):
    has_changed = hash_edited_sources("job.py") != hash_edited_sources("job.py", old_text, new_text)
    assert has_changed == should_change


def test_hash_follows_imports_inside_a_bound_function(tmp_path, monkeypatch):
    hashes = []
    for version in ("1", "2"):
        module_path = tmp_path / version / "faceflow/library/units.py"
        module_path.parent.mkdir(parents=True)
        module_path.write_text(f"SCALE = {version}\n")
        (tmp_path / version / "faceflow/workflow").mkdir()
        for name in ("__init__", "source_hash"):  # this test module imports them
            (tmp_path / version / f"faceflow/workflow/{name}.py").touch()
        monkeypatch.setattr(source_hash, "SCRIPTS_DIRECTORY", tmp_path / version)
        hashes.append(compute_source_hash(partial(print, {"functions": (import_units,)})))
    assert hashes[0] != hashes[1]


def list_code_nodes(source):
    """Return the names and constants of `source`, without docstrings, by Python's own parser."""
    tree = ast.parse(source)
    docstring_ids = {id(node.value) for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    nodes = (node for node in ast.walk(tree) if id(node) not in docstring_ids)
    return [node for node in nodes if isinstance(node, ast.Name | ast.Constant)]


def test_stripping_keeps_every_name_and_string_of_the_library():
    for path in (SCRIPTS_DIRECTORY / "faceflow").rglob("*.py"):
        source = path.read_text("utf-8")
        source_lines = source.encode().splitlines()
        stripped_source = strip_comments(source).encode()
        for node in list_code_nodes(source):
            if node.lineno == node.end_lineno:
                assert source_lines[node.lineno - 1][node.col_offset : node.end_col_offset] in stripped_source, path
