"""The folds and exclusions of interviews with other designs than the paper's."""

from dataclasses import replace

import numpy as np
import pytest

from faceflow.studies.cit.answers import assemble_subject
from faceflow.studies.cit.cross_validation import cross_validate_group
from faceflow.studies.cit.methods import METHOD_GROUP_NAMES
from faceflow.studies.cit.subject import NO, YES, load_subject, save_subject
from faceflow.track import Track
from support.interviews import SHORT_DESIGN, build_method_group, build_subject, decide_subject, simulate_interview

# The changes to SHORT_DESIGN, and the expected number of splits.
DESIGNS = {
    "four controls": ({"controls": 4, "control_pool": 4}, 4),
    "six sessions": ({"sessions": ("truth", "lie") * 3, "repeats": 2}, 4),
    "three sessions": ({"sessions": ("truth", "lie", "truth")}, 1),
    "one session": ({"sessions": ("lie",), "repeats": 8}, 1),
    "two questions": ({"questions": ("a", "b"), "repeats": 4}, 4),
    "twelve questions": ({"questions": tuple("abcdefghijkl"), "repeats": 1}, 4),
}


@pytest.mark.parametrize("design_name", DESIGNS)
def test_design_gets_the_splits_that_it_supports(design_name):
    changes, split_count = DESIGNS[design_name]
    subject = build_subject(*simulate_interview(0, replace(SHORT_DESIGN, **changes), stillness=0.4))
    assert len(subject.folds) == split_count
    assert ("two sessions of each type" in str(subject.exclusions)) == (split_count == 1)
    for group_name in METHOD_GROUP_NAMES:
        group = build_method_group(group_name, subject, penalty_draws=2)
        for scores in cross_validate_group(subject, group).scores.values():
            assert np.isfinite(scores).all()
    assert decide_subject(subject).p_value <= 0.01


def test_no_fold_trains_on_its_test_question_or_sessions():
    subject = build_subject(*simulate_interview())
    answers = subject.answers
    for (protocol, subset), folds in subject.folds.items():
        for _, training, test in folds.iter_splits():
            assert not set(answers.question[training]) & set(answers.question[test])
            assert protocol == "question_out" or not set(answers.session[training]) & set(answers.session[test])
            assert subset == "all" or set(answers.response[[*training, *test]]) == {YES if subset == "yes" else NO}


def test_subject_with_one_question_is_excluded_with_the_reason():
    subject = build_subject(*simulate_interview(0, replace(SHORT_DESIGN, questions=("name",))))
    assert not subject.folds
    assert "one question" in str(subject.exclusions)


def test_untracked_answers_are_excluded_and_counted():
    track, events = simulate_interview()
    original_count = len(build_subject(track, events).answers)
    is_kept = track.time >= events.loc[6, "onset"]
    subject = build_subject(Track(track.time[is_kept], track.values[is_kept], track.channels), events)
    assert len(subject.answers) == original_count - 4
    assert f"lost for most of {72 - original_count + 4} of 72 answers" in str(subject.exclusions)


def test_sessions_in_separate_recordings_give_the_scores_of_one_recording(tmp_path):
    track, events = simulate_interview()
    joined_subject = build_subject(track, events)
    interviews = {session: (track, session_events) for session, session_events in events.groupby("session")}
    save_subject(tmp_path / "subject.h5", assemble_subject(interviews))
    split_subject = load_subject(tmp_path / "subject.h5")
    expected = cross_validate_group(joined_subject, build_method_group("faceflow", joined_subject)).scores
    actual = cross_validate_group(split_subject, build_method_group("faceflow", split_subject)).scores
    for key, scores in actual.items():
        np.testing.assert_allclose(scores, expected[key], atol=1e-3)
