"""Finding and validating registration files, and the exclusion criteria."""

import pytest

from faceflow.errors import InputError
from faceflow.studies.cit.interview.registrations import (
    build_practice_registration,
    describe_exclusion,
    find_registrations,
)
from support.registrations import ENGLISH_TEXT, build_registration, save_json

MONTHS = ENGLISH_TEXT["lists"]["months"]["items"]
COUNTRIES = ENGLISH_TEXT["lists"]["countries"]["items"]


def test_registrations_are_recognized_by_content_and_deduplicated(tmp_path):
    save_json(tmp_path / "sub-p1_registration.json", build_registration())
    save_json(tmp_path / "sub-p1_registration (1).json", build_registration() | {"saved": "later"})
    save_json(tmp_path / "from mail" / "Zoë.JSON.txt", build_registration("p2", name="Zoë"), "utf-16")
    save_json(tmp_path / "settings.json", [1, 2])
    (tmp_path / "notes.txt").write_text("ask about the registration")
    registrations = find_registrations([tmp_path]).values()
    codes_and_names = [(document["code"], document["facts"]["name"]["answer"]) for document in registrations]
    assert codes_and_names == [("p1", "Ann"), ("p2", "Zoë")]


@pytest.mark.parametrize(
    ("document", "expected_reason"),
    [
        (build_registration("P1", name="Bea"), "the same code as"),
        (build_registration("../p2"), "invalid value at $.code"),
        (build_registration("p2\n"), "invalid value at $.code"),
        (build_registration("PRACTICE"), "invalid value at $.code"),
        (build_registration("p2", name=" "), "invalid value at $.facts.name.answer"),
        (build_registration("p2", name="Bea" * 21), "invalid value at $.facts.name.answer"),
        (build_registration("p2", marked={"men": [1]}), "invalid value at $.lists.men.marked[0]"),
        (build_registration("p2") | {"format_version": 2}, "update faceflow"),
        (build_registration("p2") | {"format_version": "1"}, "invalid value at $.format_version"),
        ({key: value for key, value in build_registration("p2").items() if key != "lists"}, "required key $.lists"),
        ("faceflow-cit-registration", "it is not what the page saves"),
    ],
)
def test_invalid_registration_is_reported_without_its_answers(tmp_path, document, expected_reason):
    save_json(tmp_path / "a.json", build_registration())
    save_json(tmp_path / "b.json", document)
    with pytest.raises(InputError) as error:
        find_registrations([tmp_path])
    (message,) = error.value.messages
    assert message.startswith(str(tmp_path / "b.json"))
    assert expected_reason in message
    assert "Bea" not in message


def test_corrected_registration_replaces_its_earlier_revisions(tmp_path):
    for file_name, revision, name in (("a", 2, "Anm"), ("b", 10, "Anne"), ("c", 1, "An")):
        registration = build_registration(name=name) | {"form_id": "x", "revision": revision}
        save_json(tmp_path / f"{file_name}.json", registration)
    assert list(find_registrations([tmp_path])) == [tmp_path / "b.json"]


def test_revision_never_replaces_another_form_or_another_code(tmp_path):
    save_json(tmp_path / "a.json", build_registration("p1") | {"form_id": "x", "revision": 1})
    save_json(tmp_path / "b.json", build_registration("p2", name="Bea") | {"form_id": "x", "revision": 2})
    assert len(find_registrations([tmp_path])) == 2
    save_json(tmp_path / "c.json", build_registration("p1", name="Cleo") | {"form_id": "y", "revision": 2})
    with pytest.raises(InputError, match="the same code as"):
        find_registrations([tmp_path])


@pytest.mark.parametrize(
    ("registration", "expected_reason"),
    [
        (build_registration(marked={"months": MONTHS[:9]}), ""),
        (build_registration(marked={"months": MONTHS[:10]}), "They marked more than 9 of the months."),
        (build_registration(changed=["surname"]), "The answer to the surname question has changed in their life."),
        (
            build_registration(marked={"countries": COUNTRIES[1:]}),
            "Fewer than 2 items of the country question were shown and left unmarked.",
        ),
        (build_practice_registration(ENGLISH_TEXT), ""),
    ],
)
def test_exclusion_criteria_match_the_paper(registration, expected_reason):
    assert describe_exclusion(registration, ENGLISH_TEXT) == expected_reason


def test_answer_in_another_alphabet_is_excluded():
    reason = describe_exclusion(build_registration(name="Иван"), ENGLISH_TEXT)
    assert "name question is not in its list's alphabet" in reason
    assert not describe_exclusion(build_registration(name="Zoë"), ENGLISH_TEXT)
