"""Build the analysis of a study that predicts one label or score for each recording, with subjects held out.

Declarations import this module, so it imports no numerical library. The steps' functions are in `predictive_jobs`.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from faceflow.analysis import predictive_jobs as jobs
from faceflow.analysis.outcome import Outcome
from faceflow.analysis.step import ConfigT, Cost, Job, Settings, Step, name_tables
from faceflow.analysis.study import Analysis, Study

if TYPE_CHECKING:
    from faceflow.analysis.dataset import ClipDataset
    from faceflow.analysis.design_checks import Design, FindDesignErrors
    from faceflow.analysis.methods import MethodGroup
    from faceflow.analysis.plan import StudyPlan
    from faceflow.analysis.prediction import Predictor

RESULT_TABLES = ("metrics", "predictions", "people", "left_out")
FEATURES_PATH = "features.h5"
FOLDS_PATH = "folds.tsv"
PREDICTOR_PATH = "models/predictor.safetensors"


@dataclass(frozen=True)
class MethodGroupSpec:
    """Methods that are fitted in one job, the step `fit_<name>`."""

    name: str
    prepare: Callable[[ClipDataset, Settings], MethodGroup]
    # Of the study's config section, or `seed`. The permutation test reads `seed`, `permutations` and the keys that
    # `Design.assign_permutation_folds` reads.
    setting_keys: tuple[str, ...] = ("seed", "folds", "permutations")
    is_enabled: Callable[[StudyPlan[Any]], bool] = lambda plan: True
    max_threads: int = 1  # the number of folds that are fitted concurrently

    @property
    def outputs(self) -> dict[str, str]:
        """The paths of the held-out outputs and of the folds' models, relative to the study's directory."""
        return {"fit": f"work/fits/{self.name}.h5", "models": f"models/{self.name}_folds.safetensors"}


@dataclass(frozen=True, kw_only=True)
class PredictiveAnalysis(Analysis[ConfigT]):
    """The result of `build_predictive_analysis`, which keeps its arguments."""

    outcome: Outcome
    method_groups: tuple[MethodGroupSpec, ...]
    load_design: Callable[[], Design]
    load_predictor: Callable[[], Predictor] | None

    def get_method_group(self, name: str) -> MethodGroupSpec:
        """Return the method group called `name`."""
        return {group.name: group for group in self.method_groups}[name]


def load_default_design() -> Design:
    """Return grouped cross-validation by subject, which reads the settings `folds` and `seed`."""
    from faceflow.analysis.splits import DEFAULT_DESIGN

    return DEFAULT_DESIGN


def build_predictive_analysis(
    outcome: Outcome,
    method_groups: tuple[MethodGroupSpec, ...],
    load_design: Callable[[], Design] = load_default_design,
    fold_setting_keys: tuple[str, ...] = ("folds", "seed"),
    load_predictor: Callable[[], Predictor] | None = None,
) -> PredictiveAnalysis[Any]:
    """Return the steps collect_features, assign_folds, fit_<group> and score.

    `fold_setting_keys` are the settings that `Design.assign_folds` reads. With `load_predictor`, the steps
    fit_predictor and predict are added, and the study's config section needs the keys `predict` and `model`.
    """
    find_design_errors = partial(jobs.find_design_errors, load_design)
    get_fit_paths = partial(_get_fit_paths, method_groups)
    steps = [
        build_collection_step(),
        _build_fold_step(load_design, find_design_errors, fold_setting_keys),
        *(_build_fit_step(group, outcome, load_design) for group in method_groups),
        _build_scoring_step(outcome, get_fit_paths),
    ]
    other_results = [FEATURES_PATH, FOLDS_PATH]
    if load_predictor is not None:
        predict_recordings = partial(jobs.predict_recordings, load_predictor, outcome)
        steps.append(build_predictor_step(load_predictor, find_design_errors))
        steps.append(build_prediction_step(predict_recordings, name_tables("new_predictions")))
        other_results.append(PREDICTOR_PATH)
    return PredictiveAnalysis(
        steps=tuple(steps),
        tables=RESULT_TABLES,
        get_fit_paths=get_fit_paths,
        list_other_results=lambda plan: other_results,
        supports_prediction=load_predictor is not None,
        outcome=outcome,
        method_groups=method_groups,
        load_design=load_design,
        load_predictor=load_predictor,
    )


def get_predictive_analysis(study: Study[Any]) -> PredictiveAnalysis[Any]:
    """Return the analysis of `study`, which must come from `build_predictive_analysis`."""
    if not isinstance(study.analysis, PredictiveAnalysis):
        raise TypeError(f"the analysis of the study {study.name!r} is not a PredictiveAnalysis")
    return study.analysis


def build_collection_step(streamed_extractors: tuple[str, ...] = ()) -> Step[Any]:
    """Return the step that writes features.h5. It omits `streamed_extractors`, whose files a network reads itself."""

    def get_inputs(plan: StudyPlan[Any]) -> dict[str, list[str]]:
        extractor_names = [name for name in plan.extractor_names if name not in streamed_extractors]
        return {"manifests": [path for name in extractor_names for path in plan.get_manifest_paths(name)]}

    return Step(
        name="collect_features",
        run=jobs.collect_features,
        outputs={"features": FEATURES_PATH},
        get_inputs=get_inputs,
        get_settings=lambda plan: {"source": dict(plan.source), "fingerprint": plan.fingerprint},
        estimate_cost=_scale_with_recordings(fixed=Cost(150, 2), per_recording=Cost(0.1, 0.005)),
        runs_on_new_recordings=True,
    )


def build_predictor_step(load_predictor: Callable[[], Predictor], find_design_errors: FindDesignErrors) -> Step[Any]:
    """Return the step that fits the predictor on all of the study's recordings."""

    def get_settings(plan: StudyPlan[Any]) -> Settings:
        tracking_settings = {key: plan.tracking_settings[key] for key in ("tracker", "fps")}
        return {"samples": plan.source["samples"], "predictor": tracking_settings | plan.select_settings("seed")}

    return Step(
        name="fit_predictor",
        run=partial(jobs.fit_predictor, load_predictor, find_design_errors),
        outputs={"model": PREDICTOR_PATH},
        get_inputs=partial(get_checked_feature_inputs, find_design_errors),
        get_settings=get_settings,
        estimate_cost=_scale_with_recordings(fixed=Cost(250, 5), per_recording=Cost(0.1, 0.02)),
    )


