"""The text and tables of the spotting report."""

from functools import partial
from typing import Any

from faceflow.analysis.report import describe_comparison, summarize_exclusions
from faceflow.analysis.step import Job, Settings
from faceflow.flow import FLOW_METHOD_LABELS
from faceflow.report.inference import INTERVAL_METHOD, describe_sample_limits
from faceflow.report.page import (
    ReportImage,
    ReportPage,
    ReportSection,
    ReportTable,
    format_count,
    format_decimal,
    format_estimate,
    format_p_value,
    list_figure_images,
)
from faceflow.statistics.permutation import compute_min_sign_flip_p_value
from faceflow.studies.spotting.captions import CAPTIONS
from faceflow.studies.spotting.constants import REGIONS
from faceflow.studies.spotting.features.sites import SITE_REGIONS
from faceflow.studies.spotting.kinds import KINDS
from faceflow.studies.spotting.metrics import OUTCOMES, is_above_clock
from faceflow.studies.spotting.results import METHOD_NAMES, SpottingResults

_GENERAL_LIMITS = [
    "An event is a movement of the face, not an emotion. Speech, chewing and a hand on the face move it too. "
    "Check the events against the video: elan/ has a file for each recording.",
    "Movements of the eyes and lids alone are ignored, and so is a movement that is held for more than about 4 s.",
]


def build_page(job: Job) -> ReportPage:
    """Return the report. `job.settings` has `run_paper`, `model` and `seed`."""
    results = SpottingResults.from_job(job)
    settings = job.settings
    list_images = partial(list_figure_images, results.directory, CAPTIONS)
    accuracy_items: list[Any] = []
    if results.has_annotated_recordings:
        accuracy_items = [*list_images("methods"), _build_metric_table(results), *list_images("precision_recall")]
    timeline_paths = sorted(results.directory.glob("figures/timeline_[0-9][0-9][0-9]*.png"))
    exclusions = summarize_exclusions(results)
    if not results.fit_paths:
        exclusions.insert(0, ("Everyone", "The paper's method", _describe_missing_softnet(settings)))
    return ReportPage(
        title="Spotting brief facial movements",
        simulated=results.simulated,
        finding=(_describe_event_counts(results), _describe_accuracy(results, settings)),
        sections=[
            ReportSection("Against the annotations", accuracy_items),
            ReportSection("What was spotted", [_build_region_table(results), _build_recording_table(results)]),
            ReportSection("Timelines", [ReportImage(path, CAPTIONS["timeline"]) for path in timeline_paths]),
            ReportSection("SOFTNet's training", [*list_images("training")]),
        ],
        exclusions=exclusions,
        methods=_describe_methods(results, settings),
        limits=_describe_limits(results, settings),
    )


def _describe_event_counts(results: SpottingResults) -> str:
    events = results.events[results.events["method"] == "faceflow"]
    recording_count = format_count(len(results.recordings), "recording", "recordings")
    total_duration = _format_duration(results.recordings["seconds"].sum())
    event_count = format_count(len(events), "movement", "movements")
    micro_count = (events["kind"] == "micro").sum()
    return f"In {recording_count} ({total_duration}), faceflow spotted {event_count}, {micro_count:,} of them micro."


def _describe_accuracy(results: SpottingResults, settings: Settings) -> str:
    softnet_note = "" if results.fit_paths else f" SOFTNet did not run. {_describe_missing_softnet(settings)}"
    if not len(results.annotations):
        return f"No movement is annotated, so there is no F1.{softnet_note}"
    text = f"Against the annotations its F1 is {format_estimate(results.get_metric('f1'), format_decimal)}"
    if "clock" not in results.methods or not is_above_clock(results.get_metric("gain_over_clock")):
        text += ". That is not shown to beat evenly spaced events, so it is compared with no other method"
    elif results.fit_paths:
        softnet_f1 = format_decimal(results.get_metric("f1", "paper")["value"])
        text += f", which is {describe_comparison(results, 'paper')} SOFTNet's ({softnet_f1})"
    return f"{text}.{softnet_note}"


def _format_duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 120 else f"{seconds / 60:,.1f} minutes"


def _describe_missing_softnet(settings: Settings) -> str:
    if not settings["run_paper"]:
        return "spotting.run_paper is false."
    return "It needs annotated movements of two or more people, or a saved model in spotting.model."


