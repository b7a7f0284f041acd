"""Build registrations as the form saves them, and provide the default text and config of the pages."""

import json

from faceflow.config import load_section
from faceflow.studies.cit.browser.text import load_text
from faceflow.studies.cit.config import CitConfig

ENGLISH_TEXT = load_text("")
CIT_CONFIG = load_section("cit", CitConfig).model_dump()
FACTS = {"name": "Ann", "surname": "Doe", "mother": "Eva", "country": "Wales", "month": "May"}


def build_registration(code="p1", marked=None, changed=(), **answers):
    """Return a registration with FACTS, updated by `answers`.

    `marked` maps a list's name to its marked items, and `changed` names the questions whose answer has changed.
    """
    facts = {}
    for name, answer in (FACTS | answers).items():
        list_name = ENGLISH_TEXT["questions"][name]["lists"][0]
        facts[name] = {"answer": answer, "list": list_name, "changed": name in changed}
    lists = {}
    for name, item_list in ENGLISH_TEXT["lists"].items():
        lists[name] = {"shown": item_list["items"], "marked": (marked or {}).get(name, [])}
    return {
        "format": "faceflow-cit-registration",
        "format_version": 1,
        "code": code,
        "consent": "I agree.",
        "facts": facts,
        "lists": lists,
    }


def save_json(path, document, encoding="utf-8"):
    """Write `document` to `path`, creating its directory, and return `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document, ensure_ascii=False), encoding=encoding)
    return path
