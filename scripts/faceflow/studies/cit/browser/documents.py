"""Find and validate the JSON files that the pages save. They are recognized by their content, under any name."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from faceflow.errors import InputError, collect_errors, format_error
from faceflow.io.discovery import sort_file_names, walk_directory

FORMAT_VERSION = 1
MAX_DOCUMENT_BYTES = 1_000_000
MAX_LISTED_KEYS = 5
DOCUMENT_SUFFIXES = {".json", ".txt"}
NEWER_FORMAT_MESSAGE = (
    f"its format_version is above {FORMAT_VERSION}, so a later release wrote its page; update faceflow"
)
SAVE_AGAIN_ADVICE = "save it from the page again"
Document = dict[str, Any]


def _check_not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("the text is blank")
    return text


NonBlankString = Annotated[str, AfterValidator(_check_not_blank)]


class StoredModel(BaseModel):
    """An object in a saved file. Its field names are stored keys. No value is coerced, and extra keys are allowed."""

    model_config = ConfigDict(strict=True, defer_build=True)


class DocumentModel(StoredModel):
    """The top-level object of a saved file."""

    format_version: int = Field(ge=FORMAT_VERSION, le=FORMAT_VERSION)


def build_header(kind: str) -> Document:
    """Return the first keys of a saved file of `kind`, which is `registration` or `ratings`."""
    return {"format": f"faceflow-cit-{kind}", "format_version": FORMAT_VERSION}


def get_search_directories(config_key: str, configured_path: str | None, samples: str) -> list[Path]:
    """Return the directories in which to search for saved files.

    That is `configured_path`, the value of `config_key`. If it is empty, the directories are the one named after the
    last part of `config_key`, and `samples`, as far as they exist.
    """
    if configured_path:
        directory = Path(configured_path).expanduser()
        if not directory.is_dir():
            raise InputError(format_error(Path(configured_path), f"{config_key} names no such directory"))
        return [directory]
    candidates = [Path(config_key.rpartition(".")[2])]
    if samples != "demo":
        candidates.append(Path(samples).expanduser())
    return [directory for directory in candidates if directory.is_dir()]


def iter_files(directory: Path, suffixes: set[str]) -> Iterator[Path]:
    """Yield the files in or below `directory` that have one of `suffixes`."""
    for parent, file_names in walk_directory(directory):
        for file_name in sort_file_names(file_names, suffixes):
            yield Path(parent, file_name)


def find_documents(directories: list[Path], kind: str, model: type[DocumentModel]) -> dict[Path, Document]:
    """Return every file of `kind` in `directories`, or raise an InputError with the errors of all of them."""
    documents = {}
    errors: list[str] = []
    for directory in directories:
        for path in iter_files(directory, DOCUMENT_SUFFIXES):
            with collect_errors(errors):
                document = read_document(path, kind, model)
                if document:
                    documents[path] = document
    if errors:
        raise InputError(*errors)
    return documents


def read_document(path: Path, kind: str, model: type[DocumentModel]) -> Document:
    """Return the content of `path`, validated against `model`.

    An unrelated file gives an empty dict. A file whose name or content mentions `kind`, but that cannot be parsed as
    one, raises an InputError.
    """
    format_name = build_header(kind)["format"]
    content = b""
    document = None
    reason = "it is not what the page saves"
    try:
        with path.open("rb") as file:
            content = file.read(MAX_DOCUMENT_BYTES + 1)
        if len(content) > MAX_DOCUMENT_BYTES:
            reason = f"it is larger than the limit of {MAX_DOCUMENT_BYTES / 1e6:g} MB"
        else:
            document = json.loads(content)
    except (OSError, ValueError, RecursionError) as error:
        reason = f"it cannot be read ({error})"

    if isinstance(document, dict) and document.get("format") == format_name:
        _validate_document(path, document, model)
        return document
    if format_name.encode() in content or f"_{kind}" in path.stem.casefold():
        raise InputError(format_error(path, f"{reason}; {SAVE_AGAIN_ADVICE}"))
    return {}


def _validate_document(path: Path, document: Document, model: type[DocumentModel]) -> None:
    version = document.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(format_error(path, NEWER_FORMAT_MESSAGE))
    try:
        model.model_validate(document)
    except ValidationError as error:
        reasons = sorted({_describe_invalid_key(details) for details in error.errors()})
        # The ValidationError quotes the subject's answers, so it must not reach a traceback.
        raise InputError(format_error(path, f"{', '.join(reasons[:MAX_LISTED_KEYS])}; {SAVE_AGAIN_ADVICE}")) from None


def _describe_invalid_key(details: ErrorDetails) -> str:
    """Return the JSON path of an error. The value is omitted, because it would put personal data into the log."""
    json_path = "$" + "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in details["loc"])
    if details["type"] == "missing":
        return f"the required key {json_path} is missing"
    return f"invalid value at {json_path}"
