"""The default cross-validation design: subjects are held out in `folds` groups."""

import numpy as np
import pandas as pd

from faceflow.analysis.dataset import ClipDataset
from faceflow.analysis.design_checks import Design, DesignError
from faceflow.analysis.step import Settings
from faceflow.evaluation.splits import Folds, assign_subject_folds

PROTOCOL = "by_subject"
MAX_LABEL_COUNT = 30


def find_target_errors(subjects: np.ndarray, targets: np.ndarray) -> list[DesignError]:
    """Return the reasons why `targets`, which are labels or scores, cannot be learned and tested on other subjects."""
    no_rows = np.zeros(len(targets), bool)
    if targets.dtype.kind != "U":
        return [] if np.ptp(targets) else [(f"every score is {targets[0]:g}, so there is nothing to learn", no_rows)]
    subject_counts = pd.Series(subjects).groupby(targets).nunique()
    label_count = len(subject_counts)
    if not 2 <= label_count <= MAX_LABEL_COUNT:
        return [(f"it has {label_count} different labels, where 2 to {MAX_LABEL_COUNT} are needed", no_rows)]
    errors = []
    for label in subject_counts.index[subject_counts < 2]:
        reason = (
            f"only one person has the label {label!r}, so it cannot be tested on another; "
            "remove it, or merge it with another label"
        )
        errors.append((reason, targets == label))
    return errors


def assign_stratified_folds(clips: ClipDataset, settings: Settings) -> Folds:
    """Assign subjects who share a rare label to different folds, so that every fold can train on it."""
    strata = np.zeros(len(clips))
    if clips.classes:
        subject_counts = pd.Series(clips.subject).groupby(clips.y).nunique().to_numpy()
        # Orders the labels by their number of subjects, and then by index. A subject's stratum is their rarest label.
        label_ranks = subject_counts[clips.y] * len(subject_counts) + clips.y
        strata = pd.Series(label_ranks).groupby(clips.subject).transform("min").to_numpy()
    return assign_subject_folds(clips.subject, strata, settings["folds"], settings["seed"])


def assign_folds(clips: ClipDataset, settings: Settings) -> tuple[str, Folds]:
    """Return the protocol's name and its folds."""
    return PROTOCOL, assign_stratified_folds(clips, settings)


DEFAULT_DESIGN = Design(find_target_errors, assign_folds, assign_permutation_folds=assign_stratified_folds)
