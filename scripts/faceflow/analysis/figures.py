"""The figures that predictive studies share."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from faceflow.analysis.results import PredictiveResults
from faceflow.report.plots import (
    MAX_SLANTED_LABELS,
    compute_figure_height,
    draw_chance_line,
    label_rows,
    plot_confusion,
    plot_estimates,
)
from faceflow.report.style import FigureWriter, get_method_style

PERCENT = 100  # the `scale` of a fraction
MAX_PANEL_COLUMNS = 6  # panels in so many columns are too small for counts and tick labels


def draw_default_figures(results: PredictiveResults, figures: FigureWriter) -> None:
    """Draw the methods' estimates, the subjects' results and, for labels, the confusion matrices."""
    methods = [method for method in results.outputs if method != results.outcome.constant_method]
    if results.clips.classes:
        draw_classification_figures(results, figures, subject_methods=methods, confusion_methods=methods)
        return
    baseline_error = results.get_metric("mae", results.outcome.constant_method)["value"]
    draw_method_estimates(results, figures, "Mean absolute error", 1, baseline_error)
    draw_subject_metric(results, figures, "mae", "Mean absolute error", 1, methods)


def draw_classification_figures(
    results: PredictiveResults, figures: FigureWriter, subject_methods: Sequence[str], confusion_methods: Sequence[str]
) -> None:
    """Draw the figures `methods`, `accuracy_by_person` and `confusion`. Methods that were not run are skipped."""
    clips = results.clips
    class_count = len(clips.classes)
    draw_method_estimates(results, figures, "Balanced accuracy (%)", PERCENT, 1 / class_count)
    draw_subject_metric(results, figures, "accuracy", "Accuracy (%)", PERCENT, subject_methods)
    panels = {}
    for method in confusion_methods:
        if method in results.outputs:
            predicted = results.outcome.decode_outputs(results.outputs[method], clips.classes)
            panels[results.outcome.method_names[method]] = compute_confusion_matrix(clips.y, predicted, class_count)
    draw_confusion_matrices(figures, "confusion", panels, clips.classes, results.outcome.column)


def draw_method_estimates(
    results: PredictiveResults, figures: FigureWriter, title: str, scale: float, chance: float
) -> None:
    """Draw the figure `methods`: each method's primary metric times `scale`, on an axis labeled `title`."""
    metrics = results.metrics[results.metrics["metric"] == results.outcome.primary_metric]
    methods = list(results.outputs)
    with figures.create_figure("methods", metrics, 1 + 0.27 * len(methods)) as figure:
        axes = figure.subplots()
        plot_estimates(axes, metrics, methods, scale)
        label_rows(axes, [results.outcome.method_names[method] for method in methods])
        draw_chance_line(axes, scale * chance)
        axes.set(xlim=_get_axis_limits(scale), xlabel=title)
        axes.grid(axis="x")


def draw_subject_metric(
    results: PredictiveResults, figures: FigureWriter, metric: str, title: str, scale: float, methods: Sequence[str]
) -> None:
    """Draw the column `metric` of people.tsv for those of `methods` that were run, sorted by the first one's."""
    subject_table = results.load_table("people")
    plotted_methods = [method for method in methods if method in results.outputs]
    values = subject_table.pivot(index="subject", columns="method", values=metric)
    values = values.sort_values(plotted_methods[0], ascending=False)
    plotted_rows = subject_table[subject_table["method"].isin(plotted_methods)]
    y_offsets = np.linspace(-0.15, 0.15, len(plotted_methods))
    with figures.create_figure(f"{metric}_by_person", plotted_rows, compute_figure_height(len(values))) as figure:
        axes = figure.subplots()
        for method, y_offset in zip(plotted_methods, y_offsets, strict=True):
            label = results.outcome.method_names[method]
            y_positions = np.arange(len(values)) + y_offset
            axes.plot(scale * values[method], y_positions, label=label, clip_on=False, **get_method_style(method))
        label_rows(axes, list(values.index))
        axes.set(xlim=_get_axis_limits(scale), xlabel=title)
        axes.grid()
        figure.legend(loc="outside lower center", ncols=len(plotted_methods))


def draw_confusion_matrices(
    figures: FigureWriter,
    name: str,
    panels: dict[str, np.ndarray],
    labels: Sequence[str],
    target_name: str,
    max_panel_count: int = 36,
) -> None:
    """Draw the first `max_panel_count` of `panels`, which are (true, predicted) counts by title. The table has all."""
    cells = []
    for title, counts in panels.items():
        for row, column in np.argwhere(counts):
            cells.append((title, labels[row], labels[column], counts[row, column]))
    table = pd.DataFrame(cells, columns=["panel", "true", "predicted", "count"])

    plotted_panels = list(panels.items())[:max_panel_count]
    column_count, panel_inches = _get_panel_layout(len(plotted_panels), len(labels))
    row_count = math.ceil(len(plotted_panels) / column_count)
    is_compact = column_count == MAX_PANEL_COLUMNS
    x_label = f"Predicted {target_name}"
    y_label = f"True {target_name}"
    if is_compact:
        x_label += f", from {labels[0]} to {labels[-1]}"
        y_label += ", downwards"
    with figures.create_figure(name, table, 0.7 + row_count * panel_inches) as figure:
        for panel_number, (title, counts) in enumerate(plotted_panels, start=1):
            axes = figure.add_subplot(row_count, column_count, panel_number)
            plot_confusion(axes, counts, labels, show_counts=not is_compact)
            axes.set_title(title, size=7 if is_compact else 9, pad=3)
        figure.supxlabel(x_label, size=9)
        figure.supylabel(y_label, size=9)


def compute_confusion_matrix(truth: np.ndarray, predicted: np.ndarray, class_count: int) -> np.ndarray:
    """Return (true, predicted) counts, shape (class_count, class_count), from class indices or rounded scores."""
    flat_indices = np.rint(truth).astype(int) * class_count + np.rint(predicted).astype(int)
    return np.bincount(flat_indices, minlength=class_count * class_count).reshape(class_count, class_count)


def _get_axis_limits(scale: float) -> tuple[float, float | None]:
    return 0, PERCENT if scale == PERCENT else None


def _get_panel_layout(panel_count: int, label_count: int) -> tuple[int, float]:
    """Return the number of columns of panels, and a panel's height in inches."""
    if label_count > MAX_SLANTED_LABELS:
        return 1, 6
    if panel_count <= 4:
        column_count = min(panel_count, 2)
    elif panel_count <= 6:
        column_count = 3
    else:
        column_count = MAX_PANEL_COLUMNS
    return column_count, min(3.4, 7.3 / column_count)
