"""Measure the CIT on simulated subjects: false positives, and detections and accuracy for each kind of reaction."""

import argparse
import os
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from faceflow.config import load_section
from faceflow.simulation.cit import (
    FIXED_DESIGN,
    NO_NUISANCE,
    REACTION_SIZES,
    InterviewDesign,
    Nuisance,
    simulate_subject,
)
from faceflow.simulation.cit_habituation import HABITUATIONS
from faceflow.studies.cit.answers import assemble_subject
from faceflow.studies.cit.config import CitConfig
from faceflow.studies.cit.cross_validation import cross_validate_group
from faceflow.studies.cit.decision import compute_decision
from faceflow.studies.cit.features.time_series import FeatureLayout
from faceflow.studies.cit.methods import METHOD_GROUP_NAMES, prepare_method_group

SETTINGS = load_section("cit", CitConfig).model_dump()
REACTION_KINDS = ["none", *REACTION_SIZES]
SEED = 2027
NULL_PERMUTATION_COUNT = 199  # for false positives, whose rate does not depend on it


@dataclass(frozen=True)
class Scenario:
    """A design, and the nuisances that its subjects take in turn."""

    design: InterviewDesign
    nuisances: tuple[Nuisance, ...] = (NO_NUISANCE,)


TWENTY_PRESENTATIONS = replace(FIXED_DESIGN, repeats=1, break_seconds=5)
FORTY_PRESENTATIONS = replace(TWENTY_PRESENTATIONS, repeats=2)
HABITUATION_NUISANCES = tuple(Nuisance(habituation=habituation) for habituation in HABITUATIONS.values())
SCENARIOS = {
    "small": Scenario(replace(TWENTY_PRESENTATIONS, questions=("name", "country", "month"))),
    "usual": Scenario(FIXED_DESIGN),
    "unbalanced": Scenario(replace(FORTY_PRESENTATIONS, controls=4, control_pool=4)),
    "habituation": Scenario(replace(FIXED_DESIGN, break_seconds=5), HABITUATION_NUISANCES),
    "shared noise": Scenario(TWENTY_PRESENTATIONS, (Nuisance(shared_fraction=0.8),)),
    "four shared sources": Scenario(TWENTY_PRESENTATIONS, (Nuisance(shared_fraction=0.8, shared_sources=4),)),
}


def compute_p_value(
    scenario_name: str, reaction: dict[str, float], seed: int, permutations: int, subject_index: int
) -> float:
    """Simulate one subject of a scenario and return the p value of their test, or NaN if there is no decision."""
    scenario = SCENARIOS[scenario_name]
    nuisance = scenario.nuisances[subject_index % len(scenario.nuisances)]
    subject_seed = [seed, list(SCENARIOS).index(scenario_name), len(reaction), subject_index]
    subject = assemble_subject({"recording": simulate_subject(subject_seed, reaction, scenario.design, nuisance)})
    features = prepare_method_group("faceflow", subject, SETTINGS["faceflow"]).features
    layout = FeatureLayout(subject.channels, SETTINGS["faceflow"]["window_seconds"])
    return compute_decision(layout, features, subject.answers, permutations, subject_index).p_value


def compute_null_p_values(
    scenario_name: str, subject_count: int, seed: int = SEED, permutations: int = NULL_PERMUTATION_COUNT
) -> np.ndarray:
    """Return the p values, shape (subject_count,), of subjects with no reaction in one of SCENARIOS."""
    return np.array([compute_p_value(scenario_name, {}, seed, permutations, index) for index in range(subject_count)])


