"""The features of `faceflow` and the baselines: each participant's movements, by scene and over all scenes."""

from typing import Any

import pandas as pd

from faceflow.studies.ados.scenes import ALL_SCENES
from faceflow.studies.spotting.constants import REGIONS

# Each measure's column in people.tsv, and its label.
MOVEMENT_MEASURES = {
    "rate": "Movements a minute",
    "duration": "Median length (s)",
    "micro_share": "Share that are micro",
    "size": "Median size (% of the face)",
    "asymmetry": "One-sidedness (0 to 1)",
    **{f"{region}_rate": f"Movements a minute: {region}" for region in REGIONS},
}
_KEY_COLUMNS = ["subset", "subject"]


def summarize_participants(features: dict[str, Any]) -> pd.DataFrame:
    """Return people.tsv, a row for each `subset` and `subject`, from the tables of features.h5.

    Rates are events for each tracked minute. Without events they are 0, and the other measures are NaN.
    """
    scenes = _expand_subsets(features["scenes"])
    events = _expand_subsets(features["events"])
    is_in_region = {f"{region}_rate": events["region"] == region for region in REGIONS}
    events = events.assign(
        is_micro=events["kind"] == "micro",
        asymmetry=events["asymmetry"].abs(),
        size=100 * events["size"],
        **is_in_region,
    )
    event_groups = events.groupby(_KEY_COLUMNS)

    table = scenes.groupby(_KEY_COLUMNS, sort=False).agg(seconds=("duration", "sum"), tracked_seconds=("seen", "sum"))
    table["tracked"] = table["tracked_seconds"] / table["seconds"]
    table["events"] = event_groups.size().reindex(table.index, fill_value=0)
    table["rate"] = 60 * table["events"] / table["tracked_seconds"]
    region_columns = list(is_in_region)
    region_counts = event_groups[region_columns].sum().reindex(table.index, fill_value=0)
    table[region_columns] = region_counts.div(table["tracked_seconds"] / 60, axis=0)
    table[["duration", "size"]] = event_groups[["duration", "size"]].median()
    table[["micro_share", "asymmetry"]] = event_groups[["is_micro", "asymmetry"]].mean()
    table = table.reset_index().merge(features["participants"])
    return table[[*_KEY_COLUMNS, "group", "fold", "seconds", "tracked", "events", *MOVEMENT_MEASURES]]


def _expand_subsets(table: pd.DataFrame) -> pd.DataFrame:
    """Return each row of `table` with the `subset` ALL_SCENES, and again under its scene's name, if it has one."""
    named_rows = table[table["scene"] != ""]
    return pd.concat([table.assign(subset=ALL_SCENES), named_rows.rename(columns={"scene": "subset"})])
