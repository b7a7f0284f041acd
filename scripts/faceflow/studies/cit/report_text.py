"""Write the sentences of the CIT report: its finding, warnings, limits and methods."""

from typing import Any

import numpy as np
import pandas as pd

from faceflow.report.inference import INTERVAL_METHOD, describe_sample_limits, format_p_clause, is_above_chance
from faceflow.report.page import format_count, format_name_list, format_p_value, format_percent
from faceflow.statistics.intervals import ALPHA
from faceflow.studies.cit.results import CitResults, compute_min_group_p_value

# By the suffix of a group's metrics.
GROUP_QUALIFIERS = {"": "", "_knowledgeable": " familiar with the items", "_unaware": " unfamiliar with the items"}
PAPER_GRID_SETTINGS = ("channels", "features", "pca", "components")


def describe_finding(results: CitResults, alpha: float) -> tuple[str, str]:
    """Return one sentence on whether the face separated the items in the first group, and one on the decisions."""
    if not results.groups:
        return ("Nobody's interview could be analysed.", "The reasons stand under “What was left out, and why”.")
    suffix = next(iter(results.groups))
    row = results.get_metric(results.primary_metric + suffix)
    assert row is not None
    group = f"{format_count(row['people'])}{GROUP_QUALIFIERS[suffix]}"
    accuracy = f"{format_percent(row['value'])} {results.primary_metric_label}"
    verdict = _describe_verdict(results, suffix, row)
    headline = f"In the {group}, the face told critical from control items with {accuracy}, {verdict}"
    return (headline, _describe_decisions(results.decisions, alpha))


def _describe_decisions(decisions: pd.DataFrame, alpha: float) -> str:
    tested = decisions.dropna(subset="p_value")
    if tested.empty:
        return "The design allows a decision for nobody, as explained below."
    if set(tested["knowledgeable"].astype(str)) == {"True", "False"}:
        knowledgeable = tested.loc[tested["knowledgeable"].eq(True), "detected"]
        unaware = tested.loc[tested["knowledgeable"].eq(False), "detected"]
        detections = (
            f"{knowledgeable.sum()} of the {len(knowledgeable)} who know the items "
            f"and in {unaware.sum()} of the {len(unaware)} who do not know the items"
        )
    else:
        detections = f"{tested['detected'].sum()} of {format_count(len(tested))}"
    untested_count = len(decisions) - len(tested)
    untested_clause = f"; {format_count(untested_count)} could not be tested" if untested_count else ""
    return f"Person by person, at the {alpha * 100:g}% level, it showed a reaction in {detections}{untested_clause}."


def _describe_verdict(results: CitResults, suffix: str, row: pd.Series) -> str:
    """Return the end of the headline's sentence, from the group's `row` of metrics.tsv."""
    confounded_count = results.count_confounded(suffix)
    if confounded_count:
        scope = "" if confounded_count >= row["people"] else f"for {confounded_count} of them, "
        return (
            f"where chance is 50%. That is no evidence of recognition: {scope}the repetition or the order of the "
            "items can set the critical item apart in anyone."
        )
    if np.isnan(row["p_value"]) or compute_min_group_p_value(row["people"]) > ALPHA:
        return "where chance is 50%; that is too few people for a test of the group."
    relation = "above" if is_above_chance(row) else "not clearly above"
    return f"which is {relation} the 50% of chance ({format_p_clause(row['p_value'])})."


def describe_group_limits(results: CitResults) -> list[str]:
    """Return, for each group, which tests and intervals over people its size does not allow."""
    paragraphs = []
    for suffix, (label, subjects) in results.groups.items():
        metrics = results.metrics[results.metrics["metric"] == results.primary_metric + suffix]
        sentences = describe_sample_limits(metrics, len(subjects), compute_min_group_p_value(len(subjects)))
        if sentences:
            paragraphs.append(" ".join([f"{label}:", *sentences]))
    return paragraphs


