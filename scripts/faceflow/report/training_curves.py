"""The figure of a network's training curves."""

from typing import Literal

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from faceflow.report.style import BLUE, INK, ORANGE, FigureWriter

_SPLIT_STYLES: dict[str, tuple[str, Literal["-", "--"]]] = {"training": (BLUE, "-"), "validation": (ORANGE, "--")}


def draw_training_curves(
    figures: FigureWriter, curves: pd.DataFrame, metric_names: tuple[str, ...] = ("loss",)
) -> None:
    """Draw the figure `training` from training.tsv: a panel for each `network` and each of `metric_names`."""
    if curves.empty:
        return
    panels = []
    for network, network_curves in curves.groupby("network", sort=False):
        panels += [(network, network_curves, metric_name) for metric_name in metric_names]
    with figures.create_figure("training", curves, 2.9) as figure:
        panel_axes = figure.subplots(1, len(panels), squeeze=False)[0]
        for axes, (network, network_curves, metric_name) in zip(panel_axes, panels, strict=True):
            for _, fold_curves in network_curves.groupby("fold"):
                _plot_fold(axes, fold_curves, metric_name)
            axes.set(title=network, xlabel="Epoch", ylabel=metric_name.capitalize())
            axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
            axes.grid()
        figure.legend(handles=_create_legend_handles(), loc="outside lower center", ncols=3)


def _plot_fold(axes: Axes, curves: pd.DataFrame, metric_name: str) -> None:
    """Plot one fold's training and validation curves, with a dot at the epoch whose weights were kept."""
    epochs = curves["epoch"]
    is_kept = curves["kept"]
    marker = "." if len(curves) == 1 else ""  # a line through one point is invisible
    for split, (color, line_style) in _SPLIT_STYLES.items():
        column = f"{split}_{metric_name}"
        values = curves.reindex(columns=[column])[column]  # NaN if the column is absent
        axes.plot(epochs, values, line_style, color=color, linewidth=1, marker=marker)
        axes.plot(epochs[is_kept], values[is_kept], "o", color=color, markersize=3)


def _create_legend_handles() -> list[Line2D]:
    handles = [
        Line2D([], [], color=color, linestyle=line_style, label=split)
        for split, (color, line_style) in _SPLIT_STYLES.items()
    ]
    return [*handles, Line2D([], [], color=INK, marker="o", markersize=3, linestyle="", label="kept")]
