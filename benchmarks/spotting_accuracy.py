"""The accuracy of both spotters on real faces with injected movements, through `spotting_report`."""

from pathlib import Path

import numpy as np
import pandas as pd

import spotting_cohort as cohort
from faceflow.io.table_store import load_tables
from faceflow.simulation.drawn_face import write_video
from faceflow.studies.spotting.matching import label_outcomes
from faceflow.studies.spotting.methods.tuning import SpotterParameters, select_events
from harness import ROOT, run_target
from video_setup import create_argument_parser

VIDEO_SECONDS = 45.0
HIGH_SPEED_VIDEO_SECONDS = 15.0  # above 100 frames a second
UNTUNED_METHOD = "faceflow, no labels"
# The face, the scale of its image, and the frame rate.
VIDEOS = [
    *((face_name, 0.5 if face_name == "beard" else 1, 30) for face_name in cohort.FACES),
    ("man", 0.6, 25),
    ("turned", 1, 200),
]


def write_cohort(directory: Path, data_directory: Path, model_path: Path, keyframe_interval: int) -> pd.DataFrame:
    """Write each of VIDEOS with and without movements, and their events files. Return the sample sheet."""
    rows = []
    for video_index, (face_name, scale, fps) in enumerate(VIDEOS):
        face = cohort.load_face_image(data_directory, model_path, face_name, scale)
        seconds = HIGH_SPEED_VIDEO_SECONDS if fps > 100 else VIDEO_SECONDS
        for condition, movement_names in (("moving", tuple(cohort.MOVEMENTS)), ("still", ())):
            name = f"{face_name}-{face.face_pixels:.0f}px-{fps}fps-{condition}"
            movements = cohort.plan_movements(np.random.default_rng(video_index), seconds, movement_names)
            video_path = directory / f"{name}.mp4"
            if not video_path.exists():
                frames = cohort.render_frames(face, movements, seed=1000 + len(rows), seconds=seconds, fps=fps)
                write_video(video_path, frames, fps, g=str(keyframe_interval))
            movements.to_csv(directory / f"{name}.tsv", sep="\t", index=False)
            rows.append(
                {"subject": face_name, "recording": video_path.name, "events": f"{name}.tsv", "simulated": True}
            )
    return pd.DataFrame(rows)


def load_outcomes(results_directory: Path, features: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Return the outcomes of both spotters, and of `faceflow` without tuning."""
    untuned_events = select_events(SpotterParameters().adjust_candidates(features["candidates"]))
    untuned_outcomes = label_outcomes(untuned_events, features["annotations"], features["recordings"])
    held_out_outcomes = pd.read_csv(results_directory / "predictions.tsv", sep="\t").query("method != 'clock'")
    outcomes = pd.concat([untuned_outcomes.assign(method=UNTUNED_METHOD), held_out_outcomes], ignore_index=True)
    return outcomes.assign(new_face=~outcomes["id"].str.startswith(cohort.TUNING_FACES))


def compute_grouped_f1(outcomes: pd.DataFrame, *group_columns: str) -> pd.DataFrame:
    """Return the counts of each outcome, and F1, for each combination of `group_columns`."""
    counts = pd.crosstab([outcomes[column] for column in group_columns], outcomes["outcome"])
    counts = counts.reindex(columns=["tp", "fp", "fn"]).fillna(0)
    return counts.eval("f1 = 2 * tp / (2 * tp + fp + fn)").round(2)


def print_false_positive_rates(outcomes: pd.DataFrame, recordings: pd.DataFrame) -> None:
    """Print each method's events for each minute of the videos without movements."""
    minutes = recordings["seconds"][recordings["id"].str.endswith("still")].sum() / 60
    false_positives = outcomes[outcomes["id"].str.endswith("still")]
    counts = false_positives.groupby("method").size().reindex(outcomes["method"].unique(), fill_value=0)
    print(f"Events a minute in {minutes:.1f} still minutes:", (counts / minutes).round(2).to_dict())


def print_recall_by_movement(outcomes: pd.DataFrame, recordings: pd.DataFrame, directory: Path) -> None:
    """Print the recall of `faceflow` without tuning, for each of the cohort's movements."""
    tables = [pd.read_csv(directory / f"{name}.tsv", sep="\t").assign(id=name) for name in recordings["id"]]
    movements = pd.concat(tables).astype({"onset": float})
    outcomes = outcomes[outcomes["method"] == UNTUNED_METHOD].dropna(subset="annotated_onset")
    outcomes = outcomes.merge(movements, left_on=["id", "annotated_onset"], right_on=["id", "onset"])
    is_detected = outcomes["outcome"] == "tp"
    print("\nRecall with no labels:", is_detected.groupby(outcomes["movement"]).agg(["mean", "size"]).round(2))


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("--directory", type=Path, default=ROOT / "results" / "benchmark-spotting")
    parser.add_argument("--key-frames", type=int, default=50, help="the videos' keyframe interval, in frames")
    parser.add_argument("--no-paper", action="store_true")
    options = parser.parse_args()
    directory = options.directory.resolve() / str(options.key_frames)
    directory.mkdir(parents=True, exist_ok=True)
    sheet = write_cohort(directory, options.data, options.model, options.key_frames)
    sheet.to_csv(directory / "samples.csv", index=False)
    settings = {"samples": "samples.csv", "run_paper": not options.no_paper, "folds": 3}
    run_target(directory, {"faces": {"model": str(options.model)}, "spotting": settings}, "spotting_report", cores=2)

    results_directory = directory / "results" / "spotting"
    features = load_tables(results_directory / "features.h5")
    outcomes = load_outcomes(results_directory, features)
    for group_columns in (["method"], ["method", "new_face"], ["id", "method"]):
        print(compute_grouped_f1(outcomes, *group_columns), end="\n\n")
    print_false_positive_rates(outcomes, features["recordings"])
    print_recall_by_movement(outcomes, features["recordings"], directory)


if __name__ == "__main__":
    main()
