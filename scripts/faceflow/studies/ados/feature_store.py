"""Collection of each participant's scenes, and the events in them, into features.h5."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from faceflow.analysis.feature_extraction import MIN_TRACKED_FRACTION
from faceflow.analysis.feature_store import ENTIRE_RECORDING
from faceflow.analysis.step import Job, Settings
from faceflow.analysis.study import Row
from faceflow.io.table_store import save_tables
from faceflow.records import Record, read_records_by_stage
from faceflow.report.tables import write_table
from faceflow.studies.ados.groups import check_groups, order_group_names
from faceflow.studies.ados.scenes import assign_events_to_scenes, select_scenes
from faceflow.studies.ados.splits import assign_participant_folds
from faceflow.studies.spotting.feature_store import (
    build_exclusion_table,
    check_onsets_within_recordings,
    collect_recording_tables,
)
from faceflow.studies.spotting.methods.tuning import SpotterParameters, select_events

MAX_LISTED_EXCLUSIONS = 20  # in an error message
UNTRACKED_SCENE_REASON = "The face is in under a quarter of it."


def write_feature_store(job: Job) -> None:
    """Write features.h5, with every scene and its events, and folds.tsv."""
    source = job.settings["source"]
    rows = job.study.list_recordings(source)
    records = read_records_by_stage(job.inputs["manifests"])["movements"]
    tables = collect_scene_tables(Path(source["samples"]), rows, records, job.settings)
    save_tables(job.outputs["features"], tables)
    write_table(job.outputs["folds"], tables["participants"].assign(protocol="by_subject"), tables["simulated"])


def collect_scene_tables(
    sheet_path: Path, rows: list[Row], records: dict[str, Record], settings: Settings
) -> dict[str, Any]:
    """Return the tables of features.h5. The column `seen` of `scenes` is the seconds in which the face is tracked.

    A scene without events is kept. A scene that is tracked for at most MIN_TRACKED_FRACTION of its time is excluded.
    """
    scenes = select_scenes(sheet_path, rows, settings)
    recording_tables = collect_recording_tables(rows, records)
    usable_rows = [row for row in rows if not records[row["id"]].get("problem")]
    check_onsets_within_recordings(usable_rows, records, "scenes")

    # A scene ends with its recording at the latest. That is also the end of a scene without a duration.
    recording_seconds = scenes["id"].map(recording_tables["recordings"].set_index("id")["seconds"])
    scenes["duration"] = np.fmin(scenes["duration"], recording_seconds - scenes["onset"]).clip(0)
    scenes = scenes[recording_seconds.notna()]
    scenes["seen"] = [
        _compute_tracked_seconds(records[scene.id], scene.onset, scene.duration) for scene in scenes.itertuples()
    ]
    is_excluded = scenes["seen"] <= MIN_TRACKED_FRACTION * scenes["duration"]
    scene_exclusions = build_exclusion_table(
        (row.id, row.subject, f"The scene {row.scene}" if row.scene else ENTIRE_RECORDING, UNTRACKED_SCENE_REASON)
        for row in scenes[is_excluded].itertuples()
    )
    exclusions = pd.concat([recording_tables["left_out"], scene_exclusions])
    scenes = scenes[~is_excluded].reset_index(drop=True)
    reasons = [f"{row.id}: {row.why}" for row in exclusions.head(MAX_LISTED_EXCLUSIONS).itertuples()]
    check_groups(sheet_path, scenes, *reasons)

    events = select_events(SpotterParameters().adjust_candidates(recording_tables["candidates"]))
    return {
        "recordings": recording_tables["recordings"].drop(columns="annotated"),
        "scenes": scenes,
        "participants": assign_participant_folds(scenes, settings["folds"], settings["seed"]),
        "events": assign_events_to_scenes(events, scenes),
        "groups": order_group_names(scenes, settings["positive_group"]),
        "left_out": exclusions,
        "simulated": recording_tables["simulated"],
    }


def _compute_tracked_seconds(record: Record, onset: float, duration: float) -> float:
    """Return `duration` minus its overlap with the gaps in the track."""
    # From (onset, duration) to (start, end).
    gap_intervals = np.array(record["gaps"], float).reshape(-1, 2).cumsum(axis=1)
    overlap_seconds = np.diff(gap_intervals.clip(onset, onset + duration)).sum()
    return float(duration - overlap_seconds)
