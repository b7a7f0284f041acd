"""The tables and sentences that the reports of predictive studies share."""

from collections.abc import Callable, Mapping

from faceflow.analysis.feature_store import ENTIRE_RECORDING
from faceflow.analysis.results import ClipResults, PredictiveResults, StudyResults
from faceflow.analysis.step import Settings
from faceflow.report import inference
from faceflow.report.page import (
    ReportTable,
    format_count,
    format_estimate,
    format_name_list,
    format_p_value,
    format_percent,
    format_percentage_points,
)
from faceflow.statistics.intervals import ALPHA
from faceflow.statistics.label_permutation import compute_min_p_value
from faceflow.statistics.sample import has_subject_level_labels

MAX_EXCLUSION_ROWS = 100
DIFFERENCE_PREFIX = "gain_over_"  # of the metric that compares a method with the method whose name follows

ValueFormatter = Callable[[float], str]


def build_method_table(results: PredictiveResults, columns: Mapping[str, tuple[str, ValueFormatter]]) -> ReportTable:
    """Return a table of every method's metrics. `columns` holds each metric's title and formatter by name."""
    rows = []
    for method in results.outputs:
        cells = [
            format_estimate(results.get_metric(metric, method), format_value)
            for metric, (_, format_value) in columns.items()
        ]
        p_value = results.get_metric(results.outcome.primary_metric, method)["p_value"]
        rows.append([results.outcome.method_names[method], *cells, format_p_value(p_value)])
    caption = f"{describe_sample(results)}, with 95% intervals. p tests a method against chance."
    return ReportTable(caption, ["Method", *(title for title, _ in columns.values()), "p"], rows)


def build_comparison_tables(results: PredictiveResults, unit: str, format_value: ValueFormatter) -> list[ReportTable]:
    """Return one table that compares each method that is above chance with the others, or none if no method is."""
    method_names = results.outcome.method_names
    differences = results.metrics[results.metrics["metric"].str.startswith(DIFFERENCE_PREFIX)]
    rows = [
        [
            method_names[row["method"]],
            method_names[row["metric"].removeprefix(DIFFERENCE_PREFIX)],
            format_estimate(row, format_value),
            format_p_value(row["p_value"]),
        ]
        for _, row in differences.iterrows()
        if inference.is_above_chance(results.get_metric(results.outcome.primary_metric, row["method"]))
    ]
    if not rows:
        return []
    caption = "Two methods on the same people and folds. A positive gain means that the first is better."
    header = ["Method", "Against", f"Gain in {unit} (95% interval)", "p"]
    return [ReportTable(caption, header, rows, label_column_count=2)]


def build_classification_tables(results: PredictiveResults) -> list[ReportTable]:
    """Return the table of balanced accuracy and accuracy, followed by any comparison table."""
    columns = {"balanced_accuracy": ("Balanced accuracy", format_percent), "accuracy": ("Accuracy", format_percent)}
    comparison_tables = build_comparison_tables(results, "points of balanced accuracy", format_percentage_points)
    return [build_method_table(results, columns), *comparison_tables]


def describe_sample(results: ClipResults) -> str:
    """Return the numbers of clips and subjects as a phrase."""
    return f"{format_count(len(results.clips), 'clip', 'clips')} of {format_count(len(set(results.clips.subject)))}"


def describe_excluded_recordings(results: ClipResults) -> str:
    """Return a clause for the finding with the number of excluded recordings, or "" if there are none."""
    excluded_count = int((results.clips.exclusions["what"] == ENTIRE_RECORDING).sum())
    if not excluded_count:
        return ""
    return f"; {format_count(excluded_count, 'recording', 'recordings')} could not be used"


def describe_comparison(results: StudyResults, comparison_method: str) -> str:
    """Return how `faceflow` compares with `comparison_method`. Both interval and test must show a difference."""
    difference = results.get_metric(f"{DIFFERENCE_PREFIX}{comparison_method}")
    if not difference["p_value"] <= ALPHA or difference["ci_low"] <= 0 <= difference["ci_high"]:
        return "not clearly different from"
    return "better than" if difference["value"] > 0 else "worse than"


def summarize_exclusions(results: StudyResults) -> list[tuple[str, str, str]]:
    """Return left_out.tsv as `ReportPage.exclusions`, with one row for the recordings that share a reason."""
    groups = results.load_table("left_out").groupby(["what", "why"], sort=False)["id"]
    rows = [(format_name_list(list(ids)) or "Everyone", scope, reason) for (scope, reason), ids in groups]
    omitted_count = len(rows) - MAX_EXCLUSION_ROWS
    if omitted_count <= 0:
        return rows
    return [*rows[:MAX_EXCLUSION_ROWS], (f"{omitted_count:,} more causes", "", "See left_out.tsv.")]


def get_min_p_value(results: ClipResults, settings: Settings) -> float:
    """Return the smallest p value that the study's subjects and its setting `permutations` allow."""
    clips = results.clips
    min_p_value = compute_min_p_value(clips.y, clips.subject)
    if has_subject_level_labels(clips.y, clips.subject):
        return max(min_p_value, 1 / (settings["permutations"] + 1))
    return min_p_value


def describe_sample_limits(results: ClipResults, settings: Settings) -> list[str]:
    """Return sentences on the tests and intervals that the study's subjects do not allow."""
    subject_count = len(set(results.clips.subject))
    return inference.describe_sample_limits(results.metrics, subject_count, get_min_p_value(results, settings))


def describe_dataset_limits(results: ClipResults, settings: Settings) -> list[str]:
    """Return `describe_sample_limits`, and a warning if the recordings are of several kinds."""
    limits = describe_sample_limits(results, settings)
    kinds = sorted(set(results.clips.kind))
    if len(kinds) > 1:
        limits.append(
            f"The recordings are of several kinds ({'; '.join(kinds)}), and a method may have learned the kind."
        )
    return limits


def describe_inference(results: ClipResults, settings: Settings) -> str:
    """Return the sentences of the report's methods on intervals and tests."""
    test_description = inference.SIGN_FLIP_TEST
    if has_subject_level_labels(results.clips.y, results.clips.subject):
        test_description = f"{inference.describe_refit_test(settings['permutations'])} Other {test_description}"
    return f"{inference.CROSS_VALIDATED_INTERVALS} {test_description}"
