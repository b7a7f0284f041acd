"""Create manipulated copies of a face video. Each manipulation imitates one artifact of face swaps."""

from collections.abc import Iterable, Iterator, Sequence

import cv2
import numpy as np

from faceflow.geometry import Roi, compute_crop_transform
from faceflow.simulation.drawn_face import CLIP_NOISE, CLIP_SIZE, FPS, compute_swaying_roi, draw_face, paste_face
from faceflow.simulation.warping import add_sensor_noise

POSITION_JITTER = "unsteady paste"
COLOUR_FLICKER = "colour flicker"
MOUTH_LAG = "lagging mouth"
FACE_BLUR = "blurred face"
MANIPULATIONS = (POSITION_JITTER, COLOUR_FLICKER, MOUTH_LAG, FACE_BLUR)

FACE_WIDTH_FRACTION = 0.8  # of the side of the face's ROI
JITTER_STANDARD_DEVIATION = 0.005  # in face widths
FLICKER_STANDARD_DEVIATION = 0.015  # of each colour channel's gain
LAG_FRAMES = 3
BLUR_SIGMA = 0.012  # in face widths
# The centre, half width and half height, in the unit square of the ROI.
_INNER_FACE_ELLIPSE = (0.06j, 0.33, 0.38)
_MOUTH_ELLIPSE = (0.28j, 0.24, 0.15)
_MASK_SIZE = 64  # pixels


def apply_manipulation(
    manipulation: str, frames: Sequence[np.ndarray], rois: Sequence[Roi], rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Yield the RGB `frames` with a part of the face in each of `rois` altered by `manipulation` and blended back."""
    ellipse = _MOUTH_ELLIPSE if manipulation == MOUTH_LAG else _INNER_FACE_ELLIPSE
    mask = _build_feathered_mask(*ellipse)
    for frame_index, (frame, roi) in enumerate(zip(frames, rois, strict=True)):
        face_width = FACE_WIDTH_FRACTION * abs(roi[1])
        frame_size = frame.shape[1::-1]
        mask_to_frame = compute_crop_transform(roi, mask.shape)
        if manipulation == POSITION_JITTER:
            translation = np.column_stack([np.eye(2), rng.normal(0, JITTER_STANDARD_DEVIATION * face_width, 2)])
            altered_frame = cv2.warpAffine(frame, translation, frame_size, flags=cv2.INTER_CUBIC)
        elif manipulation == COLOUR_FLICKER:
            altered_frame = cv2.transform(frame, np.diag(rng.normal(1, FLICKER_STANDARD_DEVIATION, 3)))
        elif manipulation == MOUTH_LAG:
            source_index = max(0, frame_index - LAG_FRAMES)
            alignment = mask_to_frame @ np.linalg.inv(compute_crop_transform(rois[source_index], mask.shape))
            altered_frame = cv2.warpAffine(frames[source_index], alignment[:2], frame_size, flags=cv2.INTER_CUBIC)
        else:
            altered_frame = cv2.GaussianBlur(frame, (0, 0), BLUR_SIGMA * face_width)
        opacity = cv2.warpAffine(mask, mask_to_frame[:2], frame_size)
        yield cv2.blendLinear(altered_frame, frame, opacity, 1 - opacity)


def render_talking_frames(
    appearance_seed: int, rng: np.random.Generator, manipulation: str, seconds: float = 2
) -> Iterator[np.ndarray]:
    """Return RGB frames of a drawn subject who sways and talks. An empty `manipulation` gives the real video."""
    background_texture = rng.uniform(120, 190, 3) + rng.normal(0, 12, (18, 24, 1))
    background = cv2.resize(background_texture, CLIP_SIZE).astype(np.uint8)
    angular_frequencies = np.array([2.1, 1.3, 9, 1.6, 1.1, 0.9])
    phases = rng.uniform(0, 2 * np.pi, 6)
    frames = []
    rois = []
    for time in np.arange(round(seconds * FPS)) / FPS:
        blink, brows, jaw, *sway = np.sin(time * angular_frequencies + phases)
        face = draw_face(max(blink, 0) ** 60, max(brows, 0) ** 12, 0, (jaw + 1) / 2, appearance_seed)
        roi = compute_swaying_roi(sway)
        rois.append(roi)
        frames.append(paste_face(background, face, roi))
    clean_frames: Iterable[np.ndarray] = apply_manipulation(manipulation, frames, rois, rng) if manipulation else frames
    return (add_sensor_noise(frame, rng, CLIP_NOISE) for frame in clean_frames)


def _build_feathered_mask(centre: complex, half_width: float, half_height: float) -> np.ndarray:
    """Return the opacity of an ellipse with a soft edge, shape (_MASK_SIZE, _MASK_SIZE)."""
    y, x = (np.indices((_MASK_SIZE, _MASK_SIZE)) + 0.5) / _MASK_SIZE - 0.5
    radius = np.hypot((x - centre.real) / half_width, (y - centre.imag) / half_height)
    return ((1.1 - radius) / 0.25).clip(0, 1).astype(np.float32)
