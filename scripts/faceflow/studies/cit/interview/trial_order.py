"""Plan the trial order of an interview. The page only presents it. `settings` is the section `cit.interview`."""

import csv
import hashlib
import io
import re
from typing import Any, TypeVar

import numpy as np

from faceflow.report.tables import FORMULA_PATTERN
from faceflow.storage import format_json
from faceflow.studies.cit.answers import MIN_ANSWER_FRAMES
from faceflow.studies.cit.browser.documents import FORMAT_VERSION, Document
from faceflow.studies.cit.browser.text import PageText
from faceflow.studies.cit.interview.controls import FixedItems, choose_fixed_items
from faceflow.studies.cit.interview.registrations import PRACTICE_CODE, Question, build_questions
from faceflow.studies.cit.interview.spelling import format_items

# The columns of the events file that are known in advance. The page adds its measurements before and after them.
PLANNED_COLUMNS = ("trial_type", "session", "session_type", "question", "presentation", "item", "format_version")
EVENTS_HEADER = "\t".join(["onset", "duration", *PLANNED_COLUMNS, "response", "response_time"])
MIN_FPS = 10  # two frames in each 0.2 s bin of the analysis
MIN_FPS_FRACTION = 0.75  # of cit.interview.fps, where that gives less than MIN_FPS
RATE_WINDOW_SECONDS = 20  # the frame rate during the interview is the mean over at least this long
InterviewStep = dict[str, Any]  # as interview.js and steps.js read it
ValueT = TypeVar("ValueT")


def build_interview_data(registration: Document, text: PageText, settings: dict[str, Any], seed: int) -> dict[str, Any]:
    """Return the DATA of one subject's interview page. It depends on no other subject's registration."""
    code = registration["code"]
    questions = build_questions(registration, text)
    rng = np.random.default_rng([seed, *code.encode()])
    steps = plan_steps(questions, settings, text["language"], rng)
    practice_facts = []
    if code == PRACTICE_CODE:
        practice_facts = [(text["questions"][question.name]["label"], question.critical_item) for question in questions]
    return {
        "code": code,
        "id": _hash_trial_order(steps),
        "settings": settings,
        "practice_facts": practice_facts,
        "practice": plan_practice_steps(text["practice"], settings, text["language"], rng),
        "steps": steps,
        "events_header": EVENTS_HEADER,
        "min_fps": min(MIN_FPS, MIN_FPS_FRACTION * settings["fps"]),
        "rate_window_seconds": RATE_WINDOW_SECONDS,
        "min_answer_frames": MIN_ANSWER_FRAMES,
    }


def plan_steps(
    questions: list[Question], settings: dict[str, Any], language: str, rng: np.random.Generator
) -> list[InterviewStep]:
    """Return the questions, arithmetic tasks and breaks of all sessions, in order."""
    fixed_items = choose_fixed_items(questions, settings["controls"], rng) if settings["design"] == "fixed" else {}
    displayed_texts = {
        question.name: _format_question_items(question, fixed_items.get(question.name), language)
        for question in questions
    }
    question_indices = np.repeat(np.arange(len(questions)), settings["repeats"])
    steps: list[InterviewStep] = []
    presentation = 0
    arithmetic_after = _sample_arithmetic_interval(settings, rng)  # the presentation that the next task follows
    for session, session_type in enumerate(settings["sessions"], start=1):
        if session > 1:
            steps.append({"kind": "break"})
        for question_index in rng.permutation(question_indices):
            if presentation == arithmetic_after:
                steps.append({"kind": "arithmetic", "text": _sample_arithmetic_task(rng)})
                arithmetic_after += _sample_arithmetic_interval(settings, rng)
            presentation += 1
            question = questions[question_index]
            items = []
            for trial_type, item in _sample_trials(question, fixed_items.get(question.name), rng):
                cells = _format_cells(
                    trial_type, session, session_type, question.name, presentation, item, FORMAT_VERSION
                )
                items.append({"text": displayed_texts[question.name][item], "cells": cells})
            steps.append(
                {"kind": "question", "session": session, "type": session_type, "ask": question.prompt, "items": items}
            )
    return steps


def plan_practice_steps(
    examples: list[dict[str, Any]], settings: dict[str, Any], language: str, rng: np.random.Generator
) -> list[InterviewStep]:
    """Return the practice questions, which cycle through the session types and the general-knowledge `examples`."""
    session_types = list(dict.fromkeys(settings["sessions"]))
    steps = []
    for index in range(settings["practice_questions"]):
        example = examples[index % len(examples)]
        session_type = session_types[index % len(session_types)]
        critical_item, *neutral_items = example["items"]
        question = Question("", example["ask"], critical_item, neutral_items)
        displayed_texts = _format_question_items(question, None, language)
        items = []
        for trial_type, item in _sample_trials(question, None, rng):
            is_yes_expected = (trial_type == "critical") == (session_type == "truth")
            items.append({"text": displayed_texts[item], "expected": "yes" if is_yes_expected else "no"})
        steps.append({"type": session_type, "ask": question.prompt, "items": items})
    return steps


def _hash_trial_order(steps: list[InterviewStep]) -> str:
    """Return the id under which the browser stores the progress.

    It covers only the trials, so that a corrected instruction or pause does not restart the interview.
    """
    cells_by_step = []
    for step in steps:
        cells_by_step.append([item["cells"] for item in step.get("items", [])])
    return hashlib.sha256(format_json(cells_by_step).encode()).hexdigest()[:12]


def _format_question_items(question: Question, fixed_items: FixedItems | None, language: str) -> dict[str, str]:
    """Map each item of `question` to its displayed text."""
    controls = fixed_items.controls if fixed_items else question.neutral_items
    return format_items(question.critical_item, question.neutral_items, controls, language)


def _sample_trials(
    question: Question, fixed_items: FixedItems | None, rng: np.random.Generator
) -> list[tuple[str, str]]:
    """Return the trial types and items of one presentation. Without `fixed_items`, draw a buffer and one control.

    Each presentation is shuffled independently, as the permutation test assumes.
    """
    if fixed_items is None:
        buffer, control = _shuffle_values(question.neutral_items, rng)[:2]
        fixed_items = FixedItems(buffer, [control])
    scored_trials = [("critical", question.critical_item), *(("control", item) for item in fixed_items.controls)]
    return [("buffer", fixed_items.buffer), *_shuffle_values(scored_trials, rng)]


def _shuffle_values(values: list[ValueT], rng: np.random.Generator) -> list[ValueT]:
    return [values[index] for index in rng.permutation(len(values))]


def _sample_arithmetic_interval(settings: dict[str, Any], rng: np.random.Generator) -> float:
    """Return the number of questions until the next arithmetic task, or infinity if there are no such tasks."""
    bounds = settings["arithmetic_every"]
    if not bounds:
        return np.inf
    return int(rng.integers(min(bounds), max(bounds), endpoint=True))


def _sample_arithmetic_task(rng: np.random.Generator) -> str:
    left_operand = rng.integers(11, 50)
    operator = rng.choice(["+", "\N{MINUS SIGN}"])
    right_operand = rng.integers(2, 10)
    return f"{left_operand} {operator} {right_operand}"


def _format_cells(*values: object) -> str:
    """Return `values` as TSV cells. An apostrophe precedes any that a spreadsheet would run as a formula."""
    escaped_values = [re.sub(f"^(?={FORMULA_PATTERN})", "'", str(value)) for value in values]
    line = io.StringIO()
    csv.writer(line, delimiter="\t", lineterminator="").writerow(escaped_values)
    return line.getvalue()
