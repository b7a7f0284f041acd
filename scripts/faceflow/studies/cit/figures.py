"""Draw the figures of the CIT report."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D

from faceflow.report.plots import compute_figure_height, draw_chance_line, label_rows, plot_estimates, plot_roc
from faceflow.report.style import BLUE, DIVERGING, GREY, INK, FigureWriter, get_method_style, truncate_label
from faceflow.studies.cit.features.time_series import SERIES_KINDS
from faceflow.studies.cit.reactions import compute_group_reactions
from faceflow.studies.cit.results import (
    FACE_METHODS,
    FULL_SPLITS,
    HALF_SPLITS,
    METHOD_LABELS,
    SPLIT_LABELS,
    CitResults,
)
from faceflow.studies.cit.subject import QUESTION_OUT, Split

CHANCE_PERCENT = 50
MAX_PLOTTED_QUESTIONS = 12
MAX_PLOTTED_CHANNELS = 14
MAX_PLOTTED_RANK = 15
MAX_ANNOTATED_CELLS = 24  # along either axis of a figure's heat maps; more leave no space for numbers
DARK_CELL_POINTS = 30  # a cell this far from chance gets white text
MIN_REACTION_SCALE = 0.5  # standard deviations at the end of the colour scale
P_VALUE_TICKS = (1, 0.1, 0.01, 0.001, 0.0001)


def draw_figures(results: CitResults, writer: FigureWriter, alpha: float, seed: int) -> None:
    """Draw every figure that `results` support."""
    if not results.groups:
        return
    metrics = results.load_table("people")
    metrics = metrics[metrics["method"].isin(FACE_METHODS)]
    metrics = metrics[["subject", "method", "protocol", "subset", "question", "n", results.primary_metric]]
    overall_metrics = metrics[metrics["question"] == ""].drop(columns="question")
    question_metrics = metrics[metrics["question"] != ""]
    _draw_methods(results, writer)
    _draw_decisions(results, writer, alpha)
    _draw_subject_metrics(results, writer, "accuracy_by_person", overall_metrics, FULL_SPLITS)
    _draw_question_metrics(results, writer, "accuracy_by_question", question_metrics, [(QUESTION_OUT, "all")])
    _draw_subject_metrics(results, writer, "halves_by_person", overall_metrics, HALF_SPLITS)
    _draw_question_metrics(results, writer, "halves_by_question", question_metrics, HALF_SPLITS)
    _draw_roc_curves(results, writer)
    _draw_reactions(results, writer, alpha, seed)
    _draw_search_ranks(results, writer)


def _partition_by_split(table: pd.DataFrame, splits: list[Split]) -> dict[Split, pd.DataFrame]:
    """Return the rows of `table` for each of `splits` that has any."""
    tables = {}
    for protocol, subset in splits:
        rows = table[(table["protocol"] == protocol) & (table["subset"] == subset)]
        if len(rows):
            tables[protocol, subset] = rows
    return tables


def _sort_subjects(results: CitResults, table: pd.DataFrame) -> list[str]:
    """Return the subjects of `table` group by group, and last those of neither knowledge group."""
    suffixes = sorted(results.groups, key=lambda suffix: suffix == "")
    ordered_subjects = [subject for suffix in suffixes for subject in results.groups[suffix].subjects]
    plotted_subjects = set(table["subject"])
    return [subject for subject in dict.fromkeys(ordered_subjects) if subject in plotted_subjects]


def _draw_group_separators(results: CitResults, axes: Axes, subjects: list[str]) -> None:
    knowledge = results.decisions.set_index("subject")["knowledgeable"].astype(str).fillna("")[subjects].to_numpy()
    for row_index in np.flatnonzero(knowledge[1:] != knowledge[:-1]):
        axes.axhline(row_index + 0.5, color=INK, linewidth=0.8)


def _configure_percent_axis(axes: Axes, results: CitResults, min_fraction: float) -> None:
    draw_chance_line(axes, CHANCE_PERCENT)
    axes.set(xlim=(min(40, 100 * min_fraction - 3), 100), xlabel=f"{results.primary_metric_label.capitalize()} (%)")
    axes.grid(axis="x")


def _draw_methods(results: CitResults, writer: FigureWriter) -> None:
    metric_names = [results.primary_metric + suffix for suffix in results.groups]
    metrics = results.metrics[results.metrics["metric"].isin(metric_names)]
    tables = _partition_by_split(metrics, FULL_SPLITS)
    plotted_rows = pd.concat(tables.values())
    min_fraction = np.nanmin(plotted_rows[["value", "ci_low"]])
    methods = [method for method in METHOD_LABELS if method in set(metrics["method"])]
    height_inches = 0.8 + len(results.groups) * (0.4 + 0.2 * len(methods))
    with writer.create_figure("methods", plotted_rows, height_inches) as figure:
        grid = figure.subplots(len(results.groups), len(tables), sharex=True, sharey=True, squeeze=False)
        for axes_row, (suffix, group) in zip(grid, results.groups.items(), strict=True):
            for axes, (split, table) in zip(axes_row, tables.items(), strict=True):
                plot_estimates(axes, table[table["metric"] == results.primary_metric + suffix], methods, 100)
                label_rows(axes, [METHOD_LABELS[method] for method in methods])
                _configure_percent_axis(axes, results, min_fraction)
                axes.set_title(f"{group.label}\n{SPLIT_LABELS[split].lower()}")
                axes.label_outer()


def _draw_decisions(results: CitResults, writer: FigureWriter, alpha: float) -> None:
    table = results.decisions.dropna(subset="p_value")
    table = table[["subject", "knowledgeable", "p_value", "detected", "effect_size"]]
    if table.empty:
        return
    subjects = _sort_subjects(results, table)
    table = table.set_index("subject").loc[subjects].reset_index()
    marker_styles = {
        True: {"label": "detected", "color": BLUE},
        False: {"label": "not detected", "color": GREY, "markerfacecolor": "white"},
    }
    with writer.create_figure("decisions", table, compute_figure_height(len(table))) as figure:
        p_axes, effect_axes = figure.subplots(1, 2, sharey=True)
        for axes, column in ((p_axes, "p_value"), (effect_axes, "effect_size")):
            for is_detected, style in marker_styles.items():
                rows = table[table["detected"] == is_detected]
                axes.plot(rows[column], rows.index, "o", clip_on=False, in_layout=False, **style)
            _draw_group_separators(results, axes, subjects)
            axes.grid(axis="y")
        label_rows(p_axes, subjects)
        p_limit = min(table["p_value"].min(), alpha) / 3
        ticks = [tick for tick in P_VALUE_TICKS if tick >= p_limit]
        p_axes.set(xscale="log", xlim=(1.2, p_limit), xlabel="p (further right is surer)")
        p_axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
        p_axes.minorticks_off()
        p_axes.set_title(f"Permutation test; the line is p = {alpha:g}")
        effect_axes.set(title="Effect size", xlabel="d of held-out scores, critical less control")
        effect_axes.tick_params(axis="y", length=0)
        draw_chance_line(p_axes, alpha)
        draw_chance_line(effect_axes, 0)
        figure.legend(*p_axes.get_legend_handles_labels(), loc="outside lower center", ncols=2)


def _draw_subject_metrics(
    results: CitResults, writer: FigureWriter, figure_name: str, metrics: pd.DataFrame, splits: list[Split]
) -> None:
    """Draw each subject's primary metric for both face methods, with a panel for each of `splits`."""
    tables = _partition_by_split(metrics, splits)
    if not tables:
        return
    plotted_rows = pd.concat(tables.values())
    subjects = _sort_subjects(results, plotted_rows)
    with writer.create_figure(figure_name, plotted_rows, compute_figure_height(len(subjects))) as figure:
        grid = figure.subplots(1, len(tables), sharey=True, squeeze=False)[0]
        for axes, (split, table) in zip(grid, tables.items(), strict=True):
            for method in reversed(FACE_METHODS):
                by_subject = table[table["method"] == method].set_index("subject")[results.primary_metric]
                percentages = 100 * by_subject.reindex(subjects).to_numpy()
                axes.plot(percentages, range(len(subjects)), clip_on=False, **get_method_style(method))
            _configure_percent_axis(axes, results, plotted_rows[results.primary_metric].min())
            _draw_group_separators(results, axes, subjects)
            label_rows(axes, subjects)
            axes.set_title(SPLIT_LABELS[split])
            axes.grid(axis="y")
            axes.label_outer()
        handles = [Line2D([], [], label=method, **get_method_style(method)) for method in FACE_METHODS]
        figure.legend(handles=handles, loc="outside lower center", ncols=2)


