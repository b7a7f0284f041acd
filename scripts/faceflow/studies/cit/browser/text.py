"""Load the text of the pages: english.yaml, merged with a lab's overrides and validated before a page is built."""

import re
from collections import Counter
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml

from faceflow.errors import InputError, format_error
from faceflow.io.tables import normalize_key
from faceflow.io.yaml_keys import find_repeated_keys
from faceflow.studies.cit.browser.text_schema import find_structure_errors

ENGLISH_TEXT_PATH = Path(__file__).with_name("english.yaml")
MAX_FILE_BYTES = 250_000
LEFT_TO_RIGHT_TEMPLATE = "\N{LEFT-TO-RIGHT ISOLATE}{}\N{POP DIRECTIONAL ISOLATE}"
DEPRECATED_WORD_KEYS = {"back"}  # a lab's file may still hold these, and no page shows them
PageText = dict[str, Any]  # has the keys of english.yaml


def load_text(override_path: str | None) -> PageText:
    """Return the English text, merged with the file `override_path` unless that is empty."""
    english_text = _read_yaml(ENGLISH_TEXT_PATH)
    if not override_path:
        return english_text
    path = Path(override_path).expanduser()
    overrides = _read_overrides(path)
    text = _merge_text(english_text, overrides)
    errors = [*_iter_word_errors(text["words"], english_text["words"]), *_iter_list_errors(text)]
    if errors:
        raise InputError(*(format_error(path, error) for error in errors))
    return text


def _read_overrides(path: Path) -> PageText:
    """Return the content of a lab's file, or raise an InputError with every error in its structure."""
    overrides = _read_yaml(path)
    if not overrides:
        raise InputError(format_error(path, "the file is empty"))
    errors = find_repeated_keys(path, yaml.BaseLoader)
    if not errors:
        errors = [format_error(path, error) for error in find_structure_errors(overrides)]
    if errors:
        raise InputError(*errors)
    return overrides


def _read_yaml(path: Path) -> PageText:
    """Parse `path` with every scalar as a string, so that `No` and `007` keep their spelling."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(format_error(path, f"the file is larger than the limit of {MAX_FILE_BYTES // 1000} kB"))
        return yaml.load(path.read_bytes(), yaml.BaseLoader)
    except OSError as error:
        raise InputError(format_error(path, f"cit.interview.text cannot be read ({error.strerror})")) from error
    except yaml.MarkedYAMLError as error:
        line_number = error.problem_mark.line + 1 if error.problem_mark else 1
        advice = "indent with spaces, and put text that holds a colon or a brace in double quotes"
        raise InputError(format_error(path, f"line {line_number} is not YAML ({error.problem}); {advice}")) from error
    except yaml.YAMLError as error:
        raise InputError(format_error(path, "it is not text in UTF-8; save it with that encoding")) from error


def _merge_text(english_text: PageText, overrides: PageText) -> PageText:
    """Return `english_text` with `overrides`. `words` and `lists` are merged by key, and other keys are replaced."""
    words = english_text["words"]
    if overrides.get("direction") == "rtl":
        # Without the isolate, an untranslated phrase would be displayed with its full stop first.
        words = {key: LEFT_TO_RIGHT_TEMPLATE.format(phrase) for key, phrase in words.items()}
    lists = dict(english_text["lists"])
    for name, item_list in overrides.get("lists", {}).items():
        lists[name] = lists.get(name, {}) | item_list  # a translated list keeps its `most_marked`
    return english_text | overrides | {"lists": lists, "words": words | overrides.get("words", {})}


def _iter_word_errors(words: dict[str, str], english_words: dict[str, str]) -> Iterator[str]:
    """Yield an error for each unknown key of `words`, and for each phrase with other placeholders than in English."""
    for key, phrase in words.items():
        if key in DEPRECATED_WORD_KEYS:
            continue
        if key not in english_words:
            nearest_key = get_close_matches(key, english_words, n=1, cutoff=0)[0]
            yield f"unknown key words.{key}; did you mean {nearest_key}?"
            continue
        expected_placeholders = _find_placeholders(english_words[key])
        if _find_placeholders(phrase) != expected_placeholders:
            yield f"words.{key} must hold {' and '.join(sorted(expected_placeholders)) or 'no placeholder'}"


def _find_placeholders(phrase: str) -> set[str]:
    return set(re.findall(r"\{\w+\}", phrase))


def _iter_list_errors(text: PageText) -> Iterator[str]:
    """Yield an error for each undefined list of a question, and for each list with a duplicate item."""
    for name, question in text["questions"].items():
        for list_name in sorted(set(question["lists"]) - set(text["lists"])):
            yield f"questions.{name} names the list {list_name}, which is not among the lists"
    for name, item_list in text["lists"].items():
        items = item_list["items"]
        keys = [normalize_key(item) or item for item in items]
        key_counts = Counter(keys)
        duplicates = [item for item, key in zip(items, keys, strict=True) if key_counts[key] > 1]
        if duplicates:
            yield f"lists.{name} has {duplicates[-1]} twice"