def analyze_subject(seed: int, reaction_kind: str, subject_index: int) -> dict[str, float | str]:
    """Return one simulated subject's p value, and their accuracy in percent for every method, protocol and subset."""
    reaction = {} if reaction_kind == "none" else {reaction_kind: REACTION_SIZES[reaction_kind]}
    subject_seed = [seed, REACTION_KINDS.index(reaction_kind), subject_index]
    subject = assemble_subject({"recording": simulate_subject(subject_seed, reaction, FIXED_DESIGN)})
    groups = {
        name: prepare_method_group(name, subject, SETTINGS.get(name, {}) | {"seed": 0}) for name in METHOD_GROUP_NAMES
    }
    layout = FeatureLayout(subject.channels, SETTINGS["faceflow"]["window_seconds"])
    decision = compute_decision(layout, groups["faceflow"].features, subject.answers, SETTINGS["permutations"], 0)
    result: dict[str, float | str] = {"reaction": reaction_kind, "p": decision.p_value}
    for group in groups.values():
        for key, scores in cross_validate_group(subject, group).scores.items():
            _, protocol, subset = key.split()
            is_tested = subject.folds[protocol, subset].test_fold >= 0
            result[key] = 100 * ((scores > 0) == subject.answers.critical[is_tested]).mean()
    return result


def print_detection_rate(label: str, p_values: np.ndarray) -> None:
    """Print how many of the subjects with a decision are detected, at two levels."""
    p_values = p_values[~np.isnan(p_values)]
    for alpha in (0.05, 0.01):
        detected_count = int((p_values <= alpha).sum())
        low, high = binomtest(detected_count, len(p_values)).proportion_ci(method="wilson")
        interval = f"95% interval {low:.1%} to {high:.1%}"
        print(f"{label}: {detected_count} of {len(p_values)} detected at {alpha} ({interval})", flush=True)


def print_false_positives(pool: ProcessPoolExecutor, options: argparse.Namespace) -> None:
    """Test subjects with no reaction in each scenario."""
    for name in SCENARIOS:
        subject_count = options.null_count * (5 if name == "shared noise" else 1)
        p_values = pool.map(
            partial(compute_p_value, name, {}, options.seed, NULL_PERMUTATION_COUNT), range(subject_count)
        )
        print_detection_rate(f"no reaction, {name}", np.array(list(p_values)))


def print_power(pool: ProcessPoolExecutor, options: argparse.Namespace) -> None:
    """Test subjects with the default bump in each scenario with shared noise."""
    for name in ("shared noise", "four shared sources"):
        reaction = {"bump": REACTION_SIZES["bump"]}
        test_subject = partial(compute_p_value, name, reaction, options.seed, SETTINGS["permutations"])
        p_values = np.array(list(pool.map(test_subject, range(5 * options.each_kind))))
        print_detection_rate(f"bump, {name}", p_values)


def print_accuracy(pool: ProcessPoolExecutor, options: argparse.Namespace) -> None:
    """Run every method and the test on the demo's design, for each kind of reaction."""
    subject_counts = {"none": options.unaware} | dict.fromkeys(REACTION_SIZES, options.each_kind)
    results = []
    for reaction_kind, subject_count in subject_counts.items():
        results += pool.map(partial(analyze_subject, options.seed, reaction_kind), range(subject_count))
    by_reaction = pd.DataFrame(results).groupby("reaction", sort=False)
    print("Accuracy in percent: mean and standard error over subjects.")
    print(by_reaction.agg(["mean", "sem"]).drop(columns="p").T.unstack(sort=False).round(1).to_string())
    for kind, p_values in by_reaction["p"]:
        print_detection_rate(str(kind), p_values.to_numpy())


PARTS = {"false_positives": print_false_positives, "power": print_power, "accuracy": print_accuracy}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--seed", type=int, default=SEED)
    parser.add_argument("--null-count", type=int, default=400, help="for each scenario; five times for shared noise")
    parser.add_argument("--unaware", type=int, default=40)
    parser.add_argument("--each-kind", type=int, default=40, help="for accuracy; five times for power")
    parser.add_argument("--cores", type=int)
    options = parser.parse_args()
    print("Simulated data.")
    with ProcessPoolExecutor(options.cores) as pool:
        for part in options.parts:
            PARTS[part](pool, options)


if __name__ == "__main__":
    main()
