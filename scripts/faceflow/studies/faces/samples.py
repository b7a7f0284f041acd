"""List the recordings that `faces.samples` names."""

from pathlib import Path

from faceflow.analysis.study import Row, SampleSource
from faceflow.errors import InputError, format_error
from faceflow.io.discovery import build_recording_records, find_recordings, is_video

DEMO_VIDEO_NAMES = ("company", "covered", "talking")


def list_recordings(samples_path: Path) -> list[Row]:
    """Return a row for each recording of a directory, a single video or a sample sheet."""
    if not samples_path.exists():
        raise InputError(format_error(samples_path, "faces.samples names no such file or directory"))
    if not is_video(samples_path):
        from faceflow.io.sample_sheets import build_sample_records, read_sample_sheet  # imports pandas

        return build_sample_records(*read_sample_sheet(samples_path, required_columns=("recording",)))
    paths = find_recordings(samples_path) if samples_path.is_dir() else [samples_path]
    if not paths:
        raise InputError(format_error(samples_path, "there is no video and no directory of numbered frames in it"))
    return build_recording_records(paths, samples_path)


def list_demo_recordings(source: SampleSource) -> list[Row]:
    """Return a row for each simulated video."""
    rows = []
    for name in DEMO_VIDEO_NAMES:
        path = f"{source['directory']}/demo/{name}.mp4"
        rows.append({"id": name, "recording": path, "source": path})
    return rows
