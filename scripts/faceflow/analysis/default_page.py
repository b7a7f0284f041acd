"""The report page of a predictive study that defines none of its own."""

from collections.abc import Mapping
from functools import partial

from faceflow.analysis import report
from faceflow.analysis.results import PredictiveResults
from faceflow.analysis.step import Settings
from faceflow.report.inference import describe_chance_result, format_p_clause, is_above_chance
from faceflow.report.page import (
    ReportPage,
    ReportSection,
    format_decimal,
    format_estimate,
    format_percent,
    list_figure_images,
)

REGRESSION_COLUMNS = {"mae": ("Mean absolute error", format_decimal), "correlation": ("Correlation", format_decimal)}


def build_default_page(
    title: str, results: PredictiveResults, captions: Mapping[str, str], settings: Settings
) -> ReportPage:
    """Return a page about the outcome's first method. `settings` has `seed` and `permutations`."""
    list_images = partial(list_figure_images, results.directory, captions)
    if results.clips.classes:
        tables = report.build_classification_tables(results)
    else:
        tables = [report.build_method_table(results, REGRESSION_COLUMNS)]
        tables += report.build_comparison_tables(results, "mean absolute error", "{:+z.2f}".format)
    feature_count = len(results.clips.features[results.clips.primary_extractor]["names"])
    methods_text = (
        f"People were held out in {results.folds['fold'].nunique()} folds (seed {settings['seed']}), and each method "
        f"was fitted on the training people's {feature_count:,} features. "
        f"{report.describe_inference(results, settings)}"
    )
    return ReportPage(
        title=title,
        simulated=results.simulated,
        finding=_describe_finding(results, settings),
        sections=[
            ReportSection("Methods against chance and the baselines", [*list_images("methods"), *tables]),
            ReportSection("By class", [*list_images("confusion")]),
            ReportSection("By person", [*list_images("accuracy_by_person", "mae_by_person")]),
        ],
        exclusions=report.summarize_exclusions(results),
        methods=methods_text,
        limits=report.describe_dataset_limits(results, settings),
    )


def _describe_finding(results: PredictiveResults, settings: Settings) -> tuple[str, str]:
    outcome = results.outcome
    method = next(iter(results.outputs))
    estimate = results.get_metric(outcome.primary_metric, method)
    if results.clips.classes:
        chance = format_percent(1 / len(results.clips.classes))
        score = f"a balanced accuracy of {format_estimate(estimate, format_percent)}, where chance is {chance}"
    else:
        score = f"a mean absolute error of {format_estimate(estimate, format_decimal)}"
    result_sentence = (
        f"In {report.describe_sample(results)} whom it had not seen, {outcome.method_names[method]} predicted "
        f"{outcome.column} with {score}{report.describe_excluded_recordings(results)}."
    )
    if is_above_chance(estimate):
        return result_sentence, f"That is better than chance ({format_p_clause(estimate['p_value'])})."
    return result_sentence, describe_chance_result(estimate, report.get_min_p_value(results, settings))
