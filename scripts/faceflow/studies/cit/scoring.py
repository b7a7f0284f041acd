"""Build the per-subject result tables: metrics, decisions, the searching test, ROC curves and exclusions."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from faceflow.evaluation import metrics
from faceflow.models.preprocessing import invert_scale
from faceflow.studies.cit.cohort import CohortMember
from faceflow.studies.cit.exclusions import Exclusion, ExclusionKind
from faceflow.studies.cit.repetition import has_item_names
from faceflow.studies.cit.results import FACE_METHODS
from faceflow.studies.cit.subject import QUESTION_OUT, Answers, is_measured

SPLIT_COLUMNS = ["method", "protocol", "subset"]
METRIC_NAMES = ["accuracy", "balanced_accuracy", "auc", "effect_size"]
ALL_QUESTIONS = ""  # the `question` of a row of people.tsv that covers every question
PRIMARY_SPLIT = ("faceflow", QUESTION_OUT, "all")
ROC_POINT_COUNT = 51
SEARCH_COLUMNS = ["subject", "question", "item", "shown", "score", "rank", "items", "critical"]


def build_subject_metric_table(members: list[CohortMember]) -> pd.DataFrame:
    """Return people.tsv: each subject's metrics by method, protocol and subset, over all questions and for each."""
    rows = []
    for member in members:
        answers = member.data.answers
        for split, answer_indices, scores in member.iter_scores():
            answer_questions = answers.question[answer_indices]
            questions = list(dict.fromkeys(answer_questions))
            weights = np.vstack([np.ones(len(scores)), answer_questions == np.array(questions)[:, None]])
            values = compute_metrics(answers.critical[answer_indices], scores, weights)
            for question, *numbers in zip([ALL_QUESTIONS, *questions], weights.sum(axis=1), *values, strict=True):
                rows.append((member.subject, member.knowledgeable, *split, question, *numbers))
    return pd.DataFrame(rows, columns=["subject", "knowledgeable", *SPLIT_COLUMNS, "question", "n", *METRIC_NAMES])


