"""Resolve a study's config section to the source of its recordings."""

from pathlib import Path
from typing import Any

from faceflow.analysis.step import Settings
from faceflow.analysis.study import SampleSource, Study
from faceflow.config import WorkflowConfig
from faceflow.errors import InputError, format_error
from faceflow.io.discovery import is_video

DEMO = "demo"


def uses_demo(section: Settings, is_new: bool = False) -> bool:
    """Return whether a config section selects the demo's recordings: to train on or, with `is_new`, to predict."""
    if is_new:
        return bool(section["predict"] == DEMO)
    return section["samples"] == DEMO and not section.get("features")


def resolve_source(study: Study[Any], workflow_config: WorkflowConfig, is_new: bool = False) -> SampleSource:
    """Return the source of the study's recordings or, with `is_new`, of its recordings to predict."""
    section = workflow_config.sections[study.name].model_dump()
    if section.get("features") and section["samples"] != DEMO:
        raise InputError(f"config: set {study.name}.samples or {study.name}.features, not both")
    if is_new:
        key = "predict"
        is_table = _is_prediction_input_a_table(study.name, section)
    else:
        is_table = bool(section.get("features"))
        key = "features" if is_table else "samples"
    is_demo = uses_demo(section, is_new)
    if is_demo and study.demo is None:
        raise InputError(f"config: {study.name} has no demo, so {study.name}.{key} must name the recordings")
    return SampleSource(
        directory=f"results/{study.name}/new" if is_new else f"results/{study.name}",
        setting=f"{study.name}.{key}",
        samples=str(Path(section[key]).expanduser()) if is_table else section[key],
        layout=section.get("predict_layout" if is_new else "layout") or "",
        demo=section.get("demo", {}),
        keep_columns=section.get("keep_columns", []),
        is_demo=is_demo,
        is_new=is_new,
        is_table=is_table,
    )


def read_model_metadata(study_name: str, section: Settings) -> dict[str, Any]:
    """Return the metadata of the saved predictor that the section's `model` names."""
    from faceflow.analysis.prediction import load_predictor_metadata  # slow to import

    return load_predictor_metadata(Path(section["model"]).expanduser(), study_name)


def _is_prediction_input_a_table(study_name: str, section: Settings) -> bool:
    """Return whether the predictor takes a feature table, and check that `predict` suits it."""
    from faceflow.analysis.feature_store import FEATURE_TABLE_KIND  # slow to import

    if section["predict"] == DEMO and (section["model"] or not uses_demo(section)):
        raise InputError(
            f"config: {study_name}.predict must name the new recordings: a sheet, a directory or one video"
        )
    if section["model"]:
        is_table = FEATURE_TABLE_KIND in read_model_metadata(study_name, section)["kinds"]
    else:
        is_table = bool(section.get("features"))
    if is_table and is_video(section["predict"]):
        reason = (
            f"the model learned from a {FEATURE_TABLE_KIND}, "
            f"so {study_name}.predict must be a table with the same columns"
        )
        raise InputError(format_error(Path(section["predict"]), reason))
    return is_table
