"""Build the page of the deepfake report."""

from functools import partial

from faceflow.analysis.feature_store import ENTIRE_RECORDING
from faceflow.analysis.report import (
    describe_comparison,
    describe_inference,
    describe_sample_limits,
    get_min_p_value,
    summarize_exclusions,
)
from faceflow.analysis.step import Settings
from faceflow.flow import FLOW_METHOD_LABELS
from faceflow.report.inference import describe_chance_result, format_p_clause, is_above_chance
from faceflow.report.page import (
    ReportPage,
    ReportSection,
    ReportTable,
    format_count,
    format_decimal,
    format_estimate,
    format_p_value,
    format_percent,
    list_figure_images,
)
from faceflow.studies.deepfake.captions import CAPTIONS
from faceflow.studies.deepfake.cues import CUE_NAMES
from faceflow.studies.deepfake.results import METHOD_NAMES, UNTESTED, DeepfakeResults
from faceflow.studies.deepfake.splits import BY_SUBJECT, OFFICIAL
from faceflow.studies.deepfake.videos import SUBJECT_COLUMNS, build_video_table

PUBLISHED_SIZE = 200
# The AUC of the `codec` baseline from which the report warns: if it is the best method, and if it is above chance.
MIN_BEST_BASELINE_AUC = 0.6
MIN_SIGNIFICANT_BASELINE_AUC = 0.7
METRIC_FORMATTERS = {
    "auc": format_decimal,
    "accuracy": format_percent,
    "balanced_accuracy": format_percent,
    "eer": format_percent,
}
COMPARISON_NAMES = {"paper": "the paper's ConvLSTM", "codec": "the baseline that sees no picture"}
LIMITS = [
    "The figures hold for these manipulations, cameras and codecs. Detectors do much worse on others: test on a second "
    "data set with deepfake_predict.",
    "A score is no proof that a video is real or fake. A video that is wholly generated has no seam to find.",
]


def build_page(results: DeepfakeResults, settings: Settings) -> ReportPage:
    """Return the page. `settings` has `paper`, `seed` and `permutations`."""
    list_images = partial(list_figure_images, results.directory, CAPTIONS)
    exclusions = summarize_exclusions(results)
    if not results.fit_paths:
        exclusions.insert(0, ("Everyone", "The paper's method", "deepfake.run_paper is false."))
    return ReportPage(
        title="Deepfake detection",
        simulated=results.simulated,
        warnings=_list_warnings(results),
        finding=_describe_finding(results, settings),
        sections=[
            ReportSection(
                "Methods against chance and the baseline",
                [*list_images("methods"), *_build_metric_tables(results), *list_images("roc")],
            ),
            ReportSection("By manipulation", [*list_images("manipulations"), *_build_manipulation_tables(results)]),
            ReportSection("What gives the fakes away", [*list_images("cues")]),
            ReportSection("The ConvLSTM's training", [*_build_accuracy_tables(results), *list_images("training")]),
            ReportSection("Flow methods", [*list_images("flow_fields")]),
        ],
        exclusions=exclusions,
        methods=_describe_methods(results, settings),
        limits=LIMITS + describe_sample_limits(results, settings),
    )


def _format_video_count(video_count: int) -> str:
    return format_count(video_count, "video", "videos")


def _list_warnings(results: DeepfakeResults) -> list[str]:
    """Return a warning if the files' encoding predicts the label."""
    baseline_auc = results.get_metric("auc", "codec")
    aucs = [results.get_metric("auc", method)["value"] for method in results.methods]
    if baseline_auc["value"] >= max(MIN_BEST_BASELINE_AUC, *aucs):
        outcome = "wins"
    elif is_above_chance(baseline_auc) and baseline_auc["value"] >= MIN_SIGNIFICANT_BASELINE_AUC:
        outcome = "beats chance"
    else:
        return []
    return [
        f"The baseline that sees only codec, size, frame rate and duration {outcome}, "
        f"with an AUC of {format_estimate(baseline_auc, format_decimal)}. Real and fake videos were stored "
        "differently, and any method may have learned that. Encode them alike and run again."
    ]


def _describe_finding(results: DeepfakeResults, settings: Settings) -> tuple[str, str]:
    """Return the headline result, and its comparison with chance and with the other methods."""
    auc = results.get_metric("auc")
    headline = (
        f"In {_format_video_count(auc['n'])} of {format_count(auc['people'])} whom it had not seen, faceflow told real "
        f"from fake with an AUC of {format_estimate(auc, format_decimal)}."
    )
    if is_above_chance(auc):
        comparisons = [_describe_method_comparison(results, name) for name in results.methods if name != "faceflow"]
        context = f"That is above chance ({format_p_clause(auc['p_value'])}), {', and '.join(comparisons)}."
    else:
        context = describe_chance_result(auc, get_min_p_value(results, settings))
    exclusion_kinds = results.load_table("left_out")["what"]
    untested_count = (exclusion_kinds == UNTESTED).sum()
    unusable_count = (exclusion_kinds == ENTIRE_RECORDING).sum()
    if untested_count:
        context += f" Holding people out leaves {_format_video_count(untested_count)} untested."
    if unusable_count:
        context += f" {_format_video_count(unusable_count)} could not be used."
    return headline, context


