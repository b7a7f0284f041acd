"""The trial order of an interview, against the paper's description of it."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faceflow.studies.cit.interview.registrations import describe_exclusion
from faceflow.studies.cit.interview.trial_order import PLANNED_COLUMNS, build_interview_data
from support.registrations import CIT_CONFIG, ENGLISH_TEXT, FACTS, build_registration

MONTHS = ENGLISH_TEXT["lists"]["months"]["items"]


def plan_interview(registration=None, seed=0, **settings):
    """Return the page's DATA, with `settings` over the defaults."""
    return build_interview_data(
        registration or build_registration(), ENGLISH_TEXT, CIT_CONFIG["interview"] | settings, seed
    )


def build_trial_table(data):
    """Return the PLANNED_COLUMNS of each trial in the page's `data`."""
    lines = "\n".join(item["cells"] for step in data["steps"] for item in step.get("items", []))
    return pd.read_csv(io.StringIO(lines), sep="\t", names=PLANNED_COLUMNS)


def test_list_sizes_match_the_paper():
    sizes = {name: len(set(item_list["items"])) for name, item_list in ENGLISH_TEXT["lists"].items()}
    assert sizes == {"women": 30, "men": 30, "surnames": 30, "countries": 30, "months": 12}


@given(st.integers(0, 2**32 - 1))
def test_paper_design_matches_the_paper(seed):
    data = plan_interview(seed=seed, design="paper")
    trials = build_trial_table(data)
    assert trials.groupby("session")["session_type"].first().tolist() == ["truth", "lie", "truth", "lie"]
    assert trials.groupby(["session", "question"])["presentation"].nunique().tolist() == [5] * 20
    type_sequences = trials.groupby("presentation")["trial_type"].agg(" ".join)
    assert set(type_sequences) == {"buffer critical control", "buffer control critical"}
    assert not trials.duplicated(["presentation", "item"]).any()
    is_fact = trials["item"] == trials["question"].map(FACTS)
    assert (is_fact == (trials["trial_type"] == "critical")).all()

    step_initials = "".join(step["kind"][0] for step in data["steps"])  # question, break or arithmetic
    assert [session.count("q") for session in step_initials.split("b")] == [25] * 4
    *intervals, final_interval = (interval.count("q") for interval in step_initials.split("a"))
    assert 5 <= min(intervals) <= max(*intervals, final_interval) <= 10


def test_critical_item_index_is_uniform_and_independent():
    trials = pd.concat(build_trial_table(plan_interview(seed=seed, design="paper")) for seed in range(20))
    is_critical_first = trials["trial_type"].to_numpy()[1::3] == "critical"
    assert is_critical_first.mean() == pytest.approx(0.5, abs=0.04)
    assert np.corrcoef(is_critical_first[1:], is_critical_first[:-1])[0, 1] == pytest.approx(0, abs=0.08)


def test_order_depends_only_on_seed_and_code():
    data = plan_interview()
    assert plan_interview() == data
    assert plan_interview(break_seconds=1)["id"] == data["id"]
    for other_data in (plan_interview(seed=1), plan_interview(build_registration("p2"))):
        assert other_data["id"] != data["id"]
        assert build_trial_table(other_data)["question"].tolist() != build_trial_table(data)["question"].tolist()


@given(st.data(), st.sampled_from(["paper", "fixed"]))
def test_meaningful_item_is_never_a_control_or_a_buffer(data, design):
    marked_items = {
        name: data.draw(st.lists(st.sampled_from(item_list["items"]), unique=True, max_size=9))
        for name, item_list in ENGLISH_TEXT["lists"].items()
    }
    registration = build_registration(marked=marked_items, name="anna-MARÍA", mother="Ruth", surname="Emma")
    assert not describe_exclusion(registration, ENGLISH_TEXT)
    trials = build_trial_table(plan_interview(registration, design=design))
    meaningful_items = {"Anna", "Maria", "Ruth", "Emma", "May"}.union(*marked_items.values())
    assert meaningful_items.isdisjoint(trials.query("trial_type != 'critical'")["item"])


def test_item_that_the_form_did_not_show_is_not_used():
    registration = build_registration()
    registration["lists"]["countries"]["shown"] = ["Peru", "Chile", "Kenya"]
    trials = build_trial_table(plan_interview(registration))
    assert set(trials.query("question == 'country'")["item"]) == {"Wales", "Peru", "Chile", "Kenya"}


def test_fixed_design_shows_each_control_as_often_as_the_critical_item():
    trials = build_trial_table(plan_interview(build_registration(marked={"months": MONTHS[:9]}), design="fixed"))
    trial_counts = trials[trials["trial_type"] != "buffer"].groupby(["question", "item"]).size()
    assert set(trial_counts) == {20}
    assert trial_counts.groupby("question").size().to_dict() == dict.fromkeys(FACTS, 5) | {"month": 3}
    assert (trials.groupby(["question", "item"])["trial_type"].nunique() == 1).all()


def test_practice_covers_both_session_types_without_the_subjects_items():
    truth_step, lie_step = plan_interview()["practice"]
    truth_responses = {item["text"]: item["expected"] for item in truth_step["items"]}
    lie_responses = {item["text"]: item["expected"] for item in lie_step["items"]}
    assert truth_responses == {"GREEN": "yes", "BLUE": "no", "RED": "no"}
    assert lie_responses == {"DOG": "no", "HORSE": "yes", "SHEEP": "yes"}
