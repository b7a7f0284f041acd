"""List the files that a study reads, for inputs.tsv."""

from pathlib import Path
from typing import Any

from faceflow.analysis.plan import StudyPlan
from faceflow.io.discovery import is_video
from faceflow.workflow.fingerprints import compute_file_fingerprint

FACE_MODEL_PATH = "results/face_landmarker.task"


def list_input_files(plan: StudyPlan[Any]) -> list[tuple[str, str, str]]:
    """Return the kind, the recording's id (or "") and the path of each input file."""
    files = []
    samples_path = Path(plan.source["samples"]).expanduser()
    if not plan.is_demo and not is_video(samples_path):
        files.append(("samples", "", str(samples_path)))
    has_videos = any(not batch.is_export for batch in plan.batches.values())
    if has_videos and plan.tracking_settings["tracker"] == "mesh":
        files.append(("face model", "", FACE_MODEL_PATH))
    files += [(kind, "", path) for kind, path in _list_unlisted_files(plan)]
    for row in plan.rows:
        files += [(kind, row["id"], row[kind]) for kind in ("recording", "events") if row.get(kind)]
    return files


def compute_unlisted_fingerprints(plan: StudyPlan[Any]) -> list[str]:
    """Return the fingerprints of the user's files that no sample sheet lists."""
    paths = (path for _, path in _list_unlisted_files(plan))
    return [compute_file_fingerprint(path) for path in paths if not path.startswith(f"{plan.directory}/demo/")]


def _list_unlisted_files(plan: StudyPlan[Any]) -> list[tuple[str, str]]:
    paths_by_kind = dict(plan.study.list_extra_inputs(plan))
    paths_by_kind["LiteFlowNet"] = [plan.workflow_config.faces.liteflownet.checkpoint or ""]
    return [(kind, str(Path(path).expanduser())) for kind, paths in paths_by_kind.items() for path in paths if path]
