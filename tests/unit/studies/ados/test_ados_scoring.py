"""The comparison of groups, from simulated events."""

import numpy as np
import pandas as pd
import pytest

from faceflow import storage
from faceflow.studies.ados.scoring import compute_result_tables
from faceflow.studies.ados.splits import assign_participant_folds
from faceflow.studies.ados.summaries import summarize_participants
from faceflow.studies.spotting.constants import REGIONS
from faceflow.studies.spotting.feature_store import build_exclusion_table


def simulate_features(seed, relative_rate_increase):
    """Return features.h5's tables for 30 subjects, each with two scenes and an individual event rate.

    The odd subjects are in the group `asd`, whose rate is increased. Subject 0 has no event.
    """
    rng = np.random.default_rng(seed)
    subjects = np.arange(30)
    is_positive = subjects % 2 == 1
    scenes = pd.DataFrame({"subject": subjects.repeat(2).astype(str), "scene": ["5", "6"] * 30})
    scenes["group"] = np.where(is_positive, "asd", "td").repeat(2)
    scenes["duration"] = rng.uniform(50, 70, 60)
    scenes["seen"] = scenes["duration"] * rng.uniform(0.8, 1, 60)
    expected_counts = rng.uniform(8, 14, 30) * np.where(is_positive, 1 + relative_rate_increase, 1)
    expected_counts[0] = 0
    event_counts = rng.poisson(expected_counts).repeat(2)
    events = scenes.loc[scenes.index.repeat(event_counts), ["subject", "scene"]].assign(kind="micro")
    events[["duration", "size", "asymmetry"]] = rng.uniform(0.1, 0.5, (len(events), 3))
    return {
        "scenes": scenes,
        "events": events.assign(region=rng.choice(REGIONS, len(events))),
        "participants": assign_participant_folds(scenes, 10, 0),
        "groups": ["td", "asd"],
        "left_out": build_exclusion_table([]),
    }


def select_participants(features, subjects):
    scenes = features["scenes"][features["scenes"]["subject"].isin(subjects)]
    events = features["events"][features["events"]["subject"].isin(subjects)]
    return features | {"scenes": scenes, "events": events, "participants": assign_participant_folds(scenes, 10, 0)}


def compute_tables(features, permutation_count, fit_paths=()):
    tables, _ = compute_result_tables(features, list(fit_paths), {"seed": 0, "permutations": permutation_count})
    return tables


def test_rate_difference_is_detected_and_participant_without_events_is_scored():
    tables = compute_tables(simulate_features(0, 1.5), permutation_count=99)
    metrics = tables["metrics"].query("subset == 'all' and metric == 'accuracy'").set_index("method")
    assert metrics.at["faceflow", "value"] > 0.8
    assert list(metrics.index[metrics["p_value"] <= 0.01]) == ["faceflow"]
    assert (metrics["n"] == 30).all()
    assert tables["predictions"].query("subject == '0'")["events"].tolist() == [0] * 12
    effects = tables["effects"].query("subset == 'all'").set_index("measure")
    assert effects.at["rate", "ci_low"] > 0
    assert effects.at["size", "ci_low"] < 0 < effects.at["size", "ci_high"]


def test_every_method_is_at_chance_under_null_hypothesis(tmp_path):
    """The `paper` features identify each subject perfectly, so any leakage between folds would raise the AUC."""
    fit_path = tmp_path / "fit.h5"
    metric_tables = []
    for seed in range(6):
        features = simulate_features(seed, 0)
        subject_indices = summarize_participants(features)["subject"].astype(int)
        rng = np.random.default_rng(seed)
        values = rng.normal(size=(30, 1, 50))[subject_indices] + rng.normal(0, 0.1, (len(subject_indices), 4, 50))
        storage.save_tree(fit_path, {"values": values})
        metric_tables.append(compute_tables(features, permutation_count=1, fit_paths=[fit_path] * 10)["metrics"])
    aucs = pd.concat(metric_tables).query("subset == 'all' and metric == 'auc'")
    mean_aucs = aucs.groupby("method")["value"].mean()
    assert len(mean_aucs) == 5
    assert mean_aucs.between(0.35, 0.62).all(), mean_aucs


def test_perfectly_separated_groups_of_five_are_significant():
    features = select_participants(simulate_features(0, 8), np.arange(1, 11).astype(str))
    metrics = compute_tables(features, permutation_count=199)["metrics"]
    estimate = metrics.query("subset == 'all' and metric == 'balanced_accuracy' and method == 'faceflow'").iloc[0]
    assert estimate["value"] == 1
    assert 2 / 252 <= estimate["p_value"] < 0.05


def test_majority_baseline_predicts_larger_group_of_sample():
    features = select_participants(simulate_features(0, 0), ["1", "3", "5", "2", "4"])
    metrics = compute_tables(features, permutation_count=19)["metrics"]
    majority = metrics.query("subset == 'all' and method == 'majority'").set_index("metric")["value"]
    assert list(majority[["accuracy", "balanced_accuracy", "auc"]]) == pytest.approx([0.6, 0.5, 0.5])