def _describe_method_comparison(results: DeepfakeResults, method: str) -> str:
    auc = format_decimal(results.get_metric("auc", method)["value"])
    return f"{describe_comparison(results, method)} {COMPARISON_NAMES[method]} ({auc})"


def _build_metric_tables(results: DeepfakeResults) -> list[ReportTable]:
    """Return every method's metrics on held-out subjects, and on the official split if there is one."""
    captions = {BY_SUBJECT: "No person is on both sides.", OFFICIAL: _describe_official_split(results)}
    header = ["Method", "AUC", "Accuracy", "Balanced accuracy", "Equal error rate", "p"]
    overall_metrics = results.metrics[results.metrics["subset"] == "all"].set_index(["method", "metric"])
    tables = []
    for protocol, caption in captions.items():
        metrics = overall_metrics[overall_metrics["protocol"] == protocol]
        if metrics.empty:
            continue
        rows = []
        for method in results.methods:
            estimates = [
                format_estimate(metrics.loc[method, metric], format_value)
                for metric, format_value in METRIC_FORMATTERS.items()
            ]
            rows.append([METHOD_NAMES[method], *estimates, format_p_value(metrics.loc[method, "auc"]["p_value"])])
        sample = f"{_format_video_count(metrics['n'].iloc[0])}, with 95% intervals. p tests the AUC against chance."
        tables.append(ReportTable(f"{caption} {sample}", header, rows))
    return tables


def _describe_official_split(results: DeepfakeResults) -> str:
    """Return a sentence on how many test subjects of the official split are also training subjects."""
    videos = build_video_table(results.clips)
    training_subjects = set(videos.loc[videos["split"] == "train", SUBJECT_COLUMNS].stack())
    test_subjects = set(videos.loc[videos["split"] == "test", SUBJECT_COLUMNS].stack())
    overlap_count = len(training_subjects & test_subjects)
    overlap = f"{overlap_count:,} of its {format_count(len(test_subjects))} in the test are in its training too"
    consequence = ", so it flatters every method" if overlap_count else ""
    return f"The data set's official split: {overlap}{consequence}."


def _build_manipulation_tables(results: DeepfakeResults) -> list[ReportTable]:
    """Return the table of each method's AUC by manipulation, if any manipulation is named."""
    aucs = results.manipulation_aucs
    if aucs.empty:
        return []
    aucs = aucs.assign(text=[format_estimate(row, format_decimal) for _, row in aucs.iterrows()])
    cells = aucs.pivot(index=["subset", "protocol"], columns="method", values="text")[results.methods].fillna("not run")
    rows = [
        [manipulation, "yes" if protocol == BY_SUBJECT else "no", *method_cells]
        for (manipulation, protocol), method_cells in cells.iterrows()
    ]
    header = ["Manipulation", "Learned from it", *(METHOD_NAMES[method] for method in results.methods)]
    caption = "The AUC on people who were held out, with its 95% interval."
    return [ReportTable(caption, header, rows, label_column_count=2)]


def _build_accuracy_tables(results: DeepfakeResults) -> list[ReportTable]:
    """Return the table of each fold's hyperparameters and balanced accuracies, if the ConvLSTM ran."""
    if not results.fit_paths:
        return []
    accuracies = results.load_table("accuracies").pivot(index="fold", columns="part", values="balanced_accuracy")
    accuracies = accuracies.reindex(columns=["training", "validation", "test"])
    rows = []
    for point in results.load_table("grid").query("chosen").itertuples():
        hyperparameters = [f"{point.learning_rate:g}", f"{point.batch}", f"{point.hidden}"]
        rows.append([point.fold, *hyperparameters, *map(format_percent, accuracies.loc[point.fold])])
    caption = "The settings that each fold's validation people chose, and the balanced accuracy on each part's videos."
    header = ["Fold", "Learning rate", "Batch", "Hidden units", "Training", "Validation", "Test"]
    return [ReportTable(caption, header, rows)]


def _describe_methods(results: DeepfakeResults, settings: Settings) -> str:
    predictions = results.load_table("predictions")
    fold_count = predictions.loc[predictions["protocol"] == BY_SUBJECT, "fold"].nunique()
    sentences = [
        f"People were held out in {format_count(fold_count, 'fold', 'folds')} (seed {settings['seed']}). A fold "
        "tested a fake only if it had both of its people, and learned from it only if it had neither.",
        f"faceflow took {len(CUE_NAMES)} cues from the flow and colour of the inner face against its outline. They "
        "make up five artifacts, of which any one marks a fake, and whose weights were learned from a fixed prior.",
    ]
    if results.fit_paths:
        sentences.append(_describe_convlstm(settings["paper"]))
    return " ".join([*sentences, describe_inference(results, settings)])


def _describe_convlstm(settings: Settings) -> str:
    """Return the sentences on the ConvLSTM's input and training. `settings` is `deepfake.paper`."""
    size = settings["size"]
    region = "face" if settings["face_crop"] else "whole frame"
    size_note = "the published size" if size == PUBLISHED_SIZE else f"published: {PUBLISHED_SIZE} x {PUBLISHED_SIZE}"
    return (
        f"The ConvLSTM saw {FLOW_METHOD_LABELS[settings['flow']]} flow of the {region} at {size} x {size} "
        f"({size_note}), in up to {format_count(settings['clips'], 'clip', 'clips')} of 40 frames from each video, "
        "whose log odds were averaged. A fifth of the training people stopped its training."
    )
