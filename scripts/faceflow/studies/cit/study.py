"""Declare the concealed information test. Its per-subject rules are in rules/cit.smk and rules/cit_pages.smk."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from faceflow.analysis.bundle_policy import ROC_COLUMNS, BundlePolicy
from faceflow.analysis.step import Cost, Job, Settings, Step, name_tables
from faceflow.analysis.study import Analysis, Demo, ReportSpec, SampleSchema, Study, TrackingRequirements
from faceflow.io.discovery import is_video
from faceflow.storage import hash_values
from faceflow.studies.cit.captions import CAPTIONS
from faceflow.studies.cit.config import CitConfig
from faceflow.studies.cit.demo import list_demo_recordings, write_demo_sheet
from faceflow.studies.cit.methods import METHOD_GROUP_NAMES
from faceflow.studies.cit.page_plan import PAGE_TARGETS, find_rated_subjects
from faceflow.studies.cit.paths import COHORT_FILE, DEMO_SHEET_FILE, FIT_FILE, INFERENCE_FILE, MODEL_FILE, SUBJECT_FILE
from faceflow.studies.cit.plan import (
    compute_sheet_fingerprint,
    estimate_cohort_cost,
    get_sheet_path,
    list_subject_files,
    select_group_settings,
)
from faceflow.workflow.fingerprints import compute_file_fingerprint

if TYPE_CHECKING:
    from faceflow.analysis.listing import Listing, StaleSubjects
    from faceflow.analysis.study import Row, SampleSource
    from faceflow.bundles.packing import BundlePacker
    from faceflow.report.page import ReportPage
    from faceflow.studies.cit.plan import CitPlan

TABLES = ("metrics", "decisions", "people", "searching", "reactions", "roc", "ratings", "raters", "left_out")
COLLECTED_FILES = {"features": "features.h5", **name_tables("folds", "predictions")}
REPORT_SETTINGS = ("alpha", "faceflow", "paper", "permutations", "seed")


def _list_recordings(source: SampleSource) -> list[Row]:
    from faceflow.studies.cit.samples import list_recordings

    return list_recordings(Path(source["samples"]).expanduser())


def _write_demo_sheet(job: Job) -> None:
    write_demo_sheet(job.outputs["sheet"], job.settings["demo"])


def _check_inputs(job: Job) -> None:
    from faceflow.studies.cit.cohort_check import check_cohort

    check_cohort(Path(job.settings["sheet"]), job.inputs["subjects"], job.outputs["cohort"])


def _collect_features(job: Job) -> None:
    from faceflow.studies.cit.feature_store import collect_fits

    collect_fits(job.directory)


def _score_subjects(job: Job) -> None:
    from faceflow.studies.cit.raters.scoring import match_ratings
    from faceflow.studies.cit.result_tables import write_result_tables

    ratings = match_ratings(job.settings["rated_subjects"], job.settings["events"])
    write_result_tables(job.directory, ratings, job.settings["alpha"], job.settings["seed"])


def _draw_figures(job: Job) -> None:
    from faceflow.report.style import FigureWriter
    from faceflow.studies.cit.figures import draw_figures
    from faceflow.studies.cit.results import CitResults

    results = CitResults(job.directory)
    writer = FigureWriter(job.outputs["figures"], results.is_simulated)
    draw_figures(results, writer, job.settings["alpha"], job.settings["seed"])


def _build_page(job: Job) -> ReportPage:
    from faceflow.studies.cit.report import build_page
    from faceflow.studies.cit.results import CitResults

    results = CitResults(job.directory)
    return build_page(results, job.settings, results.is_simulated)


def _pack_bundle(packer: BundlePacker) -> dict[str, str]:
    from faceflow.studies.cit.bundle import pack_bundle

    return pack_bundle(packer)


def _reproduce_tables(job: Job) -> None:
    from faceflow.studies.cit.bundle import reproduce_tables

    reproduce_tables(job.directory, job.settings["steps"])


def _find_stale_subjects(listing: Listing, is_cohort_stale: bool) -> StaleSubjects:
    from faceflow.studies.cit.pruning import find_stale_subjects

    return find_stale_subjects(listing, is_cohort_stale)


def _list_demo_sheet(plan: CitPlan) -> list[str]:
    return [get_sheet_path(plan)] if plan.is_demo else []


def _list_fit_paths(plan: CitPlan) -> list[str]:
    return list_subject_files(plan, FIT_FILE)


def _list_rating_paths(plan: CitPlan) -> list[str]:
    return [path for sources in find_rated_subjects(plan).values() for path in sources["files"]]


def _list_other_results(plan: CitPlan) -> list[str]:
    model_paths = [path.removeprefix(f"{plan.directory}/") for path in list_subject_files(plan, MODEL_FILE)]
    return [*COLLECTED_FILES.values(), *model_paths]


def _get_scoring_settings(plan: CitPlan) -> Settings:
    return plan.select_settings("alpha", "events", "seed") | {
        "rated_subjects": find_rated_subjects(plan),
        "rating_fingerprints": [compute_file_fingerprint(path) for path in _list_rating_paths(plan)],
    }


def _get_report_settings(plan: CitPlan) -> Settings:
    return plan.select_settings(*REPORT_SETTINGS)


def _get_bundle_steps(plan: CitPlan) -> dict[str, Settings]:
    group_settings = select_group_settings(plan, METHOD_GROUP_NAMES)
    steps = {name: settings | plan.select_settings("seed") for name, settings in group_settings.items()}
    return steps | {"report": _get_report_settings(plan)}


def _redact_settings(settings: Settings) -> Settings:
    """Remove the settings of the browser pages, and replace the lab's keywords, which can be items, by their hash."""
    redacted = {key: value for key, value in settings.items() if key not in ("interview", "raters")}
    event_settings = redacted["events"]
    if event_settings["values"]:
        redacted["events"] = event_settings | {"values": f"sha256 {hash_values(event_settings['values'])[:16]}"}
    return redacted


