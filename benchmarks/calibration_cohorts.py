"""Simulated cohorts for each study, run through the study's own folds, method and inference.

Each `check_*` function takes a generator first, and returns one `Check` for each primary metric.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from faceflow.analysis.dataset import ClipDataset
from faceflow.analysis.methods import fit_method_group
from faceflow.analysis.permutation_tests import compute_method_p_values
from faceflow.analysis.predictive import get_predictive_analysis
from faceflow.analysis.scoring import compute_metrics
from faceflow.datasets.deepfake_videos import build_video_record
from faceflow.evaluation.cross_validation import predict_held_out
from faceflow.evaluation.labeled_rows import LabeledRows
from faceflow.evaluation.metrics import compute_balanced_accuracy
from faceflow.studies.ados.cross_validation import TESTED_METRICS, evaluate_summaries
from faceflow.studies.ados.effects import compute_effects
from faceflow.studies.ados.scenes import ALL_SCENES
from faceflow.studies.ados.scoring import estimate_metrics
from faceflow.studies.ados.splits import assign_participant_folds
from faceflow.studies.ados.summaries import MOVEMENT_MEASURES
from faceflow.studies.cit.group_metrics import estimate_subject_mean
from faceflow.studies.deepfake.cues import CUE_NAMES
from faceflow.studies.deepfake.methods.faceflow import fit_model as fit_deepfake_model
from faceflow.studies.deepfake.metrics import compute_metric_rows, compute_verdicts
from faceflow.studies.deepfake.permutation_test import compute_detector_p_values
from faceflow.studies.deepfake.splits import BY_SUBJECT, SplitScheme, assign_scheme_folds
from faceflow.studies.deepfake.videos import build_video_table
from faceflow.studies.registry import get_study
from faceflow.studies.spotting.metrics import estimate_count_fraction, estimate_f1_gain
from pain_cohort import build_dataset

# With 19 permutations the test at 5% is as exact as with more, and stops at the first score that is as high.
SETTINGS = {"seed": 0, "folds": 5, "permutations": 19, "cross_val_protocol": "Leave-One-Subject-Out"}
FEATURE_COUNT = 8
NEW_SUBJECT_COUNT = 300
WITHOUT_REFITTING = "the same without refitting"


@dataclass(frozen=True)
class Check:
    """One cohort's estimate of a metric, and the population's value."""

    value: float
    ci_low: float
    ci_high: float
    p_value: float
    true_value: float


class Evaluation(NamedTuple):
    """The cross-validation of a predictive study's method `faceflow`."""

    metrics: pd.DataFrame  # indexed by the metric's name
    metrics_without_refitting: pd.DataFrame
    outputs: np.ndarray
    fold_models: list[Any]


def build_check(estimate: Any, true_value: float) -> Check:
    """Return the check of an `Estimate` or of a row of metrics.tsv."""
    return Check(estimate.value, estimate.ci_low, estimate.ci_high, estimate.p_value, true_value)


def simulate_features(
    rng: np.random.Generator, labels: np.ndarray, subjects: np.ndarray, feature_count: int, effect: float = 0
) -> np.ndarray:
    """Return features with an offset for each subject, one for each subject and label, and noise."""
    subject_count = subjects.max() + 1
    offsets = rng.normal(size=(subject_count, feature_count))[subjects]
    interactions = rng.normal(0, 0.5, (subject_count, labels.max() + 1, feature_count))[subjects, labels]
    return offsets + interactions + rng.normal(size=offsets.shape) + effect * np.eye(feature_count)[labels]


def evaluate_clips(study_name: str, clips: ClipDataset) -> Evaluation:
    """Cross-validate and score the study's method `faceflow` on `clips`."""
    analysis = get_predictive_analysis(get_study(study_name))
    design = analysis.load_design()
    group = analysis.get_method_group("faceflow").prepare(clips, SETTINGS)
    group = replace(group, methods={"faceflow": group.methods["faceflow"]})
    _, folds = design.assign_folds(clips, SETTINGS)
    fit, models = fit_method_group(clips, group, folds)

    def score_outputs(refit_p_values: dict[str, float]) -> pd.DataFrame:
        metrics = compute_metrics(clips, analysis.outcome, fit["outputs"], refit_p_values, folds.test_fold, seed=0)
        return metrics.set_index("metric")

    return Evaluation(
        metrics=score_outputs(compute_method_p_values(clips, group, analysis.outcome, design, SETTINGS)),
        metrics_without_refitting=score_outputs({}),
        outputs=fit["outputs"]["faceflow"],
        fold_models=list(models["faceflow"].values()),
    )


