"""Select the answers of a subject that raters train on, and those that they judge."""

import hashlib
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from faceflow.errors import InputError, collect_errors
from faceflow.io.tables import normalize_keyword
from faceflow.studies.cit.answers import fill_missing_durations, select_scored_items
from faceflow.studies.cit.events import read_events


class InsufficientAnswersError(InputError):
    """The subject's interview is valid, but lacks the answers for a training set and a test set."""


def read_logged_answers(rows: list[dict[str, Any]], event_settings: dict[str, Any]) -> pd.DataFrame:
    """Return the scored answers in the event logs of a subject's `rows`, each with its `recording` id and `clip` id."""
    event_tables = []
    errors: list[str] = []
    for row in rows:
        with collect_errors(errors):
            events, _ = read_events(Path(row["events"]), event_settings, row.get("offset", 0))
            event_tables.append(fill_missing_durations(events))
    if errors:
        raise InputError(*errors)
    answers = select_scored_items(event_tables, []).reset_index(drop=True)
    recording_ids = [rows[row_index]["id"] for row_index in answers["recording"]]
    clip_ids = list(map(_compute_clip_id, recording_ids, answers["onset"]))
    return answers.assign(recording=recording_ids, clip=clip_ids)


def _compute_clip_id(recording_id: str, onset: float) -> str:
    """Return the id under which a rating is saved.

    It reveals nothing about the item or its label, so a page can hold it. It can be recomputed from the event log, so
    no lookup table has to be kept.
    """
    return hashlib.sha256(f"{recording_id} {onset:.3f}".encode()).hexdigest()[:16]


def select_clips(answers: pd.DataFrame, rater_settings: dict[str, Any], seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the training answers and the test answers, which are those of one held-out question.

    Each set is shuffled, and half of it is critical. `rater_settings` is the config section `cit.raters`.
    """
    # With `seed` alone, the critical clips of every subject would come at the same indices.
    rng = np.random.default_rng([seed, zlib.crc32("".join(answers["clip"]).encode())])
    has_both_classes = answers.groupby("question")["critical"].nunique() == 2
    questions = list(has_both_classes.index[has_both_classes])
    if len(questions) < 2:
        raise InsufficientAnswersError("Fewer than two questions have both a critical and a control answer.")
    candidates = questions
    requested_question = normalize_keyword(rater_settings["question"] or "")
    if requested_question:
        candidates = [question for question in questions if normalize_keyword(question) == requested_question]
    if not candidates:
        raise InsufficientAnswersError(f"cit.raters.question is none of their questions: {', '.join(questions)}.")
    is_held_out = answers["question"] == candidates[rng.integers(len(candidates))]
    training_answers = _sample_balanced(answers[~is_held_out], rater_settings["learn_clips"], rng)
    test_answers = _sample_balanced(answers[is_held_out], rater_settings["test_clips"], rng)
    return training_answers, test_answers


def _sample_balanced(answers: pd.DataFrame, max_count: int, rng: np.random.Generator) -> pd.DataFrame:
    """Return up to `max_count` shuffled `answers`, with equally many critical and control ones."""
    class_size = min(max_count // 2, answers["critical"].value_counts().min())
    balanced_answers = answers.groupby("critical").sample(class_size, random_state=rng)
    return balanced_answers.sample(frac=1, random_state=rng)


def describe_ineligibility(
    video_rows: list[dict[str, Any]], event_settings: dict[str, Any], rater_settings: dict[str, Any]
) -> str:
    """Return the reason why the subject with `video_rows` gets no raters' page, or ""."""
    if not video_rows:
        return "They have no video."
    try:
        select_clips(read_logged_answers(video_rows, event_settings), rater_settings, seed=0)
    except InsufficientAnswersError as error:
        return str(error)
    return ""
