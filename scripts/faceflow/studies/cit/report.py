"""Assemble the sections and tables of the CIT report."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from faceflow.report.page import (
    ReportImage,
    ReportPage,
    ReportSection,
    ReportTable,
    format_count,
    format_decimal,
    format_estimate,
    format_name_list,
    format_p_value,
    format_percent,
    format_percentage_points,
    list_figure_images,
)
from faceflow.studies.cit import report_text
from faceflow.studies.cit.captions import CAPTIONS
from faceflow.studies.cit.raters.report import build_raters_section
from faceflow.studies.cit.reactions import find_largest_reactions
from faceflow.studies.cit.results import FULL_SPLITS, HALF_SPLITS, METHOD_LABELS, SPLIT_LABELS, CitResults
from faceflow.studies.cit.subject import Split

SectionParts = list[str | ReportTable | ReportImage]

# By metric: its label, and the function that formats its value.
BETWEEN_SUBJECT_METRICS: dict[str, tuple[str, Callable[[float], str]]] = {
    "sensitivity": ("Sensitivity: detected, of those who know", format_percent),
    "specificity": ("Specificity: not detected, of those who do not", format_percent),
    "auc_between_people": ("AUC between the two groups", format_decimal),
    "effect_size_between_people": ("d between the two groups", format_decimal),
}
HALVES_INTRODUCTION = (
    "Among the answers of one half, the label is the type of the session, so slow drift could pass for "
    "detection. The halves are therefore scored only on sessions that training never saw."
)
NO_REACTION_TEXT = "These people are not shown to react, so no channel is singled out."


def build_page(results: CitResults, settings: dict[str, Any], simulated: bool) -> ReportPage:
    """Return the report. `settings` has `alpha`, `permutations`, `seed` and the two methods' config sections."""
    alpha = settings["alpha"]
    list_images = partial(list_figure_images, results.directory, CAPTIONS)

    method_parts: SectionParts = [
        *list_images("methods"),
        *_build_method_tables(results, FULL_SPLITS),
        *report_text.describe_group_limits(results),
        *_build_comparison_parts(results),
    ]
    decision_parts: SectionParts = [
        *_build_between_subject_tables(results),
        *list_images("decisions"),
        _build_decision_table(results),
    ]
    reaction_parts: SectionParts = [*list_images("reactions")]
    if results.groups and not reaction_parts:
        reaction_parts = [NO_REACTION_TEXT]
    half_parts: SectionParts = [*_build_method_tables(results, HALF_SPLITS)]
    if half_parts:
        half_parts = [HALVES_INTRODUCTION, *half_parts, *list_images("halves_by_person", "halves_by_question")]

    sections = [
        ReportSection("Methods against chance and the baselines", method_parts),
        ReportSection("For whom", decision_parts),
        ReportSection("By person and question", [*list_images("accuracy_by_person", "accuracy_by_question", "roc")]),
        ReportSection("Which channels reacted, and when", reaction_parts),
        ReportSection("The Yes and No halves", half_parts),
        ReportSection("The searching test", [*_build_search_tables(results), *list_images("searching")]),
        build_raters_section(results),
    ]
    return ReportPage(
        title="Concealed information test",
        simulated=simulated,
        finding=report_text.describe_finding(results, alpha),
        sections=sections,
        exclusions=_list_exclusions(results),
        methods=report_text.describe_methods(settings),
        limits=report_text.list_limits(results, alpha),
        warnings=report_text.list_warnings(results, alpha),
    )


def _build_method_tables(results: CitResults, splits: list[Split]) -> list[ReportTable]:
    """Return a table for each group of subjects, with every method in each of `splits`."""
    metric_heading = f"{results.primary_metric_label.capitalize()} (95% interval)"
    header = ["Split", "Method", metric_heading, "p", "AUC", "d", "People"]
    tables = []
    for suffix, group in results.groups.items():
        rows = []
        for split in splits:
            for method, method_label in METHOD_LABELS.items():
                accuracy = results.get_metric(results.primary_metric + suffix, method, split)
                auc = results.get_metric(f"auc{suffix}", method, split)
                effect_size = results.get_metric(f"effect_size{suffix}", method, split)
                if accuracy is None or auc is None or effect_size is None:
                    continue
                rows.append(
                    [
                        SPLIT_LABELS[split] if method == "faceflow" else "",
                        method_label,
                        format_estimate(accuracy, format_percent),
                        format_p_value(accuracy["p_value"]),
                        format_decimal(auc["value"]),
                        format_decimal(effect_size["value"]),
                        str(accuracy["people"]),
                    ]
                )
        if rows:
            caption = f"{group.label}: {format_count(len(group.subjects))}. Chance is 50%, an AUC of 0.5 and a d of 0."
            tables.append(ReportTable(caption, header, rows, label_column_count=2))
    return tables


