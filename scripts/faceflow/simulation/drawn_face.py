"""Render and encode videos of a drawn face, which is shaded so that the Haar cascade detects it."""

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np

from faceflow.geometry import Roi, compute_crop_transform, create_roi
from faceflow.storage import write_atomically

FPS = 25  # of every simulated video
CANVAS_SIZE = 256  # pixels; the face fills the central half
CLIP_SIZE = (240, 180)  # the width and height of the demo cohorts' clips
CLIP_NOISE = 1.5  # the standard deviation of their sensor noise, in gray levels
_CLIP_FACE_SIZE = 100  # pixels
_SUBPIXEL_BITS = 4  # OpenCV draws at fixed-point coordinates
_DEFAULT_ENCODER_OPTIONS = {"preset": "veryfast", "threads": "1", "g": "50"}


def draw_face(
    blink: float = 0, brows: float = 0, smile: float = 0, jaw: float = 0, appearance_seed: int = 0
) -> np.ndarray:
    """Return an RGBA image of a face, shape (CANVAS_SIZE, CANVAS_SIZE, 4).

    Each movement ranges from 0 to 1. `appearance_seed` determines the colours and the freckles.
    """
    rng = np.random.default_rng(appearance_seed)
    skin = np.array([225, 185, 160]) * rng.uniform(0.7, 1)
    hair = rng.uniform(20, 70, 3)
    shirt = rng.uniform(30, 220, 3)
    canvas = np.zeros((CANVAS_SIZE, CANVAS_SIZE, 4), np.uint8)

    def draw_ellipse(x: float, y: float, half_width: float, half_height: float, colour: np.ndarray) -> None:
        """Fill an opaque ellipse at `x`, `y` pixels from the centre of the canvas."""
        scale = 2**_SUBPIXEL_BITS
        centre = round((CANVAS_SIZE / 2 + x) * scale), round((CANVAS_SIZE / 2 + y) * scale)
        axes = round(half_width * scale), round(half_height * scale)
        rgba = [*np.clip(colour, 0, 255).tolist(), 255]
        cv2.ellipse(canvas, centre, axes, 0, 0, 360, rgba, cv2.FILLED, cv2.LINE_AA, _SUBPIXEL_BITS)

    draw_ellipse(0, 125, 100, 40, shirt)
    draw_ellipse(0, 70, 26, 30, skin * 0.75)  # neck
    draw_ellipse(0, -22, 62, 66, hair)
    draw_ellipse(0, 2 + 3 * jaw, 54, 70 + 3 * jaw, skin * 0.9)  # head
    draw_ellipse(0, -42, 36, 18, skin)  # forehead
    for side in (-1, 1):
        draw_ellipse(side * 28, 14 - 4 * smile, 17, 14, skin * 1.05)  # cheek
        draw_ellipse(side * 24, -14, 18, 11, skin * 0.6)  # eye socket
    draw_ellipse(0, 0, 6, 22, skin * 1.1)  # nose
    draw_ellipse(0, 22, 13, 5, skin * 0.6)  # its shadow
    canvas[..., :3] = cv2.GaussianBlur(canvas[..., :3], (0, 0), 3)

    for x, y in rng.normal(0, (22, 26), (40, 2)).clip(-42, 42):
        draw_ellipse(x, y, 1, 1, skin * 0.75)  # freckle
    for side in (-1, 1):
        draw_ellipse(side * 25, -29 - 7 * brows, 15, 3, hair)  # brow
        draw_ellipse(side * 24, -13, 11, 5 - 4.5 * blink, skin * 0.95)  # eye
        draw_ellipse(side * 24, -13, 5.5 + 5 * blink, 5 - 4.2 * blink, hair * 0.6)  # iris
        draw_ellipse(side * 7, 21, 3, 2, skin * 0.3)  # nostril
    for lip_position in np.linspace(-1, 1, 15):
        x = lip_position * (18 + 6 * smile)
        y = 42 + 4 * jaw - 8 * smile * lip_position**2
        thickness = 1.5 + (3 + 7 * jaw) * (1 - lip_position**2)
        draw_ellipse(x, y, 3, thickness, skin * (0.55, 0.3, 0.3))
    return cv2.GaussianBlur(canvas, (0, 0), 0.8)


