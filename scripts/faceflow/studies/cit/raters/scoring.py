"""Score the raters and the classifiers on the same answers."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from faceflow.io.tables import normalize_keyword
from faceflow.studies.cit.cohort import CohortMember
from faceflow.studies.cit.raters.ratings import read_ratings
from faceflow.studies.cit.raters.selection import read_logged_answers
from faceflow.studies.cit.results import HUMAN_METHOD, RATED_SPLIT
from faceflow.studies.cit.scoring import ALL_QUESTIONS, METRIC_NAMES, PRIMARY_SPLIT, compute_metrics

RATING_COLUMNS = ["subject", "rater", "recording", "row", "question", "critical", "predicted", "compared"]
RATER_COLUMNS = ["subject", "rater", "method", "n", *METRIC_NAMES]
_ANSWER_KEY = ["recording", "row"]


class MatchedRatings(NamedTuple):
    """The ratings of one subject, joined with the answers in their event logs."""

    table: pd.DataFrame  # has RATING_COLUMNS; `subject` and `compared` are optional
    rating_count: int  # includes the ratings that match no answer


def match_ratings(rated_subjects: Mapping[str, Any], event_settings: dict[str, Any]) -> dict[str, MatchedRatings]:
    """Read the ratings of each subject, and join them with their answers.

    `rated_subjects` maps a safe name to the `files` of the subject's ratings and their `rows` of the sample sheet.
    """
    matched_ratings = {}
    for safe_name, sources in rated_subjects.items():
        ratings = _read_rating_table(sources["files"])
        answers = read_logged_answers(sources["rows"], event_settings)
        matched_ratings[safe_name] = MatchedRatings(ratings.merge(answers, on="clip"), len(ratings))
    return matched_ratings


def score_raters(
    members: list[CohortMember], matched_ratings: Mapping[str, MatchedRatings]
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Return ratings.tsv, raters.tsv and the rows for left_out.tsv. `matched_ratings` is keyed by safe name.

    raters.tsv has each rater's metrics, and those of every method on that rater's answers.
    """
    rating_rows: list[Any] = []
    rater_rows = []
    exclusion_rows = []
    for member in members:
        if member.name not in matched_ratings:
            continue
        table, rating_count = matched_ratings[member.name]
        scores = _build_score_table(member)
        has_score = pd.MultiIndex.from_frame(table[_ANSWER_KEY]).isin(scores.index)
        ratings = table.assign(subject=member.subject, compared=has_score)[RATING_COLUMNS]
        rating_rows += ratings.itertuples(index=False)
        for rater, rater_ratings in ratings.groupby("rater", sort=False):
            rater_rows += [(member.subject, rater, *row) for row in _iter_method_metrics(rater_ratings, scores)]
        for reason in _iter_exclusion_reasons(ratings, rating_count):
            exclusion_rows.append((member.subject, "Comparison with raters", reason))
    return (
        pd.DataFrame(rating_rows, columns=RATING_COLUMNS),
        pd.DataFrame(rater_rows, columns=RATER_COLUMNS),
        pd.DataFrame(exclusion_rows, columns=["subject", "what", "why"]),
    )


def average_rater_metrics(raters: pd.DataFrame, decisions: pd.DataFrame) -> pd.DataFrame:
    """Return rows like those of people.tsv: each subject's means over the raters who are compared with classifiers."""
    method_counts = raters.groupby(["subject", "rater"])["method"].transform("size")
    compared_raters = raters[method_counts > 1]
    means = compared_raters.groupby(["subject", "method"], sort=False, as_index=False)[["n", *METRIC_NAMES]].mean()
    means = means.join(decisions.set_index("subject")["knowledgeable"], on="subject")
    protocol, subset = RATED_SPLIT
    return means.assign(protocol=protocol, subset=subset, question=ALL_QUESTIONS)


def _read_rating_table(paths: list[str]) -> pd.DataFrame:
    """Return the `rater`, `clip` and `predicted` class of each rating. A rater's code takes its first spelling."""
    rows = []
    for path in paths:
        document = read_ratings(Path(path))
        rows += [(document["rater"], clip_id, label == "critical") for clip_id, label in document["judged"].items()]
    ratings = pd.DataFrame(rows, columns=["rater", "clip", "predicted"])
    rater_keys = ratings["rater"].map(normalize_keyword)
    return ratings.assign(rater=ratings["rater"].groupby(rater_keys).transform("first"))


def _build_score_table(member: CohortMember) -> pd.DataFrame:
    """Return the held-out scores of the primary split, with a column for each method, indexed by _ANSWER_KEY."""
    _, protocol, subset = PRIMARY_SPLIT
    predictions = member.build_prediction_table()
    predictions = predictions[(predictions["protocol"] == protocol) & (predictions["subset"] == subset)]
    return predictions.pivot(index=_ANSWER_KEY, columns="method", values="score")


def _iter_method_metrics(ratings: pd.DataFrame, scores: pd.DataFrame) -> Iterator[tuple[Any, ...]]:
    """Yield the name, the answer count and the metrics of one rater, and of each method on the same answers.

    If the classifiers scored none of the rater's answers, yield only the rater, on all of them.
    """
    methods = [HUMAN_METHOD]
    if ratings["compared"].any():
        methods += list(scores.columns)
        ratings = ratings[ratings["compared"]].join(scores, on=_ANSWER_KEY)
    ratings = ratings.assign(**{HUMAN_METHOD: ratings["predicted"] - 0.5})  # a positive score means critical
    is_critical = ratings["critical"].to_numpy(bool)
    for method in methods:
        metrics = compute_metrics(is_critical, ratings[method].to_numpy(float), np.ones(len(ratings)))
        yield (method, len(ratings), *map(float, metrics))


def _iter_exclusion_reasons(ratings: pd.DataFrame, rating_count: int) -> Iterator[str]:
    unmatched_count = rating_count - len(ratings)
    if unmatched_count:
        yield f"{unmatched_count} of {rating_count} ratings are of answers that the events no longer hold."
    unscored_count = (~ratings["compared"]).sum()
    if unscored_count:
        yield f"{unscored_count} of {rating_count} ratings are of answers that the classifiers could not analyse."