def list_warnings(results: CitResults, alpha: float) -> list[str]:
    """Return what a reader must know before reading the decisions."""
    tested = results.decisions.dropna(subset="p_value")
    warnings = []
    undetectable = tested[tested["min_p_value"] > alpha]
    if len(undetectable):
        subjects = format_name_list(list(undetectable["subject"]))
        warnings.append(
            f"With so few presentations or shuffles, the smallest attainable p of {subjects} is at least "
            f"{format_p_value(undetectable['min_p_value'].min())}, which exceeds {alpha:g}: they cannot be detected."
        )
    unverified = tested[tested["repetition"].isna() & tested["detected"]]
    if len(unverified):
        subjects = format_name_list(list(unverified["subject"]))
        warnings.append(
            f"The logs of {subjects} do not name the items. These detections hold only if "
            "each control item was shown as often as the critical item; add an item column to have that checked."
        )
    return warnings


def list_limits(results: CitResults, alpha: float) -> list[str]:
    """Return what a result can and cannot show about a subject."""
    tested_count = int(results.decisions["p_value"].notna().sum())
    expectation = ""
    if tested_count:
        expectation = (
            f"If none of the {tested_count} tested here reacted, {alpha * tested_count:.1f} flags would be expected. "
        )
    return [
        "“Detected” means that the face behaved differently for the critical items than for the controls, beyond what "
        "the order of the items would give by chance. It does not show that the person lied or did anything: an item "
        "can be familiar for an innocent reason, or stand out by itself.",
        "“Not detected” does not show that the person does not know the items. A face can stay still, and a weak "
        "reaction needs more answers than one interview has.",
        f"Of people who do not react at all, {alpha * 100:g}% are still flagged. {expectation}A p value is not the "
        "chance that a person is innocent.",
        "A slower answer moves the face later, so a reaction of the face can be one of timing. Compare the face with "
        "the baselines before crediting it.",
        "faceflow's error rates have been measured on simulated people only. Use it for research, and never as "
        "evidence about a person.",
    ]


def describe_methods(settings: dict[str, Any]) -> str:
    """Return the methods paragraph for the `settings` that were used."""
    paper = settings["paper"]
    grid = {name: " or ".join(map(str, np.atleast_1d(paper[name]))) for name in PAPER_GRID_SETTINGS}
    has_grid_search = any(np.size(paper[name]) > 1 for name in PAPER_GRID_SETTINGS)
    search_clause = " together with these settings" if has_grid_search else ""
    speech_clause = ""
    if paper["ignore_speech"]:
        speech_clause = "left out the channels that speech moved in the training answers, and "
    return (
        "Each person was modelled separately, to tell critical from control items. Buffer items were dropped. "
        "Every selection and every weight was fitted on training answers alone, with one question held out, and "
        "where the design allowed also with a truth and a lie session held out. For the Yes and No halves, measures "
        "were also standardised within each session, without labels. "
        f"The paper method (Nussinovitch and Pasternak) quantised each channel into {paper['levels']} K-Means levels "
        "and computed moments, discrete states, dynamics, extremes, smiles and blinks for each answer. "
        f"It {speech_clause}kept up to {grid['channels']} channels and {grid['features']} features by their "
        f"correlation with the label, standardised them, and reduced them to at most {grid['components']} components "
        f"by {grid['pca']} PCA. A linear SVM followed, with C chosen{search_clause} on "
        f"validation questions from {paper['penalty_draws']} draws of an exponential distribution of scale "
        f"{paper['penalty_scale']:g}. "
        "The faceflow method measured each channel's level and movement over the answer, and in 0.2 s bins from 1 s "
        f"before to {settings['faceflow']['window_seconds']:g} s after the item. It weighed matched filters and "
        "summaries of these by their Bayes factors, apart from those that speech moved, and joined them in a shrunken "
        "linear discriminant. "
        f"Each person's decision came from {settings['permutations']:,} shuffles of the labels within presentations, "
        "allowing for the place in the order and the spoken answer, with the most favourable question left out, at "
        f"a level of {settings['alpha']:g}. It combined statistics of the channels as measured with one from which "
        "their shared noise had been removed, without labels. Nobody was tested whose log showed unequal repetition of "
        "critical and control items. "
        f"Metrics are means over people. {INTERVAL_METHOD}, and p values flip the signs of people's differences from "
        "chance, or between two methods. Sensitivity and specificity have Clopper-Pearson intervals. "
        f"The random seed was {settings['seed']}."
    )