def paste_face(background: np.ndarray, face: np.ndarray, roi: Roi) -> np.ndarray:
    """Return the RGB `background` with the central half of the RGBA canvas `face` blended in at `roi`."""
    canvas_roi = roi * (1, 2)
    transform = compute_crop_transform(canvas_roi, (CANVAS_SIZE, CANVAS_SIZE))[:2] - [(0, 0, 0.5)]
    height, width = background.shape[:2]
    warped_face = cv2.warpAffine(face, transform, (width, height))
    opacity = warped_face[..., 3].astype(np.float32) / 255
    return cv2.blendLinear(np.ascontiguousarray(warped_face[..., :3]), background, opacity, 1 - opacity)


def create_background(rng: np.random.Generator, size: tuple[int, int]) -> np.ndarray:
    """Return an RGB image of one random, pale colour. `size` is its width and height."""
    width, height = size
    return np.full((height, width, 3), rng.uniform(120, 190, 3), np.uint8)


def compute_swaying_roi(sway: Sequence[float] | np.ndarray, max_shift_x: float = 6) -> Roi:
    """Return the face's ROI in a clip of CLIP_SIZE. `sway` is its shift in x and y and its roll, each from -1 to 1."""
    centre = complex(*CLIP_SIZE) / 2 + complex(max_shift_x * sway[0], 2 * sway[1])
    return create_roi(centre, _CLIP_FACE_SIZE * np.exp(0.04j * sway[2]))


def render_idle_frames(
    seed: int, seconds: float, fps: int = FPS, size: tuple[int, int] = (480, 270)
) -> Iterator[np.ndarray]:
    """Yield RGB frames of a subject who sways, blinks, talks, smiles and raises their brows."""
    rng = np.random.default_rng(seed)
    background = create_background(rng, size)
    height = size[1]
    angular_frequencies = np.array([2.1, 1.3, 0.9, 1.7, 0.8, 0.6, 1.1])
    phases = rng.uniform(0, 2 * np.pi, 7)
    pulse_exponents = np.array([60, 12, 4, 1])  # a higher exponent gives a shorter movement
    for time in np.arange(round(seconds * fps)) / fps:
        waves = np.sin(time * angular_frequencies + phases)
        blink, brows, smile, speech = np.maximum(waves[:4], 0) ** pulse_exponents
        sway_x, sway_y, roll = waves[4:]
        face = draw_face(blink, brows, smile, speech * np.sin(9 * time) ** 2, seed)
        centre = complex(*size) / 2 + complex(0.1 * sway_x, 0.02 * sway_y) * height
        yield paste_face(background, face, create_roi(centre, 0.45 * height * np.exp(0.05j * roll)))


def write_video(path: Path, frames: Iterable[np.ndarray], fps: int = FPS, **encoder_options: str) -> None:
    """Encode RGB `frames` as H.264. `encoder_options` are FFmpeg's options for libx264."""
    with write_atomically(path) as partial_path, av.open(partial_path, "w") as container:
        stream = container.add_stream("libx264", Fraction(fps), _DEFAULT_ENCODER_OPTIONS | encoder_options)
        for frame_index, frame in enumerate(frames):
            if frame_index == 0:
                stream.codec_context.height, stream.codec_context.width = frame.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        container.mux(stream.encode(None))


def write_subject_videos(
    directory: Path,
    seed: int,
    plans: dict[str, Any],
    render_frames: Callable[..., Iterable[np.ndarray]],
    **encoder_options: str,
) -> None:
    """Write `<name>.mp4` into `directory` for each entry of `plans`, at FPS.

    The frames are `render_frames(appearance_seed, rng, **plan)`. The subject's appearance follows from `seed` and the
    name of `directory`, and each video's generator from `seed` and the video's name.
    """
    appearance_seed = zlib.crc32(f"{seed} {directory.name}".encode())
    with write_atomically(directory) as partial_directory:
        for name, plan in plans.items():
            rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
            frames = render_frames(appearance_seed, rng, **plan)
            write_video(partial_directory / f"{name}.mp4", frames, FPS, **encoder_options)