def check_emotion(
    rng: np.random.Generator, clip_counts: Sequence[Sequence[int]], effect: float = 0
) -> dict[str, Check]:
    """Check the balanced accuracy. `clip_counts` has each subject's number of clips of each label."""
    counts = np.array(clip_counts)
    subject_count, class_count = counts.shape
    subjects, labels = np.divmod(np.arange(counts.size).repeat(counts.ravel()), class_count)
    x = simulate_features(rng, labels, subjects, FEATURE_COUNT, effect)
    clips = build_dataset([np.zeros((1, 66, 2))] * len(x), labels.astype(str), rng.permutation(subject_count)[subjects])
    evaluation = evaluate_clips("emotion", replace(clips, features={"summaries": {"values": x}}))

    true_value = 1 / class_count
    if effect:
        new_labels = np.arange(NEW_SUBJECT_COUNT * class_count) % class_count
        new_x = simulate_features(rng, new_labels, np.arange(len(new_labels)), FEATURE_COUNT, effect)
        predicted = np.concatenate([model.predict(new_x).argmax(axis=1) for model in evaluation.fold_models])
        truth = np.tile(new_labels, len(evaluation.fold_models))
        true_value = float(compute_balanced_accuracy(truth, predicted, np.ones(len(truth))))
    checks = {"balanced accuracy": build_check(evaluation.metrics.loc["balanced_accuracy"], true_value)}
    if (np.count_nonzero(counts, axis=1) == 1).all():
        checks[WITHOUT_REFITTING] = build_check(
            evaluation.metrics_without_refitting.loc["balanced_accuracy"], true_value
        )
    return checks


def simulate_pain_scores(rng: np.random.Generator, subjects: np.ndarray, subject_variance: float) -> np.ndarray:
    """Return scores from 0 to 10, of whose variance the fraction `subject_variance` lies between subjects."""
    subject_effects = np.sqrt(subject_variance) * rng.normal(size=subjects.max() + 1)[subjects]
    noise = np.sqrt(1 - subject_variance) * rng.normal(size=len(subjects))
    return np.rint(4 + 2.5 * (subject_effects + noise)).clip(0, 10)


def check_pain(rng: np.random.Generator, sequence_counts: Sequence[int], subject_variance: float) -> dict[str, Check]:
    """Check the error and agreement. Each subject's directions and amplitude of movement are independent of scores."""
    subject_count = len(sequence_counts)
    subjects = np.arange(subject_count).repeat(sequence_counts)
    scores = simulate_pain_scores(rng, subjects, subject_variance)
    mean_shape = np.random.default_rng(0).normal(0, 50, (66, 2))
    motion_bases = rng.normal(size=(subject_count, 3, 66, 2)) * rng.lognormal(0, 0.4, (subject_count, 1, 1, 1))
    sequences = [mean_shape + np.tensordot(rng.normal(size=(40, 3)), motion_bases[subject], 1) for subject in subjects]
    evaluation = evaluate_clips("pain", build_dataset(sequences, scores, subjects))

    true_error = np.abs(simulate_pain_scores(rng, np.arange(5000), subject_variance) - evaluation.outputs).mean()
    checks = {"error": build_check(evaluation.metrics.loc["mae"], true_error)}
    if subject_variance == 1:
        checks[WITHOUT_REFITTING] = build_check(evaluation.metrics_without_refitting.loc["mae"], true_error)
    checks["correlation"] = build_check(evaluation.metrics_without_refitting.loc["correlation"], 0)
    checks["ICC"] = build_check(evaluation.metrics_without_refitting.loc["icc"], 0)
    return checks


def check_deepfake(rng: np.random.Generator, video_counts: Sequence[tuple[int, int]]) -> dict[str, Check]:
    """Check the AUC. `video_counts` has each subject's real and fake count. Subjects with both swap faces in pairs."""
    subject_ids = rng.permutation(len(video_counts)).astype(str)
    video_records = []
    for index, (real_count, fake_count) in enumerate(video_counts):
        source_subject = subject_ids[index ^ 1] if real_count else ""
        video_records += [build_video_record(subject_ids[index], "real")] * real_count
        video_records += [build_video_record(subject_ids[index], "fake", source_subject)] * fake_count
    videos = build_video_table(video_records).assign(id=np.arange(len(video_records)))
    subjects = videos["subject"].to_numpy(int)
    labels = 1 - videos["is_fake"].to_numpy(int)
    rows = LabeledRows(0.5 * simulate_features(rng, labels, subjects, len(CUE_NAMES)), labels, subjects, subjects)

    fit_function = partial(fit_deepfake_model, 2, SETTINGS["seed"])
    folds = assign_scheme_folds(Path(), videos, SETTINGS)[SplitScheme(BY_SUBJECT)]
    log_odds, _ = predict_held_out(fit_function, rows, folds)
    scores = {"faceflow": compute_verdicts(log_odds)["score"]}

    def check_auc(refit_p_values: dict[str, float]) -> Check:
        metric_rows = compute_metric_rows(videos[folds.test_fold >= 0], scores, BY_SUBJECT, 0, "", refit_p_values)
        return build_check(pd.Series(next(metric_rows)), 0.5)

    p_values = compute_detector_p_values(videos, {"faceflow": (fit_function, rows)}, SETTINGS)
    checks = {"AUC": check_auc(p_values)}
    if p_values:
        checks[WITHOUT_REFITTING] = check_auc({})
    return checks


