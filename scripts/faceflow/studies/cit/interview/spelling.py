"""Spell the items of a question so that a subject's typed answer looks like its controls."""

import re
import unicodedata
from itertools import count

from faceflow.io.tables import normalize_key

# Combining accents, and the optional vowel points of Hebrew and Arabic. In other scripts, marks make letters.
_ACCENT = re.compile("(?<![\u0400-\u04ff])[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u064b-\u0652]")
_STROKED_LETTERS = str.maketrans("ØøŁłĐđĦħ", "OoLlDdHh")  # these have no Unicode decomposition
_APOSTROPHE = re.compile("[\u2018\u2019\u02bc\u00b4`]")
_HYPHEN = re.compile(" ?[-\u2010-\u2015] ?")
_JOINERS = "\N{ZERO WIDTH JOINER}\N{ZERO WIDTH NON-JOINER}"  # part of the spelling in Persian and Indic scripts
_OUTER_PUNCTUATION = ' .,;:!?"\u201c\u201d\u201e\u00ab\u00bb'
_NUMBER = re.compile(r"\d+")
_DOTTED_I_LANGUAGES = ("tr", "az")


def get_match_key(item: str) -> str:
    """Return `item` without case, accents, punctuation and leading zeros, for comparing items."""
    # The suffix keeps 1.12 and 11.2 distinct.
    without_zeros = _NUMBER.sub(lambda number: f"{int(number[0])}n", item)
    return normalize_key(remove_accents(without_zeros).upper()) or item


def split_words(item: str) -> list[str]:
    """Split a compound such as "Anna-Maria" or "van der Berg" into its words."""
    return [word for word in re.split(r"[\s,/()-]+", _normalize_typography(item)) if word]


def remove_accents(item: str) -> str:
    """Return `item` without its accents, in NFC."""
    decomposed = unicodedata.normalize("NFD", item).translate(_STROKED_LETTERS)
    return unicodedata.normalize("NFC", _ACCENT.sub("", decomposed))


def has_accents(item: str) -> bool:
    """Return whether `remove_accents` changes a letter of `item`."""
    return remove_accents(item) != unicodedata.normalize("NFC", item)


def get_scripts(item: str) -> set[str]:
    """Return the scripts of the letters of `item`, such as LATIN or HEBREW."""
    letters = filter(str.isalpha, _normalize_typography(item))
    return {unicodedata.name(letter, "").partition(" ")[0] for letter in letters}


def normalize_answer(answer: str, list_items: list[str]) -> str:
    """Return the list item that `answer` spells, accents aside, or else `answer` in the list's number format."""
    answer = " ".join(answer.split())
    matches = [item for item in list_items if item.casefold() == answer.casefold()]
    matches += [item for item in list_items if remove_accents(item).casefold() == answer.casefold()]
    if matches:
        return matches[0]
    return _format_numbers(answer, list_items)


def format_items(critical_item: str, other_items: list[str], controls: list[str], language: str) -> dict[str, str]:
    """Map `critical_item` and each of `other_items` to the upper-case text that the page displays.

    All of them lose their accents if accents, or their absence, would distinguish `critical_item` from all `controls`.
    """
    texts = {item: _to_upper_case(_normalize_typography(item), language) for item in [critical_item, *other_items]}
    if any(has_accents(texts[control]) == has_accents(texts[critical_item]) for control in controls):
        return texts
    return {item: remove_accents(text) for item, text in texts.items()}


def _normalize_typography(item: str) -> str:
    """Remove the differences in spaces, hyphens, apostrophes, character width and punctuation that typing causes."""
    text = unicodedata.normalize("NFKC", _APOSTROPHE.sub("'", item))
    text = "".join(char for char in text if unicodedata.category(char) != "Cf" or char in _JOINERS)
    text = re.sub(r"(?<=[^\W\d])\.(?=\w\w)", " ", text)  # St.John
    text = re.sub(r"(?<=[^\W\d])\.", "", text)  # U.S.A.
    text = _HYPHEN.sub("-", " ".join(text.split()))
    return text.strip(_OUTER_PUNCTUATION) or item


def _to_upper_case(text: str, language: str) -> str:
    if language.partition("-")[0].lower() in _DOTTED_I_LANGUAGES:
        text = text.replace("i", "\N{LATIN CAPITAL LETTER I WITH DOT ABOVE}")
    return unicodedata.normalize("NFC", text.casefold().upper())


def _format_numbers(answer: str, list_items: list[str]) -> str:
    """Give each number in `answer` the digits and zero padding of the number at the same index in `list_items`."""
    number_count = len(_NUMBER.findall(answer))
    list_numbers = [numbers for numbers in map(_NUMBER.findall, list_items) if len(numbers) == number_count]
    if not list_numbers:
        return answer
    indices = count()

    def format_number(match: re.Match[str]) -> str:
        index = next(indices)
        examples = [numbers[index] for numbers in list_numbers]
        widths = set(map(len, examples))
        is_padded = any(int(example[0]) == 0 and len(example) > 1 for example in examples)
        # In a list of 01 to 31, or of five-digit postcodes, every number has one width.
        has_common_width = widths == {len(match[0])}
        width = min(widths) if is_padded or has_common_width else 1
        ascii_digits = str(int(match[0])).zfill(width)
        example_digit = examples[0][0]
        zero_code_point = ord(example_digit) - int(example_digit)
        return "".join(chr(zero_code_point + int(digit)) for digit in ascii_digits)

    return _NUMBER.sub(format_number, answer)