def build_prediction_step(
    run: Callable[[Job], None], outputs: Mapping[str, str], setting_keys: tuple[str, ...] = ()
) -> Step[Any]:
    """Return the step that applies the predictor at `settings["model"]` to the new recordings' input `features`.

    With the setting `model`, the training recordings are not planned, so they need not be configured or exist.
    """

    def get_inputs(plan: StudyPlan[Any]) -> dict[str, list[str]]:
        inputs = {"features": plan.get_paths(FEATURES_PATH)}
        if not plan.settings["model"]:
            inputs["predictor"] = [_get_fitted_predictor_path(plan)]
        return inputs

    return Step(
        name="predict",
        run=run,
        outputs=outputs,
        get_inputs=get_inputs,
        get_settings=lambda plan: plan.select_settings(*setting_keys) | _get_model_settings(plan),
        uses_prediction_plan=True,
    )


def get_checked_feature_inputs(find_design_errors: FindDesignErrors, plan: StudyPlan[Any]) -> dict[str, list[str]]:
    """Return the input `features`. Raise an InputError now, before hours of tracking, if the design cannot work."""
    if plan.rows:
        from faceflow.analysis.design_checks import check_listed_design

        check_listed_design(find_design_errors, Path(plan.source["samples"]), plan.rows)
    return {"features": plan.get_paths(FEATURES_PATH)}


def is_paper_enabled(plan: StudyPlan[Any]) -> bool:
    """Return the study's setting `run_paper`."""
    return bool(plan.settings["run_paper"])


def estimate_figure_cost(plan: StudyPlan[Any]) -> Cost:
    """Return the cost of drawing a study's figures."""
    return _scale_with_recordings(fixed=Cost(300, 15), per_recording=Cost(0.1, 0.2))(plan)


def get_step_settings(plan: StudyPlan[Any]) -> dict[str, Settings]:
    """Return the `steps` of a bundle's manifest: the settings of each method group, the figures and the page."""
    method_groups = get_predictive_analysis(plan.study).method_groups
    step_settings = {group.name: plan.select_settings(*group.setting_keys) for group in method_groups}
    report = plan.study.report
    return step_settings | {
        "score": {},
        "figures": report.get_figure_settings(plan),
        "report": report.get_page_settings(plan),
    }