def _draw_question_metrics(
    results: CitResults, writer: FigureWriter, figure_name: str, metrics: pd.DataFrame, splits: list[Split]
) -> None:
    """Draw a heat map of subjects by questions for each face method and each of `splits`."""
    tables = _partition_by_split(metrics, splits)
    if not tables:
        return
    plotted_rows = pd.concat(tables.values())
    subjects = _sort_subjects(results, plotted_rows)
    questions = sorted(plotted_rows["question"].value_counts().index[:MAX_PLOTTED_QUESTIONS])
    question_labels = [truncate_label(question, 16) for question in questions]
    panels = [(split, method) for method in FACE_METHODS for split in tables]
    is_annotated = max(len(subjects), len(questions) * len(panels)) <= MAX_ANNOTATED_CELLS
    with writer.create_figure(figure_name, plotted_rows, compute_figure_height(len(subjects)) + 0.3) as figure:
        grid = figure.subplots(1, len(panels), sharey=True)
        for axes, (split, method) in zip(grid, panels, strict=True):
            table = tables[split][tables[split]["method"] == method]
            cells = table.pivot(index="subject", columns="question", values=results.primary_metric)
            percentages = 100 * cells.reindex(index=subjects, columns=questions).to_numpy()
            image = axes.imshow(percentages, cmap=DIVERGING, vmin=0, vmax=100, aspect="auto", interpolation="none")
            if is_annotated:
                _annotate_cells(axes, percentages)
            axes.set_xticks(range(len(questions)), question_labels, rotation=45, ha="right")
            is_only_full_split = len(tables) == 1 and split in FULL_SPLITS
            axes.set_title(method if is_only_full_split else f"{method}\n{SPLIT_LABELS[split]}")
            _draw_group_separators(results, axes, subjects)
            label_rows(axes, subjects)
            axes.label_outer()
        scale_label = f"{results.primary_metric_label.capitalize()} (%); chance is {CHANCE_PERCENT}"
        figure.colorbar(image, ax=grid, aspect=30, label=scale_label)


