"""Simulate the landmarks of subjects in pain. Shapes have the 66 points of `io.landmarks`, in interocular distances."""

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from faceflow.io.landmarks import COORDINATE_NAMES, LANDMARK_COUNT

FRAME_RATE = 30
# The movements of a pain expression, with their mean weights.
PAIN_MOVEMENT_WEIGHTS = {"brow_lower": 1, "lid_tighten": 1, "nose_wrinkle": 1, "lip_stretch": 0.6, "jaw_drop": 0.4}
IMAGE_CENTRE = (160, 100)  # pixels

_BROWS = slice(17, 27)
_CHIN = slice(3, 14)
_UPPER_LIDS = [37, 38, 43, 44]
_LOWER_LIDS = [40, 41, 46, 47]
_NOSE_WINGS = [31, 32, 34, 35]
_UPPER_LIP = [49, 50, 51, 52, 53, 60, 61, 62]
_LOWER_LIP = [55, 56, 57, 58, 59, 63, 64, 65]
_MOUTH_CORNERS = [48, 54]
_MOUTH_IMAGE_LEFT = [48, 49, 59]
_MOUTH_IMAGE_RIGHT = [53, 54, 55]


def build_neutral_shape() -> np.ndarray:
    """Return a neutral face, shape (66, 3), with x to the image's right, y down and z towards the camera."""
    jaw_angles = np.linspace(0, np.pi, 17)
    arch = np.sin(np.linspace(0.5, 2.7, 5))
    jaw = np.column_stack([-1.1 * np.cos(jaw_angles), 0.1 + 1.75 * np.sin(jaw_angles), -0.9 + 0.9 * np.sin(jaw_angles)])
    brow = np.column_stack([np.linspace(-0.88, -0.2, 5), -0.2 - 0.16 * arch, np.linspace(-0.1, 0.15, 5)])
    mirrored_brow = brow[::-1] * (-1, 1, 1)
    nose_bridge = np.column_stack([np.zeros(4), np.linspace(0, 0.55, 4), np.linspace(0.15, 0.5, 4)])
    nostrils = np.column_stack([np.linspace(-0.24, 0.24, 5), 0.68 + 0.07 * arch, 0.15 + 0.15 * arch])
    eyes = [_build_ellipse(x, 0, 0.22, 0.08, 6) for x in (-0.5, 0.5)]
    outer_lips = _build_ellipse(0, 1.15, 0.42, 0.16, 12)
    inner_lips = np.delete(_build_ellipse(0, 1.15, 0.24, 0.02, 8), [0, 4], axis=0)  # without the corners
    return np.vstack([jaw, brow, mirrored_brow, nose_bridge, nostrils, *eyes, outer_lips, inner_lips])


def _build_ellipse(x: float, y: float, half_width: float, half_height: float, point_count: int) -> np.ndarray:
    """Return points clockwise from the leftmost, shape (point_count, 3). The depth is proportional to `y`."""
    angles = np.linspace(0, 2 * np.pi, point_count, endpoint=False)
    depths = np.full(point_count, 0.12 * y)
    return np.column_stack([x - half_width * np.cos(angles), y - half_height * np.sin(angles), depths])


def build_displacements() -> dict[str, np.ndarray]:
    """Return each movement's displacement at full intensity, shape (66, 2)."""
    displacements = {name: np.zeros((LANDMARK_COUNT, 2)) for name in (*PAIN_MOVEMENT_WEIGHTS, "blink", "smile")}
    brow_weights = np.linspace(0.4, 1, 5)[:, None]  # from the outer end to the inner end
    displacements["brow_lower"][_BROWS] = np.vstack([brow_weights * (0.04, 0.1), brow_weights[::-1] * (-0.04, 0.1)])
    displacements["lid_tighten"][_UPPER_LIDS, 1] = 0.06
    displacements["lid_tighten"][_LOWER_LIDS, 1] = -0.04
    displacements["nose_wrinkle"][_NOSE_WINGS + _UPPER_LIP, 1] = -0.07
    displacements["lip_stretch"][_MOUTH_IMAGE_LEFT, 0] = -0.06
    displacements["lip_stretch"][_MOUTH_IMAGE_RIGHT, 0] = 0.06
    displacements["jaw_drop"][_LOWER_LIP, 1] = 0.12
    displacements["jaw_drop"][_CHIN, 1] = 0.12 * np.sin(np.linspace(0.3, np.pi - 0.3, 11))
    displacements["blink"][_UPPER_LIDS, 1] = 0.12
    displacements["smile"][_MOUTH_CORNERS] = [(-0.1, -0.08), (0.1, -0.08)]
    displacements["smile"][_LOWER_LIDS, 1] = -0.02
    return displacements


