"""Build the page of the pain report."""

from collections import defaultdict
from functools import partial

import numpy as np

from faceflow.analysis.report import (
    build_comparison_tables,
    build_method_table,
    describe_comparison,
    describe_dataset_limits,
    describe_excluded_recordings,
    describe_inference,
    describe_sample,
    get_min_p_value,
    summarize_exclusions,
)
from faceflow.analysis.results import PredictiveResults
from faceflow.analysis.step import Settings
from faceflow.report.inference import describe_chance_result, format_p_clause, is_above_chance
from faceflow.report.page import ReportPage, ReportSection, format_decimal, format_estimate, list_figure_images
from faceflow.studies.pain.captions import CAPTIONS
from faceflow.studies.pain.splits import BY_SEQUENCE, BY_SUBJECT, FIVE_FOLD

METRIC_COLUMNS = {
    "mae": ("Mean absolute error", format_decimal),
    "icc": ("ICC(3,1)", format_decimal),
    "correlation": ("Correlation", format_decimal),
}
PROTOCOL_DESCRIPTIONS = {
    BY_SUBJECT: "Each round held out one person.",
    FIVE_FOLD: "People were held out in up to five rounds.",
    BY_SEQUENCE: "Each round held out one sequence, and learned from the same person's others.",
}
COMPARISON_NAMES = {
    "median": "always answering the median",
    "clip_length": "clip length alone",
    "paper": "the paper's method",
}
SUBJECT_LEAKAGE_LIMIT = (
    "Leave-One-Sequence-Out puts one person on both sides: a method can score by learning who the person is, and "
    "these errors do not hold for new people."
)
LIMITS = [
    "The score is a person's own report, and people differ in how much of it they show. A prediction is no "
    "measure of one patient's pain.",
    "Both methods see movement. A grimace that is held from the first frame to the last is invisible to them.",
]


def build_page(results: PredictiveResults, settings: Settings) -> ReportPage:
    """Return the page. `settings` has those of `paper`, `seed` and `permutations`."""
    list_images = partial(list_figure_images, results.directory, CAPTIONS)
    tables = [
        build_method_table(results, METRIC_COLUMNS),
        *build_comparison_tables(results, "VAS points", lambda difference: f"{difference:+z.2f}"),
    ]
    fold_images = list_images(
        "mae_by_person", "mae_by_round", "confusion_by_round_faceflow", "confusion_by_round_paper"
    )
    kernel_images = list_images("mae_by_threshold", "confusion_by_threshold", "histograms")
    limits = LIMITS + describe_dataset_limits(results, settings)
    if results.protocol == BY_SEQUENCE:
        limits.insert(0, SUBJECT_LEAKAGE_LIMIT)
    return ReportPage(
        title="Pain",
        simulated=results.clips.simulated,
        finding=_describe_finding(results, settings),
        sections=[
            ReportSection(
                "Methods against the baselines", [*list_images("methods"), *tables, *list_images("confusion")]
            ),
            ReportSection("By person and round", [*fold_images]),
            ReportSection("The paper's neutral kernels", [*kernel_images]),
        ],
        exclusions=summarize_exclusions(results) + _summarize_median_folds(results),
        methods=_describe_methods(results, settings),
        limits=limits,
    )


def _describe_finding(results: PredictiveResults, settings: Settings) -> tuple[str, str]:
    """Return the headline result, and its comparison with chance and with the other methods."""
    mae = results.get_metric("mae")
    protocol_clause = " whom it had not seen"
    if results.protocol == BY_SEQUENCE:
        protocol_clause = ", with each person on both sides of the test"
    headline = (
        f"In {describe_sample(results)}{protocol_clause}, faceflow missed the reported pain by "
        f"{format_estimate(mae, format_decimal)} points of 10 on average{describe_excluded_recordings(results)}."
    )
    if not is_above_chance(mae):
        return headline, describe_chance_result(mae, get_min_p_value(results, settings))
    names_by_relation = defaultdict(list)
    for method, name in COMPARISON_NAMES.items():
        if method in results.outputs:
            method_mae = format_decimal(results.get_metric("mae", method)["value"])
            names_by_relation[describe_comparison(results, method)].append(f"{name} ({method_mae})")
    comparisons = ", and ".join(f"{relation} {_join_names(names)}" for relation, names in names_by_relation.items())
    return headline, f"That is better than chance ({format_p_clause(mae['p_value'])}), and {comparisons}."


def _join_names(names: list[str]) -> str:
    """Return "a", "a and b" or "a, b and c"."""
    if len(names) == 1:
        return names[0]
    return f"{', '.join(names[:-1])} and {names[-1]}"


def _summarize_median_folds(results: PredictiveResults) -> list[tuple[str, str, str]]:
    """Return an exclusion row if `paper` fitted no SVR in some folds."""
    if "paper" not in results.outputs:
        return []
    has_no_svr = np.isnan(results.group_fits["paper"]["details"]["rounds"]["C"])
    if not has_no_svr.any():
        return []
    reason = "Every kernel was neutral, so it answered the median, and that error counts."
    return [(f"{has_no_svr.sum()} of {len(has_no_svr)} rounds", "The paper's SVR", reason)]


def _describe_methods(results: PredictiveResults, settings: Settings) -> str:
    sentences = [
        f"The recordings gave {' or '.join(sorted(set(results.clips.kind)))}, taken as the paper's 66.",
        PROTOCOL_DESCRIPTIONS[results.protocol],
        "Everything was fitted and chosen on the training sequences, by holding out people among them. faceflow "
        "aligned the landmarks, took away each sequence's median shape, learned the directions whose movement grows "
        "with the score, and regressed the score on the peak, spread, mean and speed along them and along five known "
        "movements of pain.",
    ]
    if "paper" in results.outputs:
        sentences.append(_describe_paper_method(settings))
    sentences += [
        "Their predictions were rounded to whole points from 0 to 10. The median is that of the whole sample. "
        "The correlation and the ICC leave out any rise of the predictions with their round's mean training score.",
        describe_inference(results, settings),
    ]
    return " ".join(sentences)


def _describe_paper_method(settings: Settings) -> str:
    def format_setting(key: str) -> str:
        return ", ".join(f"{value:g}" for value in np.atleast_1d(settings[key]))

    selection = "chosen by BIC, " if settings["fit_by_bic"] else ""
    weighting = "with" if settings["weighted_samples"] else "without"
    return (
        f"The paper's method took the speeds of landmarks {format_setting('selected_lndks_idx')}, a Gaussian mixture "
        f"of {format_setting('n_kernels_GMM')} kernels ({selection}seed {settings['seed']}), Fisher vectors less the "
        f"kernels that were neutral at {format_setting('threshold_neutral')}, and an RBF SVR {weighting} sample "
        "weights, from a grid of 1,064 points."
    )
