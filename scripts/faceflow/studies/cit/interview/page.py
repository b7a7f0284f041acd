"""Write the registration form and the interview pages. `text_path` is the setting `cit.interview.text`."""

from pathlib import Path
from typing import Any

from faceflow.studies.cit.browser.rendering import write_page
from faceflow.studies.cit.browser.text import load_text
from faceflow.studies.cit.interview.registrations import (
    build_form_data,
    build_practice_registration,
    read_registration,
    select_questions,
)
from faceflow.studies.cit.interview.trial_order import build_interview_data


def write_registration_page(page_path: Path, text_path: str, question_names: list[str]) -> None:
    """Write the form for `question_names`, or for all questions if it is empty."""
    text = select_questions(load_text(text_path), question_names)
    write_page(page_path, "registration", text, build_form_data(text))


def write_interview_page(
    page_path: Path, text_path: str, registration_path: str, settings: dict[str, Any], seed: int
) -> None:
    """Write the interview of the subject in `registration_path`, or the practice interview if that is empty."""
    text = select_questions(load_text(text_path), settings["questions"])
    registration = (
        read_registration(Path(registration_path)) if registration_path else build_practice_registration(text)
    )
    write_page(page_path, "interview", text, build_interview_data(registration, text, settings, seed))
