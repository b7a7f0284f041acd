"""The text and tables of the ADOS report."""

from functools import partial

from faceflow.analysis.report import describe_comparison, summarize_exclusions
from faceflow.analysis.step import Job, Settings
from faceflow.report import inference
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
from faceflow.statistics.intervals import ALPHA
from faceflow.statistics.label_permutation import compute_min_p_value
from faceflow.studies.ados.captions import CAPTIONS
from faceflow.studies.ados.methods.micron_bert import NETWORK_SIZES
from faceflow.studies.ados.results import METHOD_NAMES, AdosResults
from faceflow.studies.ados.scenes import ALL_SCENES
from faceflow.studies.ados.summaries import MOVEMENT_MEASURES

_BASELINES = ("majority", "length", "tracked")
# The metric, its column title and its formatter.
_SECONDARY_METRICS = (
    ("accuracy", "Accuracy", format_percent),
    ("auc", "AUC", format_decimal),
    ("sensitivity", "Sensitivity", format_percent),
    ("specificity", "Specificity", format_percent),
)
_GENERAL_LIMITS = [
    "This is a research comparison of two groups. It is not a diagnosis, and it says nothing about any one person.",
    "Speech moves the face too. Groups that differ in how much they talk, in age, or in how they were filmed can "
    "differ here for that reason alone.",
]


def build_page(job: Job) -> ReportPage:
    """Return the report. `job.settings` has `model`, `paper`, `permutations` and `seed`."""
    results = AdosResults.from_job(job)
    settings = job.settings
    list_images = partial(list_figure_images, results.directory, CAPTIONS)
    participants = results.features["participants"]
    is_positive = (participants["group"] == results.positive_group).to_numpy()
    min_design_p_value = compute_min_p_value(is_positive, participants["subject"].to_numpy(str))
    min_p_value = max(min_design_p_value, 1 / (settings["permutations"] + 1))
    exclusions = summarize_exclusions(results)
    if not results.fit_paths:
        exclusions.insert(0, ("Everyone", "The paper's method", "ados.run_paper is false."))
    return ReportPage(
        title="Facial movements in two groups (ADOS)",
        simulated=results.simulated,
        finding=(_describe_accuracy(results), _describe_inference(results, min_p_value)),
        sections=[
            ReportSection(
                "Methods against chance and the baselines", [*list_images("methods"), _build_metric_table(results)]
            ),
            ReportSection(
                "How the groups differ",
                [*list_images("effects"), _build_effect_table(results), *list_images("participants")],
            ),
            ReportSection("By scene", [_build_scene_table(results), *list_images("scenes")]),
            ReportSection("Micron-BERT's pre-training", [*list_images("training")]),
        ],
        exclusions=exclusions,
        methods=_describe_methods(results, settings),
        limits=_GENERAL_LIMITS + inference.describe_sample_limits(results.metrics, len(participants), min_p_value),
    )


def _describe_accuracy(results: AdosResults) -> str:
    summaries = results.load_overall_rows("people")
    group_sizes = " and ".join(f"{(summaries['group'] == group).sum()} in {group}" for group in results.groups)
    without_events_count = (summaries["events"] == 0).sum()
    balanced_accuracy = format_estimate(results.get_metric("balanced_accuracy"), format_percent)
    return (
        f"In a research comparison of {len(summaries)} participants ({group_sizes}; {without_events_count} with no "
        "spotted movement), faceflow named the group of those it had not seen with a balanced accuracy of "
        f"{balanced_accuracy}, where chance is 50%."
    )


def _describe_inference(results: AdosResults, min_p_value: float) -> str:
    balanced_accuracy = results.get_metric("balanced_accuracy")
    if inference.is_above_chance(balanced_accuracy):
        p_clause = inference.format_p_clause(balanced_accuracy["p_value"])
        classifier_text = f"That is above chance ({p_clause}), {_compare_methods(results)}."
    else:
        classifier_text = inference.describe_chance_result(balanced_accuracy, min_p_value)

    effects = results.load_overall_rows("effects")
    significant_measures = effects["measure"][effects["p_value"] <= ALPHA]
    measure_list = "; ".join(MOVEMENT_MEASURES[measure].lower() for measure in significant_measures)
    effect_text = f"The groups differ in: {measure_list}." if measure_list else "No single measure differs clearly."
    return f"{classifier_text} {effect_text} This is not a diagnosis."


