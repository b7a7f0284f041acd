"""Measure the pain methods' error on simulated expressions that are added to the landmark motion of real faces."""

import argparse
from collections.abc import Iterator
from typing import NamedTuple

from video_setup import create_argument_parser, run_tracker  # isort: skip  (it limits the threads)

import numpy as np
import pandas as pd

from faceflow.analysis.dataset import ClipDataset
from faceflow.analysis.methods import fit_method_group
from faceflow.config import load_section
from faceflow.geometry import to_complex_points
from faceflow.io.exports import TrackOptions
from faceflow.io.landmarks import LANDMARK_COUNT, LANDMARK_INDICES, MESH_LANDMARK_COUNT
from faceflow.io.tracks import read_track
from faceflow.simulation.landmarks import FRAME_RATE, build_neutral_shape, sample_pain_expression, simulate_episodes
from faceflow.studies.pain.config import PainConfig
from faceflow.studies.pain.methods import baselines, faceflow, paper
from faceflow.studies.pain.splits import assign_folds
from faceflow.tracking.mesh import MeshModel
from pain_cohort import FRAME_RANGE, SUBJECT_COUNT, build_dataset, draw_unbc_scores

SETTINGS = load_section("pain", PainConfig, {"thresholds_neutral_to_test": []}).model_dump() | {"seed": 0}
RIGHT_EYE = slice(36, 42)
LEFT_EYE = slice(42, 48)
INTEROCULAR_PIXELS = 50
NOISE_PIXELS = 0.1


class Scenario(NamedTuple):
    """How the score appears in the simulated faces, and how the methods are evaluated."""

    amplitude: float = 1.0  # of the expression. At 0, each subject has one score, which the face does not show
    is_known_movement: bool = True  # whether the expression consists of the movements of faceflow's fixed filters
    protocol: str = "Leave-One-Subject-Out"
    runs_paper: bool = False


SCENARIOS = {
    "grimace": Scenario(runs_paper=True),
    "half-size grimace": Scenario(amplitude=0.5),
    "unknown movement": Scenario(is_known_movement=False),
    "score of the person": Scenario(amplitude=0, runs_paper=True),
    "score of the person, by sequence": Scenario(amplitude=0, protocol="Leave-One-Sequence-Out"),
}


def load_real_motion(options: argparse.Namespace) -> Iterator[np.ndarray]:
    """Yield complex landmarks, shape (frame_count, 66), of people who talk, smile, act and turn their heads."""
    for name in ("openface1", "openface2", "py-feat"):
        track = read_track(options.data / "exports" / f"{name}.csv", TrackOptions(fps=30, landmarks=True))
        yield to_complex_points(track.drop_untracked().landmarks)
    clip_names = ("single_face.mp4", "test_format_2sec.mp4", "noface_face.mov")
    video_paths = [options.data / "clips" / name for name in clip_names] + sorted(options.data.rglob("*.flv"))
    landmark_indices = LANDMARK_INDICES[MESH_LANDMARK_COUNT]
    for path in video_paths:
        faces, _ = run_tracker(MeshModel(options.model), path)
        yield to_complex_points(np.array([face.measures["landmarks"][landmark_indices] for face in faces if face]))


def sample_expressions(rng: np.random.Generator, is_known_movement: bool) -> list[np.ndarray]:
    """Return each subject's landmark displacements, shape (66, 2): a pain expression, or a smooth random field."""
    neutral_shape = to_complex_points(build_neutral_shape())
    smoothing_kernel = np.exp(-8 * np.abs(neutral_shape[:, None] - neutral_shape) ** 2)
    random_field = smoothing_kernel @ rng.normal(size=(LANDMARK_COUNT, 2))
    random_field *= np.linalg.norm(sample_pain_expression(rng)) / np.linalg.norm(random_field)
    if is_known_movement:
        return [sample_pain_expression(rng) for _ in range(SUBJECT_COUNT)]
    return [random_field * rng.lognormal(0, 0.15) for _ in range(SUBJECT_COUNT)]


def simulate_cohort(real_motions: list[np.ndarray], rng: np.random.Generator, scenario: Scenario) -> ClipDataset:
    """Give each subject one real motion, looped back and forth from a random start. Duration is independent of VAS."""
    vas, subjects = draw_unbc_scores(rng)
    if not scenario.amplitude:
        vas = rng.choice(vas, SUBJECT_COUNT)[subjects]
    expressions = sample_expressions(rng, scenario.is_known_movement)
    sequences = []
    for score, subject in zip(vas, subjects, strict=True):
        motion = real_motions[subject % len(real_motions)]
        time = np.arange(rng.integers(*FRAME_RANGE)) / FRAME_RATE
        loop = np.vstack([motion, motion[::-1]])
        shapes = loop[(rng.integers(len(loop)) + np.arange(len(time))) % len(loop)]
        eye_axes = shapes[:, LEFT_EYE].mean(axis=1) - shapes[:, RIGHT_EYE].mean(axis=1)
        intensity = scenario.amplitude * score / 10 * simulate_episodes(rng, time, rng.integers(1, 3), (1.2, 3))
        shapes = shapes + np.outer(intensity * eye_axes, to_complex_points(expressions[subject]))
        shapes = shapes * INTEROCULAR_PIXELS / np.abs(eye_axes).mean()
        noise = rng.normal(0, NOISE_PIXELS, (len(time), LANDMARK_COUNT, 2))
        sequences.append(np.stack([shapes.real, shapes.imag], axis=2) + noise)
    return build_dataset(sequences, vas, subjects)


def measure_errors(dataset: ClipDataset, protocol: str, runs_paper: bool) -> dict[str, float]:
    """Return each method's mean absolute error on held-out sequences."""
    _, folds = assign_folds(dataset, {"cross_val_protocol": protocol})
    modules = [baselines, faceflow, paper] if runs_paper else [baselines, faceflow]
    errors = {}
    for module in modules:
        fit, _ = fit_method_group(dataset, module.prepare_methods(dataset, SETTINGS), folds)
        for method, outputs in fit["outputs"].items():
            errors[method] = np.abs(outputs[:, 0] - dataset.y).mean()
    return errors


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[2027, 2028, 2029])
    parser.add_argument("--no-paper", action="store_true")
    options = parser.parse_args()
    real_motions = list(load_real_motion(options))
    rows = []
    for seed in options.seeds:
        for name, scenario in SCENARIOS.items():
            dataset = simulate_cohort(real_motions, np.random.default_rng(seed), scenario)
            errors = measure_errors(dataset, scenario.protocol, scenario.runs_paper and not options.no_paper)
            rows.append({"case": name, "seed": seed} | errors)
    table = pd.DataFrame(rows).set_index(["case", "seed"])
    table["fraction_of_median"] = table["faceflow"] / table["median"]
    print("Simulated grimaces. Mean absolute error:")
    print(table.round(2).to_string())
    print(table.groupby("case", sort=False).mean().round(2).to_string())


if __name__ == "__main__":
    main()
