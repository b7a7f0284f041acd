"""The typed config: the user's keys merged over the defaults in config.yaml, and validated before any job starts."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_type_hints

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SerializeAsAny,
    Strict,
    ValidationError,
    create_model,
)
from pydantic_core import ErrorDetails
from typing_extensions import is_typeddict

from faceflow.errors import InputError
from faceflow.io.yaml_keys import find_repeated_keys
from faceflow.paths import DEFAULT_CONFIG_PATH

ItemT = TypeVar("ItemT")
SectionT = TypeVar("SectionT", bound="ConfigSection")
KeyPath = tuple[str | int, ...]
# In any section, the values of these keys are paths.
PATH_KEYS = ("samples", "features", "model", "checkpoint", "python")
BOOLEAN_SPELLINGS = {True: ("yes", "true"), False: ("no", "false")}


def _parse_number(value: Any) -> Any:
    """Convert text, as `--config` gives it, to a number, and a whole number to an int. Return other values as given."""
    if not isinstance(value, str | float):
        return value
    try:
        number = float(value)
    except ValueError:
        return value
    if not math.isfinite(number):
        return str(value)  # as text, NaN and infinity fail the type check
    return int(number) if number.is_integer() else number


def _parse_boolean(value: Any) -> Any:
    """Convert the text `true` or `false`, as `--config` gives it, to a bool. Return other values as given."""
    if isinstance(value, str):
        return {"true": True, "false": False}.get(value.lower(), value)
    return value


def _check_unique(items: list[ItemT]) -> list[ItemT]:
    for index, item in enumerate(items):
        if item in items[:index]:
            raise ValueError(f"{item!r} is listed more than once")
    return items


# Unlike pydantic's int, float and bool, these do not convert between numbers and booleans.
Integer = Annotated[int, Strict(), BeforeValidator(_parse_number)]
# A whole number stays an int, so that reports and cache keys have 30 and not 30.0.
Number = Annotated[SerializeAsAny[float], Strict(), BeforeValidator(_parse_number), AfterValidator(_parse_number)]
Boolean = Annotated[bool, Strict(), BeforeValidator(_parse_boolean)]
# A name that may be a number, such as a scene. "5" and 5 are the same name.
Identifier = Annotated[str | Annotated[int, Strict()], BeforeValidator(_parse_number)]
UniqueList = Annotated[list[ItemT], AfterValidator(_check_unique)]

NonEmptyString = Annotated[str, Field(min_length=1)]
FrameRate = Annotated[Number, Field(ge=0, le=1000)]
FlowMethod = Literal["dis", "farneback", "tvl1", "liteflownet"]
FoldCount = Annotated[Integer, Field(ge=2, le=1000)]
PermutationCount = Annotated[Integer, Field(ge=19, le=9999)]
TrainingCount = Annotated[Integer, Field(ge=1, le=4096)]  # of epochs, or of examples in a batch
LearningRate = Annotated[Number, Field(gt=0, le=1)]
PositiveInteger = Annotated[Integer, Field(ge=1)]
# One value, or a list of values to search.
IntegerGrid = PositiveInteger | Annotated[list[PositiveInteger], Field(min_length=1, max_length=12)]


class ConfigSection(BaseModel):
    """A section of the config: immutable, and with no unknown key.

    config.yaml holds each key's default and meaning. A field may have its own default instead.
    """

    # Validators are built on first use, since most jobs import a model and validate nothing.
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class CropConfig(ConfigSection):
    """`faces.crops`."""

    width: Integer = Field(ge=32, le=512)
    height: Integer = Field(ge=32, le=512)
    margin: Number = Field(ge=0.5, le=3)


class FlowConfig(ConfigSection):
    """`faces.flow`."""

    method: FlowMethod
    gap_frames: Integer = Field(ge=1, le=500)
    cell_pixels: Integer = Field(ge=1, le=16)


class LiteFlowNetConfig(ConfigSection):
    """`faces.liteflownet`."""

    checkpoint: str | None
    python: str | None


class FacesConfig(ConfigSection):
    """`faces`: the config of faces_report, and of tracking in every study."""

    samples: NonEmptyString
    tracker: Literal["auto", "mesh", "haar"]
    model: str | None
    face: str | list[Any]
    fps: FrameRate | None
    folder_fps: FrameRate
    segment_seconds: Number = Field(ge=1)
    crops: CropConfig
    flow: FlowConfig
    liteflownet: LiteFlowNetConfig
    overlay: Boolean


class _SharedConfig(ConfigSection):
    """The top-level keys that belong to no study."""

    seed: Integer = Field(ge=0, lt=2**32)
    gpus: Integer = Field(ge=0, le=1)
    faces: FacesConfig


@dataclass(frozen=True)
class WorkflowConfig:
    """The complete, validated config. `sections` maps each study's name to its section."""

    seed: int
    gpus: int
    faces: FacesConfig
    sections: Mapping[str, ConfigSection]

    def to_dict(self) -> dict[str, Any]:
        """Return the config as nested dicts and lists, with the keys of config.yaml."""
        sections = {name: section.model_dump() for name, section in self.sections.items()}
        return {"seed": self.seed, "gpus": self.gpus, "faces": self.faces.model_dump(), **sections}


def check_config_files(config_paths: Iterable[str | Path]) -> None:
    """Raise an InputError for every key that is repeated in one of the files, of which the last value would win."""
    errors = [error for config_path in config_paths for error in find_repeated_keys(Path(config_path))]
    if errors:
        raise InputError(*errors)


