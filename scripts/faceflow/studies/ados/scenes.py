"""The scenes that are analyzed, and the assignment of events to them."""

from pathlib import Path

import pandas as pd

from faceflow.analysis.step import Settings
from faceflow.analysis.study import Row
from faceflow.errors import InputError, format_error
from faceflow.io.sample_sheets import normalize_label_spelling
from faceflow.io.tables import normalize_keyword
from faceflow.studies.ados.groups import check_groups, order_group_names

ALL_SCENES = "all"  # the subset that pools every scene
MAX_SCENE_COUNT = 30


def select_scenes(sheet_path: Path, rows: list[Row], settings: Settings) -> pd.DataFrame:
    """Return `id`, `subject`, `group`, `onset`, `duration` and `scene` of the scenes in `settings["scenes"]`.

    An empty list selects all scenes. Raise an InputError if the groups cannot be compared in them.
    """
    intervals = [(row["id"], row["subject"], row["target"], *scene) for row in rows for scene in row["scenes"]]
    scenes = pd.DataFrame(intervals, columns=["id", "subject", "group", "onset", "duration", "scene"])
    scenes = scenes.astype({"onset": float, "duration": float})
    scenes["scene"] = normalize_label_spelling(scenes["scene"]).replace({ALL_SCENES: f"scene {ALL_SCENES}"})

    requested_keys = {normalize_keyword(name) for name in settings["scenes"]}
    if requested_keys:
        scene_keys = scenes["scene"].map(normalize_keyword)
        missing_keys = sorted(requested_keys - set(scene_keys))
        if missing_keys:
            available_names = ", ".join(sorted(set(scenes["scene"]))[:MAX_SCENE_COUNT]) or "none"
            raise InputError(
                f"config: ados.scenes names {', '.join(missing_keys)}, but the scenes are: {available_names}"
            )
        scenes = scenes[scene_keys.isin(requested_keys)]
    scene_count = scenes["scene"].nunique()
    if scene_count > MAX_SCENE_COUNT:
        reason = f"the sheet has {scene_count} different scenes; at most {MAX_SCENE_COUNT} can be analysed"
        raise InputError(format_error(sheet_path, reason))
    check_groups(sheet_path, scenes)
    order_group_names(scenes, settings["positive_group"])  # raises if the positive group is ambiguous
    return scenes.sort_values(["subject", "id", "onset"], ignore_index=True)


def assign_events_to_scenes(events: pd.DataFrame, scenes: pd.DataFrame) -> pd.DataFrame:
    """Return the `events` whose apex is within one of `scenes`, with that scene's `subject` and `scene`."""
    intervals = scenes[["id", "subject", "scene"]].assign(
        start=scenes["onset"], end=scenes["onset"] + scenes["duration"]
    )
    events = events.astype({"id": str, "apex": float}).sort_values("apex")
    events = pd.merge_asof(events, intervals.sort_values("start"), left_on="apex", right_on="start", by="id")
    return events[events["apex"] < events["end"]].drop(columns=["start", "end"]).sort_values(["id", "apex"])
