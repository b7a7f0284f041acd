"""Render drawn subjects who act an emotion."""

from collections.abc import Iterator

import numpy as np

from faceflow.simulation.drawn_face import CLIP_SIZE, FPS, compute_swaying_roi, create_background, draw_face, paste_face

# The blink, brows, smile and jaw of `draw_face` at the apex. A negative value is the opposite movement.
EXPRESSIONS = {
    "angry": (0.1, -0.8, -0.1, 0.1),
    "disgust": (0.5, -0.4, -0.5, 0.3),
    "fearful": (-0.3, 0.6, -0.4, 0.4),
    "happy": (0.2, 0.1, 0.9, 0.2),
    "sad": (0.3, 0.3, -0.7, 0.0),
    "surprised": (-0.3, 0.9, 0.0, 0.8),
}
MIN_MOVEMENTS = (-0.5, -1, -1, 0)
RISE_SECONDS = 0.4  # from the onset to the apex


def render_emotion_frames(appearance_seed: int, rng: np.random.Generator, emotion: str) -> Iterator[np.ndarray]:
    """Yield about a second of RGB frames, from a neutral face to the apex of `emotion`.

    `appearance_seed` also determines the intensity and the bias that all of a subject's expressions share.
    """
    subject_rng = np.random.default_rng(appearance_seed)
    background = create_background(subject_rng, CLIP_SIZE)
    intensity = subject_rng.uniform(0.6, 1.1)
    subject_bias = subject_rng.normal(0, 0.15, 4)
    clip_noise = rng.normal(0, 0.15, 4)
    apex = (intensity * np.array(EXPRESSIONS[emotion]) + subject_bias + clip_noise).clip(MIN_MOVEMENTS, 1)
    onset = rng.uniform(0.1, 0.3)
    sway_phases = rng.uniform(0, 2 * np.pi, 3)
    frame_count = rng.integers(22, 32)
    for time in np.arange(frame_count) / FPS:
        rise_fraction = np.clip((time - onset) / RISE_SECONDS, 0, 1)
        blink, brows, smile, jaw = apex * np.sin(np.pi / 2 * rise_fraction) ** 2
        sway = np.sin(time * np.array([2.0, 1.4, 1.1]) + sway_phases)
        face = draw_face(blink, brows, smile, jaw, appearance_seed)
        yield paste_face(background, face, compute_swaying_roi(sway, max_shift_x=5))
