"""The ADOS study's sample sheet and scene files."""

from pathlib import Path

from faceflow.analysis.samples import list_samples, read_labeled_sheet, require_video_recordings
from faceflow.analysis.study import Row, SampleSource
from faceflow.errors import InputError, format_error
from faceflow.io.intervals import read_intervals
from faceflow.io.sample_sheets import build_sample_records, read_path_column, read_required_labels
from faceflow.io.tables import MISSING_CATEGORIES
from faceflow.studies.spotting.samples import Intervals, read_events_files

SCENE_COLUMNS = ("scene", "trial_type")  # in order of precedence
MAX_SCENE_OVERLAP_SECONDS = 0.5


def list_recordings(source: SampleSource) -> list[Row]:
    """Return the rows of the sample sheet. The study has no data set layouts."""
    return list_samples(source, read_rows, {})


def read_rows(path: Path) -> list[Row]:
    """Read the sample sheet at `path`. Each row gets its group as `target`, and `scenes`.

    A row without an events file has one scene, with a duration of None, that spans its recording.
    """
    table, sheet = read_labeled_sheet(path, "group", "scene", "events")
    require_video_recordings(table, sheet)
    groups = read_required_labels(table, "group")
    scene_names = table.read_labels("scene", MISSING_CATEGORIES)
    events_paths = read_path_column(table, "events")
    has_scene = scene_names != ""
    has_events_file = events_paths != ""
    table.add_error("give a scene or an events file, not both", has_scene & has_events_file)
    has_either = has_scene | has_events_file
    if has_either.any():
        table.add_error("give a scene or an events file, as the other rows do", ~has_either)
    scenes_by_path = read_events_files(table, events_paths, read_scenes)
    rows = build_sample_records(table, sheet.assign(target=groups, scene=scene_names, events=events_paths))
    return [row | {"scenes": scenes_by_path.get(row["events"], [[0.0, None, row["scene"]]])} for row in rows]


def read_scenes(path: Path) -> Intervals:
    """Return [onset, duration, scene] for each named interval in an events file, by onset.

    An interval without a name is a pause. A scene may consist of several intervals.
    """
    table, intervals = read_intervals(path, scenes=True)
    scene_column = next((column for column in SCENE_COLUMNS if column in table), None)
    if scene_column is None:
        raise InputError(format_error(path, f"there is no scene column, only {', '.join(table.header.values())}"))
    intervals = intervals.assign(scene=table.read_labels(scene_column, MISSING_CATEGORIES))
    scenes = intervals[intervals["scene"] != ""].sort_values("onset")
    previous_ends = (scenes["onset"] + scenes["duration"]).cummax().shift()
    is_overlapping = scenes["onset"] < previous_ends - MAX_SCENE_OVERLAP_SECONDS
    table.add_error("the scene begins before the previous scene has ended", is_overlapping)
    if not len(scenes):
        table.add_error("the file names no scene")
    table.raise_errors()
    return list(scenes.to_numpy().tolist())
