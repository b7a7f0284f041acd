"""The page of the emotion report."""

from functools import partial

from faceflow.analysis import report
from faceflow.analysis.feature_store import FEATURE_TABLE_KIND
from faceflow.analysis.results import PredictiveResults
from faceflow.analysis.step import Settings
from faceflow.flow import FLOW_METHOD_LABELS
from faceflow.report.inference import describe_chance_result, format_p_clause, is_above_chance
from faceflow.report.page import (
    ReportPage,
    ReportSection,
    ReportTable,
    format_count,
    format_estimate,
    format_percent,
    list_figure_images,
)
from faceflow.studies.emotion.captions import CAPTIONS
from faceflow.studies.emotion.feature_importance import compute_feature_correlations, select_top_features

BASELINE_METHODS = ("majority", "clip_length")
MAX_LISTED_COLUMNS = 40


def build_page(results: PredictiveResults, settings: Settings) -> ReportPage:
    """Return the page. `settings` has `seed`, `paper_flow` and `permutations`."""
    list_images = partial(list_figure_images, results.directory, CAPTIONS)
    method_tables = report.build_classification_tables(results)
    importance_section = ReportSection("What drove each class", [])
    if is_above_chance(results.get_metric("balanced_accuracy")):
        importance_section.parts.extend([_build_class_table(results), *list_images("drivers")])
    return ReportPage(
        title="Emotion",
        simulated=results.simulated,
        finding=_describe_finding(results, settings),
        sections=[
            ReportSection("Methods against chance and the baselines", [*list_images("methods"), *method_tables]),
            ReportSection("By class", [*list_images("confusion", "recall")]),
            importance_section,
            ReportSection("By person", [*list_images("accuracy_by_person")]),
        ],
        exclusions=report.summarize_exclusions(results),
        methods=_describe_methods(results, settings),
        limits=_describe_limits(results, settings),
    )


def _describe_finding(results: PredictiveResults, settings: Settings) -> tuple[str, str]:
    estimate = results.get_metric("balanced_accuracy")
    class_count = len(results.clips.classes)
    result_sentence = (
        f"In {report.describe_sample(results)} whom it had not seen, faceflow told {class_count} labels apart with a "
        f"balanced accuracy of {format_estimate(estimate, format_percent)}, where chance is "
        f"{format_percent(1 / class_count)}{report.describe_excluded_recordings(results)}."
    )
    if is_above_chance(estimate):
        inference_text = f"That is above chance ({format_p_clause(estimate['p_value'])}), {_compare_methods(results)}."
    else:
        inference_text = describe_chance_result(estimate, report.get_min_p_value(results, settings))
    if "faceflow_calibrated" in results.outputs:
        calibrated = results.get_metric("balanced_accuracy", "faceflow_calibrated")
        inference_text += f" Once calibrated to each person, it scored {format_estimate(calibrated, format_percent)}."
    return result_sentence, inference_text


def _compare_methods(results: PredictiveResults) -> str:
    """Return clauses that compare `faceflow` with the best baseline and with the paper's method."""

    def get_score(method: str) -> float:
        return results.get_metric("balanced_accuracy", method)["value"]

    best_baseline = max((method for method in BASELINE_METHODS if method in results.outputs), key=get_score)
    descriptions = {best_baseline: f"the best baseline with no face, {results.outcome.method_names[best_baseline]}"}
    if "paper" in results.outputs:
        descriptions["paper"] = "the paper's SVM"
    return ", and ".join(
        f"{report.describe_comparison(results, method)} {description} ({format_percent(get_score(method))})"
        for method, description in descriptions.items()
    )


def _build_class_table(results: PredictiveResults) -> ReportTable:
    correlations = compute_feature_correlations(results)
    rows = []
    for label, names in select_top_features(correlations).items():
        recall = results.get_metric("recall", subset=label)
        feature_list = "; ".join(f"{name} ({correlations.at[name, label]:+.2f})" for name in names)
        rows.append([label, feature_list, format_estimate(recall, format_percent), f"{recall['n']:,}"])
    caption = "Features with their correlation with faceflow's score for the class. They need not cause it."
    return ReportTable(caption, ["Class", "Features", "Recall (95% interval)", "Clips"], rows, label_column_count=2)


def _describe_limits(results: PredictiveResults, settings: Settings) -> list[str]:
    limits = [
        "The accuracy holds for new people who are recorded and labelled as these were. An acted expression is not "
        "a felt emotion."
    ]
    if "faceflow_calibrated" in results.outputs:
        limits.append(
            "The calibrated methods set each clip against the same person's other clips. Their figures hold for a "
            "person who gives about as many clips as these people did."
        )
    return limits + report.describe_dataset_limits(results, settings)


def _describe_features(results: PredictiveResults) -> str:
    clips = results.clips
    names = list(clips.features["summaries"]["names"])
    if FEATURE_TABLE_KIND not in clips.kind:
        return f"{len(names):,} summaries of each recording's course ({'; '.join(sorted(set(clips.kind)))})"
    column_list = ", ".join(names[:MAX_LISTED_COLUMNS])
    if len(names) > MAX_LISTED_COLUMNS:
        column_list += ", …"
    return f"the table's {format_count(len(names), 'column', 'columns')} of numbers ({column_list})"


def _describe_methods(results: PredictiveResults, settings: Settings) -> str:
    sentences = [
        f"People were held out in {results.folds['fold'].nunique()} folds (seed {settings['seed']}), and everything "
        f"was fitted on the training people alone. faceflow averaged a kernel ridge classifier and extremely "
        f"randomised trees on {_describe_features(results)}."
    ]
    if "faceflow_calibrated" in results.outputs:
        sentences.append(
            "The calibrated methods took away each person's offset, which they estimated together with that person's "
            "mix of classes, and without their labels."
        )
    if "histograms" in results.clips.features:
        sentences.append(
            f"The paper's method counted {FLOW_METHOD_LABELS[settings['paper_flow']]} flow between stabilised crops of "
            "240 x 320 pixels in 8 directions on a 10 x 10 grid, and pooled the counts by their mean or maximum."
        )
    if "paper" in results.outputs:
        sentences.append("The paper's RBF SVM (C = 1) and Gaussian naive Bayes took standardised features.")
    sentences.append(report.describe_inference(results, settings))
    return " ".join(sentences)
