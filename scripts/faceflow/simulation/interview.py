"""Render a drawn subject who sways, blinks and makes planned movements."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from faceflow.geometry import create_roi
from faceflow.simulation.drawn_face import (
    CANVAS_SIZE,
    CLIP_NOISE,
    CLIP_SIZE,
    FPS,
    compute_swaying_roi,
    create_background,
    draw_face,
    paste_face,
    write_subject_videos,
)
from faceflow.simulation.movements import MOVEMENT_VECTORS
from faceflow.simulation.warping import add_sensor_noise, build_displacement_field, warp_image

BLINK_SECONDS = 0.24
MOVEMENT_RADIUS = 9  # pixels of the canvas
TWO_FACE_CLIP_SIZE = (368, 180)


def write_interview_videos(seed: int, plans: dict[str, Any], directory: Path) -> None:
    """Write one subject's videos. `plans` maps each video's name to its arguments of `render_interview_frames`."""
    write_subject_videos(directory, seed, plans, render_interview_frames)


def render_interview_frames(
    appearance_seed: int,
    rng: np.random.Generator,
    seconds: float,
    movements: list[dict[str, Any]],
    interviewer_from: float = np.inf,
    fps: float = FPS,
) -> Iterator[np.ndarray]:
    """Yield RGB frames with the `movements` of `plan_movements`.

    From `interviewer_from` seconds on, an interviewer with a larger face is beside the subject.
    """
    empty_background = create_background(rng, CLIP_SIZE if np.isinf(interviewer_from) else TWO_FACE_CLIP_SIZE)
    interviewer_face = draw_face(appearance_seed=appearance_seed + 1)
    interviewer_background = paste_face(empty_background, interviewer_face, create_roi(280 + 90j, 115))
    fields = [_build_movement_field(movement) for movement in movements]
    blink_onsets = rng.uniform(1.5, 5, int(seconds) + 1).cumsum()
    sway_phases = rng.uniform(0, 2 * np.pi, 3)

    @cache
    def draw_blinking_face(blink: float) -> np.ndarray:
        return draw_face(blink, appearance_seed=appearance_seed)

    for time in np.arange(round(seconds * fps)) / fps:
        blink = sum(_compute_pulse(time, onset, BLINK_SECONDS) for onset in blink_onsets)
        face = draw_blinking_face(round(blink, 1))  # rounded, so that the cache holds few images
        for movement, field in zip(movements, fields, strict=True):
            intensity = _compute_pulse(time, movement["onset"], movement["duration"])
            if intensity:
                face = warp_image(face, field * intensity)
        sway = np.sin(time * np.array([1.6, 1.1, 0.9]) + sway_phases)
        background = interviewer_background if time >= interviewer_from else empty_background
        yield add_sensor_noise(paste_face(background, face, compute_swaying_roi(sway)), rng, CLIP_NOISE)


def _compute_pulse(time: float, onset: float, duration: float) -> float:
    """Return the value at `time` of a Hann pulse, which rises from 0 to 1 and falls back."""
    if not onset < time < onset + duration:
        return 0.0
    return float(np.sin(np.pi * (time - onset) / duration) ** 2)


def _build_movement_field(movement: dict[str, Any]) -> np.ndarray:
    """Return the displacement of the canvas at the apex of `movement`, shape (CANVAS_SIZE, CANVAS_SIZE, 2)."""
    offset, direction = MOVEMENT_VECTORS[movement["pull"]]
    fields = []
    for side in movement["sides"]:
        centre = CANVAS_SIZE / 2 + np.array([side * offset.real, offset.imag])
        shift = movement["pixels"] * np.array([side * direction.real, direction.imag])
        fields.append(build_displacement_field((CANVAS_SIZE, CANVAS_SIZE), [centre], shift, MOVEMENT_RADIUS))
    return np.sum(fields, axis=0)
