"""The figures of the ADOS report."""

import numpy as np

from faceflow.analysis.step import Job
from faceflow.report.plots import draw_chance_line, draw_method_panels, label_rows, plot_method_intervals
from faceflow.report.style import BLUE, GREY, FigureWriter, truncate_label
from faceflow.report.training_curves import draw_training_curves
from faceflow.studies.ados.results import METHOD_NAMES, AdosResults
from faceflow.studies.ados.summaries import MOVEMENT_MEASURES

_METRIC_TITLES = {"accuracy": "Accuracy", "balanced_accuracy": "Balanced accuracy", "auc": "AUC"}


def draw_figures(job: Job) -> None:
    """Draw every figure for which the study has data."""
    results = AdosResults.from_job(job)
    figures = FigureWriter(job.outputs["figures"], results.simulated)
    _draw_method_estimates(results, figures)
    _draw_scene_estimates(results, figures)
    _draw_effect_sizes(results, figures)
    _draw_participant_measures(results, figures)
    draw_training_curves(figures, results.load_table("training"))


def _draw_method_estimates(results: AdosResults, figures: FigureWriter) -> None:
    metrics = results.load_overall_rows("metrics")
    panels = {title: metrics[metrics["metric"] == metric] for metric, title in _METRIC_TITLES.items()}
    draw_method_panels(figures, panels, METHOD_NAMES)


def _draw_scene_estimates(results: AdosResults, figures: FigureWriter) -> None:
    metrics = results.metrics.query("metric == 'balanced_accuracy' and method in ['faceflow', 'paper']")
    subsets = list(metrics["subset"].unique())
    scene_names = subsets[1:]  # the first subset pools all scenes
    if len(scene_names) < 2:
        return
    with figures.create_figure("scenes", metrics, 1.2 + 0.36 * len(subsets)) as figure:
        axes = figure.subplots()
        for index, (method, rows) in enumerate(metrics.groupby("method")):
            y_positions = np.arange(len(subsets)) + 0.25 * index - 0.12
            plot_method_intervals(axes, rows, y_positions, method, METHOD_NAMES[method])
        label_rows(axes, ["All scenes", *scene_names])
        draw_chance_line(axes, 0.5)
        axes.set(xlim=(0, 1), xlabel="Balanced accuracy")
        figure.legend(loc="outside lower center", ncols=2)


def _draw_effect_sizes(results: AdosResults, figures: FigureWriter) -> None:
    effects = results.load_overall_rows("effects")
    reference_label, positive_label = map(truncate_label, results.groups)
    y_positions = range(len(effects))
    with figures.create_figure("effects", effects, 1 + 0.24 * len(effects)) as figure:
        axes = figure.subplots()
        axes.hlines(y_positions, effects["ci_low"], effects["ci_high"], BLUE, linewidth=1.5)
        axes.plot(effects["value"], y_positions, "o", color=BLUE)
        label_rows(axes, list(MOVEMENT_MEASURES.values()), max_label_length=40)
        draw_chance_line(axes, 0)
        axes.set_xlabel(f"{positive_label} less {reference_label}, in standard deviations")
        axes.grid(axis="x")


def _draw_participant_measures(results: AdosResults, figures: FigureWriter) -> None:
    summaries = results.load_overall_rows("people")
    with figures.create_figure("participants", summaries, 4.2) as figure:
        for axes, (measure, title) in zip(figure.subplots(2, 5).flat, MOVEMENT_MEASURES.items(), strict=True):
            for x_position, (group, color) in enumerate(zip(results.groups, (GREY, BLUE), strict=True)):
                values = summaries.loc[summaries["group"] == group, measure].dropna()
                x_offsets = np.linspace(-0.2, 0.2, len(values))
                axes.plot(x_position + x_offsets, values, ".", color=color, alpha=0.7, clip_on=False)
                axes.hlines(values.mean(), x_position - 0.32, x_position + 0.32, color)
            axes.set_xticks([0, 1], [truncate_label(group, 8) for group in results.groups])
            axes.set_title(_wrap_title(title), size=7.5)
            axes.tick_params(labelsize=7.5)
            axes.set_ylim(0, 1.08 * np.nan_to_num(summaries[measure].max()) or 1)


def _wrap_title(title: str) -> str:
    """Fit a measure's `title` into a narrow panel."""
    return title.replace(" (", "\n(").replace("Movements a minute: ", "A minute:\n")
