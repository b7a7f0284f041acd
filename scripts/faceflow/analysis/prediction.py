"""The predictor: a model that is fitted on all of a study's recordings, saved, and applied to new recordings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from faceflow import __version__
from faceflow.analysis.dataset import ClipDataset
from faceflow.analysis.feature_store import ENTIRE_RECORDING, MAX_LISTED_NAMES
from faceflow.analysis.input_limits import InputLimit, compute_training_ranges, find_range_violations
from faceflow.analysis.model_upgrade import FEATURE_VERSION, find_feature_columns, upgrade_feature_names
from faceflow.analysis.outcome import Outcome
from faceflow.analysis.step import Settings
from faceflow.errors import InputError, format_error
from faceflow.evaluation.labeled_rows import LabeledRows, Model
from faceflow.models.serialization import load_metadata, load_model, save_models

MODEL_KEY = "model"


@dataclass(frozen=True)
class Predictor:
    """The method that a study saves for new recordings."""

    study_name: str
    build_features: Callable[[Any], np.ndarray]  # maps the values of the first feature extractor to the model's input
    fit: Callable[[int, int, LabeledRows], Model]  # takes the number of classes (0 for scores), the seed and the rows
    model_type: type  # the dataclass that `fit` returns; see `load_model`
    input_limits: Sequence[InputLimit] = ()


def save_predictor(path: Path, predictor: Predictor, clips: ClipDataset, settings: Settings) -> None:
    """Fit `predictor` on `clips` and save it. `settings` has the `seed`, and the `tracker` and `fps` for new videos."""
    x = predictor.build_features(clips.get_feature_values(clips.primary_extractor))
    model = predictor.fit(len(clips.classes), settings["seed"], clips.to_labeled_rows(x))
    metadata = {
        "study": predictor.study_name,
        "faceflow": __version__,
        "settings": settings,
        "kinds": sorted(set(clips.kind.tolist())),
        "features": clips.features[clips.primary_extractor]["names"].tolist(),
        "feature_version": FEATURE_VERSION,
        "classes": clips.classes,
        "simulated": clips.simulated,
    }
    if clips.properties:
        metadata["training_ranges"] = compute_training_ranges(clips, predictor.input_limits)
    save_models(path, {MODEL_KEY: model}, metadata)


def load_predictor_metadata(path: Path, study_name: str) -> dict[str, Any]:
    """Return the metadata of the model at `path`. Raise an InputError unless it is a predictor of `study_name`."""
    metadata = load_metadata(path)
    if metadata.get("study") != study_name:
        origin = f"the {metadata['study']} study" if "study" in metadata else "single folds"
        reason = f"it is a model of {origin}; {study_name}_predict needs its predictor.safetensors"
        raise InputError(format_error(path, reason))
    return metadata


def load_predictor(path: Path, predictor: Predictor, clips: ClipDataset) -> tuple[Any, Any, dict[str, Any]]:
    """Return the model at `path`, the feature values of `clips` in the model's column order, and its metadata."""
    metadata = load_predictor_metadata(path, predictor.study_name)
    model = load_model(path, MODEL_KEY, predictor.model_type)
    if not len(clips):
        return model, [], metadata
    _check_recording_kinds(path, metadata, clips)
    return model, _select_model_features(path, metadata, clips), metadata


def predict_clips(path: Path, predictor: Predictor, outcome: Outcome, clips: ClipDataset) -> tuple[pd.DataFrame, bool]:
    """Return new_predictions.tsv from the model at `path`, and whether the model or `clips` are from simulated data."""
    model, values, metadata = load_predictor(path, predictor, clips)
    if len(clips):
        outputs = model.predict(predictor.build_features(values))
    else:
        outputs = np.zeros((0, max(1, len(metadata["classes"]))))
    reasons = find_range_violations(clips, predictor.input_limits, metadata)
    columns = {"id": clips.id, "subject": clips.subject}
    for name, column in outcome.build_prediction_columns(outputs, metadata["classes"]).items():
        columns[name] = pd.Series(column).where(reasons == "")
    return add_prediction_notes(pd.DataFrame(columns), clips, reasons), metadata["simulated"] or clips.simulated


def add_prediction_notes(predictions: pd.DataFrame, clips: ClipDataset, reasons: np.ndarray) -> pd.DataFrame:
    """Add the column `note` to `predictions`, and a row with only a note for each excluded recording.

    A clip's note is its entry in `reasons` or, if that is empty, the notes from its feature extraction.
    """
    exclusions = pd.DataFrame(clips.exclusions).rename(columns={"why": "note"})
    is_excluded = exclusions["what"] == ENTIRE_RECORDING
    notes_by_id = exclusions[~is_excluded].groupby("id")["note"].agg(" ".join)
    notes = [reason or notes_by_id.get(clip_id, "") for clip_id, reason in zip(clips.id, reasons, strict=True)]
    return pd.concat([predictions.assign(note=notes), exclusions[is_excluded].drop(columns="what")])


def _check_recording_kinds(path: Path, metadata: dict[str, Any], clips: ClipDataset) -> None:
    """Raise an InputError, with one example of each, for the kinds of recording that the model was not trained on."""
    model_kinds = " and ".join(map(repr, metadata["kinds"]))
    example_ids = dict(zip(clips.kind.tolist(), clips.id, strict=True))
    errors = [
        format_error(path, f"this model was trained on the kind {model_kinds}, but {clip_id} is of the kind {kind!r}")
        for kind, clip_id in example_ids.items()
        if kind not in metadata["kinds"]
    ]
    if errors:
        raise InputError(*errors)


def _select_model_features(path: Path, metadata: dict[str, Any], clips: ClipDataset) -> Any:
    """Return the feature values of `clips` in the model's column order. A missing feature raises an InputError."""
    available_names = clips.features[clips.primary_extractor]["names"].tolist()
    model_features = upgrade_feature_names(path, metadata, set(clips.kind.tolist()), available_names)
    column_indices = find_feature_columns(model_features, available_names)
    missing_names = np.array(metadata["features"])[column_indices < 0].tolist()
    if missing_names:
        examples = ", ".join(missing_names[:MAX_LISTED_NAMES])
        reason = f"the new recordings lack {len(missing_names)} of the features that this model needs: {examples}"
        raise InputError(format_error(path, reason))
    values = clips.get_feature_values(clips.primary_extractor)
    if isinstance(values, list):
        return [frames[:, column_indices] for frames in values]
    return values[:, column_indices]
