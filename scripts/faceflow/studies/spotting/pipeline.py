"""The parts of the spotting study's declaration that the ADOS study shares: from videos to candidate events.

Like a declaration, this module imports heavy code only inside its functions.
"""

from pathlib import Path
from typing import Any

from faceflow.analysis.plan import StudyPlan
from faceflow.analysis.step import Cost, Job, Settings, Step
from faceflow.analysis.study import FeatureExtractor, Row, TrackingRequirements
from faceflow.studies.spotting.constants import CROP_MARGIN

CROP_SETTINGS: Settings = {"width": 128, "height": 128, "margin": CROP_MARGIN}
FLOW_SETTINGS: Settings = {"method": "dis", "gap_frames": 1, "cell_pixels": 4}
TRACKING = TrackingRequirements(crops=CROP_SETTINGS, flow=FLOW_SETTINGS)
SAVED_SOFTNET_FIT = "work/saved_softnet.h5"


def simulate_subject(directory: Path, rows: list[Row], seed: int) -> None:
    """Write the demo videos of one subject's `rows` to `directory`."""
    from faceflow.simulation.interview import write_interview_videos

    write_interview_videos(seed, {row["id"]: row["plan"] for row in rows}, directory)


def extract_candidates(path: Path, record: dict[str, Any], settings: Settings) -> dict[str, Any]:
    """Write the `faceflow` method's candidate events in one recording to `path`."""
    from faceflow.studies.spotting.features.movements import write_candidates

    return {"files": {"movements": str(path)}, "rate": write_candidates(path, record)}


def extract_softnet_inputs(path: Path, record: dict[str, Any], settings: Settings) -> dict[str, Any]:
    """Write SOFTNet's inputs for one recording to `path`."""
    from faceflow.studies.spotting.features.softnet import write_softnet_inputs

    write_softnet_inputs(path, record, settings)
    return {"files": {"softnet": str(path)}}


def get_model_path(plan: StudyPlan[Any]) -> str:
    """Return the path of the saved SOFTNet in the setting `model`, or ""."""
    return str(Path(plan.config.model).expanduser()) if plan.config.model else ""


def get_softnet_input_settings(plan: StudyPlan[Any]) -> Settings:
    """Return `flow` and `gap_seconds`: those of the saved model if there is one, or else of the section `paper`."""
    from faceflow.workflow.flow_settings import add_flow_settings

    if plan.config.model:
        from faceflow.studies.spotting.methods.softnet.metadata import load_softnet_metadata

        source = load_softnet_metadata(Path(get_model_path(plan)))
    else:
        source = plan.settings["paper"]
    settings = {"flow": source["flow"], "gap_seconds": source["gap_seconds"]}
    return add_flow_settings(settings, settings["flow"], plan.workflow_config)


def get_training_settings(plan: StudyPlan[Any]) -> Settings:
    """Return the config section `paper`, with `seed`."""
    return {**plan.settings["paper"], "seed": plan.settings["seed"]}


def get_collection_inputs(plan: StudyPlan[Any]) -> dict[str, list[str]]:
    """Return the inputs of the step that writes features.h5."""
    return {"manifests": plan.get_manifest_paths("movements")}


def get_softnet_inputs(plan: StudyPlan[Any]) -> dict[str, list[str]]:
    """Return the inputs of a step that runs SOFTNet."""
    return {"manifests": plan.get_manifest_paths("softnet"), "features": plan.get_paths("features.h5")}


def list_saved_models(plan: StudyPlan[Any]) -> dict[str, list[str]]:
    """Return the saved SOFTNet, if any, under its kind in inputs.tsv."""
    return {"SOFTNet": [get_model_path(plan)] if plan.config.model else []}


def estimate_collection_cost(plan: StudyPlan[Any]) -> Cost:
    """Return the cost of writing features.h5."""
    return Cost(200 + 2e-5 * plan.frame_count, 3 + 0.01 * plan.recording_count)


def _apply_saved_model(job: Job) -> None:
    from faceflow.studies.spotting.methods.softnet.spotter import apply_saved_model

    apply_saved_model(job)


def _get_saved_model_settings(plan: StudyPlan[Any]) -> Settings:
    from faceflow.workflow.fingerprints import compute_file_fingerprint

    model_path = get_model_path(plan)
    return {"model": model_path, "fingerprint": compute_file_fingerprint(model_path)}


MOVEMENT_EXTRACTOR = FeatureExtractor[Any](name="movements", extract=extract_candidates)
# Each study sets `is_enabled`.
SOFTNET_EXTRACTOR = FeatureExtractor[Any](
    name="softnet",
    extract=extract_softnet_inputs,
    get_settings=get_softnet_input_settings,
    estimate_flow_load=lambda settings: len(settings["gap_seconds"]),
)
APPLY_SOFTNET_STEP = Step[Any](
    name="apply_softnet",
    run=_apply_saved_model,
    outputs={"fit": SAVED_SOFTNET_FIT},
    get_inputs=get_softnet_inputs,
    get_settings=_get_saved_model_settings,
    estimate_cost=lambda plan: Cost(450, 10 + 2e-4 * plan.frame_count),
    uses_torch=True,
)
