"""Compute p values by refitting on permuted labels, where most subjects have only real videos or only fakes."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from faceflow.analysis.step import Settings
from faceflow.errors import InputError
from faceflow.evaluation.cross_validation import predict_held_out
from faceflow.evaluation.labeled_rows import FitFunction, LabeledRows
from faceflow.evaluation.metrics import compute_auc
from faceflow.statistics.label_permutation import compute_refit_p_value
from faceflow.statistics.sample import has_subject_level_labels
from faceflow.studies.deepfake.methods.baselines import FAKE_CLASS, REAL_CLASS
from faceflow.studies.deepfake.splits import BY_SUBJECT, SplitScheme, assign_scheme_folds


def compute_detector_p_values(
    videos: pd.DataFrame, detectors: dict[str, tuple[FitFunction, LabeledRows]], settings: Settings
) -> dict[str, float]:
    """Return the p value of each detector's AUC under `by_subject`, or none if the labels vary within subjects."""
    is_fake = videos["is_fake"].to_numpy()
    subjects = videos["subject"].to_numpy(str)
    if not has_subject_level_labels(is_fake, subjects):
        return {}
    return {
        name: compute_refit_p_value(
            partial(_compute_held_out_auc, videos, settings, fit_detector, rows),
            is_fake,
            subjects,
            permutation_count=settings["permutations"],
            seed=settings["seed"],
        )
        for name, (fit_detector, rows) in detectors.items()
    }


def _compute_held_out_auc(
    videos: pd.DataFrame, settings: Settings, fit_detector: FitFunction, rows: LabeledRows, is_fake: np.ndarray
) -> float:
    """Return the cross-validated AUC under the labels `is_fake`, or NaN if they allow no folds."""
    try:
        scheme_folds = assign_scheme_folds(Path(), videos.assign(is_fake=is_fake, manipulation="", split=""), settings)
    except InputError:
        return np.nan
    folds = scheme_folds[SplitScheme(BY_SUBJECT)]
    scores, _ = predict_held_out(fit_detector, replace(rows, y=np.where(is_fake, FAKE_CLASS, REAL_CLASS)), folds)
    return float(compute_auc(is_fake[folds.test_fold >= 0], scores, np.ones(len(scores))))
