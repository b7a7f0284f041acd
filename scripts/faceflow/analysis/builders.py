"""Default parts of a `Study` that predicts a label or a score from a track, with scikit-learn estimators.

Each part can be replaced independently. Declarations import this module, so it imports no numerical library.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from faceflow.analysis.outcome import (
    CLASSIFICATION_METRIC,
    REGRESSION_METRIC,
    Outcome,
    decode_class_scores,
    decode_regression_outputs,
)
from faceflow.analysis.predictive import (
    MethodGroupSpec,
    PredictiveAnalysis,
    build_predictive_analysis,
    estimate_figure_cost,
)
from faceflow.analysis.step import Job, Settings
from faceflow.analysis.study import FeatureExtractor, ReportSpec, Row, SampleSchema, SampleSource

if TYPE_CHECKING:
    from faceflow.analysis.dataset import ClipDataset
    from faceflow.analysis.methods import MethodGroup
    from faceflow.records import Record
    from faceflow.report.page import ReportPage
    from faceflow.track import Track

DEFAULT_CAPTIONS = {
    "methods": "Each method on people whom it never saw, with its 95% interval.",
    "confusion": "Clips by their true and predicted label. Darker is a larger fraction of the row.",
    "accuracy_by_person": "Each person, predicted by a model that learned from others.",
    "mae_by_person": "Each person, predicted by a model that learned from others.",
}


def build_sample_schema(target_column: str, example_target: str, is_classification: bool = True) -> SampleSchema:
    """Return a sheet with the columns `subject`, `recording` and `target_column`, which holds labels or scores."""
    return SampleSchema(
        example_row={"subject": "ann", "recording": "clips/ann-1.mp4", target_column: example_target},
        list_recordings=partial(_list_recordings, target_column, is_classification),
        target_column=target_column,
    )


def build_track_extractor(name: str, summarize_track: Callable[[Track], Mapping[str, float]]) -> FeatureExtractor[Any]:
    """Return an extractor of the features, by name, that `summarize_track` computes from the tracked frames."""
    return FeatureExtractor(name, partial(_extract_track_features, summarize_track), uses_flow=False)


def build_estimator_analysis(
    target_column: str, estimators: Mapping[str, Callable[[], Any]], is_classification: bool = True
) -> PredictiveAnalysis[Any]:
    """Return the cross-validation by subject of `estimators`, on the features of the study's first extractor.

    `estimators` maps a method's name, which must be an identifier, to a function that creates an object with
    `fit(x, y)` and `predict(x)`. The first method is the report's subject. Each is compared with the later ones, and
    with the majority class or the median. The study's config section needs the keys `folds` and `permutations`.
    """
    constant_method = "majority" if is_classification else "median"
    if not estimators or constant_method in estimators or not all(name.isidentifier() for name in estimators):
        raise ValueError(
            f"`estimators` needs one or more keys that are identifiers other than {constant_method!r}, "
            f"and has {list(estimators)}"
        )
    methods = [*estimators, constant_method]
    outcome = Outcome(
        column=target_column,
        method_names={method: method.replace("_", " ") for method in methods},
        primary_metric=CLASSIFICATION_METRIC if is_classification else REGRESSION_METRIC,
        constant_method=constant_method,
        comparison_methods={method: tuple(methods[index + 1 :]) for index, method in enumerate(estimators)},
        build_prediction_columns=decode_class_scores if is_classification else decode_regression_outputs,
    )
    method_groups = [
        MethodGroupSpec(method, partial(_prepare_estimator, method, create_estimator))
        for method, create_estimator in estimators.items()
    ]
    method_groups.append(MethodGroupSpec(constant_method, partial(_prepare_constant_method, constant_method)))
    return build_predictive_analysis(outcome, tuple(method_groups))


def build_default_report(title: str) -> ReportSpec[Any]:
    """Return a report with each method's metrics, its comparisons, and the results by class and by subject."""
    return ReportSpec(
        build_page=partial(_build_page, title),
        draw_figures=_draw_figures,
        captions=DEFAULT_CAPTIONS,
        get_page_settings=lambda plan: plan.select_settings("seed", "permutations"),
        estimate_cost=estimate_figure_cost,
    )


def _list_recordings(target_column: str, is_classification: bool, source: SampleSource) -> list[Row]:
    from faceflow.analysis.samples import list_samples, read_target_sheet
    from faceflow.analysis.targets import read_target_column

    read_targets = partial(read_target_column, column=target_column, is_classification=is_classification)
    return list_samples(source, partial(read_target_sheet, column=target_column, read_targets=read_targets), layouts={})


def _extract_track_features(
    summarize_track: Callable[[Track], Mapping[str, float]], path: Path, record: Record, settings: Settings
) -> dict[str, Any]:
    from faceflow.analysis.feature_extraction import compute_track_features, extract_and_save_features

    return extract_and_save_features(path, partial(compute_track_features, summarize_track), record)


def _prepare_estimator(
    method: str, create_estimator: Callable[[], Any], clips: ClipDataset, settings: Settings
) -> MethodGroup:
    from faceflow.analysis.methods import MethodGroup
    from faceflow.models.estimators import fit_estimator

    x = clips.get_feature_values(clips.primary_extractor)
    return MethodGroup({method: (x, partial(fit_estimator, create_estimator, len(clips.classes), settings["seed"]))})


def _prepare_constant_method(method: str, clips: ClipDataset, settings: Settings) -> MethodGroup:
    from faceflow.analysis.baselines import build_constant_method
    from faceflow.analysis.methods import MethodGroup

    return MethodGroup({method: build_constant_method(clips)})


def _draw_figures(job: Job) -> None:
    from faceflow.analysis.figures import draw_default_figures
    from faceflow.analysis.results import PredictiveResults
    from faceflow.report.style import FigureWriter

    results = PredictiveResults.from_job(job)
    draw_default_figures(results, FigureWriter(job.outputs["figures"], results.simulated))


def _build_page(title: str, job: Job) -> ReportPage:
    from faceflow.analysis.default_page import build_default_page
    from faceflow.analysis.results import PredictiveResults

    return build_default_page(title, PredictiveResults.from_job(job), DEFAULT_CAPTIONS, job.settings)
