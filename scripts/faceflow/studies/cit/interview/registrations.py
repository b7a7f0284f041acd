"""Read the registrations, apply the exclusion criteria, and find the items that may serve as a subject's controls."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from faceflow.errors import InputError, format_error
from faceflow.studies.cit.browser.documents import (
    Document,
    DocumentModel,
    NonBlankString,
    StoredModel,
    build_header,
    find_documents,
    read_document,
)
from faceflow.studies.cit.browser.text import PageText
from faceflow.studies.cit.interview.spelling import get_match_key, get_scripts, normalize_answer, split_words

REGISTRATION_KIND = "registration"
PRACTICE_CODE = "practice"  # of the fictitious subject of the practice interview
# Excludes PRACTICE_CODE. It is also an HTML `pattern`, which takes no flags and needs the hyphen escaped.
CODE_PATTERN = r"(?![Pp][Rr][Aa][Cc][Tt][Ii][Cc][Ee]\b)[A-Za-z0-9](?:[A-Za-z0-9_\-]{0,28}[A-Za-z0-9])?"
MAX_FACT_LENGTH = 60
MIN_NEUTRAL_ITEMS = 2  # a buffer and a control


def _check_code(code: str) -> str:
    if not re.fullmatch(CODE_PATTERN, code):
        raise ValueError("the code does not match CODE_PATTERN")
    return code


class FactModel(StoredModel):
    """The answer to one question."""

    answer: NonBlankString = Field(max_length=MAX_FACT_LENGTH)
    list_name: str = Field(alias="list")
    changed: bool


class MarkedListModel(StoredModel):
    """The items of one list that the form showed, and those that the subject marked as meaningful."""

    shown: list[str]
    marked: list[str]


class RegistrationModel(DocumentModel):
    """A registration file."""

    code: Annotated[str, AfterValidator(_check_code)]
    consent: str
    facts: dict[str, FactModel]
    lists: dict[str, MarkedListModel]
    form_id: str = ""  # a random id of the filled-in form
    revision: int = 1  # the number of times that this form has been saved


@dataclass(frozen=True)
class Question:
    """One question, with one subject's items."""

    name: str
    prompt: str
    critical_item: str
    neutral_items: list[str]  # those without a meaning to the subject


def select_questions(text: PageText, names: list[str]) -> PageText:
    """Return `text` with only the questions in `names`, or all if it is empty, and with only their lists."""
    for name in names:
        if name not in text["questions"]:
            valid_names = ", ".join(text["questions"])
            raise InputError(f"config: cit.interview.questions names {name}, which is not one of {valid_names}")
    if len(names) == 1:
        raise InputError("config: cit.interview.questions needs two or more, since the analysis holds one out")
    questions = {name: text["questions"][name] for name in names or text["questions"]}
    lists = {name: text["lists"][name] for question in questions.values() for name in question["lists"]}
    return text | {"questions": questions, "lists": lists}


def build_form_data(text: PageText) -> dict[str, Any]:
    """Return the DATA of the registration form. The template sorts JSON keys, so each order is given as a list."""
    return {
        "file_header": build_header(REGISTRATION_KIND),
        "consent": text["consent"].strip(),
        "questions": list(text["questions"].items()),
        "lists": text["lists"],
        "list_order": list(text["lists"]),
        "code_pattern": CODE_PATTERN,
        "max_fact_length": MAX_FACT_LENGTH,
    }


def read_registration(path: Path) -> Document:
    """Return the validated content of one registration file."""
    return read_document(path, REGISTRATION_KIND, RegistrationModel)


def find_registrations(directories: list[Path]) -> dict[Path, Document]:
    """Return one registration for each code. A duplicate counts once, and a corrected form in its last revision."""
    registrations = _select_last_revisions(find_documents(directories, REGISTRATION_KIND, RegistrationModel))
    first_paths: dict[str, Path] = {}
    errors = []
    for path, registration in registrations.items():
        first_path = first_paths.setdefault(registration["code"].casefold(), path)
        if any(registrations[first_path][key] != registration[key] for key in ("code", "facts", "lists")):
            reason = f"it has the same code as {first_path}, but other answers; remove one, or change its code"
            errors.append(format_error(path, reason))
    if errors:
        raise InputError(*errors)
    return {path: registrations[path] for path in first_paths.values()}