def compute_metrics(labels: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return METRIC_NAMES for each row of `weights`. `scores` are positive for critical items."""
    return (
        metrics.compute_accuracy(labels, scores > 0, weights),
        metrics.compute_balanced_accuracy(labels, scores > 0, weights),
        metrics.compute_auc(labels, scores, weights),
        metrics.compute_cohens_d(labels, scores.astype(float), weights),
    )


def build_decision_table(members: list[CohortMember], subject_metrics: pd.DataFrame, alpha: float) -> pd.DataFrame:
    """Return decisions.tsv, with a row for every subject. Without a test, `detected` is false and `note` says why."""
    is_primary = (subject_metrics[[*SPLIT_COLUMNS, "question"]] == [*PRIMARY_SPLIT, ALL_QUESTIONS]).all(axis=1)
    effect_sizes = subject_metrics[is_primary].set_index("subject")["effect_size"]
    rows = []
    for member in members:
        answers = member.data.answers
        decision = member.inference.decision
        exclusion_reasons = [
            exclusion.reason for exclusion in member.data.exclusions if exclusion.kind is ExclusionKind.SUBJECT
        ]
        rows.append(
            {
                "subject": member.subject,
                "p_value": decision.p_value,
                "detected": bool(decision.p_value <= alpha),
                "knowledgeable": member.knowledgeable,
                "effect_size": effect_sizes.get(member.subject, np.nan),
                "strength": decision.strength,
                "answers": len(answers),
                "critical_share": answers.critical.mean() if len(answers) else np.nan,
                "repetition": _compute_repetition_ratio(answers),
                "confounded": decision.confounded,
                "min_p_value": decision.min_p_value,
                "note": " ".join(exclusion_reasons) or decision.reason,
            }
        )
    return pd.DataFrame(rows)


def _compute_repetition_ratio(answers: Answers) -> float:
    """Return the mean showing count of critical items divided by that of control items, or NaN without item names."""
    if not len(answers) or not has_item_names(answers):
        return np.nan
    items = pd.DataFrame({"critical": answers.critical, "item": answers.item, "count": answers.showing_count})
    items = items[items["count"] > 0].drop_duplicates(["critical", "item"])
    mean_counts = items.groupby("critical")["count"].mean()
    return float(mean_counts.get(True, np.nan) / mean_counts.get(False, np.nan))


def build_search_table(members: list[CohortMember]) -> pd.DataFrame:
    """Return searching.tsv: each question's items, ranked by a model that was fitted on the other questions.

    A confounded design is skipped, since its critical item would rank first without recognition.
    """
    rows = []
    for member in members:
        scores = next((scores.values for scores in member.iter_scores() if scores.split == PRIMARY_SPLIT), None)
        if scores is None or member.inference.decision.confounded:
            continue
        answers = member.data.answers
        for question in dict.fromkeys(answers.question):
            is_selected = (answers.question == question) & (answers.item != "")
            ranked_items = _rank_items(answers.item[is_selected], answers.critical[is_selected], scores[is_selected])
            rows += [(member.subject, question, *cells) for cells in ranked_items]
    return pd.DataFrame(rows, columns=SEARCH_COLUMNS)


def _rank_items(items: np.ndarray, labels: np.ndarray, scores: np.ndarray) -> Iterator[tuple[Any, ...]]:
    """Yield SEARCH_COLUMNS from `item` on for one question's answers, if it has one critical item and any other."""
    names, item_indices, showing_counts = np.unique(items, return_inverse=True, return_counts=True)
    is_critical = np.bincount(item_indices, labels, len(names)) > 0
    if is_critical.sum() != 1 or len(names) < 2:
        return
    # Each item's difference from the question's other answers, in standard errors. An item that was shown often is
    # then no likelier to rank first by chance than one that was shown once.
    z = (scores - scores.mean()) * invert_scale(scores.std())
    standard_errors = np.sqrt(showing_counts * (1 - showing_counts / showing_counts.sum()))
    item_scores = np.bincount(item_indices, z) / standard_errors
    ranks = (item_scores >= item_scores[:, None]).sum(axis=1)
    for index in np.argsort(ranks, kind="stable"):
        yield names[index], showing_counts[index], item_scores[index], ranks[index], len(names), is_critical[index]


def build_exclusion_table(members: list[CohortMember]) -> pd.DataFrame:
    """Return left_out.tsv: each subject's parts that were not analysed, and why."""
    rows = []
    for member in members:
        exclusions = [*member.data.exclusions, *_list_skipped_analyses(member)]
        rows += [(member.subject, exclusion.part, exclusion.reason) for exclusion in dict.fromkeys(exclusions)]
    return pd.DataFrame(rows, columns=["subject", "what", "why"])


def _list_skipped_analyses(member: CohortMember) -> list[Exclusion]:
    """Return the analyses that the design or the log of an analysed subject does not support."""
    if not member.data.folds:
        return []
    answers = member.data.answers
    decision = member.inference.decision
    exclusions = []
    if decision.reason:
        part = "The decision and the searching test" if decision.confounded else "The decision"
        exclusions.append(Exclusion(part, decision.reason))
    if not is_measured(answers.response_time):
        exclusions.append(Exclusion("The methods with response time", "The log has no response times."))
    if not is_measured(answers.measured_duration):
        reason = "The log has no durations; an answer ran to the next item, at most 3 s."
        exclusions.append(Exclusion("The answer-length baseline", reason))
    if (answers.item == "").all() and not decision.confounded:
        exclusions.append(Exclusion("The searching test", "The log does not name the items."))
    return exclusions


def build_roc_table(members: list[CohortMember]) -> pd.DataFrame:
    """Return roc.tsv: each subject's ROC curve for both face methods, with the question held out."""
    false_positive_rates = np.linspace(0, 1, ROC_POINT_COUNT)
    rows = []
    for member in members:
        for (method, protocol, subset), _, scores in member.iter_scores():
            if method in FACE_METHODS and (protocol, subset) == PRIMARY_SPLIT[1:]:
                true_positive_rates = metrics.compute_roc_curve(
                    member.data.answers.critical, scores, false_positive_rates
                )
                points = zip(false_positive_rates, true_positive_rates, strict=True)
                rows += [(member.subject, method, *point) for point in points]
    return pd.DataFrame(rows, columns=["subject", "method", "false_positive_rate", "true_positive_rate"])
