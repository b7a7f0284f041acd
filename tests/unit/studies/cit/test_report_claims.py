"""The report claims only what the design and the tests support."""

import re

import numpy as np
import pandas as pd
import pytest

from faceflow.report.page import render_page
from faceflow.report.tables import write_table
from faceflow.studies.cit.group_metrics import compute_group_metrics
from faceflow.studies.cit.report import build_page
from faceflow.studies.cit.results import CitResults
from faceflow.studies.cit.scoring import METRIC_NAMES, PRIMARY_SPLIT, SPLIT_COLUMNS
from support.interviews import CIT_DEFAULTS


def write_results(directory, subject_count=8, group_p_value=0.004, interval=(0.6, 0.8), **decision_columns):
    """Write the tables of a cohort in which faceflow leads the paper's method."""
    decisions = {
        "subject": [f"s{index}" for index in range(subject_count)],
        "p_value": 0.5,
        "detected": False,
        "knowledgeable": np.nan,
        "effect_size": 0.5,
        "answers": 200,
        "critical_share": 0.5,
        "repetition": 1.0,
        "confounded": False,
        "min_p_value": 1e-4,
    }
    metrics = {
        "method": "faceflow",
        "protocol": "question_out",
        "subset": "all",
        "metric": ["accuracy", "auc", "effect_size", "gain_over_paper"],
        "value": 0.7,
        "ci_low": interval[0],
        "ci_high": interval[1],
        "p_value": [group_p_value, group_p_value, group_p_value, 0.01],
        "n": 200 * subject_count,
        "people": subject_count,
    }
    reactions = {"subject": decisions["subject"], "kind": "level", "channel": "jawOpen", "time": 0.5, "difference": 1.0}
    tables = {
        "decisions": pd.DataFrame(decisions | decision_columns),
        "metrics": pd.DataFrame(metrics),
        "people": pd.DataFrame({"subject": decisions["subject"]}),
        "reactions": pd.DataFrame(reactions),
        "raters": pd.DataFrame(columns=["subject", "rater", "method"]),
        "ratings": pd.DataFrame(columns=["subject", "rater"]),
        "left_out": pd.DataFrame(columns=["subject", "what", "why"]),
    }
    for name, table in tables.items():
        write_table(directory / f"{name}.tsv", table, True)
    return CitResults(directory)


def render_report(results):
    return render_page(build_page(results, CIT_DEFAULTS | {"seed": 0}, True))


@pytest.mark.parametrize(("group_p_value", "is_above_chance"), [(0.004, True), (0.07, False)])
def test_comparisons_and_reactions_need_a_method_above_chance(tmp_path, group_p_value, is_above_chance):
    results = write_results(tmp_path, group_p_value=group_p_value)
    assert ("faceflow less paper" in render_report(results)) == is_above_chance
    assert (results.get_reacting_group(0.05) is not None) == is_above_chance


@pytest.mark.parametrize("confounded_count", [8, 3])
def test_accuracy_in_a_confounded_design_is_no_evidence(tmp_path, confounded_count):
    confounded = np.arange(8) < confounded_count
    results = write_results(tmp_path, confounded=confounded, p_value=np.where(confounded, np.nan, 0.5))
    report = render_report(results)
    assert "70.0% accuracy, where chance is 50%. That is no evidence of recognition" in report
    assert "above the 50%" not in report
    assert results.get_reacting_group(0.05) is None


@pytest.mark.parametrize(
    ("subject_count", "group_p_value", "expected"),
    [
        (1, np.nan, "no interval where it rests on one person"),
        (3, 0.125, "smallest attainable p is 0.12, which exceeds 0.05"),
    ],
)
def test_small_cohort_states_its_limits(tmp_path, subject_count, group_p_value, expected):
    report = render_report(write_results(tmp_path, subject_count, group_p_value, (np.nan, np.nan)))
    assert expected in report
    assert not re.search(r"\bnan\b", report)


def test_subjects_whose_test_cannot_reach_alpha_are_named(tmp_path):
    report = render_report(write_results(tmp_path, 2, min_p_value=[1e-4, 0.0625]))
    assert "smallest attainable p of s1 is at least 0.062, which exceeds 0.05" in report


def test_detection_without_item_names_states_its_condition(tmp_path):
    report = render_report(write_results(tmp_path, 2, p_value=0.001, detected=True, repetition=[1.0, np.nan]))
    assert "The logs of s1 do not name the items" in report


@pytest.mark.parametrize(("confounded_count", "expected_p_value"), [(0, 1 / 256), (2, 1 / 64), (8, np.nan)])
def test_group_p_value_ignores_confounded_subjects(confounded_count, expected_p_value):
    subjects = pd.DataFrame({"subject": list("abcdefgh"), "knowledgeable": None, "n": 200})
    scores = dict.fromkeys(METRIC_NAMES, np.linspace(0.6, 0.7, 8))
    by_subject = subjects.assign(**dict(zip(SPLIT_COLUMNS, PRIMARY_SPLIT, strict=True)), question="", **scores)
    decisions = subjects.assign(confounded=np.arange(8) < confounded_count, p_value=np.nan, detected=False)
    search_ranks = pd.DataFrame(columns=["subject", "critical", "rank", "items"])
    metrics = compute_group_metrics(by_subject, by_subject[:0], decisions, search_ranks, seed=0).set_index("metric")
    assert metrics.loc["accuracy", "value"] == pytest.approx(0.65)
    assert metrics.loc["accuracy", "p_value"] == pytest.approx(expected_p_value, nan_ok=True)
