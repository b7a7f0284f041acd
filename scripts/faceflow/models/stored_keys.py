"""Explicit keys for the dataclass fields that are written to files, so that renaming a field changes no file.

Example:
    @dataclass(frozen=True)
    class Scaler:
        center: Annotated[np.ndarray, StoredKey("centre")]
        training_x: Annotated[np.ndarray, NOT_STORED]
"""

from dataclasses import dataclass, fields
from functools import cache
from typing import Annotated, Any, NamedTuple, TypeVar, get_args, get_origin, get_type_hints

DataclassT = TypeVar("DataclassT")


@dataclass(frozen=True)
class StoredKey:
    """The name of a field in saved files. It is part of the file format; None omits the field."""

    key: str | None


NOT_STORED = StoredKey(None)


class StoredField(NamedTuple):
    """A dataclass field that is written to files."""

    name: str
    key: str
    value_type: Any


@cache
def list_stored_fields(dataclass_type: type) -> tuple[StoredField, ...]:
    """Return the stored fields of `dataclass_type`. Raise a TypeError if a field has no key or a duplicate key."""
    type_hints = get_type_hints(dataclass_type, include_extras=True)
    stored_fields: dict[str, StoredField] = {}
    for field in fields(dataclass_type):
        type_hint = type_hints[field.name]
        annotations = get_args(type_hint)[1:] if get_origin(type_hint) is Annotated else ()
        keys = [annotation.key for annotation in annotations if isinstance(annotation, StoredKey)]
        qualified_name = f"{dataclass_type.__qualname__}.{field.name}"
        if len(keys) != 1:
            raise TypeError(
                f'{qualified_name} needs one stored key: annotate it as Annotated[..., StoredKey("<key>")], '
                "or as Annotated[..., NOT_STORED]"
            )
        key = keys[0]
        if key in stored_fields:
            raise TypeError(f"{qualified_name} has the same stored key {key!r} as {stored_fields[key].name}")
        if key is not None:
            stored_fields[key] = StoredField(field.name, key, get_args(type_hint)[0])
    return tuple(stored_fields.values())


def to_stored_dict(instance: Any) -> dict[str, Any]:
    """Return the values of the stored fields of the dataclass `instance` by key, without recursing into them."""
    dataclass_type: type = type(instance)
    return {field.key: getattr(instance, field.name) for field in list_stored_fields(dataclass_type)}


def from_stored_dict(dataclass_type: type[DataclassT], values: dict[str, Any]) -> DataclassT:
    """Build a `dataclass_type` from `values` by key. A field whose key is missing takes its default."""
    stored_fields = list_stored_fields(dataclass_type)  # type: ignore[arg-type]
    return dataclass_type(**{field.name: values[field.key] for field in stored_fields if field.key in values})
