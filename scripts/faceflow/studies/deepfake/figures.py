"""Draw the figures of the deepfake report."""

import numpy as np
import pandas as pd

from faceflow.evaluation.metrics import compute_auc, compute_roc_curve
from faceflow.flow import FLOW_METHOD_LABELS
from faceflow.report.inference import is_above_chance
from faceflow.report.plots import draw_chance_line, draw_method_panels, label_rows, plot_method_intervals
from faceflow.report.style import BLUE, INK, ORANGE, FigureWriter, get_method_style
from faceflow.report.training_curves import draw_training_curves
from faceflow.studies.deepfake.crop_layout import CROP_PIXELS
from faceflow.studies.deepfake.cues import CUE_NAMES
from faceflow.studies.deepfake.methods.faceflow import compute_features
from faceflow.studies.deepfake.results import METHOD_NAMES, DeepfakeResults
from faceflow.studies.deepfake.splits import BY_SUBJECT, OFFICIAL, UNSEEN

CHANCE_AUC = 0.5
METHOD_SPACING = 0.22  # between the methods of one row, in rows
ARROW_PIXELS = 12  # the drawn length of a vector at the 95th percentile of speed
MIN_REFERENCE_SPEED = 0.05  # pixels; keeps the noise of a static face from being magnified
FALSE_POSITIVE_RATES = np.linspace(0, 1, 201)
PROTOCOL_TITLES = {
    BY_SUBJECT: "People held out",
    OFFICIAL: "The official split",
    UNSEEN: "The manipulation held out too",
}


def draw_figures(results: DeepfakeResults, figures: FigureWriter) -> None:
    """Draw every figure that `results` supports."""
    _draw_method_estimates(results, figures)
    _draw_roc_curves(results, figures)
    _draw_manipulation_aucs(results.manipulation_aucs, figures)
    if is_above_chance(results.get_metric("auc")):
        _draw_cue_aucs(results, figures)
    _draw_flow_fields(results.load_table("flow_fields"), figures)
    draw_training_curves(figures, results.load_table("training"), ("accuracy", "loss"))


def _draw_method_estimates(results: DeepfakeResults, figures: FigureWriter) -> None:
    titles = {"auc": "AUC", "balanced_accuracy": "Balanced accuracy", "eer": "Equal error rate"}
    panels = {title: results.select_metric(metric).query("subset == 'all'") for metric, title in titles.items()}
    draw_method_panels(figures, panels, METHOD_NAMES)


def _build_roc_table(predictions: pd.DataFrame) -> pd.DataFrame:
    """Return the ROC curve of each protocol and method in `predictions`, sampled at FALSE_POSITIVE_RATES."""
    curves = []
    for (protocol, method), rows in predictions.groupby(["protocol", "method"], sort=False):
        is_fake = (rows["label"] == "fake").to_numpy()
        columns = {
            "protocol": protocol,
            "method": method,
            "false_positive_rate": FALSE_POSITIVE_RATES,
            "true_positive_rate": compute_roc_curve(is_fake, rows["score"].to_numpy(), FALSE_POSITIVE_RATES),
        }
        curves.append(pd.DataFrame(columns))
    return pd.concat(curves)


def _draw_roc_curves(results: DeepfakeResults, figures: FigureWriter) -> None:
    predictions = results.load_table("predictions")
    curves = _build_roc_table(predictions[predictions["protocol"] != UNSEEN])
    with figures.create_figure("roc", curves, 3.6) as figure:
        panels = curves.groupby("protocol", sort=False)
        panel_axes = figure.subplots(1, len(panels), squeeze=False)[0]
        for axes, (protocol, panel) in zip(panel_axes, panels, strict=True):
            for method, curve in panel.groupby("method", sort=False):
                style = get_method_style(method, line=True) | {"label": METHOD_NAMES[method], "clip_on": False}
                axes.plot([0, *FALSE_POSITIVE_RATES], [0, *curve["true_positive_rate"]], **style)
            axes.plot([0, 1], [0, 1], color=INK, linewidth=0.5)
            axes.set(xlim=(0, 1), ylim=(0, 1), aspect=1, title=PROTOCOL_TITLES[protocol])
            axes.set(xlabel="Real videos called fake", ylabel="Fakes found")
        figure.legend(*panel_axes[-1].get_legend_handles_labels(), loc="outside lower center", ncols=3)


def _draw_manipulation_aucs(aucs: pd.DataFrame, figures: FigureWriter) -> None:
    manipulations = sorted(set(aucs["subset"]))
    if len(manipulations) < 2:
        return
    with figures.create_figure("manipulations", aucs, 1.4 + 0.4 * len(manipulations)) as figure:
        panels = aucs.groupby("protocol", sort=False)
        panel_axes = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
        for axes, (protocol, panel) in zip(panel_axes, panels, strict=True):
            for method, rows in panel.groupby("method", sort=False):
                y_offset = METHOD_SPACING * (list(METHOD_NAMES).index(method) - 1)
                y_positions = rows["subset"].map(manipulations.index) + y_offset
                plot_method_intervals(axes, rows, y_positions, method, METHOD_NAMES[method])
            label_rows(axes, manipulations)
            draw_chance_line(axes, CHANCE_AUC)
            axes.set(xlim=(0, 1), xlabel="AUC", title=PROTOCOL_TITLES[protocol])
        figure.legend(*panel_axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)


def _draw_cue_aucs(results: DeepfakeResults, figures: FigureWriter) -> None:
    is_fake = results.clips.target == "fake"
    cues = compute_features(results.clips.get_feature_values("cues"))
    aucs = [float(compute_auc(is_fake, cue_values, np.ones(len(is_fake)))) for cue_values in cues.T]
    table = pd.DataFrame({"cue": CUE_NAMES, "auc": aucs}).sort_values("auc", ascending=False)
    with figures.create_figure("cues", table, 0.9 + 0.17 * len(table)) as figure:
        axes = figure.subplots()
        axes.barh(range(len(table)), table["auc"] - CHANCE_AUC, height=0.6, left=CHANCE_AUC, color=BLUE)
        label_rows(axes, list(table["cue"]), max_label_length=50)
        draw_chance_line(axes, CHANCE_AUC)
        axes.set(xlim=(0, 1), xlabel="AUC of the cue alone")


def _draw_flow_fields(fields: pd.DataFrame, figures: FigureWriter) -> None:
    method_count = fields["flow"].nunique()
    reference_speed = max(MIN_REFERENCE_SPEED, np.hypot(fields["right"], fields["down"]).quantile(0.95))
    arrow_style = {"angles": "xy", "scale_units": "xy", "scale": reference_speed / ARROW_PIXELS, "width": 0.006}
    with figures.create_figure("flow_fields", fields, 0.7 + 2 * 6.8 / method_count) as figure:
        panels = fields.groupby(["label", "flow"], sort=False)
        for axes, ((label, method), field) in zip(figure.subplots(2, method_count).flat, panels, strict=True):
            axes.quiver(field["x"], field["y"], field["right"], field["down"], color=ORANGE, **arrow_style)
            axes.set(xlim=(0, CROP_PIXELS), ylim=(CROP_PIXELS, 0), xticks=[], yticks=[], aspect=1)
            axes.set_title(f"{FLOW_METHOD_LABELS[method]}, {label}")
            axes.spines[:].set(visible=True, color="#bbbbbb")
        figure.supxlabel(f"Arrows are {ARROW_PIXELS / reference_speed:.2g} times the motion", size=9)
