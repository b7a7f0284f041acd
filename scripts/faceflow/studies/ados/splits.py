"""The ADOS study's folds of participants, stratified by group."""

import numpy as np
import pandas as pd

from faceflow.evaluation.splits import assign_subject_folds


def count_folds(scenes: pd.DataFrame, max_fold_count: int) -> int:
    """Return the largest number of folds, up to `max_fold_count`, at which each tests both groups."""
    return int(min(max_fold_count, scenes.groupby("group")["subject"].nunique().min()))


def assign_participant_folds(scenes: pd.DataFrame, max_fold_count: int, seed: int) -> pd.DataFrame:
    """Return `subject`, `group` and test `fold`, from 1, of each participant in `scenes`."""
    participants = scenes[["subject", "group"]].drop_duplicates(ignore_index=True)
    subjects = participants["subject"].to_numpy(str)
    groups = participants["group"].to_numpy()
    return participants.assign(fold=assign_group_folds(subjects, groups, count_folds(scenes, max_fold_count), seed))


def assign_group_folds(subjects: np.ndarray, groups: np.ndarray, fold_count: int, seed: int) -> np.ndarray:
    """Return each row's fold from 1 to `fold_count`, with the subjects of each group distributed evenly."""
    folds = np.zeros(len(subjects), int)
    for group in np.unique(groups):
        is_member = groups == group
        group_folds = assign_subject_folds(subjects[is_member], np.zeros(is_member.sum()), fold_count, seed)
        folds[is_member] = group_folds.test_fold + 1
    return folds
