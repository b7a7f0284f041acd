"""Build the report's section on the human raters."""

import pandas as pd

from faceflow.report.page import (
    ReportSection,
    ReportTable,
    format_count,
    format_estimate,
    format_p_value,
    format_percent,
    format_percentage_points,
)
from faceflow.studies.cit.results import HUMAN_METHOD, METHOD_LABELS, RATED_SPLIT, CitResults

_TITLE = "Human raters"
_LABELS = {HUMAN_METHOD: "human raters"} | METHOD_LABELS
_CLASSIFIERS = ("faceflow", "paper")  # the methods in the table of subjects


def build_raters_section(results: CitResults) -> ReportSection:
    """Return the section, which is empty if there are no ratings."""
    raters = results.load_table("raters")
    if raters.empty:
        return ReportSection(_TITLE, [])
    scores = raters.pivot(index=["subject", "rater"], columns="method", values=results.primary_metric)
    scores = scores.reindex(columns=[HUMAN_METHOD, *_CLASSIFIERS])
    text = (
        "Raters learned from labelled clips of one person, and then judged that person's answers to another question. "
        "Each classifier is scored on the answers that the rater judged, with that question held out."
    )
    compared_scores = scores.dropna()
    if not compared_scores.empty:
        win_count = (compared_scores[HUMAN_METHOD] > compared_scores["faceflow"]).sum()
        total_text = format_count(len(compared_scores), "sitting", "sittings")
        text += f" The rater did better than faceflow in {win_count} of {total_text}."
    return ReportSection(_TITLE, [text, *_build_group_tables(results), _build_subject_table(results, raters, scores)])


def _build_group_tables(results: CitResults) -> list[ReportTable]:
    """Return a table of the methods' primary metric for each group of subjects that has ratings."""
    metric_header = f"{results.primary_metric_label.capitalize()} (95% interval)"
    header = ["Method", metric_header, "p", "Points over raters", "People"]
    tables = []
    for suffix, (group_label, _) in results.groups.items():
        rows = []
        for method, label in _LABELS.items():
            metric = results.get_metric(results.primary_metric + suffix, method, RATED_SPLIT)
            if metric is None:
                continue
            difference = results.get_metric(f"gain_over_{HUMAN_METHOD}{suffix}", method, RATED_SPLIT)
            difference_text = "" if difference is None else format_estimate(difference, format_percentage_points)
            estimate_text = format_estimate(metric, format_percent)
            rows.append(
                [label, estimate_text, format_p_value(metric["p_value"]), difference_text, str(metric["people"])]
            )
        if rows:
            tables.append(ReportTable(f"{group_label}: the rated answers alone. Chance is 50%.", header, rows))
    return tables


def _build_subject_table(results: CitResults, raters: pd.DataFrame, scores: pd.DataFrame) -> ReportTable:
    """Return a row for each rated subject. `scores` has a row for each subject and rater, and a column per method."""
    answer_counts = raters.groupby("subject")["n"].max()
    rows = []
    for subject, subject_scores in scores.groupby("subject"):
        best_score = format_percent(subject_scores[HUMAN_METHOD].max())
        mean_scores = map(format_percent, subject_scores.mean())
        rows.append([subject, str(len(subject_scores)), str(answer_counts[subject]), best_score, *mean_scores])
    header = ["Person", "Raters", "Answers", "Best rater", "Mean rater", *_CLASSIFIERS]
    caption = f"The {results.primary_metric_label} on each person who was rated. raters.tsv has each rater."
    return ReportTable(caption, header, rows)
