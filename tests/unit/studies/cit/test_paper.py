"""The fast `paper` method against its reference implementation in pandas and scikit-learn."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import find_peaks

from faceflow.simulation.cit import PAPER_DESIGN
from faceflow.studies.cit.cross_validation import cross_validate_group
from faceflow.studies.cit.features.paper import count_peaks
from faceflow.studies.cit.features.quantization import compute_level_edges
from faceflow.studies.cit.methods.paper import draw_penalties
from reference import cit_paper
from support.interviews import CIT_DEFAULTS, SHORT_DESIGN, build_method_group, build_subject, simulate_interview


@pytest.fixture(scope="module")
def interview():
    """A subject with only the question folds, and the reference's recording and answers."""
    track, events = simulate_interview(design=replace(SHORT_DESIGN, control_pool=8), bump=2.0)
    subject = build_subject(track, events)
    recording = pd.DataFrame(track.values.astype(float), track.time, track.channels)
    question_folds = {("question_out", "all"): subject.folds["question_out", "all"]}
    return replace(subject, folds=question_folds), recording, events.loc[subject.answers.row]


def test_all_619_features_match_reference(interview):
    subject, recording, answers = interview
    group = build_method_group("paper", subject)
    expected, _ = cit_paper.extract_features(recording, answers)
    assert expected.shape[1] == 619
    assert group.feature_names[:-1] == list(expected)
    np.testing.assert_allclose(group.features[:, :-1], expected, atol=1e-9)


@pytest.mark.parametrize(("pca", "ignore_speech"), [("global", True), ("grouped", False)])
def test_held_out_scores_match_reference(interview, pca, ignore_speech):
    subject, recording, answers = interview
    overrides = {"pca": pca, "ignore_speech": ignore_speech, "components": 8, "penalty_draws": 6, "penalty_scale": 1}
    (scores,) = cross_validate_group(subject, build_method_group("paper", subject, **overrides)).scores.values()
    settings = CIT_DEFAULTS["paper"] | overrides | {"seed": 0}
    expected = cit_paper.compute_held_out_scores(recording, answers, settings, draw_penalties(settings), tolerance=1e-7)
    np.testing.assert_allclose(scores, expected, atol=0.01)


def test_list_of_settings_is_searched_in_each_fold():
    # The reaction is weak in each channel, so it needs many features.
    subject = build_subject(*simulate_interview(design=PAPER_DESIGN, shift=0.8))
    group = build_method_group("paper", subject, features=[1, 60], components=2, penalty_draws=2)
    models = cross_validate_group(subject, group).models
    assert [models[f"question_out/fold{fold}/paper/all"].feature_count for fold in (1, 2, 3)] == [60, 60, 60]


@given(st.integers(0, 10_000), st.sampled_from([1, 3, 1000]))
def test_levels_match_k_means(seed, distinct_count):
    rng = np.random.default_rng(seed)
    series = rng.choice(np.maximum(rng.normal(size=distinct_count), 0), 300)
    levels = (series[:, None] > compute_level_edges(series[:, None], 4)).sum(axis=1)
    assert np.array_equal(levels, cit_paper.quantize_series(pd.Series(series)))


@given(st.lists(st.lists(st.integers(0, 5), min_size=1, max_size=25), min_size=1, max_size=5), st.integers(1, 4))
def test_peak_counts_match_scipy(segments, prominence):
    starts = np.cumsum([0, *map(len, segments[:-1])])
    expected = [len(find_peaks(segment, prominence=prominence)[0]) for segment in segments]
    assert list(count_peaks(np.concatenate(segments), starts, prominence)) == expected