def _select_last_revisions(registrations: dict[Path, Document]) -> dict[Path, Document]:
    """Drop each file for which a later revision of the same form, with the same code, exists."""
    form_keys = {}
    revisions = {}
    last_revisions: dict[tuple[str, str], int] = {}
    for path, registration in registrations.items():
        form_key = registration.get("form_id", str(path)), registration["code"].casefold()
        revision: int = registration.get("revision", 1)
        form_keys[path] = form_key
        revisions[path] = revision
        last_revisions[form_key] = max(revision, last_revisions.get(form_key, revision))
    return {path: registrations[path] for path in registrations if revisions[path] == last_revisions[form_keys[path]]}


def build_practice_registration(text: PageText) -> Document:
    """Return a fictitious subject. Their facts come from the lists of `text`, which are in the lab's language."""
    facts = {}
    for index, (name, question) in enumerate(text["questions"].items()):
        list_name = question["lists"][0]
        items = text["lists"][list_name]["items"]
        # One list can serve many questions, and must keep MIN_NEUTRAL_ITEMS that answer none of them.
        answer = items[index % (len(items) - MIN_NEUTRAL_ITEMS)]
        facts[name] = {"answer": answer, "list": list_name, "changed": False}
    lists = {name: {"shown": item_list["items"], "marked": []} for name, item_list in text["lists"].items()}
    return {"code": PRACTICE_CODE, "facts": facts, "lists": lists}


def describe_exclusion(registration: Document, text: PageText) -> str:
    """Return the reasons why the subject gets no interview, or "". They name no item."""
    return " ".join(_iter_exclusion_reasons(registration, text))


def _iter_exclusion_reasons(registration: Document, text: PageText) -> Iterator[str]:
    missing_names = [name for name in text["questions"] if name not in registration["facts"]]
    if missing_names:
        yield f"Their form did not ask for {' or '.join(missing_names)}, so they must register again."
        return
    for name, item_list in text["lists"].items():
        marked_count = len(registration["lists"].get(name, {}).get("marked", []))
        if "most_marked" in item_list and marked_count > int(item_list["most_marked"]):
            yield f"They marked more than {item_list['most_marked']} of the {name}."
    for question in build_questions(registration, text):
        if registration["facts"][question.name]["changed"]:
            yield f"The answer to the {question.name} question has changed in their life."
        if len(question.neutral_items) < MIN_NEUTRAL_ITEMS:
            yield f"Fewer than {MIN_NEUTRAL_ITEMS} items of the {question.name} question were shown and left unmarked."
        answer_scripts = get_scripts(question.critical_item)
        list_scripts = get_scripts("".join(question.neutral_items))
        if answer_scripts and list_scripts and answer_scripts.isdisjoint(list_scripts):
            yield f"The answer to the {question.name} question is not in its list's alphabet; respell it in their file."


def build_questions(registration: Document, text: PageText) -> list[Question]:
    """Return the questions of `text`, with the subject's critical and neutral items.

    A neutral item was on the subject's form, is marked in no list, and is no part of any of their facts.
    """
    answers = [fact["answer"] for fact in registration["facts"].values()]
    answer_words = [word for answer in answers for word in split_words(answer)]
    marked_items = [item for item_list in registration["lists"].values() for item in item_list["marked"]]
    meaningful_keys = {get_match_key(item) for item in (*answers, *answer_words, *marked_items)}
    questions = []
    for name, question in text["questions"].items():
        fact = registration["facts"][name]
        shown_items = registration["lists"].get(fact["list"], {}).get("shown", [])
        current_items = text["lists"].get(fact["list"], {}).get("items", [])
        items = [item for item in current_items if item in shown_items]
        neutral_items = [item for item in items if get_match_key(item) not in meaningful_keys]
        questions.append(Question(name, question["ask"], normalize_answer(fact["answer"], items), neutral_items))
    return questions
