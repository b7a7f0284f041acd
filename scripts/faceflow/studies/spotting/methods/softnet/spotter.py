"""A SOFTNet model, which has a network for each kind of movement: its training in a fold, and spotting with it."""

from pathlib import Path
from typing import Any

import pandas as pd

from faceflow.analysis.step import Job, Settings
from faceflow.io.table_store import create_typed_table, load_tables, save_tables
from faceflow.models.serialization import load_arrays, save_models
from faceflow.models.training import load_weights
from faceflow.models.training_data import open_checkpoint_directory
from faceflow.records import read_records_by_stage
from faceflow.storage import hash_values
from faceflow.studies.spotting.constants import UNANNOTATED_FOLD, UNANNOTATED_FOLD_NAME
from faceflow.studies.spotting.kinds import KINDS
from faceflow.studies.spotting.methods.softnet.metadata import NETWORK_NAME, load_softnet_metadata
from faceflow.studies.spotting.methods.softnet.network import SoftNet
from faceflow.studies.spotting.methods.softnet.peaks import PeakThreshold
from faceflow.studies.spotting.methods.softnet.training import score_recording, train_spotter
from faceflow.studies.spotting.timelines import Timeline

MIN_CANDIDATE_SCORE = 0.2  # peaks between this and the threshold, 1, serve only the precision-recall curve


def train_fold(job: Job) -> None:
    """Train a model without the subjects of `job.wildcards["fold"]`, and spot their movements with it."""
    fold_name = job.wildcards["fold"]
    fold = UNANNOTATED_FOLD if fold_name == UNANNOTATED_FOLD_NAME else int(fold_name)
    features = load_tables(job.get_input("features"))
    recordings = _add_input_paths(features["recordings"], job.inputs["manifests"])
    is_test = recordings["fold"] == fold
    training_recordings = recordings[recordings["annotated"] & ~is_test]
    # The source hash is in the settings so that it enters the checkpoints' fingerprint.
    settings = job.settings | {"simulated": features["simulated"], "source_hash": job.source_hash}
    model_path = job.outputs["model"]
    with open_checkpoint_directory(job.outputs["fit"]) as directory:
        history = train_softnet(model_path, training_recordings, features["annotations"], settings, directory)
        fit = apply_softnet(model_path, recordings[is_test])
        fit["training"] = [row | {"fold": fold_name} for row in history]
        save_tables(job.outputs["fit"], fit)


def apply_saved_model(job: Job) -> None:
    """Spot the movements in all recordings of a study with the model at `job.settings["model"]`."""
    recordings = _add_input_paths(load_tables(job.get_input("features"))["recordings"], job.inputs["manifests"])
    save_tables(job.outputs["fit"], apply_softnet(Path(job.settings["model"]), recordings))


def train_softnet(
    model_path: Path,
    recordings: pd.DataFrame,
    annotations: pd.DataFrame,
    settings: Settings,
    checkpoint_directory: Path,
) -> list[dict[str, Any]]:
    """Save to `model_path` a network for each kind that is annotated in `recordings`. Return rows of training.tsv."""
    annotations = annotations[annotations["id"].isin(recordings["id"])]
    fingerprint = hash_values(settings, recordings.to_numpy().tolist(), annotations.to_numpy().tolist())
    weights = {}
    thresholds = {}
    history = []
    for kind in KINDS:
        spotter = train_spotter(kind, recordings, annotations, settings, checkpoint_directory, fingerprint)
        if spotter is not None:
            weights[kind] = spotter.training.weights
            thresholds[kind] = spotter.threshold.to_dict()
            history += spotter.training.to_rows(network=f"{NETWORK_NAME}, {kind}", **thresholds[kind])
    metadata = {key: settings[key] for key in ("flow", "gap_seconds", "simulated")}
    save_models(model_path, weights, metadata | {"network": NETWORK_NAME, "thresholds": thresholds})
    return history


def apply_softnet(model_path: Path, recordings: pd.DataFrame) -> dict[str, Any]:
    """Return the `candidates` and `timelines` of `recordings`, and the model's `flow` and `simulated`.

    Scores are 1 at the threshold.
    """
    metadata = load_softnet_metadata(model_path)
    thresholds = {kind: PeakThreshold.from_dict(values) for kind, values in metadata["thresholds"].items()}
    networks = {kind: load_weights(SoftNet(), load_arrays(model_path, kind)) for kind in thresholds}
    # The empty tables fix the columns and their types, even if there is no recording or no network.
    candidate_tables = [create_typed_table([], id=str, kind=str, onset=float, apex=float, duration=float, score=float)]
    timeline_tables = [create_typed_table([], number=int, time="f4", score="f4")]
    for recording in recordings.itertuples():
        timeline = Timeline(recording.seconds, frame_seconds=recording.seconds / recording.frames)
        for kind, network in networks.items():
            series = score_recording(network, recording.input_path, kind)
            candidates = series.find_candidates(thresholds[kind], MIN_CANDIDATE_SCORE)
            candidate_tables.append(candidates.assign(id=recording.id, kind=kind))
            timeline.add_scores(series.times, series.normalize_scores(thresholds[kind]))
        timeline_tables.append(pd.DataFrame(timeline.to_columns()).assign(number=recording.Index))
    return {
        "candidates": pd.concat(candidate_tables),
        "timelines": pd.concat(timeline_tables),
        "flow": metadata["flow"],
        "simulated": metadata["simulated"],
    }


def _add_input_paths(recordings: pd.DataFrame, manifest_paths: list[Path]) -> pd.DataFrame:
    """Return `recordings` with the file of each one's network inputs as `input_path`."""
    records = read_records_by_stage(manifest_paths)["softnet"]
    input_paths = [records[recording_id]["files"]["softnet"] for recording_id in recordings["id"]]
    return recordings.assign(input_path=input_paths)
