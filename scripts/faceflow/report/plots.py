"""Plots that several studies use."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from faceflow.report.style import INK, FigureWriter, get_method_style, truncate_label

MAX_ROW_LABELS = 45
MAX_SLANTED_LABELS = 12
CHANCE_LINE_DASHES = (0, (4, 3))
WHITE_TEXT_MIN_FRACTION = 0.55  # a cell of a confusion matrix is too dark for black text above this


def draw_chance_line(axes: Axes, chance_level: float) -> None:
    """Draw a dashed vertical line at x = `chance_level`."""
    axes.axvline(chance_level, color=INK, linewidth=0.8, linestyle=CHANCE_LINE_DASHES, zorder=1)


def label_rows(axes: Axes, labels: Sequence[str], row_noun: str = "people", max_label_length: int = 24) -> None:
    """Label the rows from the top down. Above MAX_ROW_LABELS rows, give only their count and `row_noun`."""
    if len(labels) <= MAX_ROW_LABELS:
        axes.set_yticks(range(len(labels)), [truncate_label(label, max_label_length) for label in labels])
    else:
        axes.set(yticks=[], ylabel=f"{len(labels)} {row_noun}, named in the figure's table")
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)


def label_columns(axes: Axes, labels: Sequence[str]) -> None:
    """Label the columns, rotated so that the labels do not overlap."""
    axes.set_xticks(range(len(labels)), labels)
    if max(map(len, labels)) > 2:
        rotation_degrees = 45 if len(labels) <= MAX_SLANTED_LABELS else 90
        axes.tick_params(axis="x", labelrotation=rotation_degrees, labelrotation_mode="xtick")


def compute_figure_height(row_count: int) -> float:
    """Return the height in inches of a figure with `row_count` labelled rows."""
    return 1.45 + 0.19 * min(row_count, MAX_ROW_LABELS)


def plot_estimates(axes: Axes, metrics: pd.DataFrame, methods: Sequence[str], scale: float = 1.0) -> None:
    """Plot the value and interval in each row of `metrics`, times `scale`, at its method's index in `methods`."""
    for row in metrics.itertuples():
        y_position = methods.index(row.method)
        style = get_method_style(row.method)
        interval = np.array([row.ci_low, row.ci_high]) * scale
        axes.plot(interval, [y_position, y_position], color=style["color"], linewidth=1.5)
        axes.plot(row.value * scale, y_position, clip_on=False, **style)


def plot_method_intervals(
    axes: Axes, rows: pd.DataFrame, y_positions: ArrayLike, method: str, label: str, scale: float = 1.0
) -> None:
    """Plot one method's `rows` of metrics.tsv, times `scale`, at `y_positions`. `label` is its entry in the legend."""
    style = get_method_style(method)
    axes.hlines(y_positions, scale * rows["ci_low"], scale * rows["ci_high"], style["color"], linewidth=1.2)
    axes.plot(scale * rows["value"], y_positions, label=label, clip_on=False, **style)


def plot_roc(axes: Axes, curves: pd.DataFrame, method: str) -> None:
    """Plot a thin curve for each `subject` in `curves`, and their mean.

    `curves` has the columns `false_positive_rate`, with the same values for all subjects, and `true_positive_rate`.
    """
    rates = curves.pivot(index="false_positive_rate", columns="subject", values="true_positive_rate")
    subject_count = rates.shape[1]
    style = get_method_style(method, line=True)
    # One line with a NaN between subjects draws hundreds of them as quickly as one.
    x_values = np.tile([*rates.index, np.nan], subject_count)
    y_values = np.vstack([rates.to_numpy(), np.full(subject_count, np.nan)]).T.ravel()
    axes.plot(x_values, y_values, color=style["color"], alpha=0.3, linewidth=0.6)
    axes.plot([0, *rates.index], [0, *rates.mean(axis=1)], linewidth=2.2, **style)
    axes.plot([0, 1], [0, 1], color=INK, linewidth=0.8, linestyle=CHANCE_LINE_DASHES)
    axes.set(xlim=(0, 1), ylim=(0, 1.01), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])


def plot_confusion(axes: Axes, counts: np.ndarray, labels: Sequence[str], show_counts: bool = True) -> None:
    """Plot `counts`, indexed by (true, predicted) class, with each cell shaded by its fraction of the row."""
    fractions = counts / counts.sum(axis=1, keepdims=True).clip(1)
    axes.imshow(fractions, cmap="Blues", vmin=0, vmax=1, interpolation="none")
    axes.tick_params(length=0)
    axes.spines[:].set(visible=True, color="#bbbbbb")
    if not show_counts:
        axes.set(xticks=[], yticks=[])
        return
    short_labels = [truncate_label(label, 16) for label in labels]
    label_columns(axes, short_labels)
    axes.set_yticks(range(len(labels)), short_labels)
    if len(labels) > MAX_SLANTED_LABELS:
        return  # the cells are too small for text
    for row, column in np.argwhere(counts):
        color = "white" if fractions[row, column] > WHITE_TEXT_MIN_FRACTION else INK
        axes.text(column, row, counts[row, column], ha="center", va="center", size=7, color=color, in_layout=False)


def draw_method_panels(
    figures: FigureWriter, panels: dict[str, pd.DataFrame], method_names: Mapping[str, str], chance: float | None = 0.5
) -> None:
    """Draw the figure `methods`, with one panel from 0 to 1 for each title and its rows of metrics.tsv in `panels`.

    `method_names` gives the methods' order and labels. A method that has no row in any panel is omitted.
    """
    metrics = pd.concat(panels.values())
    scored_methods = set(metrics["method"])
    methods = [method for method in method_names if method in scored_methods]
    with figures.create_figure("methods", metrics, 1.1 + 0.27 * len(methods)) as figure:
        panel_axes = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
        for axes, (title, rows) in zip(panel_axes, panels.items(), strict=True):
            plot_estimates(axes, rows, methods)
            label_rows(axes, [method_names[method] for method in methods])
            axes.set(xlim=(0, 1), xticks=[0, 0.5, 1], xlabel=title)
            axes.grid(axis="x")
            if chance:
                draw_chance_line(axes, chance)
