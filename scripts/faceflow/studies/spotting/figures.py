"""The figures of the spotting report."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from faceflow.analysis.step import Job
from faceflow.report.plots import draw_method_panels
from faceflow.report.style import INK, FigureWriter, get_method_style, truncate_label
from faceflow.report.training_curves import draw_training_curves
from faceflow.studies.spotting.results import METHOD_NAMES, SpottingResults

PANEL_SECONDS = 300
MAX_PANEL_COUNT = 6  # for a recording, and in a figure
MAX_PLOTTED_SCORE = 5
LANE_HEIGHT = 1.5  # in units of the score axis
UNTRACKED_COLOR = "#dddddd"
ANNOTATION_LANE = "annotated"


class _TimelinePanel(NamedTuple):
    recording_index: int
    recording_id: str
    start_seconds: float
    end_seconds: float


def draw_figures(job: Job) -> None:
    """Draw every figure for which the study has data."""
    results = SpottingResults.from_job(job)
    figures = FigureWriter(job.outputs["figures"], results.simulated)
    if len(results.annotations):
        _draw_f1_estimates(results, figures)
        _draw_precision_recall(results, figures)
    draw_training_curves(figures, results.load_table("training"))
    _draw_timelines(results, figures)


def _draw_f1_estimates(results: SpottingResults, figures: FigureWriter) -> None:
    f1_rows = results.metrics[results.metrics["metric"] == "f1"]
    titles = {"all": "F1, overall", "micro": "F1, micro", "macro": "F1, macro"}
    panels = {title: f1_rows[f1_rows["subset"] == subset] for subset, title in titles.items()}
    draw_method_panels(figures, panels, METHOD_NAMES, None)


def _draw_precision_recall(results: SpottingResults, figures: FigureWriter) -> None:
    curves = results.load_table("precision_recall").query("tp + fp > 0")
    curves = curves.eval("precision = tp / (tp + fp)").eval("recall = tp / (tp + fn)")
    with figures.create_figure("precision_recall", curves, 3.4) as figure:
        axes = figure.subplots()
        for method in results.spotters:
            curve = curves[curves["method"] == method]
            line_style = get_method_style(method, line=True)
            axes.plot(curve["recall"], curve["precision"], label=METHOD_NAMES[method], clip_on=False, **line_style)
            operating_point = curve[np.isclose(curve["threshold"], 1)]
            marker_style = get_method_style(method)
            axes.plot(operating_point["recall"], operating_point["precision"], clip_on=False, **marker_style)
        axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="Recall", ylabel="Precision", box_aspect=1)
        axes.grid()
        axes.legend(loc="upper left", bbox_to_anchor=(1.05, 1))


def _draw_timelines(results: SpottingResults, figures: FigureWriter) -> None:
    """Draw each recording's scores, above a lane of events for the annotations and for each spotter."""
    timeline_tables = [results.features["timelines"].assign(method="faceflow")]
    timeline_tables += [fit["timelines"].assign(method="paper") for fit in results.softnet_fits]
    events = pd.concat([results.annotations.assign(method=ANNOTATION_LANE), results.events])
    lanes = [ANNOTATION_LANE, *results.spotters] if results.has_annotated_recordings else results.spotters
    panel_height = 0.85 + 0.13 * len(lanes)
    for figure_number, panels in enumerate(_partition_panels(results.recordings), start=1):
        id_by_index = {panel.recording_index: panel.recording_id for panel in panels}
        scores = pd.concat([table[table["number"].isin(id_by_index)] for table in timeline_tables])
        scores = scores.assign(id=scores["number"].map(id_by_index))[["id", "method", "time", "score"]]
        with figures.create_figure(f"timeline_{figure_number:03}", scores, 0.75 + panel_height * len(panels)) as figure:
            all_axes = figure.subplots(len(panels), squeeze=False)[:, 0]
            for axes, panel in zip(all_axes, panels, strict=True):
                recording_scores = scores[scores["id"] == panel.recording_id]
                _plot_timeline(axes, panel, recording_scores, events[events["id"] == panel.recording_id], lanes)
            all_axes[-1].set_xlabel("Seconds")
            figure.legend(handles=_build_legend_handles(results.spotters), loc="outside lower center", ncols=4)


def _partition_panels(recordings: pd.DataFrame) -> list[list[_TimelinePanel]]:
    """Return the panels of each figure. Short recordings share a figure, and a long one has several panels."""
    panels_by_figure: list[list[_TimelinePanel]] = [[]]
    for recording in recordings.itertuples():
        # A panel is stretched by up to 5% before another is added.
        panel_count = min(MAX_PANEL_COUNT, max(1, int(np.ceil(recording.seconds / PANEL_SECONDS - 0.05))))
        if len(panels_by_figure[-1]) + panel_count > MAX_PANEL_COUNT:
            panels_by_figure.append([])
        for index in range(panel_count):
            start_seconds = recording.seconds * index / panel_count
            end_seconds = recording.seconds * (index + 1) / panel_count
            panels_by_figure[-1].append(_TimelinePanel(recording.Index, recording.id, start_seconds, end_seconds))
    return panels_by_figure


def _build_legend_handles(methods: list[str]) -> list[Artist]:
    return [
        *(Line2D([], [], label=f"{method}'s score", **get_method_style(method, line=True)) for method in methods),
        Line2D([], [], color=INK, linewidth=0.7, linestyle=":", label="threshold"),
        Patch(color=UNTRACKED_COLOR, label="no face"),
    ]


def _plot_timeline(
    axes: Axes, panel: _TimelinePanel, scores: pd.DataFrame, events: pd.DataFrame, lanes: list[str]
) -> None:
    start = panel.start_seconds
    end = panel.end_seconds
    bottom = -0.3 - LANE_HEIGHT * len(lanes)
    for method, series in scores[scores["time"].between(start, end)].groupby("method"):
        line_style = get_method_style(method, line=True)
        axes.plot(series["time"], series["score"].clip(0, MAX_PLOTTED_SCORE), linewidth=0.7, **line_style)
        if method == "faceflow":
            # The last frame has no flow and so no score, although its face may be tracked.
            is_untracked = series["score"].isna() & (series["time"] < scores["time"].max() - 0.2)
            axes.fill_between(
                series["time"], bottom, MAX_PLOTTED_SCORE, is_untracked, color=UNTRACKED_COLOR, linewidth=0
            )

    visible_events = events[(events["onset"] + events["duration"] > start) & (events["onset"] < end)]
    lane_positions = -LANE_HEIGHT * np.arange(1, len(lanes) + 1) + 0.2
    for lane, position in zip(lanes, lane_positions, strict=True):
        intervals = visible_events.loc[visible_events["method"] == lane, ["onset", "duration"]].to_numpy().tolist()
        color = INK if lane == ANNOTATION_LANE else get_method_style(lane)["color"]
        axes.broken_barh(intervals, (position - 0.5, 1), color=color, alpha=0.75, linewidth=0.3)
    axes.axhline(1, color=INK, linewidth=0.7, linestyle=":")
    axes.set_yticks([*lane_positions, 1, MAX_PLOTTED_SCORE], [*lanes, "1", f"{MAX_PLOTTED_SCORE}+"])
    axes.tick_params(labelsize=7.5, length=2, pad=1.5)
    axes.set(xlim=(start, max(end, start + 0.1)), ylim=(bottom - 0.3, MAX_PLOTTED_SCORE + 0.1))
    axes.set_title(truncate_label(panel.recording_id, 70), size=9, pad=2)
