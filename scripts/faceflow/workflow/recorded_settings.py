"""Select the settings that a report records. They contain no directory, and none of a lab's own words."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from faceflow.analysis.plan import StudyPlan
from faceflow.analysis.step import Settings
from faceflow.config import PATH_KEYS

TRACKING_KEYS = ("tracker", "model", "face", "fps", "folder_fps", "segment_seconds", "liteflownet")
PREDICTION_KEYS = ("predict", "predict_layout", "model")


def select_recorded_settings(plan: StudyPlan[Any]) -> Settings:
    """Return the settings that affect the study's report, with each path reduced to its file name."""
    section = plan.config.model_dump()
    unused_keys = list(PREDICTION_KEYS) if plan.study.supports_prediction else []
    if section["samples"] != "demo":
        unused_keys.append("demo")
    section = {key: value for key, value in section.items() if key not in unused_keys}
    faces_section = plan.workflow_config.faces.model_dump()
    settings = {
        "seed": plan.workflow_config.seed,
        "gpus": plan.workflow_config.gpus,
        "faces": {key: faces_section[key] for key in TRACKING_KEYS},
        plan.study.name: plan.study.report.redact_settings(section),
    }
    return replace_paths(settings, lambda path: Path(path).name)


def replace_paths(settings: Settings, format_path: Callable[[str], str]) -> Settings:
    """Return `settings` with `format_path` applied to the values of PATH_KEYS, at every depth."""
    replaced = dict(settings)
    for key, value in settings.items():
        if isinstance(value, dict):
            replaced[key] = replace_paths(value, format_path)
        elif key in PATH_KEYS and isinstance(value, str):
            replaced[key] = format_path(value)
    return replaced
