"""Draw the figures of the pain report."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from faceflow.analysis.figures import (
    compute_confusion_matrix,
    draw_confusion_matrices,
    draw_method_estimates,
    draw_subject_metric,
)
from faceflow.analysis.results import PredictiveResults
from faceflow.analysis.step import Settings
from faceflow.datasets.unbc import MAX_VAS
from faceflow.io.names import sanitize_name
from faceflow.report.plots import CHANCE_LINE_DASHES
from faceflow.report.style import GREY, INK, ORANGE, SEQUENTIAL, FigureWriter, get_method_style, truncate_label

VAS_LABELS = [str(vas) for vas in range(MAX_VAS + 1)]
MAE_LABEL = "Mean absolute error (VAS points)"
REFERENCE_LINE_STYLE: dict[str, Any] = {"color": INK, "linewidth": 0.8, "linestyle": CHANCE_LINE_DASHES}
MAX_KERNEL_TICKS = 16
MAX_FOLD_TICKS = 25


def draw_figures(results: PredictiveResults, figures: FigureWriter, settings: Settings) -> None:
    """Draw the figures of both methods, and then those that only `paper` has."""
    predictions = {method: scores for method, scores in results.predicted.items() if method in ("faceflow", "paper")}
    paper_details = results.group_fits["paper"]["details"] if "paper" in predictions else {}
    draw_method_estimates(results, figures, MAE_LABEL, 1, results.get_metric("mae", "median")["value"])
    draw_subject_metric(results, figures, "mae", MAE_LABEL, 1, ("faceflow", "paper", "median"))
    _draw_method_confusions(results, figures, predictions)
    _draw_fold_errors(results, figures, predictions, paper_details.get("rounds", {}))
    if not paper_details:
        return
    histogram_table = _build_histogram_table(results, paper_details["histograms"])
    _draw_histogram_matrix(figures, histogram_table)
    if settings["save_histo_figures"]:
        _draw_sequence_histograms(figures, histogram_table, paper_details["threshold"])
    if settings["thresholds_neutral_to_test"]:
        _draw_threshold_sweep(results, figures, settings["thresholds_neutral_to_test"], paper_details["kept"])


def _draw_vas_confusions(figures: FigureWriter, name: str, panels: dict[str, tuple[np.ndarray, np.ndarray]]) -> None:
    """Draw a confusion matrix for each title in `panels`, from its reported and predicted scores."""
    matrices = {
        title: compute_confusion_matrix(vas, predicted_vas, len(VAS_LABELS))
        for title, (vas, predicted_vas) in panels.items()
    }
    draw_confusion_matrices(figures, name, matrices, VAS_LABELS, "VAS")


def _draw_method_confusions(
    results: PredictiveResults, figures: FigureWriter, predictions: dict[str, np.ndarray]
) -> None:
    """Draw each method's confusion matrix over all folds, and for each fold."""
    vas = results.clips.y
    folds = results.folds["fold"].to_numpy()
    _draw_vas_confusions(figures, "confusion", {method: (vas, scores) for method, scores in predictions.items()})
    for method, scores in predictions.items():
        panels = {f"round {fold}": (vas[folds == fold], scores[folds == fold]) for fold in np.unique(folds)}
        _draw_vas_confusions(figures, f"confusion_by_round_{method}", panels)


def _draw_fold_errors(
    results: PredictiveResults,
    figures: FigureWriter,
    predictions: dict[str, np.ndarray],
    fold_hyperparameters: dict[str, np.ndarray],
) -> None:
    """Draw each fold's error. The figure's table also has `fold_hyperparameters`."""
    errors = pd.DataFrame({f"mae_{method}": np.abs(scores - results.clips.y) for method, scores in predictions.items()})
    fold_errors = errors.groupby(results.folds["fold"].rename("round"))
    table = fold_errors.mean().assign(n=fold_errors.size(), **fold_hyperparameters).reset_index()
    with figures.create_figure("mae_by_round", table, 0.7 + 1.4 * len(predictions)) as figure:
        panel_axes = figure.subplots(len(predictions), sharex=True, sharey=True, squeeze=False)[:, 0]
        for axes, method in zip(panel_axes, predictions, strict=True):
            axes.bar(table["round"], table[f"mae_{method}"], color=get_method_style(method)["color"])
            axes.axhline(errors[f"mae_{method}"].mean(), **REFERENCE_LINE_STYLE)
            axes.set(title=method, ylabel="Mean absolute error")
        panel_axes[-1].set(xlabel="Round", xlim=(0.4, len(table) + 0.6))
        panel_axes[-1].xaxis.set_major_locator(MaxNLocator(MAX_FOLD_TICKS, integer=True))


