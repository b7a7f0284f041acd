"""Time the emotion study against its reference implementations on one core, and measure its accuracy on RAVDESS."""

import argparse
import time
from itertools import pairwise, product
from pathlib import Path
from tempfile import TemporaryDirectory

from video_setup import create_argument_parser  # isort: skip  (it limits the threads)

import cv2
import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, cross_val_score

from distinct_videos import write_shifted_video
from faceflow.flow.methods import create_farneback_estimator
from faceflow.studies.emotion.features.histograms import HEIGHT, WIDTH, compute_flow_histogram
from harness import limit_cores, run_target
from real_frames import read_rgb_frames
from reference import emotion as reference

ACTOR_COUNT = 100  # each has a shifted copy of the six real clips
FIRST_ACTOR_ID = 1001  # as in CREMA-D's file names
TIMED_COPY_COUNT = 2
TABLE_ROW_COUNT = 7442  # the size of CREMA-D
TABLE_SUBJECT_COUNT = 91
RAVDESS_TABLE = "emotion/ravdess_action_units.csv"
RAVDESS_SEEDS = (0, 2027, 2028, 2029, 2030)


def measure_reference_pipeline(clip_paths: list[Path]) -> float:
    """Return the seconds for all actors. Every copy of a clip costs the same, so only TIMED_COPY_COUNT are timed."""
    start = time.perf_counter()
    x = np.array([reference.compute_clip_features(path) for path in clip_paths * TIMED_COPY_COUNT])
    feature_seconds = (time.perf_counter() - start) * ACTOR_COUNT / TIMED_COPY_COUNT
    subjects, y = np.divmod(np.arange(ACTOR_COUNT * len(clip_paths)), len(clip_paths))
    start = time.perf_counter()
    cross_val_score(reference.create_svm(), x[y], y, groups=subjects, cv=GroupKFold(5))
    return feature_seconds + time.perf_counter() - start


def measure_videos(options: argparse.Namespace, directory: Path) -> None:
    """Print the time from videos to the report, with and without the paper's method."""
    clip_paths = sorted(options.data.rglob("*.flv"))
    for actor_index, clip_path in product(range(ACTOR_COUNT), clip_paths):
        output_path = directory / f"{FIRST_ACTOR_ID + actor_index}{clip_path.stem[4:]}.mp4"
        write_shifted_video(clip_path, output_path, actor_index)
    reference_seconds = measure_reference_pipeline(clip_paths)
    print(f"{ACTOR_COUNT * len(clip_paths)} clips. The reference paper pipeline: {reference_seconds:.0f} s")
    for run_paper in (False, True):
        config = {
            "emotion": {"samples": str(directory), "layout": "crema-d", "run_paper": run_paper},
            "faces": {"model": str(options.model)},
        }
        with TemporaryDirectory() as project:
            seconds, megabytes = run_target(Path(project), config, "emotion_report")
        speedup = reference_seconds / seconds
        print(f"emotion_report, run_paper {run_paper}: {seconds:.1f} s, {speedup:.1f}x, {megabytes:.0f} MB")


def measure_histograms(options: argparse.Namespace, directory: Path) -> None:
    """Print the time of the histograms as a fraction of the time of their flow."""
    frames = read_rgb_frames(options.data / "clips" / "single_face.mp4")
    crops = [cv2.resize(frame[..., 1], (WIDTH, HEIGHT)) for frame in frames]
    estimate_flow = create_farneback_estimator()
    flow_seconds = 0.0
    histogram_seconds = 0.0
    for previous_crop, crop in pairwise(crops):
        flow_start = time.perf_counter()
        flow = estimate_flow(previous_crop, crop)
        histogram_start = time.perf_counter()
        compute_flow_histogram(flow)
        histogram_seconds += time.perf_counter() - histogram_start
        flow_seconds += histogram_start - flow_start
    print(f"Histograms take {histogram_seconds / flow_seconds:.1%} of the time of their flow")


def measure_large_table(options: argparse.Namespace, directory: Path) -> None:
    """Print the time for a simulated feature table: RAVDESS's rows, with noise for each row and for each subject."""
    rng = np.random.default_rng(2027)
    table = pd.read_csv(options.data / RAVDESS_TABLE).sample(TABLE_ROW_COUNT, replace=True, random_state=rng)
    subjects = np.arange(TABLE_ROW_COUNT) % TABLE_SUBJECT_COUNT
    x = table.iloc[:, 2:].to_numpy()
    row_factors = rng.lognormal(0, 0.3, x.shape)
    subject_factors = rng.lognormal(0, 0.3, (TABLE_SUBJECT_COUNT, x.shape[1]))
    x = x * row_factors * subject_factors[subjects]
    y = table["label"].to_numpy()
    table.iloc[:, 2:] = x
    table.assign(subject=subjects, simulated=True).to_csv(directory / "table.csv", index=False)

    start = time.perf_counter()
    for training_indices, test_indices in GroupKFold(5).split(x, y, subjects):
        search = reference.search_svm(x[training_indices], y[training_indices], subjects[training_indices])
        search.predict(x[test_indices])
    reference_seconds = time.perf_counter() - start
    seconds, megabytes = run_target(directory, {"emotion": {"features": "table.csv"}}, "emotion_report")
    print(
        f"{TABLE_ROW_COUNT:,} rows. Reference nested search: {reference_seconds:.0f} s; "
        f"emotion_report: {seconds:.0f} s, {megabytes:.0f} MB"
    )


def measure_ravdess_accuracy(options: argparse.Namespace, directory: Path) -> None:
    """Print each method's accuracy for each of RAVDESS_SEEDS, which assign the subjects to different folds."""
    accuracies = {}
    for seed in RAVDESS_SEEDS:
        project = directory / str(seed)
        config = {"seed": seed, "emotion": {"features": str(options.data / RAVDESS_TABLE)}}
        seconds, _ = run_target(project, config, "emotion_report")
        metrics = pd.read_csv(project / "results/emotion/metrics.tsv", sep="\t")
        accuracies[seed] = 100 * metrics[metrics["metric"] == "accuracy"].set_index("method")["value"]
    table = pd.DataFrame(accuracies)
    print(table.assign(mean=table.mean(axis=1)).round(1).to_string(), f"{seconds:.0f} s a run")


def main() -> None:
    parts = {
        "videos": measure_videos,
        "histograms": measure_histograms,
        "table": measure_large_table,
        "ravdess": measure_ravdess_accuracy,
    }
    parser = create_argument_parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    options = parser.parse_args()
    limit_cores(1)
    for part in options.parts:
        with TemporaryDirectory() as directory:
            parts[part](options, Path(directory))


if __name__ == "__main__":
    main()
