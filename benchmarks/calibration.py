"""Measure the false-positive rate and interval coverage of every study's primary metric, on simulated cohorts."""

import argparse
import os
import zlib
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from functools import partial

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import pandas as pd

from calibration_cohorts import (
    Check,
    check_ados,
    check_cit_cohort,
    check_deepfake,
    check_emotion,
    check_pain,
    check_spotting,
)
from faceflow.statistics.intervals import ALPHA


def get_group_counts(first_size: int, second_size: int, row_count: int) -> list[tuple[int, int]]:
    """Return each subject's rows of two labels, for two groups in which every subject has a single label."""
    return [(row_count, 0)] * first_size + [(0, row_count)] * second_size


UNEQUAL_CLIPS = [(12, 3, 1)] * 4 + [(4, 2, 2)] * 4 + [(2, 1, 0)] * 4
# A scenario's name is part of its seed.
SCENARIOS: dict[str, Callable[[np.random.Generator], dict[str, Check]]] = {
    "CIT, 2 people": partial(check_cit_cohort, answer_counts=[200] * 2),
    "CIT, 4 people": partial(check_cit_cohort, answer_counts=[200] * 4),
    "CIT, 18 people": partial(check_cit_cohort, answer_counts=[200] * 18),
    "CIT, 12 people with 24 to 400 answers": partial(check_cit_cohort, answer_counts=[24] * 3 + [400] * 9),
    "Spotting, 3 people": partial(check_spotting, event_counts=[10] * 3),
    "Spotting, 20 people": partial(check_spotting, event_counts=[10] * 20),
    "Spotting, 12 people with 2 to 60 events": partial(check_spotting, event_counts=[2] * 6 + [10] * 4 + [60] * 2),
    "ADOS, 5 + 5": partial(check_ados, group_sizes=(5, 5)),
    "ADOS, 20 + 20": partial(check_ados, group_sizes=(20, 20)),
    "ADOS, 30 + 10": partial(check_ados, group_sizes=(30, 10)),
    "ADOS, 40 + 8": partial(check_ados, group_sizes=(40, 8)),
    "Deepfake, 6 people": partial(check_deepfake, video_counts=[(3, 3)] * 6),
    "Deepfake, 12 people": partial(check_deepfake, video_counts=[(4, 4)] * 12),
    "Deepfake, 12 people with 1 real video and 2 to 10 fakes": partial(
        check_deepfake, video_counts=[(1, 2)] * 8 + [(1, 10)] * 4
    ),
    "Deepfake, 12 real + 6 fake people": partial(check_deepfake, video_counts=get_group_counts(12, 6, 3)),
    "Emotion, 2 people with 3 labels each": partial(check_emotion, clip_counts=[(4, 4, 4)] * 2),
    "Emotion, 5 people with 3 labels each": partial(check_emotion, clip_counts=[(4, 4, 4)] * 5),
    "Emotion, 16 people with 3 labels each": partial(check_emotion, clip_counts=[(3, 3, 3)] * 16),
    "Emotion, 12 people with unequal labels": partial(check_emotion, clip_counts=UNEQUAL_CLIPS),
    "Emotion, 4 + 4 people": partial(check_emotion, clip_counts=get_group_counts(4, 4, 5)),
    "Emotion, 10 + 10 people": partial(check_emotion, clip_counts=get_group_counts(10, 10, 5)),
    "Emotion, 16 + 4 people": partial(check_emotion, clip_counts=get_group_counts(16, 4, 5)),
    "Pain, 5 people": partial(check_pain, sequence_counts=[5] * 5, subject_variance=0.5),
    "Pain, 10 people": partial(check_pain, sequence_counts=[5] * 10, subject_variance=0.5),
    "Pain, 8 people with 2 to 12 sequences": partial(
        check_pain, sequence_counts=[2] * 6 + [12] * 2, subject_variance=0.5
    ),
    "Pain, 8 people with one score each": partial(check_pain, sequence_counts=[2] * 8, subject_variance=1),
    "With an effect: ADOS, 30 + 10": partial(check_ados, group_sizes=(30, 10), effect=1.2),
    "With an effect: emotion, 8 people with 3 labels each": partial(
        check_emotion, clip_counts=[(3, 3, 3)] * 8, effect=2
    ),
}


def run_cohort(scenario: str, seed: int, index: int) -> list[dict[str, float | str]]:
    """Simulate and analyze one cohort, with a generator that depends on `seed`, `scenario` and `index`."""
    checks = SCENARIOS[scenario](np.random.default_rng([seed, zlib.crc32(scenario.encode()), index]))
    return [{"metric": name} | asdict(check) for name, check in checks.items()]


def measure_scenario(scenario: str, cohort_count: int, seed: int, map_function: Callable = map) -> pd.DataFrame:
    """Return each metric's mean, mean interval width, and rates of significance, coverage and having an interval."""
    cohorts = map_function(partial(run_cohort, scenario, seed), range(cohort_count))
    checks = pd.DataFrame([check for cohort in cohorts for check in cohort])
    has_interval = checks["ci_low"].notna()
    is_covered = checks["true_value"].between(checks["ci_low"] - 1e-9, checks["ci_high"] + 1e-9)
    fractions = {
        "mean": checks["value"],
        "significant": (checks["p_value"] <= ALPHA).astype(float).where(checks["p_value"].notna()),
        "coverage": is_covered.astype(float).where(has_interval),
        "with_interval": has_interval,
        "width": checks["ci_high"] - checks["ci_low"],
    }
    return pd.DataFrame(fractions).groupby(checks["metric"], sort=False).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", default=[""], help="prefixes of the scenarios' names")
    parser.add_argument("--cohorts", type=int, default=400)
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--cores", type=int)
    options = parser.parse_args()
    print(f"Simulated data, {options.cohorts} cohorts each.")
    print("Cohort | Figure | Mean | p <= 0.05 | Coverage | With an interval | Mean width")
    scenarios = [name for name in SCENARIOS if name.startswith(tuple(options.scenarios))]
    with ProcessPoolExecutor(options.cores) as pool:
        for scenario in scenarios:
            for row in measure_scenario(scenario, options.cohorts, options.seed, pool.map).itertuples():
                fractions = " | ".join(f"{value:.1%}" for value in (row.significant, row.coverage, row.with_interval))
                print(f"{scenario} | {row.Index} | {row.mean:z.3f} | {fractions} | {row.width:.2f}", flush=True)


if __name__ == "__main__":
    main()
