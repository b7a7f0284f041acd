"""Compute and store one subject's decision and reaction map."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from faceflow import storage
from faceflow.models.preprocessing import invert_scale
from faceflow.models.stored_keys import from_stored_dict, to_stored_dict
from faceflow.studies.cit.confounds import compute_confound_basis, remove_confounds
from faceflow.studies.cit.decision import Decision, compute_decision
from faceflow.studies.cit.features.time_series import FeatureLayout
from faceflow.studies.cit.subject import Answers, SubjectData


@dataclass(frozen=True)
class SubjectInference:
    """One subject's permutation test, and which channels reacted when. The arrays are empty without folds."""

    decision: Decision
    times: np.ndarray  # (bin_count,) seconds from the onset
    reactions: np.ndarray  # see `compute_reaction_map`


def compute_inference(subject: SubjectData, features: np.ndarray, settings: dict[str, Any]) -> SubjectInference:
    """Test `subject` on the `features` of the `faceflow` method, and map the reactions.

    `settings` has `permutations`, `seed` and the config section `faceflow`.
    """
    if not subject.folds:
        return SubjectInference(Decision(np.nan, np.nan), np.empty(0), np.empty(0))
    layout = FeatureLayout(subject.channels, settings["faceflow"]["window_seconds"])
    decision = compute_decision(layout, features, subject.answers, settings["permutations"], settings["seed"])
    return SubjectInference(decision, layout.times, compute_reaction_map(layout, features, subject.answers))


def compute_reaction_map(layout: FeatureLayout, features: np.ndarray, answers: Answers) -> np.ndarray:
    """Return critical less control for level and movement, shape (2, channel_count, bin_count).

    The unit is the standard deviation within presentations. Levels are relative to their mean before the onset.
    """
    series, _ = layout.split_features(features)
    baselines = series[0][..., 1:][..., layout.times < 0].mean(axis=-1, keepdims=True)
    series[0] -= baselines
    by_answer = np.moveaxis(series[..., 1:], 2, 0)
    confound_basis = compute_confound_basis(answers, answers.position, answers.response)
    values = remove_confounds(answers, confound_basis, by_answer.reshape(len(answers), -1))
    labels = remove_confounds(answers, confound_basis, answers.critical)
    degrees_of_freedom = max(1, len(answers) - len(np.unique(answers.presentation)) - confound_basis.shape[1])
    standard_deviations = np.sqrt((values * values).sum(axis=0) / degrees_of_freedom)
    differences = labels @ values * invert_scale(labels @ labels)
    return (differences * invert_scale(standard_deviations)).reshape(by_answer.shape[1:])


def save_inference(path: Path, inference: SubjectInference) -> None:
    """Write `inference` to an HDF5 file."""
    arrays = {"times": inference.times, "reactions": inference.reactions}
    storage.save_tree(path, to_stored_dict(inference.decision) | arrays)


def load_inference(path: Path) -> SubjectInference:
    """Read a file of `save_inference`."""
    tree = storage.load_tree(path)
    times = tree.pop("times")
    reactions = tree.pop("reactions")
    return SubjectInference(from_stored_dict(Decision, tree), times, reactions)
