"""Time the CIT workflow beside the reference implementation of `paper`, on one core and the same simulated subjects."""

import argparse
import os
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import pandas as pd

from faceflow.config import load_section
from faceflow.simulation.cit_demo import format_export_csv, simulate_demo_subject
from faceflow.studies.cit.answers import assemble_subject
from faceflow.studies.cit.config import CitConfig
from faceflow.studies.cit.cross_validation import cross_validate_group
from faceflow.studies.cit.methods import prepare_method_group
from faceflow.studies.cit.methods.paper import draw_penalties
from harness import limit_cores, run_target
from reference import cit_paper

PAPER_SETTINGS = load_section("cit", CitConfig).paper.model_dump() | {"seed": 0}
LARGE_COHORT_FACTOR = 10


def compare_implementations(subject_id: str, seed: int) -> dict[str, float]:
    """Time the features, levels and all question folds of one subject in both implementations, from memory."""
    track, events = simulate_demo_subject(subject_id, seed)
    subject = assemble_subject({subject_id: (track, events)})
    subject = replace(subject, folds={("question_out", "all"): subject.folds["question_out", "all"]})

    start_time = time.perf_counter()
    group = prepare_method_group("paper", subject, PAPER_SETTINGS)
    (fast_scores,) = cross_validate_group(subject, group).scores.values()
    fast_seconds = time.perf_counter() - start_time

    start_time = time.perf_counter()
    recording = pd.DataFrame(track.values.astype(float), track.time, track.channels)
    answers = events.loc[subject.answers.row]
    penalties = draw_penalties(PAPER_SETTINGS)
    reference_scores = cit_paper.compute_held_out_scores(recording, answers, PAPER_SETTINGS, penalties).to_numpy()
    return {
        "reference_seconds": time.perf_counter() - start_time,
        "fast_seconds": fast_seconds,
        "reference_accuracy": np.mean((reference_scores > 0) == subject.answers.critical),
        "fast_accuracy": np.mean((fast_scores > 0) == subject.answers.critical),
        "same_prediction": np.mean((reference_scores > 0) == (fast_scores > 0)),
    }


def run_report(directory: Path, subject_ids: list[str], seed: int) -> tuple[float, float]:
    """Run `cit_report` on a sample sheet of these subjects' files. Return its seconds and peak megabytes."""
    lines = ["subject,recording,events,simulated\n"]
    for subject_id in subject_ids:
        track, events = simulate_demo_subject(subject_id, seed)
        (directory / f"{subject_id}.csv").write_text(format_export_csv(track))
        events.to_csv(directory / f"{subject_id}.tsv", sep="\t", index=False)
        lines.append(f"{subject_id},{subject_id}.csv,{subject_id}.tsv,true\n")
    (directory / "samples.csv").write_text("".join(lines))
    return run_target(directory, {"cit": {"samples": "samples.csv"}}, "cit_report")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--subjects", type=int, default=9)
    parser.add_argument("--no-reference", action="store_true", help="skip the reference, which takes most of an hour")
    options = parser.parse_args()
    limit_cores(1)
    subject_ids = [f"knows-{number}" for number in range(1, LARGE_COHORT_FACTOR * options.subjects + 1)]

    reference_seconds = np.nan
    if not options.no_reference:
        rows = [compare_implementations(subject_id, options.seed) for subject_id in subject_ids[: options.subjects]]
        comparison = pd.DataFrame(rows)
        comparison["speed_up"] = comparison["reference_seconds"] / comparison["fast_seconds"]
        reference_seconds = comparison["reference_seconds"].mean()
        print("Simulated data.", comparison.round(3).to_string(), comparison.mean().round(3).to_string(), sep="\n")
    for subject_count in (options.subjects, len(subject_ids)):
        with TemporaryDirectory() as directory:
            seconds, megabytes = run_report(Path(directory), subject_ids[:subject_count], options.seed)
        speed_up = reference_seconds * subject_count / seconds
        print(
            f"cit_report, {subject_count} subjects: {seconds:.1f} s, {speed_up:.0f}x the reference, "
            f"largest process {megabytes:.0f} MB"
        )


if __name__ == "__main__":
    main()