def _annotate_cells(axes: Axes, percentages: np.ndarray) -> None:
    for (row, column), value in np.ndenumerate(percentages):
        if not np.isnan(value):
            color = "white" if abs(value - CHANCE_PERCENT) > DARK_CELL_POINTS else INK
            axes.text(column, row, f"{value:.0f}", ha="center", va="center", size=7, color=color, in_layout=False)


def _draw_roc_curves(results: CitResults, writer: FigureWriter) -> None:
    curves = results.load_table("roc")
    panels = [(group, method) for group in results.groups.values() for method in FACE_METHODS]
    height_inches = 2.7 if len(panels) > 2 else 3.8
    with writer.create_figure("roc", curves, height_inches) as figure:
        grid = figure.subplots(1, len(panels), sharey=True)
        for axes, (group, method) in zip(grid, panels, strict=True):
            plot_roc(axes, curves[(curves["method"] == method) & curves["subject"].isin(group.subjects)], method)
            axes.set(title=f"{group.label}\n{method}", xlabel="Controls called critical", ylabel="Critical items found")
            axes.label_outer()


def _draw_reactions(results: CitResults, writer: FigureWriter, alpha: float, seed: int) -> None:
    group = results.get_reacting_group(alpha)
    if group is None:
        return
    reactions = results.load_table("reactions")
    table = compute_group_reactions(reactions[reactions["subject"].isin(group.subjects)], seed)
    color_limit = max(table["difference"].abs().max(), MIN_REACTION_SCALE)
    channel_count = min(MAX_PLOTTED_CHANNELS, table["channel"].nunique())
    with writer.create_figure("reactions", table, compute_figure_height(channel_count)) as figure:
        grid = figure.subplots(1, len(SERIES_KINDS))
        for axes, kind in zip(grid, SERIES_KINDS, strict=True):
            image = _plot_reaction_map(axes, table[table["kind"] == kind], color_limit, alpha)
            axes.set(title=f"{group.label}\n{kind}", xlabel="Seconds from the item")
        figure.colorbar(image, ax=grid, aspect=30, label="Critical less control (SD)")


def _plot_reaction_map(axes: Axes, reactions: pd.DataFrame, color_limit: float, alpha: float) -> AxesImage:
    """Plot the channels with the largest differences over time, with a dot on each cell that is significant."""
    cells = reactions.pivot(index="channel", columns="time", values=["difference", "p_value"])
    cells = cells.loc[cells["difference"].abs().max(axis=1).nlargest(MAX_PLOTTED_CHANNELS).index]
    times = cells["difference"].columns.to_numpy(float)
    # Half a bin beyond the first and the last centre.
    start_time = 1.5 * times[0] - times[1] / 2
    end_time = 1.5 * times[-1] - times[-2] / 2
    image = axes.imshow(
        cells["difference"],
        DIVERGING,
        vmin=-color_limit,
        vmax=color_limit,
        aspect="auto",
        extent=(start_time, end_time, len(cells) - 0.5, -0.5),
        interpolation="none",
    )
    rows, columns = np.nonzero(cells["p_value"].to_numpy() <= alpha)
    axes.plot(times[columns], rows, "o", markersize=3, color=INK, markeredgecolor="white", markeredgewidth=0.4)
    draw_chance_line(axes, 0)
    label_rows(axes, list(cells.index))
    return image


def _draw_search_ranks(results: CitResults, writer: FigureWriter) -> None:
    table = results.load_table("searching")
    table = table[table["critical"].astype(bool)].drop(columns=["item", "critical"])
    rows_by_group = {}
    for group in results.groups.values():
        rows = table[table["subject"].isin(group.subjects)]
        if len(rows):
            rows_by_group[group.label] = rows
    if not rows_by_group:
        return
    ranks = np.arange(1, min(table["items"].max(), MAX_PLOTTED_RANK) + 1)
    with writer.create_figure("searching", table, 2.5) as figure:
        grid = figure.subplots(1, len(rows_by_group), sharey=True, squeeze=False)[0]
        for axes, (label, rows) in zip(grid, rows_by_group.items(), strict=True):
            observed_percentages = [100 * (rows["rank"] == rank).mean() for rank in ranks]
            chance_percentages = [100 * ((rows["items"] >= rank) / rows["items"]).mean() for rank in ranks]
            axes.bar(ranks, observed_percentages, color=BLUE)
            axes.plot(ranks, chance_percentages, color=INK, linewidth=1, linestyle=(0, (4, 3)), label="chance")
            axes.set(title=label, xticks=ranks, xlabel="Rank of the critical item", ylabel="Questions (%)")
            axes.label_outer()
        axes.legend()
