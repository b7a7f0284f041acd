"""The spotting study's folds of subjects."""

import numpy as np
import pandas as pd

from faceflow.evaluation.splits import assign_subject_folds
from faceflow.studies.spotting.constants import UNANNOTATED_FOLD


def assign_recording_folds(recordings: pd.DataFrame, max_fold_count: int, seed: int) -> pd.Series:
    """Return each recording's test fold, from 1, or UNANNOTATED_FOLD if its subject has no annotated recording."""
    subjects = recordings["subject"][recordings["annotated"]].unique().to_numpy(str)
    fold_by_subject = {}
    if len(subjects):
        folds = assign_subject_folds(subjects, np.zeros(len(subjects)), max_fold_count, seed).test_fold + 1
        fold_by_subject = dict(zip(subjects, folds, strict=True))
    return recordings["subject"].map(fold_by_subject).fillna(UNANNOTATED_FOLD).astype(int)
