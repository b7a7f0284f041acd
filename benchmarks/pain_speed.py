"""Time the pain methods and the reference implementation of `paper` on one core, on a cohort of UNBC's size."""

import argparse
import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory

os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ["OMP_NUM_THREADS"] = "1"

import numpy as np
import pandas as pd

from faceflow.config import load_section
from faceflow.evaluation.cross_validation import predict_held_out
from faceflow.evaluation.splits import Folds, split_by_groups
from faceflow.simulation.landmarks import build_landmark_table
from faceflow.studies.pain.config import PainConfig
from faceflow.studies.pain.methods import faceflow, paper
from harness import limit_cores, run_target
from pain_cohort import FRAME_RANGE, SUBJECT_COUNT, build_dataset, draw_unbc_scores, simulate_sequences
from reference import pain_paper

SETTINGS = load_section("pain", PainConfig, {"thresholds_neutral_to_test": []}).model_dump() | {"seed": 0}
REPORT_SETTINGS = ({"run_paper": False}, {"thresholds_neutral_to_test": []}, {})


def predict_with_reference(
    sequences: list[np.ndarray], vas: np.ndarray, subjects: np.ndarray, fold_count: int
) -> np.ndarray:
    """Return the rounded held-out scores of the first `fold_count` subjects' sequences."""
    scores = np.zeros(len(vas))
    for subject in range(fold_count):
        is_test = subjects == subject
        scores[is_test] = pain_paper.predict_scores(sequences, vas, subjects, ~is_test, SETTINGS)
    return np.rint(scores.clip(0, 10))[subjects < fold_count]


def measure_report(
    sequences: list[np.ndarray], vas: np.ndarray, subjects: np.ndarray, settings: dict
) -> tuple[float, float]:
    """Return the seconds and the peak megabytes of `pain_report`, from one file for each sequence."""
    file_names = [f"{index}.csv" for index in range(len(sequences))]
    with TemporaryDirectory() as directory_name:
        project = Path(directory_name)
        for file_name, sequence in zip(file_names, sequences, strict=True):
            build_landmark_table(sequence).to_csv(project / file_name, index=False)
        sheet = pd.DataFrame({"subject": subjects, "recording": file_names, "vas": vas, "simulated": True})
        sheet.to_csv(project / "samples.csv", index=False)
        return run_target(project, {"pain": {"samples": "samples.csv"} | settings}, "pain_report")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--rounds", type=int, default=SUBJECT_COUNT, help="time only this many folds, and no report")
    options = parser.parse_args()
    limit_cores(1)
    rng = np.random.default_rng(options.seed)
    vas, subjects = draw_unbc_scores(rng)
    sequences = simulate_sequences(rng, vas, subjects, FRAME_RANGE)
    dataset = build_dataset(sequences, vas, subjects)
    is_tested = subjects < options.rounds
    all_folds = split_by_groups(subjects)
    folds = Folds(np.where(is_tested, all_folds.test_fold, -1), all_folds.training_mask)

    start = time.perf_counter()
    reference_scores = predict_with_reference(sequences, vas, subjects, options.rounds)
    reference_seconds = time.perf_counter() - start
    reference_mae = np.abs(reference_scores - vas[is_tested]).mean()
    print(f"Simulated data. Reference: {reference_seconds:.1f} s, error {reference_mae:.2f}")

    for method, module in {"paper": paper, "faceflow": faceflow}.items():
        start = time.perf_counter()
        features, fit_model = module.prepare_methods(dataset, SETTINGS).methods[method]
        outputs, _ = predict_held_out(fit_model, dataset.to_labeled_rows(features), folds)
        seconds = time.perf_counter() - start
        scores = outputs[:, 0]
        print(
            f"{method}: {seconds:.1f} s, {reference_seconds / seconds:.1f}x, "
            f"error {np.abs(scores - vas[is_tested]).mean():.2f}, "
            f"{(scores == reference_scores).sum()} predictions equal the reference's"
        )

    if is_tested.all():
        for settings in REPORT_SETTINGS:
            seconds, megabytes = measure_report(sequences, vas, subjects, settings)
            speedup = reference_seconds / seconds
            print(f"pain_report with {settings}: {seconds:.1f} s, {speedup:.1f}x, {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
