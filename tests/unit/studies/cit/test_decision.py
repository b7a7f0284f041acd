"""The decision about one subject, and above all its false positives."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from faceflow.simulation.blendshapes import BLINK_CHANNELS
from faceflow.simulation.cit import simulate_blendshapes
from support.interviews import SHORT_DESIGN, build_subject, decide_subject, simulate_interview


def add_brow_pulses(track, events):
    """Return `track` with a raised inner brow from 0.3 to 1.2 s after each of `events`."""
    values = track.values.copy()
    for onset in events["onset"]:
        values[(track.time > onset + 0.3) & (track.time < onset + 1.2), track.channels.index("browInnerUp")] += 0.5
    return replace(track, values=values)


def compute_median_p_value(event_query):
    """Return the median p value of 24 subjects who react only to the events that match `event_query`."""
    p_values = []
    for track, events in map(simulate_interview, range(24)):
        subject = build_subject(add_brow_pulses(track, events.query(event_query)), events)
        p_values.append(decide_subject(subject).p_value)
    return np.median(p_values)


def test_p_values_are_uniform_without_a_reaction():
    simulate_uncached = simulate_interview.__wrapped__
    p_values = [decide_subject(build_subject(*simulate_uncached(seed))).p_value for seed in range(100, 160)]
    assert stats.kstest(p_values, "uniform").pvalue > 0.01
    assert sum(p_value <= 0.05 for p_value in p_values) <= 7


def test_strong_reaction_gets_the_smallest_attainable_p_value():
    track, events = simulate_interview(1)
    reacting_track = add_brow_pulses(track, events[events["trial_type"] == "critical"])
    assert decide_subject(build_subject(reacting_track, events)).p_value == pytest.approx(1 / 200)


@pytest.mark.parametrize(
    "event_query",
    [
        pytest.param("question == 'city' and trial_type == 'critical'", id="critical item of one question"),
        pytest.param("response == 'yes'", id="spoken response"),
        pytest.param("index % 3 == 1", id="position"),
    ],
)
def test_median_p_value_is_not_significant_for_a_reaction_to_one_item_response_or_position(event_query):
    assert compute_median_p_value(event_query) > 0.15


def test_lower_face_is_excluded_where_only_the_critical_item_gets_a_yes():
    design = replace(SHORT_DESIGN, sessions=("truth", "truth"), repeats=5)
    subjects = [build_subject(*simulate_interview(seed, design)) for seed in range(6)]
    assert not any(channel.startswith(("mouth", "jaw")) for channel in subjects[0].channels)
    assert "gives the critical item away" in str(subjects[0].exclusions)
    assert np.median([decide_subject(subject).p_value for subject in subjects]) > 0.15


def test_fixed_order_gets_no_decision():
    events = simulate_interview()[1].copy()
    events["trial_type"] = np.resize(["buffer", "critical", "control"], len(events))
    is_affirmed = (events["trial_type"] == "critical") == (events["session_type"] == "truth")
    events["response"] = np.where(is_affirmed, "yes", "no")
    decision = decide_subject(build_subject(simulate_blendshapes(np.random.default_rng(0), events, {}), events))
    assert np.isnan(decision.p_value)
    assert "effect of order" in decision.reason


def test_simulated_track_has_the_sparsity_and_autocorrelation_of_a_real_one():
    values = np.delete(simulate_interview()[0].values, BLINK_CHANNELS, axis=1)
    autocorrelations = [np.corrcoef(series[1:], series[:-1])[0, 1] for series in values.T]
    assert (values == 0).mean() == pytest.approx(0.5, abs=0.1)
    assert np.median(autocorrelations) == pytest.approx(0.97, abs=0.02)
