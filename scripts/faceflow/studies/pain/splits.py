"""Define the pain study's three cross-validation protocols."""

import numpy as np

from faceflow.analysis.dataset import ClipDataset
from faceflow.analysis.design_checks import Design, DesignError
from faceflow.analysis.step import Settings
from faceflow.evaluation.splits import Folds, assign_subject_folds, split_by_groups

BY_SUBJECT = "by_subject"
FIVE_FOLD = "five_fold"
BY_SEQUENCE = "by_sequence"
# From the value of `pain.cross_val_protocol` to the `protocol` column.
PROTOCOLS = {
    "Leave-One-Subject-Out": BY_SUBJECT,
    "5-fold-cross-validation": FIVE_FOLD,
    "Leave-One-Sequence-Out": BY_SEQUENCE,
}


def find_design_errors(subjects: np.ndarray, vas: np.ndarray) -> list[DesignError]:
    """Return each reason why the sequences cannot be evaluated, with a mask of the rows that it concerns."""
    if np.ptp(vas):
        return []
    return [(f"every vas is {vas[0]:g}, so there is nothing to learn", np.zeros(len(vas), bool))]


def assign_folds(dataset: ClipDataset, settings: Settings) -> tuple[str, Folds]:
    """Return the protocol's name and its folds. Only `by_sequence` trains and tests on the same subject."""
    protocol = PROTOCOLS[settings["cross_val_protocol"]]
    if protocol == FIVE_FOLD:
        return protocol, assign_five_folds(dataset, settings)
    groups = dataset.subject if protocol == BY_SUBJECT else np.arange(len(dataset))
    return protocol, split_by_groups(groups)


def assign_five_folds(dataset: ClipDataset, settings: Settings) -> Folds:
    """Return five folds, grouped by subject."""
    return assign_subject_folds(dataset.subject, np.zeros(len(dataset)), max_fold_count=5, seed=settings["seed"])


# A permutation test uses five folds under every protocol, which bounds its cost.
DESIGN = Design(find_design_errors, assign_folds, assign_permutation_folds=assign_five_folds)
