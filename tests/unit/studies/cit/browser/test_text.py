"""A lab's text file: how it is merged with the English text, and how its errors are reported."""

import pytest

from faceflow.errors import InputError
from faceflow.studies.cit.browser.text import ENGLISH_TEXT_PATH, load_text
from support.registrations import ENGLISH_TEXT

VALID_QUESTION = b"{ask: A, label: A, lists: [men]}"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_translation_is_merged_over_english_text(tmp_path, encoding):
    content = "direction: rtl\nwords: {answer_no: No, start: התחל}\nlists: {months: {title: M, items: [007, No, ג]}}\n"
    (tmp_path / "he.yaml").write_text(content, encoding=encoding, newline="\r\n")
    text = load_text(str(tmp_path / "he.yaml"))
    isolated_words = {key: f"\u2066{phrase}\u2069" for key, phrase in ENGLISH_TEXT["words"].items()}
    assert text["words"] == isolated_words | {"start": "התחל", "answer_no": "No"}
    assert text["lists"]["months"] == {"title": "M", "items": ["007", "No", "ג"], "most_marked": "9"}


def test_translation_with_deprecated_key_and_without_new_keys_loads(tmp_path):
    (tmp_path / "de.yaml").write_text("words: {back: Zurück, start: Los}", encoding="utf-8")
    words = load_text(str(tmp_path / "de.yaml"))["words"]
    assert words["start"] == "Los"
    assert words["register_another"] == "Register another person"


def test_unchanged_copy_of_english_text_is_valid():
    assert load_text(str(ENGLISH_TEXT_PATH)) == ENGLISH_TEXT


@pytest.mark.parametrize(
    ("content", "expected_reason"),
    [
        (b"words: {strat: Los}", "did you mean start?"),
        (b"words: {participant: Teilnehmer}", "must hold {code}"),
        (b"words: {start: ' '}", "words.start: the text is blank"),
        (b"consent: Note: read this", "line 1 is not YAML"),
        (b"consnet: Read this", "unknown key consnet; did you mean consent?"),
        (b"consent: Einverst\xe4ndnis", "not text in UTF-8"),
        (b"direction: up", "direction: input should be 'ltr' or 'rtl', got 'up'"),
        (b"lists: {men: {title: M, items: [Tom, Tim, tom]}}", "lists.men has tom twice"),
        (b"lists: {men: {title: M, items: [Tom, Tim]}}", "lists.men: items: list should have at least 3"),
        (b"lists: {men: {title: M, items: [A, B, C], most_marks: 2}}", "did you mean most_marked?"),
        (b"practice: [{items: [A, B, C]}]", "practice.0: ask: the key is required"),
        (b"questions: {a: %b, b: {ask: B, label: B, lists: [pets]}}" % VALID_QUESTION, "the list pets"),
        (b"questions: {a: %b}" % VALID_QUESTION, "questions: dictionary should have at least 2"),
        (b"questions: {a: %b, B: %b}" % (VALID_QUESTION, VALID_QUESTION), "questions.B: string should match"),
        (b"words: {start: Los}\nconsent: Ja\nwords: {next: Weiter}", "on line 1 and again on line 3"),
        (b"", "the file is empty"),
        (b"Just a sentence", "expected keys such as consent"),
        (b"#" * 300_000, "larger than the limit"),
    ],
    ids=lambda value: "file" if isinstance(value, bytes) else value,
)
def test_invalid_text_file_is_reported_with_its_path(tmp_path, content, expected_reason):
    (tmp_path / "lab.yaml").write_bytes(content)
    with pytest.raises(InputError) as error:
        load_text(str(tmp_path / "lab.yaml"))
    (message,) = error.value.messages
    assert "lab.yaml" in message
    assert expected_reason in message