def load_config(
    section_models: Mapping[str, type[ConfigSection]], overrides: Mapping[str, Any] | None = None
) -> WorkflowConfig:
    """Return the defaults merged with `overrides`, or raise an InputError that lists every invalid key.

    `section_models` maps each study's name to the model of its section.
    """
    section_fields: dict[str, Any] = {name: (model, ...) for name, model in section_models.items()}
    root_model = create_model("RootConfig", __base__=_SharedConfig, **section_fields)
    file_defaults = read_default_config()
    defaults = {name: file_defaults.get(name, {}) for name in root_model.model_fields}
    values = _convert_keys_to_text(merge_config(defaults, dict(overrides or {})))
    try:
        root = root_model.model_validate(values)
    except ValidationError as error:
        messages = format_validation_errors(error.errors(), values, root_model)
        raise InputError(*(f"config: {message}" for message in messages)) from None
    return WorkflowConfig(root.seed, root.gpus, root.faces, {name: getattr(root, name) for name in section_models})


def load_section(name: str, model: type[SectionT], overrides: Mapping[str, Any] | None = None) -> SectionT:
    """Return the section `name` of the defaults, merged with `overrides`, which has that section's keys."""
    section = load_config({name: model}, {name: dict(overrides or {})}).sections[name]
    assert isinstance(section, model)
    return section


def read_default_config() -> dict[str, Any]:
    """Return the content of config.yaml."""
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)  # libyaml is ten times as fast, but optional
    return dict(yaml.load(DEFAULT_CONFIG_PATH.read_bytes(), loader))


def merge_config(default: Any, override: Any) -> Any:
    """Return `override` merged recursively over `default`. An empty section, which YAML reads as None, is ignored."""
    if not isinstance(default, dict) or not isinstance(override, dict | None):
        return override
    merged_values = {key: merge_config(default.get(key), value) for key, value in (override or {}).items()}
    return default | merged_values


def _convert_keys_to_text(value: Any) -> Any:
    """Return `value` with str keys at every depth. YAML reads both `yes` and `true` as True, so that gives two keys."""
    if not isinstance(value, dict):
        return value
    converted = {}
    for key, item in value.items():
        spellings = BOOLEAN_SPELLINGS[key] if isinstance(key, bool) else (str(key),)
        for spelling in spellings:
            converted[spelling] = _convert_keys_to_text(item)
    return converted


def format_validation_errors(
    errors: Sequence[ErrorDetails], values: dict[str, Any], root_model: type[ConfigSection]
) -> Iterator[str]:
    """Yield one message for each invalid key of `values`."""
    errors_by_path: dict[KeyPath, list[ErrorDetails]] = defaultdict(list)
    for error in errors:
        errors_by_path[_get_key_path(error, values)].append(error)
    parent_paths = {path[:-1] for path in errors_by_path if isinstance(path[-1], int)}
    for path, path_errors in errors_by_path.items():
        if path_errors[0]["type"] == "extra_forbidden":
            yield f"unknown key {_format_key_path(path)}; did you mean {_suggest_key(path, root_model)}?"
        elif path not in parent_paths:  # an invalid list item is more specific than its list
            yield _format_value_errors(path, path_errors)


def _get_key_path(error: ErrorDetails, values: Any) -> KeyPath:
    """Return the keys and list indices in the location of `error`, without pydantic's labels of union members."""
    if error["type"] == "missing":
        return error["loc"]
    path = []
    for part in error["loc"]:
        is_key = isinstance(values, dict) and part in values
        is_index = isinstance(values, list) and isinstance(part, int)
        if is_key or is_index:
            path.append(part)
            values = values[part]
    return tuple(path)


def _format_value_errors(path: KeyPath, errors: list[ErrorDetails]) -> str:
    """Return the message for one value. A union gives one error for each of its members."""
    # If a member has the value's type, only its constraint matters.
    relevant_errors = [error for error in errors if not error["type"].endswith("_type")] or errors
    error = relevant_errors[-1]
    key = _format_key_path(path)
    if error["type"] == "missing":
        return f"{key}: the key is required"
    if error["type"] == "value_error":
        reason = str(error["ctx"]["error"])
        is_section_error = isinstance(error["input"], dict)  # a check across fields names its own keys
        return reason if is_section_error else f"{key}: {reason}"
    if error["type"] == "model_type":
        return f"{key}: expected a section of keys, got {error['input']!r}"
    requirements = dict.fromkeys(error["msg"][0].lower() + error["msg"][1:] for error in relevant_errors)
    return f"{key}: {' or '.join(requirements)}, got {error['input']!r}"


def _suggest_key(unknown_path: KeyPath, root_model: type[ConfigSection]) -> str:
    """Return a key of the same name in another section, or else the most similar key in the same section."""
    known_paths = list(_iterate_key_paths(root_model))
    section_path = unknown_path[:-1]
    unknown_key = str(unknown_path[-1])
    for path in known_paths:
        if path[-1] == unknown_key:
            return _format_key_path(path)
    sibling_keys = [str(path[-1]) for path in known_paths if path[:-1] == section_path]
    nearest_keys = get_close_matches(unknown_key.lower(), sibling_keys, n=1, cutoff=0)
    return _format_key_path((*section_path, *nearest_keys))


def _iterate_key_paths(annotation: Any, prefix: KeyPath = ()) -> Iterator[KeyPath]:
    """Yield the path of every key that a model or a TypedDict allows, at any depth."""
    if is_typeddict(annotation):
        field_types = get_type_hints(annotation)
    else:
        field_types = {name: field.annotation for name, field in getattr(annotation, "model_fields", {}).items()}
    for name, field_type in field_types.items():
        yield (*prefix, name)
        yield from _iterate_key_paths(field_type, (*prefix, name))


def _format_key_path(path: KeyPath) -> str:
    return ".".join(map(str, path))
