"""Repeated keys in a YAML or JSON file. The parsers keep the last value and drop the others without an error."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from faceflow.errors import format_error

MERGE_TAG = "tag:yaml.org,2002:merge"


def find_repeated_keys(path: Path, loader_class: Any = yaml.SafeLoader) -> list[str]:
    """Return an error message with both line numbers for each repeated key, at any depth.

    Two keys are equal if their texts are, or the values that `loader_class` gives them, as with `yes` and `true`.
    A file that cannot be read or parsed gives no message, since its reader reports that.
    """
    try:
        # JSON may be indented with tabs, which YAML forbids.
        loader = loader_class(path.read_bytes().replace(b"\t", b" "))
        return [format_error(path, error) for error in _check_node(loader, loader.get_single_node(), "", set())]
    except (OSError, yaml.YAMLError):
        return []


def _check_node(loader: Any, node: yaml.Node | None, prefix: str, visited_nodes: set[Any]) -> Iterator[str]:
    if node in visited_nodes:  # through an alias
        return
    visited_nodes.add(node)
    if isinstance(node, yaml.SequenceNode):
        for item_node in node.value:
            yield from _check_node(loader, item_node, prefix, visited_nodes)
    elif isinstance(node, yaml.MappingNode):
        yield from _check_mapping(loader, node, prefix)
        for key_node, value_node in node.value:
            yield from _check_node(loader, value_node, f"{prefix}{key_node.value}.", visited_nodes)


def _check_mapping(loader: Any, node: yaml.MappingNode, prefix: str) -> Iterator[str]:
    first_lines: dict[Any, int] = {}
    for key_node, _ in node.value:
        if not isinstance(key_node, yaml.ScalarNode) or key_node.tag == MERGE_TAG:
            continue
        line = key_node.start_mark.line + 1
        spellings = (key_node.value, loader.construct_object(key_node))
        first_line = next((first_lines[spelling] for spelling in spellings if spelling in first_lines), None)
        if first_line is None:
            first_lines.update(dict.fromkeys(spellings, line))
        else:
            yield f"the key {prefix}{key_node.value} is on line {first_line} and again on line {line}; keep only one"
