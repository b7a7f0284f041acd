"""Validate the structure of a lab's text file. The field names are its keys, and every scalar is read as a string."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError

from faceflow.config import ConfigSection, format_validation_errors
from faceflow.studies.cit.browser.documents import NonBlankString

MAX_MESSAGE_LENGTH = 250  # a message quotes the invalid value, which can be a whole list

Items = Annotated[list[NonBlankString], Field(min_length=3, max_length=300)]


class QuestionText(ConfigSection):
    """An entry of `questions`."""

    ask: NonBlankString
    label: NonBlankString
    lists: list[str] = Field(min_length=1)
    choose: Literal["true", "false"] = "false"


class ItemList(ConfigSection):
    """An entry of `lists`."""

    title: NonBlankString
    items: Items
    most_marked: str = Field(default="", pattern="^[0-9]+$")


class PracticeQuestion(ConfigSection):
    """An entry of `practice`."""

    ask: NonBlankString
    items: Items


class TextFile(ConfigSection):
    """A lab's copy of english.yaml. Every key is optional; the defaults here are never used."""

    language: str = Field(default="", pattern="^[A-Za-z0-9-]+$")
    direction: Literal["ltr", "rtl"] = "ltr"
    consent: NonBlankString = ""
    questions: dict[Annotated[str, Field(pattern="^[a-z][a-z0-9_]*$")], dict[str, Any]] = Field({}, min_length=2)
    lists: dict[str, dict[str, Any]] = Field({})
    practice: list[dict[str, Any]] = Field([], min_length=1)
    words: dict[str, NonBlankString] = Field({})


def find_structure_errors(overrides: Any) -> list[str]:
    """Return a message for each invalid key or value of `overrides`, the parsed content of a lab's text file."""
    if not isinstance(overrides, dict):
        return [f"expected keys such as consent and words at the top level, got a {type(overrides).__name__}"]
    errors = list(_iter_model_errors(TextFile, overrides))
    if errors:
        return errors
    # Each entry is validated by itself, so that the suggestion for an unknown key comes from the entry's keys.
    for name, question in overrides.get("questions", {}).items():
        errors += _iter_model_errors(QuestionText, question, f"questions.{name}: ")
    for name, item_list in overrides.get("lists", {}).items():
        errors += _iter_model_errors(ItemList, item_list, f"lists.{name}: ")
    for index, question in enumerate(overrides.get("practice", [])):
        errors += _iter_model_errors(PracticeQuestion, question, f"practice.{index}: ")
    return errors


def _iter_model_errors(model: type[ConfigSection], values: dict[str, Any], prefix: str = "") -> Iterator[str]:
    try:
        model.model_validate(values)
    except ValidationError as error:
        for message in format_validation_errors(error.errors(), values, model):
            is_too_long = len(message) > MAX_MESSAGE_LENGTH
            yield prefix + (f"{message[:MAX_MESSAGE_LENGTH]}..." if is_too_long else message)