def _compare_methods(results: AdosResults) -> str:
    """Compare `faceflow` with the best baseline and, if it ran, with Micron-BERT."""
    accuracies = {method: results.get_metric("balanced_accuracy", method)["value"] for method in results.methods}
    best_baseline = max(_BASELINES, key=lambda method: accuracies[method])
    labels = {best_baseline: f"the best baseline, {METHOD_NAMES[best_baseline]}", "paper": "Micron-BERT"}
    return ", and ".join(
        f"{describe_comparison(results, method)} {label} ({format_percent(accuracies[method])})"
        for method, label in labels.items()
        if method in accuracies
    )


def _build_metric_table(results: AdosResults) -> ReportTable:
    rows = []
    for method in results.methods:
        balanced_accuracy = results.get_metric("balanced_accuracy", method)
        row = [METHOD_NAMES[method], format_estimate(balanced_accuracy, format_percent)]
        for metric, _, format_value in _SECONDARY_METRICS:
            row.append(format_value(results.get_metric(metric, method)["value"]))
        rows.append([*row, format_p_value(balanced_accuracy["p_value"])])
    caption = (
        f"Participants, over all scenes. Sensitivity is of {results.positive_group}. p is of the balanced "
        "accuracy, against refits with the groups shuffled. metrics.tsv has every interval."
    )
    header = ["Method", "Balanced accuracy", *(title for _, title, _ in _SECONDARY_METRICS), "p"]
    return ReportTable(caption, header, rows)


def _build_effect_table(results: AdosResults) -> ReportTable:
    rows = [
        [
            MOVEMENT_MEASURES[effect["measure"]],
            format_decimal(effect["mean_other"]),
            format_decimal(effect["mean_positive"]),
            format_estimate(effect, format_decimal),
            format_p_value(effect["p_value"]),
            str(effect["n"]),
        ]
        for _, effect in results.load_overall_rows("effects").iterrows()
    ]
    caption = (
        f"Means over participants. Intervals and p values are corrected for {len(MOVEMENT_MEASURES)} comparisons. "
        "One with no movement counts in the rates, and has no length or size. effects.tsv has each scene."
    )
    return ReportTable(caption, ["Measure", *results.groups, "Effect size", "p", "n"], rows)


def _build_scene_table(results: AdosResults) -> ReportTable:
    methods = ["faceflow", "paper"] if results.fit_paths else ["faceflow"]
    scored_subsets = set(results.metrics["subset"])
    rows = []
    for subset, summaries in results.load_table("people").groupby("subset", sort=False):
        counts = (len(summaries), summaries["events"].sum(), (summaries["events"] == 0).sum())
        row = ["All scenes" if subset == ALL_SCENES else subset, *(f"{count:,}" for count in counts)]
        for method in methods:
            estimate = results.get_metric("balanced_accuracy", method, subset) if subset in scored_subsets else None
            row.append(format_estimate(estimate, format_percent))
        rows.append(row)
    header = ["Scene", "Participants", "Movements", "With none", *(METHOD_NAMES[method] for method in methods)]
    return ReportTable("The movements that faceflow spotted, and each method's balanced accuracy.", header, rows)


def _describe_methods(results: AdosResults, settings: Settings) -> str:
    fold_count = results.features["participants"]["fold"].max()
    sentences = [
        f"Participants were held out in {fold_count} folds (seed {settings['seed']}), and everything was fitted on "
        "the training participants alone. faceflow spotted movements without training, and fitted a linear "
        f"discriminant to {len(MOVEMENT_MEASURES)} measures of them."
    ]
    if results.fit_paths:
        size_name = settings["paper"]["size"]
        size = NETWORK_SIZES[size_name]
        spotter = "a saved SOFTNet" if settings["model"] else "faceflow's spotter"
        event_count = format_count(results.paper_metadata["pairs"], "movement", "movements")
        sentences.append(
            f"The paper's method took the onset and apex of {event_count} from {spotter}. Micron-BERT ran at its "
            f"{size_name} size ({size.image_pixels} pixels, width {size.width}, {size.block_count} blocks), and was "
            "pre-trained in each fold. A linear SVM for each scene learned from each participant's mean F_DMA, also "
            "flipped, brightened and equalised. The scenes' scores were averaged."
        )
    sentences.append(
        f"{inference.CROSS_VALIDATED_INTERVALS} {inference.describe_refit_test(settings['permutations'])} Effect sizes "
        "must pass both a t test with Bonferroni's correction and a permutation test of the largest t."
    )
    return " ".join(sentences)
