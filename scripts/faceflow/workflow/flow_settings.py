"""Complete the settings of a job that computes optical flow."""

from pathlib import Path

from faceflow.analysis.step import Settings
from faceflow.config import WorkflowConfig
from faceflow.workflow.fingerprints import compute_file_fingerprint


def add_flow_settings(settings: Settings, method: str, workflow_config: WorkflowConfig) -> Settings:
    """Return `settings` with what the flow `method` needs besides its name: LiteFlowNet's files, which are checked."""
    if method != "liteflownet":
        return settings
    from faceflow.flow.liteflownet import check_liteflownet

    configured_paths = workflow_config.faces.liteflownet.model_dump()
    paths = {name: str(Path(path).expanduser().absolute()) if path else "" for name, path in configured_paths.items()}
    check_liteflownet(**paths)
    return settings | {method: paths | {"stamp": compute_file_fingerprint(paths["checkpoint"])}}