def _build_comparison_parts(results: CitResults) -> list[ReportTable | str]:
    """Return the paired differences of the methods that are above chance. Any other's would be due to chance."""
    if not results.groups:
        return []
    suffix, group = next(iter(results.groups.items()))
    rows = []
    for method, method_label in METHOD_LABELS.items():
        for other_method, other_label in METHOD_LABELS.items():
            difference = results.get_metric(f"gain_over_{other_method}{suffix}", method)
            if difference is not None and results.is_above_chance(suffix, method):
                points = format_estimate(difference, format_percentage_points)
                rows.append([f"{method_label} less {other_label}", points, format_p_value(difference["p_value"])])
    parts: list[ReportTable | str] = []
    if rows:
        caption = f"{group.label}: two methods on the same people and folds, with the question held out."
        parts.append(ReportTable(caption, ["Comparison", "Points (95% interval)", "p"], rows))
    if not results.is_above_chance(suffix):
        parts.append("The faceflow method is not shown to be above chance, so it is compared with no other method.")
    return parts


def _build_between_subject_tables(results: CitResults) -> list[ReportTable]:
    rows = []
    for metric, (label, format_value) in BETWEEN_SUBJECT_METRICS.items():
        row = results.get_metric(metric)
        if row is not None:
            rows.append([label, format_estimate(row, format_value), str(row["people"])])
    if not rows:
        return []
    caption = "The decisions against what the sample sheet says that each person knows."
    return [ReportTable(caption, ["Measure", "Value (95% interval)", "People"], rows)]


def _build_decision_table(results: CitResults) -> ReportTable:
    largest_reactions = find_largest_reactions(results.load_table("reactions")).set_index("subject")
    rows = []
    for decision in results.decisions.to_dict("records"):
        reaction = ""
        if decision["detected"]:
            outcome = "detected"
            reaction = _describe_reaction(largest_reactions.loc[decision["subject"]])
        elif np.isnan(decision["p_value"]):
            outcome = "not tested"
        else:
            outcome = "not detected"
        rows.append(
            [
                decision["subject"],
                {True: "yes", False: "no"}.get(decision["knowledgeable"], "unknown"),
                outcome,
                reaction,
                format_p_value(decision["p_value"]),
                format_decimal(decision["effect_size"]),
                str(decision["answers"]),
            ]
        )
    caption = "Everyone in the sample sheet. The largest difference is picked from many, so take it as a lead."
    header = ["Person", "Knows", "Decision", "Largest difference", "p", "d", "Answers"]
    return ReportTable(caption, header, rows, label_column_count=4)


def _describe_reaction(reaction: pd.Series) -> str:
    """Describe one row of reactions.tsv."""
    if reaction["kind"] == "level":
        direction = "lower" if reaction["difference"] < 0 else "higher"
    else:
        direction = "moves less" if reaction["difference"] < 0 else "moves more"
    return f"{reaction['channel']} {direction} at {reaction['time']:.1f} s"


def _build_search_tables(results: CitResults) -> list[ReportTable]:
    rows = []
    for suffix, group in results.groups.items():
        hit_rate = results.get_metric(f"search_hit_rate{suffix}")
        chance = results.get_metric(f"search_chance{suffix}")
        if hit_rate is not None and chance is not None:
            rows.append(
                [
                    group.label,
                    format_estimate(hit_rate, format_percent),
                    format_percent(chance["value"]),
                    format_p_value(hit_rate["p_value"]),
                    str(hit_rate["n"]),
                ]
            )
    if not rows:
        return []
    caption = "Each question's items were ranked by a model that had learned only from the other questions."
    return [ReportTable(caption, ["People", "Critical item first (95% interval)", "Chance", "p", "Questions"], rows)]


def _list_exclusions(results: CitResults) -> list[tuple[str, str, str]]:
    """Return the subjects, the part and the reason of each distinct exclusion."""
    rows = []
    for (part, reason), subjects in results.load_table("left_out").groupby(["what", "why"], sort=False)["subject"]:
        applies_to_all = len(subjects) > 1 and len(subjects) == len(results.decisions)
        rows.append(("Everyone" if applies_to_all else format_name_list(list(subjects)), part, reason))
    if results.groups and results.decisions["knowledgeable"].isna().all():
        part = "Sensitivity, specificity and AUC between people"
        rows.append(("Everyone", part, "The sample sheet does not say who is knowledgeable."))
    return rows
