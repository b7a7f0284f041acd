"""Saving and loading fitted models as safetensors files, without pickle."""

import json
import zlib
from collections.abc import Iterator
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file, save

from faceflow.errors import CorruptFileError, InputError, format_error
from faceflow.models.stored_keys import from_stored_dict, list_stored_fields, to_stored_dict
from faceflow.storage import FORMAT_VERSION, write_atomically


def save_models(path: Path, models: dict[str, Any], metadata: dict[str, Any]) -> None:
    """Write the numbers and arrays in `models` as `<key>/<key>/...`, and each value of `metadata` as JSON.

    `models` may nest dicts, scikit-learn estimators, and dataclasses whose fields declare a `StoredKey`.
    """
    arrays = dict(_iter_arrays("", models))
    metadata = metadata | {"format_version": FORMAT_VERSION, "crc32": _compute_checksum(arrays)}
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(save(arrays, {key: json.dumps(value) for key, value in metadata.items()}))


def load_metadata(path: Path) -> dict[str, Any]:
    """Return the metadata that `save_models` wrote to `path`."""
    try:
        with safe_open(path, "numpy") as file:
            metadata = {key: json.loads(text) for key, text in (file.metadata() or {}).items()}
        version = metadata["format_version"]
    except (OSError, SafetensorError, ValueError, KeyError) as error:
        reason = f"it is not a complete faceflow model file ({error}); delete or replace it"
        raise InputError(format_error(path, reason)) from error
    if version != FORMAT_VERSION:
        reason = f"its format version is {version}, and this release reads {FORMAT_VERSION}"
        raise InputError(format_error(path, reason))
    return metadata


def load_arrays(path: Path, key: str) -> dict[str, np.ndarray]:
    """Return the arrays whose names start with `<key>/`, by the remainder of their names."""
    prefix = f"{key}/"
    arrays = _load_verified_arrays(path)
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


def load_model(path: Path, key: str, model_type: type) -> Any:
    """Return the model under `key`. `model_type` is a dataclass whose stored fields are arrays or such dataclasses."""
    arrays = _load_verified_arrays(path)

    def build_value(name: str, value_type: type) -> Any:
        if is_dataclass(value_type):
            stored_fields = list_stored_fields(value_type)
            values = {field.key: build_value(f"{name}/{field.key}", field.value_type) for field in stored_fields}
            return from_stored_dict(value_type, values)
        if name not in arrays:
            raise InputError(format_error(path, f"it is not a complete model of this study: {name} is missing"))
        return arrays[name]

    return build_value(key, model_type)


def _load_verified_arrays(path: Path) -> dict[str, np.ndarray]:
    expected_checksum = load_metadata(path).get("crc32")
    arrays = load_file(path)
    if expected_checksum is not None and expected_checksum != _compute_checksum(arrays):
        raise CorruptFileError(path, "its checksum is wrong")
    return arrays


def _compute_checksum(arrays: dict[str, np.ndarray]) -> int:
    checksum = 0
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].tobytes(), checksum)
    return checksum


def _iter_arrays(name: str, value: Any) -> Iterator[tuple[str, np.ndarray]]:
    """Yield the full name and the array of each number and array in `value`. Other leaves are not stored."""
    if isinstance(value, np.ndarray | np.generic | int | float):
        yield name, np.array(value, order="C")
        return
    for key, child in _get_children(value).items():
        yield from _iter_arrays(f"{name}/{key}".lstrip("/"), child)


def _get_children(value: Any) -> dict[Any, Any]:
    if isinstance(value, dict):
        return value
    if is_dataclass(value):
        return to_stored_dict(value)
    if hasattr(value, "named_steps"):  # a scikit-learn pipeline
        return dict(value.named_steps)
    if hasattr(value, "get_params"):  # a scikit-learn estimator, whose public attributes are its documented state
        return {name: attribute for name, attribute in vars(value).items() if not name.startswith("_")}
    return {}
