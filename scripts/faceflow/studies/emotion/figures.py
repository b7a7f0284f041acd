"""The figures of the emotion report."""

import numpy as np

from faceflow.analysis.figures import PERCENT, draw_classification_figures
from faceflow.analysis.results import PredictiveResults
from faceflow.report.inference import is_above_chance
from faceflow.report.plots import draw_chance_line, label_columns, label_rows, plot_method_intervals
from faceflow.report.style import DIVERGING, FigureWriter, truncate_label
from faceflow.studies.emotion.feature_importance import compute_feature_correlations, select_top_features

PLOTTED_METHODS = ("faceflow", "faceflow_calibrated", "paper")
MAX_PLOTTED_FEATURES = 36


def draw_figures(results: PredictiveResults, figures: FigureWriter) -> None:
    """Draw all figures. Feature importance is drawn only if `faceflow` is above chance."""
    draw_classification_figures(results, figures, PLOTTED_METHODS, (*PLOTTED_METHODS, "paper_calibrated"))
    _draw_recall(results, figures)
    if is_above_chance(results.get_metric("balanced_accuracy")):
        _draw_feature_importance(results, figures)


def _draw_recall(results: PredictiveResults, figures: FigureWriter) -> None:
    classes = results.clips.classes
    metrics = results.metrics
    recalls = metrics[(metrics["metric"] == "recall") & metrics["method"].isin(PLOTTED_METHODS)]
    with figures.create_figure("recall", recalls, 1.2 + 0.36 * len(classes)) as figure:
        axes = figure.subplots()
        for index, (method, rows) in enumerate(recalls.groupby("method", sort=False)):
            y_positions = np.arange(len(classes)) + 0.22 * (index - 1)
            plot_method_intervals(axes, rows, y_positions, method, results.outcome.method_names[method], PERCENT)
        label_rows(axes, classes)
        draw_chance_line(axes, PERCENT / len(classes))
        axes.set(xlim=(0, PERCENT), xlabel="Recall (%)")
        axes.grid(axis="x")
        figure.legend(loc="outside lower center", ncols=len(PLOTTED_METHODS))


def _draw_feature_importance(results: PredictiveResults, figures: FigureWriter) -> None:
    correlations = compute_feature_correlations(results)
    max_features_per_class = max(1, MAX_PLOTTED_FEATURES // len(correlations.columns))
    names = []
    for class_features in select_top_features(correlations).values():
        names += class_features[:max_features_per_class]
    names = list(dict.fromkeys(names))
    if not names:
        return
    table = correlations.rename_axis(index="feature", columns="label").stack().reset_index(name="correlation")
    with figures.create_figure("drivers", table, 1.5 + 0.2 * len(names)) as figure:
        axes = figure.subplots()
        image = axes.imshow(
            correlations.loc[names], cmap=DIVERGING, vmin=-1, vmax=1, aspect="auto", interpolation="none"
        )
        axes.set_yticks(range(len(names)), [truncate_label(name, 42) for name in names])
        label_columns(axes, [truncate_label(label, 16) for label in correlations])
        axes.tick_params(length=0)
        figure.colorbar(image, label="Correlation with the class's score", aspect=30)
