"""Build the inputs of a study's readers as the workflow does, without planning a run."""

from faceflow.studies.registry import get_study
from support.predictive_studies import list_study_recordings


def list_recordings(study_name, path, layout="", is_new=False):
    """Return the rows that the study `study_name` lists for the sample sheet or directory `path`."""
    return list_study_recordings(get_study(study_name), path, layout, is_new)


def build_export_record(path, fps=None, sequence=None):
    """Return the record that a feature extractor receives for an export or for UNBC-McMaster's landmarks."""
    return {"path": str(path), "sequence": sequence, "fps": fps, "face_id": None, "folder_fps": 0}
