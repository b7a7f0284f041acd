"""Micron-BERT's input: the crops at the onset and the apex of each event."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pandas as pd

from faceflow import storage
from faceflow.analysis.step import Job
from faceflow.io.table_store import load_tables
from faceflow.records import Record, read_records_by_stage
from faceflow.studies.ados.methods.micron_bert import NETWORK_SIZES
from faceflow.studies.ados.scenes import ALL_SCENES, assign_events_to_scenes
from faceflow.studies.ados.summaries import summarize_participants
from faceflow.studies.spotting.methods.tuning import select_events

# Each scene also contributes evenly spaced pairs, so that pre-training has data even without events.
BACKGROUND_PAIRS_PER_SCENE = 4
BACKGROUND_GAP_SECONDS = 0.3


def collect_pairs(job: Job) -> None:
    """Write the pairs of the events that a saved SOFTNet spotted, if there is one, or else of `faceflow`'s events."""
    features = load_tables(job.get_input("features"))
    events = features["events"]
    if job.inputs.get("softnet_fit"):
        fit = load_tables(job.get_input("softnet_fit"))
        events = assign_events_to_scenes(select_events(fit["candidates"]), features["scenes"])
        features["simulated"] = features["simulated"] or fit["simulated"]
    records = read_records_by_stage(job.inputs["manifests"])["movements"]
    image_pixels = NETWORK_SIZES[job.settings["size"]].image_pixels
    write_pairs(job.outputs["pairs"], features, events, records, image_pixels)


def write_pairs(
    path: Path, features: dict[str, Any], events: pd.DataFrame, records: dict[str, Record], image_pixels: int
) -> None:
    """Write `pairs`, shape (pairs, 2, image_pixels, image_pixels), each one's `row` in the summaries, and `is_event`.

    A pair is dropped unless the face is tracked in both of its frames.
    """
    background_pairs = _list_background_pairs(features["scenes"])
    pairs = pd.concat([events.assign(is_event=True), background_pairs.assign(is_event=False)])
    summary_keys = summarize_participants(features)[["subset", "subject"]].reset_index(names="row")
    pairs = pairs.assign(subset=pairs["scene"].replace("", ALL_SCENES)).merge(summary_keys)

    written_tables = []
    with storage.create_hdf5(path) as output_file:
        storage.write_tree(output_file, {"simulated": features["simulated"]})
        units = "grey levels at the onset and the apex"
        dataset = storage.create_row_dataset(output_file, "pairs", (2, image_pixels, image_pixels), np.uint8, units)
        for recording_id, recording_pairs in pairs.groupby("id"):
            with storage.open_hdf5(Path(records[recording_id]["files"]["crops"])) as crop_file:
                times = crop_file["time"][:]
                pair_times = recording_pairs[["onset", "apex"]]
                frame_indices = np.interp(pair_times, times, np.arange(len(times))).round().astype(int)
                is_tracked = (crop_file["tracked"][:] > 0)[frame_indices].all(axis=1)
                written_tables.append(recording_pairs[is_tracked])
                for pair_frames in frame_indices[is_tracked].tolist():
                    images = [_resize_crop(crop_file["crops"][index], image_pixels) for index in pair_frames]
                    storage.append_rows(dataset, np.array([images]))
        written_pairs = pd.concat(written_tables)
        storage.write_tree(output_file, {column: written_pairs[column].to_numpy() for column in ("row", "is_event")})


def _list_background_pairs(scenes: pd.DataFrame) -> pd.DataFrame:
    pairs = scenes.loc[scenes.index.repeat(BACKGROUND_PAIRS_PER_SCENE)]
    relative_positions = (np.arange(BACKGROUND_PAIRS_PER_SCENE) + 0.5) / BACKGROUND_PAIRS_PER_SCENE
    onsets = pairs["onset"] + pairs["duration"] * np.tile(relative_positions, len(scenes))
    return pairs.assign(onset=onsets, apex=onsets + BACKGROUND_GAP_SECONDS)


def _resize_crop(crop: np.ndarray, image_pixels: int) -> np.ndarray:
    return cv2.resize(crop, (image_pixels, image_pixels), interpolation=cv2.INTER_AREA)