STEPS: tuple[Step[CitConfig], ...] = (
    Step(
        "list_demo",
        _write_demo_sheet,
        outputs={"sheet": DEMO_SHEET_FILE},
        get_inputs=lambda plan: {},
        get_settings=lambda plan: plan.select_settings("demo"),
        estimate_cost=lambda plan: Cost(100, 1),
        is_local=True,
    ),
    Step(
        "check_inputs",
        _check_inputs,
        outputs={"cohort": COHORT_FILE},
        get_inputs=lambda plan: {"sheet": _list_demo_sheet(plan), "subjects": list_subject_files(plan, SUBJECT_FILE)},
        get_settings=lambda plan: {"sheet": get_sheet_path(plan), "fingerprint": compute_sheet_fingerprint(plan)},
        estimate_cost=partial(estimate_cohort_cost, Cost(150, 2), Cost(0, 0.02)),
        is_local=True,
    ),
    Step(
        "collect_features",
        _collect_features,
        outputs=COLLECTED_FILES,
        get_inputs=lambda plan: {"cohort": plan.get_paths(COHORT_FILE), "fits": _list_fit_paths(plan)},
        estimate_cost=partial(estimate_cohort_cost, Cost(200, 2), Cost(0.5, 0.2)),
    ),
    Step(
        "score",
        _score_subjects,
        outputs=name_tables(*TABLES),
        get_inputs=lambda plan: {
            "cohort": plan.get_paths(COHORT_FILE),
            "fits": _list_fit_paths(plan),
            "inferences": list_subject_files(plan, INFERENCE_FILE),
        },
        get_settings=_get_scoring_settings,
        estimate_cost=partial(estimate_cohort_cost, Cost(200, 5), Cost(1, 0.2)),
    ),
)

BUNDLE_POLICY: BundlePolicy[CitConfig] = BundlePolicy(
    tables=(
        *("metrics", "decisions", "people", "searching", "reactions", "roc"),
        *("ratings", "raters", "folds", "predictions"),
    ),
    columns=(
        *("recording", "row", "onset", "question", "presentation", "response", "critical"),
        *("withheld_from", "score", "predicted", "accuracy", "balanced_accuracy", "auc"),
        *("detected", "knowledgeable", "effect_size", "strength", "answers", "critical_share", "repetition"),
        *("confounded", "min_p_value"),
        *("rater", "compared", "shown", "rank", "items", "channel", "time", "difference"),
        *ROC_COLUMNS,
    ),
    pack=_pack_bundle,
    get_step_settings=_get_bundle_steps,
    reproduce=_reproduce_tables,
    version_1_tables=("folds", "ratings"),
    version_1_methods=("paper", "answer_length", "response_time", "majority"),
    has_subject_fits=True,
)

STUDY: Study[CitConfig] = Study(
    name="cit",
    description="Concealed information test: did a face show that it knew the item?",
    config_model=CitConfig,
    sample_schema=SampleSchema(
        example_row={"subject": "ann", "recording": "faces/ann.mp4", "events": "logs/ann.tsv", "knowledgeable": "true"},
        list_recordings=_list_recordings,
    ),
    tracking=TrackingRequirements(measures=("blendshapes",), is_video=is_video),
    feature_extractors=(),  # features depend on all of a subject's recordings, so the per-subject rules compute them
    analysis=Analysis(
        steps=STEPS,
        tables=TABLES,
        get_fit_paths=_list_fit_paths,
        list_other_results=_list_other_results,
        cohort_file=COHORT_FILE,
    ),
    report=ReportSpec(
        build_page=_build_page,
        draw_figures=_draw_figures,
        captions=CAPTIONS,
        get_page_settings=_get_report_settings,
        get_figure_settings=lambda plan: plan.select_settings("alpha", "seed"),
        estimate_cost=partial(estimate_cohort_cost, Cost(300, 10), Cost(1, 0.1)),
        get_inputs=lambda plan: {"cohort": plan.get_paths(COHORT_FILE)},
        redact_settings=_redact_settings,
    ),
    bundle_policy=BUNDLE_POLICY,
    demo=Demo(list_recordings=list_demo_recordings, simulate=None),
    example_setting="alpha: 0.05",
    extra_targets=PAGE_TARGETS,
    list_extra_inputs=lambda plan: {"samples": _list_demo_sheet(plan), "ratings": _list_rating_paths(plan)},
    find_stale_subjects=_find_stale_subjects,
)
