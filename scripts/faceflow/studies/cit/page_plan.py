"""Plan the browser pages: which subjects get one, the params of their rules, and which subjects have been rated.

The study's declaration imports this module, so its functions import the readers inside their bodies.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypedDict

from faceflow.analysis.step import Cost, Settings
from faceflow.analysis.study import Row, Target
from faceflow.errors import InputError, collect_errors
from faceflow.io.discovery import is_video
from faceflow.studies.cit.config import CitConfig
from faceflow.studies.cit.plan import (
    estimate_subject_megabytes,
    get_sheet_path,
    get_subject_ids,
    get_subject_rows,
    list_source_paths,
)
from faceflow.workflow.fingerprints import compute_file_fingerprint
from faceflow.workflow.source_hash import compute_source_hash

if TYPE_CHECKING:
    from faceflow.analysis.plan import StudyPlan
    from faceflow.config import WorkflowConfig

INTERVIEW_DIRECTORY = "results/cit/interview"
RATERS_DIRECTORY = "results/cit/raters"
PRACTICE_PAGE = "practice"
SMALL_PAGE_COST = Cost(megabytes=150, seconds=1)
CLIP_ROW_KEYS = (
    "id",
    "recording",
    "events",
    "offset",
    "fps",
    "simulated",
)  # the cells that a subject's clips depend on


class PageEntry(TypedDict):
    """A row of participants.tsv. Exactly one of `page` and `note` is empty."""

    subject: str
    page: str  # the file name
    note: str  # the reason why there is no page


class RegistrationStatus(NamedTuple):
    """A subject's registration file, and the reason for their exclusion, or ""."""

    path: str
    exclusion_reason: str


_registration_cache: dict[str, dict[str, RegistrationStatus]] = {}


def compute_page_source_hash(script_name: str, kind: str) -> str:
    """Return the hash of a page's script, and of the template, JavaScript and text that a page of `kind` embeds."""
    from faceflow.studies.cit.browser.rendering import list_page_sources

    return compute_source_hash(script_name, *list_page_sources(kind))


def list_interview_entries(config: CitConfig) -> list[PageEntry]:
    """Return an entry for each registered subject, sorted by code."""
    statuses = _get_registration_statuses(config)
    return [_build_entry(code, code, statuses[code].exclusion_reason) for code in sorted(statuses)]


def get_registration_params(config: CitConfig) -> Settings:
    """Return the keyword arguments of `write_registration_page`."""
    return {"text_path": config.interview.text or "", "question_names": config.interview.questions}


def get_interview_params(config: CitConfig, seed: int, page_name: str) -> Settings:
    """Return the keyword arguments of `write_interview_page`. `page_name` is `practice` or `sub-<code>`."""
    return {
        "text_path": config.interview.text or "",
        "registration_path": _get_registration_path(config, page_name),
        "settings": config.interview.model_dump(exclude={"registrations", "text"}),
        "seed": seed,
    }


def compute_text_fingerprint(config: CitConfig) -> str:
    """Return the fingerprint of the file `cit.interview.text`, or "" if there is none."""
    text_path = config.interview.text
    return compute_file_fingerprint(str(Path(text_path).expanduser())) if text_path else ""


def compute_interview_fingerprints(config: CitConfig, page_name: str) -> list[str]:
    """Return the fingerprints of the user's files that the interview page `page_name` depends on."""
    fingerprints = [compute_text_fingerprint(config)]
    registration_path = _get_registration_path(config, page_name)
    if registration_path:
        fingerprints.append(compute_file_fingerprint(registration_path))
    return fingerprints


@cache
def list_rater_entries(plan: StudyPlan[CitConfig]) -> list[PageEntry]:
    """Return an entry for each subject, or raise an InputError if none gets a page. The demo has one, for its first."""
    subject_ids = get_subject_ids(plan)
    if plan.is_demo:
        safe_name = next(iter(subject_ids))
        return [_build_entry(subject_ids[safe_name], safe_name, note="")]

    from faceflow.studies.cit.raters.selection import describe_ineligibility
    from faceflow.studies.cit.samples import read_cit_sheet

    # The plan defers errors in the sheet's rows to a job of cit_report, which this target does not run.
    _, errors = read_cit_sheet(Path(get_sheet_path(plan)))
    if errors:
        raise InputError(*errors)
    entries = []
    for safe_name, subject in subject_ids.items():
        with collect_errors(errors):
            note = describe_ineligibility(
                get_clip_rows(plan, safe_name), plan.settings["events"], plan.settings["raters"]
            )
            entries.append(_build_entry(subject, safe_name, note))
    if errors:
        raise InputError(*errors)
    if not any(entry["page"] for entry in entries):
        raise InputError(*(f"no raters' page for {entry['subject']}. {entry['note']}" for entry in entries))
    return entries


def get_clip_rows(plan: StudyPlan[CitConfig], safe_name: str) -> list[Row]:
    """Return the rows that a subject's clips are cut from: their videos, or in the demo their exports."""
    clip_rows = []
    for row in get_subject_rows(plan).get(safe_name, []):
        if plan.is_demo or is_video(row["recording"]):
            clip_rows.append({key: row[key] for key in CLIP_ROW_KEYS if key in row})
    return clip_rows


def get_rater_params(plan: StudyPlan[CitConfig], safe_name: str) -> Settings:
    """Return the keyword arguments of `write_raters_page`."""
    rater_settings = plan.config.raters.model_dump(exclude={"ratings"})
    return {
        "text_path": plan.config.interview.text or "",
        "safe_name": safe_name,
        "rows": get_clip_rows(plan, safe_name),
        "settings": plan.select_settings("events", "seed") | {"raters": rater_settings},
        "is_demo": plan.is_demo,
    }