def simulate_movements(rng: np.random.Generator, is_positive: np.ndarray, effect: float) -> pd.DataFrame:
    """Return the ADOS measures from skewed counts. `effect` raises the positive group's log rate."""
    subject_count = len(is_positive)
    rates = rng.lognormal(0.5 + effect * is_positive, 0.8)[:, None] * rng.lognormal(0, 0.5, (subject_count, 5))
    counts = rng.poisson(rates)
    totals = counts.sum(axis=1)
    shapes = np.where(totals[:, None] > 0, rng.lognormal(0, 0.3, (subject_count, 4)), np.nan)
    return pd.DataFrame(np.column_stack([totals, shapes, counts]), columns=list(MOVEMENT_MEASURES))


def check_ados(rng: np.random.Generator, group_sizes: tuple[int, int], effect: float = 0) -> dict[str, Check]:
    """Check the classifier and the effect sizes. The effect sizes' check fails if that of any one measure does."""
    is_positive = np.repeat([False, True], group_sizes)
    subject_ids = rng.permutation(len(is_positive)).astype(str)
    participants = assign_participant_folds(
        pd.DataFrame({"subject": subject_ids, "group": is_positive.astype(str)}), 10, 0
    )
    summaries = participants.assign(subset=ALL_SCENES).join(simulate_movements(rng, is_positive, effect))
    held_out = evaluate_summaries(list(MOVEMENT_MEASURES), summaries, "True", SETTINGS)
    p_values = {"faceflow": dict(zip(TESTED_METRICS, held_out.p_values[0], strict=True))}
    metric_rows = estimate_metrics(is_positive, {"faceflow": held_out.scores}, p_values, 0)
    estimates = {metric: estimate for _, metric, estimate, _ in metric_rows}
    if effect:
        new_labels = np.arange(2 * NEW_SUBJECT_COUNT) % 2 == 1
        new_x = simulate_movements(rng, new_labels, effect).to_numpy()
        predictions = [models[ALL_SCENES].predict(new_x) > 0 for models in held_out.models.values()]
        return {"balanced accuracy": build_check(estimates["balanced_accuracy"], np.mean(predictions == new_labels))}
    effects = compute_effects(summaries, ["False", "True"], 0)
    return {
        "balanced accuracy": build_check(estimates["balanced_accuracy"], 0.5),
        "AUC": build_check(estimates["auc"], 0.5),
        "any effect size": Check(
            value=effects["value"].mean(),
            ci_low=effects["ci_low"].max(),
            ci_high=effects["ci_high"].min(),
            p_value=effects["p_value"].min(),
            true_value=0,
        ),
    }


def check_spotting(rng: np.random.Generator, event_counts: Sequence[int]) -> dict[str, Check]:
    """Check the F1 of two equally good spotters, whose recall and false-positive rate are drawn for each subject."""
    annotated_counts = np.array(event_counts)
    true_positives = rng.binomial(annotated_counts, rng.beta(7, 3, (2, len(annotated_counts))))
    false_positives = rng.poisson(annotated_counts * rng.gamma(2, 0.15, true_positives.shape))
    first_counts, second_counts = np.stack([true_positives, false_positives, annotated_counts - true_positives], axis=2)
    return {
        "F1": build_check(estimate_count_fraction("f1", first_counts), 0.7),
        "gain in F1": build_check(estimate_f1_gain(first_counts, second_counts, 0), 0),
    }


def check_cit_cohort(rng: np.random.Generator, answer_counts: Sequence[int]) -> dict[str, Check]:
    """Check the mean accuracy. Subjects' accuracies are beta-binomial about 50%, so they are overdispersed."""
    trial_counts = np.array(answer_counts)
    accuracies = rng.binomial(trial_counts, rng.beta(50, 50, len(trial_counts))) / trial_counts
    return {"mean accuracy": build_check(estimate_subject_mean(accuracies, 0.5, 0, trial_counts), 0.5)}
