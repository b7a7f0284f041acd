"""SAMM Long Videos as it is downloaded, with its workbook."""

from pathlib import Path
from typing import Any

from faceflow.datasets.long_videos import build_annotated_records, find_workbook, read_annotations
from faceflow.io.discovery import find_recordings
from faceflow.io.tables import read_table

SAMM_FPS = 200
_COLUMN_KEYS = {"subject", "filename", "onset", "onsetframe", "apex", "apexframe", "offset", "offsetframe", "type"}


def read_samm(directory: Path) -> list[dict[str, Any]]:
    """Return a record with the annotations of each video in or below `directory`."""
    workbook_path = find_workbook(directory, {".xlsx", ".csv"}, "longvideo")
    table = read_table(workbook_path, _COLUMN_KEYS.__contains__, "Filename, Onset and Offset")
    # A Filename is the video's name, followed by the movement's number.
    video_names = table.read_labels("filename").str.extract(r"^(\d+_\d+)")[0]
    table.add_error("the Filename must begin like 006_1", video_names.isna())
    annotations_by_video = read_annotations(table, video_names, SAMM_FPS)
    return build_annotated_records(
        directory,
        find_recordings(directory),
        annotations_by_video,
        name_pattern=r"(?P<subject>\d+)_\d+$",
        example="006_1",
        fps=SAMM_FPS,
    )
