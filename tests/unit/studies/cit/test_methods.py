"""Every method group is free of leakage, and the methods find the reactions that they should."""

from dataclasses import replace

import numpy as np
import pytest

from faceflow.simulation.cit import PAPER_DESIGN
from faceflow.studies.cit.cross_validation import cross_validate_group
from faceflow.studies.cit.methods import METHOD_GROUP_NAMES
from faceflow.studies.cit.results import METHOD_LABELS
from support.interviews import build_method_group, build_subject, compute_accuracy, simulate_interview

GRID = {"features": [20, 74], "pca": ["global", "grouped"], "penalty_draws": 3}


def compute_fold_scores(group_name, subject, fold):
    """Return the scores of one `fold` of each protocol, by method, protocol and subset."""
    subject = replace(subject, folds={split: folds.select_fold(fold) for split, folds in subject.folds.items()})
    return cross_validate_group(subject, build_method_group(group_name, subject, **GRID)).scores


def flip_labels(subject, mask):
    return replace(subject, answers=replace(subject.answers, critical=subject.answers.critical ^ mask))


@pytest.mark.parametrize("protocol", ["question_out", "question_session_out"])
@pytest.mark.parametrize("group_name", METHOD_GROUP_NAMES)
def test_only_training_labels_affect_scores(group_name, protocol):
    subject = build_subject(*simulate_interview(bump=2.0))
    subject = replace(subject, folds={split: folds for split, folds in subject.folds.items() if split[0] == protocol})
    for fold in (0, 2):
        is_training = subject.folds[protocol, "all"].training_mask[:, fold]
        with_others_flipped = compute_fold_scores(group_name, flip_labels(subject, ~is_training), fold)
        with_training_flipped = compute_fold_scores(group_name, flip_labels(subject, is_training), fold)
        for key, scores in compute_fold_scores(group_name, subject, fold).items():
            assert np.array_equal(scores, with_others_flipped[key]), key
            assert key.startswith("majority") or not np.array_equal(scores, with_training_flipped[key]), key


@pytest.mark.parametrize("group_name", METHOD_GROUP_NAMES)
def test_features_of_other_test_rows_do_not_affect_a_score(group_name):
    subject = build_subject(*simulate_interview(bump=2.0))
    folds = subject.folds["question_out", "all"].select_fold(0)
    subject = replace(subject, folds={("question_out", "all"): folds})
    group = build_method_group(group_name, subject)
    features = group.features.copy()
    features[np.flatnonzero(folds.test_fold == 0)[1:]] *= 3
    perturbed_scores = cross_validate_group(subject, replace(group, features=features)).scores
    for key, scores in cross_validate_group(subject, group).scores.items():
        assert scores[0] == perturbed_scores[key][0]


def test_every_registered_method_has_a_report_label():
    subject = build_subject(*simulate_interview())
    methods = {method for name in METHOD_GROUP_NAMES for method in build_method_group(name, subject).methods}
    assert methods == set(METHOD_LABELS)


@pytest.mark.parametrize("reaction", [{"bump": 2.5}, {"blinks": 1.0}, {"stillness": 0.15}, {"shift": 0.7}], ids=str)
def test_faceflow_detects_each_kind_of_reaction(reaction):
    subject = build_subject(*simulate_interview(design=PAPER_DESIGN, **reaction))
    assert compute_accuracy(subject, "faceflow") > 0.68
    assert compute_accuracy(subject, "faceflow", "question_session_out yes") > 0.62


def test_drift_and_speech_leave_the_halves_at_chance():
    subjects = [build_subject(*simulate_interview(seed)) for seed in range(8)]
    accuracies = [compute_accuracy(subject, "faceflow", "question_session_out no") for subject in subjects]
    assert np.mean(accuracies) == pytest.approx(0.5, abs=0.09)


def test_response_time_baseline_uses_response_times_with_missing_values():
    track, events = simulate_interview()
    response_times = events["response_time"] + 2 * (events["trial_type"] == "critical")
    subject = build_subject(track, events.assign(response_time=response_times.mask(events.index % 20 == 1)))
    scores = cross_validate_group(subject, build_method_group("baselines", subject)).scores
    accuracies = {
        method: np.mean((scores[f"{method} question_out all"] > 0) == subject.answers.critical)
        for method in ("response_time", "answer_length")
    }
    assert accuracies["response_time"] > 0.9
    assert accuracies["answer_length"] < 0.7
