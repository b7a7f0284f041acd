"""Run optical flow through the recording cache, which shares its outputs between studies."""

from pathlib import Path
from typing import Any

from faceflow.analysis.plan import FLOW_STAGE
from faceflow.analysis.step import Settings
from faceflow.flow.flow_file import write_flow
from faceflow.records import Record
from faceflow.storage import hash_values
from faceflow.tracking.version import FLOW_VERSION
from faceflow.workflow.recording_cache import Stage
from faceflow.workflow.shared_outputs import SharedOutputs


def build_flow_stage(study_directory: Path, settings: Settings, thread_count: int) -> Stage:
    """Return the stage that writes `flow/<id>.h5` from the crops of a tracked video."""
    versioned_settings = [settings, FLOW_VERSION]

    def get_outputs(track_record: Record) -> SharedOutputs:
        # A record of release 0.1.0 has no content key, so its flow is not shared.
        track_key = track_record.get("content_keys", [track_record["key"]])[0]
        content_key = hash_values(track_key, versioned_settings)
        return SharedOutputs([content_key], {"flow": study_directory / "flow" / f"{track_record['id']}.h5"})

    def compute_flow(track_record: Record) -> dict[str, Any]:
        write_flow(
            get_outputs(track_record).paths["flow"], Path(track_record["files"]["crops"]), settings, thread_count
        )
        return {}

    return Stage(study_directory, FLOW_STAGE, versioned_settings, compute_flow, get_outputs)