def reproduce_tables(job: Job) -> None:
    """Refit the method groups whose outputs an unpacked bundle lacks, and write the result tables."""
    analysis = get_predictive_analysis(job.study)
    manifest = job.settings
    inputs = {"features": [job.directory / FEATURES_PATH], "folds": [job.directory / FOLDS_PATH]}

    def run_step(name: str, settings: Settings, step_inputs: Mapping[str, list[Path]]) -> None:
        step = job.study.get_step(name)
        outputs = {key: job.directory / path for key, path in step.outputs.items()}
        step.run(Job(job.study, job.directory, settings, step_inputs, outputs))

    for group in analysis.method_groups:
        fit_path = job.directory / group.outputs["fit"]
        if fit_path in job.inputs["fits"] and not fit_path.exists():
            run_step(f"fit_{group.name}", manifest["steps"][group.name], inputs)
    run_step("score", {"seed": manifest["settings"]["seed"]}, inputs | {"fits": job.inputs["fits"]})


def _build_fold_step(
    load_design: Callable[[], Design], find_design_errors: FindDesignErrors, setting_keys: tuple[str, ...]
) -> Step[Any]:
    return Step(
        name="assign_folds",
        run=partial(jobs.assign_folds, load_design),
        outputs={"folds": FOLDS_PATH},
        get_inputs=partial(get_checked_feature_inputs, find_design_errors),
        get_settings=lambda plan: plan.select_settings(*setting_keys) | {"samples": plan.source["samples"]},
        estimate_cost=_scale_with_recordings(fixed=Cost(200, 3), per_recording=Cost(0.05, 0)),
        is_local=True,
    )


def _build_fit_step(group: MethodGroupSpec, outcome: Outcome, load_design: Callable[[], Design]) -> Step[Any]:
    return Step(
        name=f"fit_{group.name}",
        run=partial(jobs.fit_methods, group.prepare, outcome, load_design),
        outputs=group.outputs,
        get_inputs=_get_features_and_folds,
        get_settings=lambda plan: plan.select_settings(*group.setting_keys),
        estimate_cost=_scale_with_recordings(fixed=Cost(400, 10), per_recording=Cost(0.15, 1.5)),
        max_threads=group.max_threads,
    )


def _build_scoring_step(outcome: Outcome, get_fit_paths: Callable[[StudyPlan[Any]], list[str]]) -> Step[Any]:
    # The job does not read this setting. It makes the step run again when the study's methods or comparisons change.
    comparisons = [[method, *outcome.comparison_methods.get(method, ())] for method in outcome.method_names]
    return Step(
        name="score",
        run=partial(jobs.score_methods, outcome),
        outputs=name_tables(*RESULT_TABLES),
        get_inputs=lambda plan: _get_features_and_folds(plan) | {"fits": get_fit_paths(plan)},
        get_settings=lambda plan: plan.select_settings("seed") | {"comparisons": comparisons},
        estimate_cost=_scale_with_recordings(fixed=Cost(250, 5), per_recording=Cost(0.05, 0.005)),
    )


def _get_features_and_folds(plan: StudyPlan[Any]) -> dict[str, list[str]]:
    return {"features": plan.get_paths(FEATURES_PATH), "folds": plan.get_paths(FOLDS_PATH)}


def _get_fit_paths(method_groups: Sequence[MethodGroupSpec], plan: StudyPlan[Any]) -> list[str]:
    return plan.get_paths(*(group.outputs["fit"] for group in method_groups if group.is_enabled(plan)))


def _get_fitted_predictor_path(plan: StudyPlan[Any]) -> str:
    return f"results/{plan.study.name}/{PREDICTOR_PATH}"


def _get_model_settings(plan: StudyPlan[Any]) -> Settings:
    """Return the predictor's path and, for a file that the workflow does not produce, its checksum."""
    if not plan.settings["model"]:
        return {"model": _get_fitted_predictor_path(plan)}
    from faceflow.analysis.prediction import load_predictor_metadata
    from faceflow.storage import compute_crc32

    path = Path(plan.settings["model"]).expanduser()
    load_predictor_metadata(path, plan.study.name)  # raises an InputError for a missing or unsuitable file
    return {"model": str(path), "model_checksum": compute_crc32(path)}


def _scale_with_recordings(fixed: Cost, per_recording: Cost) -> Callable[[StudyPlan[Any]], Cost]:
    """Return a cost function that is linear in the plan's number of recordings."""
    return lambda plan: Cost(
        fixed.megabytes + per_recording.megabytes * plan.recording_count,
        fixed.seconds + per_recording.seconds * plan.recording_count,
    )