def _draw_threshold_sweep(
    results: PredictiveResults, figures: FigureWriter, thresholds: list[float], mean_kernel_counts: np.ndarray
) -> None:
    """Draw the error, the number of non-neutral kernels and the confusion matrix of `paper` at each threshold."""
    vas = results.clips.y
    predictions = results.outputs["paper"][:, 1:].T  # column 0 is at `threshold_neutral`
    errors = np.abs(predictions - vas).mean(axis=1)
    table = pd.DataFrame({"threshold": thresholds, "mae": errors, "kernels_kept": mean_kernel_counts})
    table = table.sort_values("threshold")
    with figures.create_figure("mae_by_threshold", table, 3.4) as figure:
        error_axes, kernel_axes = figure.subplots(2, sharex=True, height_ratios=(2, 1))
        error_axes.plot(table["threshold"], table["mae"], "s-", color=ORANGE, label="paper")
        error_axes.axhline(results.get_metric("mae", "median")["value"], color=GREY, linestyle=":", label="median")
        error_axes.set(ylabel="Mean absolute error", ylim=(0, 1.1 * error_axes.get_ylim()[1]))
        error_axes.legend(ncols=2, loc="lower right")
        kernel_axes.plot(table["threshold"], table["kernels_kept"], "o-", color=INK, clip_on=False)
        kernel_axes.set(xlabel="Neutral threshold", ylabel="Kernels kept")
        kernel_axes.set_ylim(0, 1.15 * max(1, mean_kernel_counts.max()))
    panels = {f"threshold {thresholds[index]:g}": (vas, predictions[index]) for index in table.index}
    _draw_vas_confusions(figures, "confusion_by_threshold", panels)


def _build_histogram_table(results: PredictiveResults, histograms: np.ndarray) -> pd.DataFrame:
    """Return each sequence's `id` and `vas`, and its fraction of each kernel in `kernel_1`, `kernel_2`, ..."""
    kernel_columns = {f"kernel_{number}": fractions for number, fractions in enumerate(histograms.T, start=1)}
    return pd.DataFrame({"id": results.clips.id, "vas": results.clips.y} | kernel_columns)


def _draw_histogram_matrix(figures: FigureWriter, histogram_table: pd.DataFrame) -> None:
    """Draw all histograms as the columns of one image, sorted by VAS."""
    table = histogram_table.sort_values("vas", kind="stable")
    histograms = table.drop(columns=["id", "vas"]).to_numpy()
    sequence_count, kernel_count = histograms.shape
    y_limits = (kernel_count + 0.5, 0.5)
    levels, starts, counts = np.unique(np.rint(table["vas"]).astype(int), return_index=True, return_counts=True)
    with figures.create_figure("histograms", table, 3.2) as figure:
        axes = figure.subplots()
        extent = (0, sequence_count, *y_limits)
        image = axes.imshow(histograms.T, cmap=SEQUENTIAL, vmin=0, aspect="auto", extent=extent, interpolation="none")
        axes.vlines(starts[1:], *y_limits, "white", linewidth=1)
        axes.set_xticks(starts + counts / 2, levels)
        axes.set(xlabel="Sequences, by their VAS", ylabel="Kernel")
        axes.yaxis.set_major_locator(MaxNLocator(MAX_KERNEL_TICKS, integer=True))
        figure.colorbar(image, label="Share of the sequence")


def _draw_sequence_histograms(figures: FigureWriter, histogram_table: pd.DataFrame, neutral_threshold: float) -> None:
    """Draw one figure for each sequence, in the subdirectory `histograms`."""
    sequence_figures = FigureWriter(figures.directory / "histograms", figures.simulated)
    for index, (sequence_id, vas, *fractions) in enumerate(histogram_table.itertuples(index=False)):
        with sequence_figures.create_figure(sanitize_name(sequence_id), histogram_table.iloc[[index]], 2.4) as figure:
            axes = figure.subplots()
            axes.bar(np.arange(len(fractions)) + 1, fractions, color=ORANGE)
            axes.axhline(neutral_threshold, label="neutral threshold", **REFERENCE_LINE_STYLE)
            axes.set(title=f"{truncate_label(sequence_id, 60)}: VAS {vas:g}", xlabel="Kernel", ylabel="Share")
            axes.xaxis.set_major_locator(MaxNLocator(MAX_KERNEL_TICKS, integer=True))
            axes.legend(loc="lower right", bbox_to_anchor=(1, 1))
