"""Habituation to repeated items is never reported as recognition, and shared noise does not hide a reaction."""

from dataclasses import replace

import numpy as np
import pytest

import cit_validity
from faceflow import storage
from faceflow.channels import BLENDSHAPES
from faceflow.simulation.cit import REACTION_SIZES, Nuisance, simulate_events, simulate_subject
from faceflow.simulation.cit_habituation import HABITUATIONS
from faceflow.studies.cit.decision import compute_decision, compute_min_p_value
from faceflow.studies.cit.events import read_events
from faceflow.studies.cit.features.time_series import FeatureLayout
from faceflow.studies.cit.repetition import compute_habituation_bias, describe_repetition_confound
from faceflow.studies.cit.subject import load_subject, save_subject
from faceflow.track import Track
from support.interviews import CIT_DEFAULTS, SHORT_DESIGN, build_subject, decide_subject, simulate_interview


def assemble_answers(events, is_tracked=lambda time: time >= 0):
    """Return the answers of a constant face, for checks that depend on the log alone."""
    time = np.arange(0, events["onset"].max() + 10, 0.2)
    time = time[is_tracked(time)]
    return build_subject(Track(time, np.zeros((len(time), 1), np.float32), ("browInnerUp",)), events).answers


def simulate_log(**changes):
    return simulate_events(np.random.default_rng(0), replace(SHORT_DESIGN, **changes))


def test_habituation_in_the_papers_design_gets_no_decision():
    nuisance = Nuisance(habituation=HABITUATIONS["exponential 3"])
    decision = decide_subject(build_subject(*simulate_subject(0, {}, replace(SHORT_DESIGN, control_pool=8), nuisance)))
    assert np.isnan(decision.p_value)
    assert decision.confounded
    assert "habituation" in decision.reason


@pytest.mark.parametrize(("controls", "control_pool"), [(1, 2), (1, 8), (1, 28), (4, 6), (4, 28)])
def test_drawn_controls_are_unequal_repetition(controls, control_pool):
    answers = assemble_answers(simulate_log(controls=controls, control_pool=control_pool))
    assert "equally often" in describe_repetition_confound(answers)


def test_controls_that_change_with_the_session_or_serve_every_question_are_unequal_repetition():
    events = simulate_log(controls=2, control_pool=2)
    is_control = events["trial_type"] == "control"
    for items in (events["item"] + events["session"], events["item"].str[-1]):
        renamed_events = events.assign(item=events["item"].mask(is_control, items))
        assert describe_repetition_confound(assemble_answers(renamed_events))


def test_untracked_answers_and_an_interrupted_presentation_are_not_unequal_repetition():
    events = simulate_log(controls=4, control_pool=4)
    assert compute_habituation_bias(assemble_answers(events, lambda time: time % 40 > 12)) == pytest.approx(0)
    assert describe_repetition_confound(assemble_answers(events[:-3])) == ""


def test_bias_equals_that_of_the_worst_step_curve():
    answers = assemble_answers(simulate_log(control_pool=8))
    earlier_showings = np.array([np.sum(answers.item[:index] == item) for index, item in enumerate(answers.item)])
    label_contrast = answers.critical - 0.5
    max_shift = max(abs(label_contrast @ (earlier_showings < step)) for step in range(20))
    expected = max_shift / np.linalg.norm(label_contrast)
    assert compute_habituation_bias(answers) == pytest.approx(expected)


@pytest.mark.parametrize("item_column", ["absent", "trial_type"])
@pytest.mark.parametrize(("controls", "is_confounded"), [(1, True), (4, False)])
def test_log_without_item_names_is_confounded_in_the_papers_layout(tmp_path, item_column, controls, is_confounded):
    events = simulate_log(controls=controls, control_pool=4)
    events.assign(item=events.get(item_column, "")).to_csv(tmp_path / "log.tsv", sep="\t", index=False)
    answers = assemble_answers(read_events(tmp_path / "log.tsv", CIT_DEFAULTS["events"])[0])
    assert ("paper's design" in describe_repetition_confound(answers)) == is_confounded


def test_stored_subject_without_showing_counts_is_migrated(tmp_path):
    save_subject(tmp_path / "subject.h5", build_subject(*simulate_interview()))
    tree = storage.load_tree(tmp_path / "subject.h5")
    del tree["answers"]["showing_count"]
    storage.save_tree(tmp_path / "subject.h5", tree)
    assert set(load_subject(tmp_path / "subject.h5").answers.showing_count) == {12}


@pytest.mark.parametrize(("controls", "expected"), [(1, 2 / 2**6), (2, 1 / 3**6), (4, 1 / 1000)])
def test_min_p_value_counts_the_distinct_orders(controls, expected):
    events = simulate_log(sessions=("truth", "lie"), repeats=1, controls=controls, control_pool=controls)
    assert compute_min_p_value(assemble_answers(events), 999) == pytest.approx(expected)


def test_shared_noise_does_not_hide_the_default_reaction():
    reaction = {"bump": REACTION_SIZES["bump"]}
    p_values = np.array([cit_validity.compute_p_value("shared noise", reaction, 5, 199, index) for index in range(20)])
    assert np.sum(p_values <= 0.05) >= 12


def test_null_p_values_of_a_short_interview_are_centred():
    """Permutations are not balanced over the responses as the true labels are, which must not favour the latter."""
    rng = np.random.default_rng(0)
    answers = assemble_answers(simulate_log(repeats=1))
    layout = FeatureLayout(BLENDSHAPES, 1.0)
    features = rng.standard_normal((60, len(answers), len(layout.names)), dtype=np.float32)
    p_values = [compute_decision(layout, values, answers, 49, seed).p_value for seed, values in enumerate(features)]
    assert np.mean(p_values) == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize(("scenario_name", "subject_count"), [("shared noise", 20), ("habituation", 7)])
def test_null_subjects_are_rarely_detected(scenario_name, subject_count):
    p_values = cit_validity.compute_null_p_values(scenario_name, subject_count, seed=5, permutations=99)
    assert np.sum(p_values <= 0.05) <= 3
    assert np.nanmedian(p_values) > 0.2