def _build_metric_table(results: SpottingResults) -> ReportTable:
    rows = []
    for method in results.methods:
        for subset in ("all", *KINDS):
            get_metric = partial(results.get_metric, method=method, subset=subset)
            labels = [METHOD_NAMES[method], "overall"] if subset == "all" else ["", subset]
            f1 = format_estimate(get_metric("f1"), format_decimal)
            rates = [format_decimal(get_metric(name)["value"]) for name in ("precision", "recall", "false_per_minute")]
            counts = [f"{get_metric(outcome)['value']:,.0f}" for outcome in OUTCOMES]
            p_value = ""
            if subset == "all" and method != "faceflow":
                p_value = format_p_value(results.get_metric(f"gain_over_{method}")["p_value"])
            rows.append([*labels, f1, *rates, *counts, p_value])
    header = ["Method", "Kind", "F1 (95% interval)", "Precision", "Recall", "False a minute", "Hits", "False", "Missed"]
    caption = "A hit overlaps its annotation by at least half of their union. p tests the difference from faceflow."
    return ReportTable(caption, [*header, "p"], rows, label_column_count=2)


def _build_region_table(results: SpottingResults) -> ReportTable:
    events = results.events[results.events["method"] == "faceflow"]
    rows = []
    for region in REGIONS:
        region_events = events[events["region"] == region]
        counts = [f"{(region_events['kind'] == kind).sum():,}" for kind in KINDS]
        median_duration = format_decimal(region_events["duration"].median())
        median_size = format_decimal(100 * region_events["size"].median())
        rows.append([region, *counts, median_duration, median_size])
    header = ["Region", "Micro", "Macro", "Median length (s)", "Median size (% of the face)"]
    return ReportTable("faceflow's events, by the region that moved most.", header, rows)


def _build_recording_table(results: SpottingResults) -> ReportTable:
    event_counts = results.events.groupby(["id", "method"]).size()
    annotation_counts = results.annotations["id"].value_counts()
    methods = results.spotters
    rows = [
        [
            recording.id,
            recording.subject,
            _format_duration(recording.seconds),
            f"{100 * recording.tracked:.0f}%",
            f"{annotation_counts.get(recording.id, 0):,}" if recording.annotated else "n/a",
            *(f"{event_counts.get((recording.id, method), 0):,}" for method in methods),
        ]
        for recording in results.recordings.itertuples()
    ]
    header = ["Recording", "Person", "Length", "Face seen", "Annotated", *(METHOD_NAMES[method] for method in methods)]
    return ReportTable("The number of events in each recording.", header, rows, label_column_count=2)


def _describe_limits(results: SpottingResults, settings: Settings) -> list[str]:
    limits = list(_GENERAL_LIMITS)
    if not results.has_annotated_recordings:
        return limits
    if settings["model"] and results.fit_paths:
        limits.append("SOFTNet is a saved model. Its F1 is too high if it learned from any of these people.")
    subject_count = results.recordings.loc[results.recordings["annotated"], "subject"].nunique()
    min_two_sided_p_value = min(1.0, 2 * compute_min_sign_flip_p_value(subject_count))
    metrics = results.metrics[~results.metrics["metric"].isin(OUTCOMES)]
    return limits + describe_sample_limits(metrics, subject_count, min_p_value=min_two_sided_p_value)


def _describe_methods(results: SpottingResults, settings: Settings) -> str:
    tuning = results.load_table("tuning")
    sentences = [
        f"faceflow summed the optical flow at {len(SITE_REGIONS)} sites of the face, took out the motion of a rigid "
        "head and of the lids, and marked what went out and came back within 0.2 to 4 s by more than its own noise. "
        "Micro means at most 0.5 s."
    ]
    if tuning["training_people"].any():
        sentences.append(
            f"People were held out in {(tuning['fold'] > 0).sum()} folds (seed {settings['seed']}). Its thresholds and "
            "the events' lengths were tuned on the other folds, where that raised their F1 (tuning.tsv)."
        )
    else:
        sentences.append("Nothing was trained or tuned.")
    if results.fit_paths:
        origin = "came from spotting.model" if settings["model"] else "were trained on each fold's training people"
        flow_label = FLOW_METHOD_LABELS[results.softnet_fits[0]["flow"]]
        sentences.append(
            f"SOFTNet's networks, one for each kind, {origin}, on {flow_label} flow "
            "(published: TV-L1). A fifth of the training people stopped the training and set the threshold."
        )
    if results.has_annotated_recordings:
        sentences.append(
            "F1 pools all annotated recordings, also those with no movement. A hit counts under its annotation's kind. "
            f"{INTERVAL_METHOD}."
        )
    return " ".join(sentences)