def compute_rater_fingerprints(plan: StudyPlan[CitConfig], safe_name: str) -> list[str]:
    """Return the fingerprints of the user's files that a subject's raters' page depends on."""
    source_paths = [] if plan.is_demo else list_source_paths(plan, safe_name)
    return [compute_text_fingerprint(plan.config), *map(compute_file_fingerprint, source_paths)]


def estimate_rater_cost(plan: StudyPlan[CitConfig], safe_name: str) -> Cost:
    """Return the cost of cutting a subject's clips."""
    return Cost(megabytes=400, seconds=30 + estimate_subject_megabytes(plan, safe_name))


@cache
def find_rated_subjects(plan: StudyPlan[CitConfig]) -> dict[str, dict[str, Any]]:
    """Return the `files` of each rated subject's ratings and the `rows` of their clips, by safe name.

    Ratings of a subject without a video are skipped with a warning.
    """
    from faceflow.studies.cit.browser.documents import get_search_directories

    directories = get_search_directories("cit.raters.ratings", plan.config.raters.ratings, plan.config.samples)
    if not directories:
        return {}

    from faceflow.studies.cit.raters.ratings import find_ratings

    rated_subjects: dict[str, dict[str, Any]] = {}
    for safe_name, paths in find_ratings(directories).items():
        rows = get_clip_rows(plan, safe_name)
        if rows:
            rated_subjects[safe_name] = {"files": paths, "rows": rows}
        else:
            print(f"faceflow skipped {paths[0]}: cit.samples has no video of {safe_name}", file=sys.stderr)
    return rated_subjects


def _build_entry(subject: str, safe_name: str, note: str) -> PageEntry:
    return {"subject": subject, "page": "" if note else f"sub-{safe_name}.html", "note": note}


def _get_registration_path(config: CitConfig, page_name: str) -> str:
    """Return the registration file of the page `page_name`, or "" for the practice interview."""
    if page_name == PRACTICE_PAGE:
        return ""
    code = page_name.removeprefix("sub-")
    statuses = _get_registration_statuses(config)
    if code not in statuses:
        raise InputError(f"cannot write {INTERVIEW_DIRECTORY}/{page_name}.html: no registration has the code {code}")
    return statuses[code].path


def _get_registration_statuses(config: CitConfig) -> dict[str, RegistrationStatus]:
    """Validate `cit.interview`, and return the status of each registration by its code. The files are read once."""
    cache_key = config.model_dump_json()  # a model with lists is not hashable
    if cache_key not in _registration_cache:
        _registration_cache[cache_key] = _read_registration_statuses(config)
    return _registration_cache[cache_key]


def _read_registration_statuses(config: CitConfig) -> dict[str, RegistrationStatus]:
    from faceflow.studies.cit.browser.documents import get_search_directories
    from faceflow.studies.cit.browser.text import load_text
    from faceflow.studies.cit.interview.registrations import describe_exclusion, find_registrations, select_questions

    interview = config.interview
    if str(interview.yes_key).upper() == str(interview.no_key).upper():
        raise InputError(f"config: cit.interview.yes_key and no_key must differ, but both are {interview.yes_key}")
    text = select_questions(load_text(interview.text), interview.questions)
    _check_answer_count(config, len(text["questions"]))
    directories = get_search_directories("cit.interview.registrations", interview.registrations, config.samples)
    return {
        registration["code"]: RegistrationStatus(str(path), describe_exclusion(registration, text))
        for path, registration in find_registrations(directories).items()
    }


def _check_answer_count(config: CitConfig, question_count: int) -> None:
    """Raise an InputError if the interview has more scored answers than the analysis accepts."""
    from faceflow.studies.cit.events import MAX_ANSWERS

    interview = config.interview
    control_count = interview.controls if interview.design == "fixed" else 1
    answer_count = len(interview.sessions) * question_count * interview.repeats * (1 + control_count)
    if answer_count > MAX_ANSWERS:
        raise InputError(
            f"config: cit.interview gives {answer_count} answers, and cit_report takes at most {MAX_ANSWERS}"
        )


def _list_page_files(directory: str, entries: list[PageEntry]) -> list[str]:
    file_names = ["participants.tsv", *(entry["page"] for entry in entries if entry["page"])]
    return [f"{directory}/{file_name}" for file_name in file_names]


def _list_interview_files(get_plan: Callable[[], StudyPlan[CitConfig]], workflow_config: WorkflowConfig) -> list[str]:
    """Return the files of `cit_interview`. It does not call `get_plan`, since there may be no recording yet."""
    config = workflow_config.sections["cit"]
    assert isinstance(config, CitConfig)
    shared_pages = [f"{INTERVIEW_DIRECTORY}/{page_name}.html" for page_name in ("registration", PRACTICE_PAGE)]
    return shared_pages + _list_page_files(INTERVIEW_DIRECTORY, list_interview_entries(config))


def _list_rater_files(get_plan: Callable[[], StudyPlan[CitConfig]], workflow_config: WorkflowConfig) -> list[str]:
    return _list_page_files(RATERS_DIRECTORY, list_rater_entries(get_plan()))


PAGE_TARGETS: tuple[Target[CitConfig], ...] = (
    Target(
        "cit_interview",
        "Browser pages that register subjects and record their interviews",
        _list_interview_files,
    ),
    Target("cit_raters", "Browser pages on which human raters judge the answers", _list_rater_files),
)
