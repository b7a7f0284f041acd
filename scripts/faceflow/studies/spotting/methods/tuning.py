"""The `faceflow` spotter's thresholds and duration scales, and their tuning on annotated training subjects."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from faceflow.studies.spotting.kinds import MAX_MICRO_SECONDS, classify_duration
from faceflow.studies.spotting.matching import compute_f1

# Of values with equal F1, the earlier one is chosen.
THRESHOLD_GRID = (1.0, 1.2, 0.85, 1.5, 0.7, 2.0, 2.5, 3.2, 4.0, 5.0, 6.5, 8.0, 11.0)
DURATION_SCALE_GRID = (1.0, 1.25, 0.8, 1.5, 0.65, 2.0)  # coders differ in how much of a movement's tails they include
MIN_RELATIVE_IMPROVEMENT = 0.03  # of F1, for each step of the search


@dataclass(frozen=True)
class SpotterParameters:
    """The tunable parameters. The defaults apply where no recording is annotated."""

    micro_threshold: float = 1.0
    macro_threshold: float = 1.0
    micro_duration_scale: float = 1.0
    macro_duration_scale: float = 1.0

    def adjust_candidates(self, candidates: pd.DataFrame) -> pd.DataFrame:
        """Return `candidates` scaled in time about their apex, with a `kind`, and `score` divided by the threshold."""
        is_micro = candidates["duration"] <= MAX_MICRO_SECONDS
        duration_scale = np.where(is_micro, self.micro_duration_scale, self.macro_duration_scale)
        onset = candidates["apex"] + duration_scale * (candidates["onset"] - candidates["apex"])
        # The part before the start of the recording is cut off.
        duration = duration_scale * candidates["duration"] + onset.clip(upper=0)
        score = candidates["score"] / np.where(is_micro, self.micro_threshold, self.macro_threshold)
        return candidates.assign(onset=onset.clip(0), duration=duration, score=score, kind=classify_duration(duration))

    def to_columns(self) -> dict[str, float]:
        """Return the parameters under their column names in tuning.tsv."""
        return {
            "micro_threshold": self.micro_threshold,
            "macro_threshold": self.macro_threshold,
            "micro_stretch": self.micro_duration_scale,
            "macro_stretch": self.macro_duration_scale,
        }


def select_events(candidates: pd.DataFrame) -> pd.DataFrame:
    """Return the `candidates` whose score reaches the threshold, which is 1."""
    return candidates[candidates["score"] >= 1]


def tune_parameters(
    candidates: pd.DataFrame, annotations: pd.DataFrame, training_recordings: pd.DataFrame
) -> SpotterParameters:
    """Maximize the F1 in `training_recordings` by greedy coordinate search from the defaults.

    Each step changes the one parameter that raises F1 most, provided that it does so by MIN_RELATIVE_IMPROVEMENT.
    """
    best_parameters = SpotterParameters()
    if not annotations["id"].isin(training_recordings["id"]).any():
        return best_parameters
    is_training = candidates["id"].isin(training_recordings["id"])
    candidates = candidates.loc[is_training, ["id", "onset", "apex", "duration", "score"]]

    def compute_training_f1(parameters: SpotterParameters) -> float:
        return compute_f1(select_events(parameters.adjust_candidates(candidates)), annotations, training_recordings)

    best_f1 = compute_training_f1(best_parameters)
    while best_f1 < 1 / (1 + MIN_RELATIVE_IMPROVEMENT):
        next_parameters = max(_iter_neighbors(best_parameters), key=compute_training_f1)
        next_f1 = compute_training_f1(next_parameters)
        if next_f1 <= (1 + MIN_RELATIVE_IMPROVEMENT) * best_f1:
            break
        best_parameters = next_parameters
        best_f1 = next_f1
    return best_parameters


def _iter_neighbors(parameters: SpotterParameters) -> Iterator[SpotterParameters]:
    """Yield each point of the grids that differs from `parameters` in at most one parameter."""
    yield from (replace(parameters, micro_threshold=value) for value in THRESHOLD_GRID)
    yield from (replace(parameters, macro_threshold=value) for value in THRESHOLD_GRID)
    yield from (replace(parameters, micro_duration_scale=value) for value in DURATION_SCALE_GRID)
    yield from (replace(parameters, macro_duration_scale=value) for value in DURATION_SCALE_GRID)