def sample_pain_expression(rng: np.random.Generator) -> np.ndarray:
    """Return one subject's displacement at a VAS of 10, shape (66, 2). Subjects differ in mixture and in intensity."""
    weights = rng.uniform(0.5, 1.5, len(PAIN_MOVEMENT_WEIGHTS)) * list(PAIN_MOVEMENT_WEIGHTS.values())
    expressiveness = rng.lognormal(0, 0.15)
    displacements = build_displacements()
    return np.tensordot(weights * expressiveness, [displacements[name] for name in PAIN_MOVEMENT_WEIGHTS], 1)


def simulate_episodes(
    rng: np.random.Generator, time: np.ndarray, count: int, duration_range: tuple[float, float]
) -> np.ndarray:
    """Return an intensity from 0 to 1 at each `time`: `count` smooth pulses with durations in `duration_range`."""
    durations = np.minimum(rng.uniform(*duration_range, count), 0.7 * time[-1])
    onsets = rng.uniform(0, time[-1] - durations)
    phases = (time[:, None] - onsets) / durations
    pulses = np.sin(np.pi * phases.clip(0, 1)) ** 2
    return pulses.max(axis=1, initial=0)


def simulate_sequence(subject_seed: int, rng: np.random.Generator, vas: float, frame_count: int) -> np.ndarray:
    """Return landmarks in pixels, shape (frame_count, 66, 2), of a subject whose pain is `vas`, from 0 to 10.

    `subject_seed` determines the face and its pain expression. Every subject turns their head, blinks and talks, and
    some smile.
    """
    subject_rng = np.random.default_rng(subject_seed)
    time = np.arange(frame_count) / FRAME_RATE
    displacements = build_displacements()
    proportions = subject_rng.normal(1, 0.05, 3)
    neutral_shape = build_neutral_shape() * proportions + subject_rng.normal(0, 0.02, (LANDMARK_COUNT, 3))

    pain_intensity = max(0, vas + rng.normal(0, 0.5)) / 10
    pain = pain_intensity * simulate_episodes(rng, time, int(rng.integers(1, 3)), (1.2, 3))
    blinks = simulate_episodes(rng, time, rng.poisson(time[-1] / 3), (0.2, 0.35))
    speech = simulate_episodes(rng, time, rng.poisson(1), (1, 3)) * np.sin(9 * time) ** 2
    smiles = simulate_episodes(rng, time, rng.poisson(0.3), (1, 3))
    movements = [
        (pain, sample_pain_expression(subject_rng)),
        (blinks, displacements["blink"]),
        (speech, displacements["jaw_drop"]),
        (smiles, displacements["smile"]),
    ]
    shapes = np.tile(neutral_shape, (frame_count, 1, 1))
    shapes[..., :2] += sum(intensity[:, None, None] * displacement for intensity, displacement in movements)

    head_motion = gaussian_filter1d(rng.normal(size=(frame_count, 5)), 20, axis=0) * 8
    rotations = Rotation.from_rotvec(head_motion[:, :3] * (0.04, 0.06, 0.03)).as_matrix()
    translations = 0.1 * head_motion[:, None, 3:]
    projected_shapes = (shapes @ rotations)[..., :2] + translations
    # A tracker's error is correlated in time.
    tracking_error = gaussian_filter1d(rng.normal(0, 0.3, (frame_count, LANDMARK_COUNT, 2)), 2, axis=0)
    interocular_pixels = subject_rng.uniform(45, 60)
    return interocular_pixels * projected_shapes + IMAGE_CENTRE + tracking_error


def build_landmark_table(shapes: np.ndarray) -> pd.DataFrame:
    """Return `shapes`, shape (frame_count, 66, 2), as a generic export with a `time` column."""
    table = pd.DataFrame(shapes.reshape(len(shapes), -1).round(2), columns=COORDINATE_NAMES)
    table.insert(0, "time", (np.arange(len(shapes)) / FRAME_RATE).round(4))
    return table
