"""The detectors that need no network, and their metrics."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq
from sklearn.metrics import roc_auc_score, roc_curve

from faceflow.evaluation.cross_validation import predict_held_out
from faceflow.evaluation.labeled_rows import LabeledRows
from faceflow.evaluation.metrics import compute_equal_error_rate
from faceflow.studies.deepfake.cues import CUE_NAMES
from faceflow.studies.deepfake.identity_folds import assign_identity_folds
from faceflow.studies.deepfake.methods import baselines, faceflow
from faceflow.studies.deepfake.methods.baselines import FAKE_CLASS, REAL_CLASS
from faceflow.studies.deepfake.metrics import compute_metric_rows
from support.face_swaps import build_swap_table

DETECTORS = {"faceflow": partial(faceflow.fit_model, 2, 0), "codec": partial(baselines.fit_model, 0)}


@given(st.lists(st.integers(0, 6), min_size=8, max_size=8))
def test_equal_error_rate_is_where_the_roc_curve_crosses_the_antidiagonal(scores):
    labels = np.arange(8) < 3
    false_positive_rates, true_positive_rates, _ = roc_curve(labels, scores, drop_intermediate=False)
    indices = np.arange(len(false_positive_rates))
    rate_sums = false_positive_rates + true_positive_rates
    crossing = brentq(lambda index: np.interp(index, indices, rate_sums) - 1, 0, indices[-1])
    expected = np.interp(crossing, indices, false_positive_rates)
    assert compute_equal_error_rate(labels, np.array(scores), np.ones(8)) == pytest.approx(expected)


def test_detectors_are_at_chance_on_permuted_labels():
    videos = build_swap_table([(subject, subject + 1) for subject in range(0, 24, 2)] * 4)
    subjects = videos["subject"].to_numpy(int)
    folds = assign_identity_folds(videos, 3, 0)
    auc_rows = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        cues = rng.normal(size=(24, len(CUE_NAMES)))[subjects] + rng.normal(0, 0.3, (len(videos), len(CUE_NAMES)))
        is_fake = rng.permutation(videos["is_fake"])
        rows = LabeledRows(cues, np.where(is_fake, FAKE_CLASS, REAL_CLASS), subjects, subjects)
        scores = {name: predict_held_out(fit_detector, rows, folds)[0] for name, fit_detector in DETECTORS.items()}
        metric_rows = compute_metric_rows(videos.assign(is_fake=is_fake), scores, "", 0)
        auc_rows += [row for row in metric_rows if row["metric"] == "auc"]
        assert auc_rows[-1]["value"] == pytest.approx(roc_auc_score(is_fake, scores["codec"]))
    aucs = pd.DataFrame(auc_rows)
    assert aucs.groupby("method")["value"].mean().between(0.43, 0.57).all()
    assert (aucs["ci_low"] > 0.5).sum() <= 1


def test_artifact_that_no_training_video_had_is_detected():
    classes = np.arange(60) % 2
    is_fake = classes == FAKE_CLASS
    training_cues, test_cues = np.random.default_rng(0).normal(0, 0.3, (2, 60, len(CUE_NAMES)))
    training_cues[is_fake, CUE_NAMES.index("flicker of colour")] += 2
    test_cues[is_fake, CUE_NAMES.index("slip against everything")] += 2
    model = DETECTORS["faceflow"](LabeledRows(training_cues, classes, np.arange(60) // 10, classes))
    assert roc_auc_score(is_fake, model.predict(test_cues)) > 0.95
