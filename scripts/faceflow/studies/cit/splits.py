"""Build the folds of each protocol and subset that an interview's design supports."""

import numpy as np

from faceflow.evaluation.splits import Folds, merge_groups, split_by_groups
from faceflow.studies.cit.exclusions import Exclusion, exclude_subject
from faceflow.studies.cit.subject import QUESTION_OUT, QUESTION_SESSION_OUT, RESPONSE_CODES, Answers, Split

MAX_QUESTION_FOLDS = 10
MAX_SESSION_FOLDS = 3
MIN_TRAINING_ANSWERS = 3  # of each class, in every fold
MIN_HALF_FRACTION = 0.1  # of all answers, for each of "yes" and "no"
_TOO_FEW_ANSWERS = f"A fold would learn from fewer than {MIN_TRAINING_ANSWERS} critical or control answers."
_TOO_FEW_SESSIONS = "It needs two sessions of each type that was held, so that some can be held out."


def assign_folds(answers: Answers) -> tuple[dict[Split, Folds], list[Exclusion]]:
    """Return the folds of each protocol and subset that the design supports, and an exclusion for the others."""
    if not len(answers):
        return {}, [exclude_subject("No answer can be analysed.")]
    if len(np.unique(answers.question)) < 2:
        reason = "There is one question, and every protocol tests on a question that it has not seen."
        return {}, [exclude_subject(reason)]

    question_groups = merge_groups(answers.question, MAX_QUESTION_FOLDS)
    question_folds = split_by_groups(question_groups)
    if not _has_enough_training_answers(question_folds, answers):
        return {}, [exclude_subject(_TOO_FEW_ANSWERS)]
    folds = {(QUESTION_OUT, "all"): question_folds}

    session_blocks = _assign_session_blocks(answers)
    session_folds = split_by_groups(session_blocks, question_groups)
    if not _has_enough_training_answers(session_folds, answers):
        reason = _TOO_FEW_ANSWERS if session_blocks.any() else _TOO_FEW_SESSIONS
        return folds, [Exclusion(f"{QUESTION_SESSION_OUT}, and the Yes and No halves", reason)]
    folds[QUESTION_SESSION_OUT, "all"] = session_folds

    if min((answers.response == code).mean() for code in RESPONSE_CODES.values()) < MIN_HALF_FRACTION:
        reason = "They need both answers, to critical and control items alike."
        return folds, [Exclusion("The Yes and No halves", reason)]
    exclusions = []
    for subset, code in RESPONSE_CODES.items():
        in_half = answers.response == code
        test_fold = np.where(in_half, session_folds.test_fold, -1)
        half_folds = Folds(test_fold, session_folds.training_mask & in_half[:, None])
        if _has_enough_training_answers(half_folds, answers):
            folds[QUESTION_SESSION_OUT, subset] = half_folds
        else:
            exclusions.append(Exclusion(f"The {subset.title()} half", _TOO_FEW_ANSWERS))
    return folds, exclusions


def _assign_session_blocks(answers: Answers) -> np.ndarray:
    """Return each answer's block: the first truth and the first lie session are block 0, the second ones 1, etc."""
    session_indices = np.zeros(len(answers), int)
    session_counts = []
    for session_type in np.unique(answers.session_type):
        sessions = list(dict.fromkeys(answers.session[answers.session_type == session_type]))
        session_counts.append(len(sessions))
        for index, session in enumerate(sessions):
            session_indices[answers.session == session] = index
    return np.minimum(session_indices, min(session_counts) - 1) % MAX_SESSION_FOLDS


def _has_enough_training_answers(folds: Folds, answers: Answers) -> bool:
    minority_counts = [
        np.bincount(answers.critical[training_indices], minlength=2).min()
        for _, training_indices, _ in folds.iter_splits()
    ]
    return min(minority_counts) >= MIN_TRAINING_ANSWERS
