"""Compute the cues of the `faceflow` detector: inconsistencies between the inner face and the rest of the head.

Most cues compare two regions of the same frames, so that the camera, the lighting and the codec cancel. Most are
logarithms, and each is larger in a fake. Motion is a complex number, in face heights for each step between frames.
"""

import cv2
import numpy as np

from faceflow.geometry import to_complex_points
from faceflow.studies.deepfake.crop_layout import CROP_MARGIN, CROP_PIXELS, GRID_SIZE
from faceflow.studies.deepfake.regions import (
    BACKGROUND,
    CELL_POSITIONS,
    HEAD,
    INNER_FACE,
    JAW,
    LEFT_HALF,
    LOWER_LIP,
    MOUTH,
    OUTLINE,
    RIGID_FACE,
    SEAM,
)

# For each artifact, its cues and their weights before training. Feature files and saved models store the cues' names.
ARTIFACT_CUE_WEIGHTS = {
    "slip": {
        "slip against everything": 1.0,
        "slip against the outline": 0.2,
        "slip against the surroundings": 0.1,
        "roughness of the slip": 0.4,
        "slip, over the outline's own": 0.2,
        "shaking, over the outline's": 0.4,
    },
    "flicker": {
        "flicker of brightness": 0.4,
        "flicker of colour": 1.0,
        "flicker of brightness, over the face's own": 0.0,
        "flicker of colour, over the face's own": 0.0,
    },
    "blur": {"blur, against the outline": 1.0, "blur": 0.5},
    "grain": {
        "stillness of the grain": 0.0,
        "unrest of the grain": 0.0,
        "unsmooth flow in the face": 1.0,
        "unsmooth flow at the seam": 1.0,
    },
    "mouth": {"slip of the mouth": 0.4, "lag of the mouth behind the head": 1.0, "lag of the lips behind the jaw": 1.0},
}
CUE_NAMES = [name for cue_weights in ARTIFACT_CUE_WEIGHTS.values() for name in cue_weights]
LAG_FRAMES = (2, 3, 4)
TEXTURE_FRAME_COUNT = 8  # evenly spaced frames of a window, from which its texture is estimated
# Noise floors, which keep the logarithms and ratios finite for a static and noiseless video.
MOTION_FLOOR = 1e-4  # face heights
COLOR_CHANGE_FLOOR = 3e-4  # relative to the brightness
BRIGHTNESS_FLOOR = 8  # gray levels
GRAIN_ENERGY_FLOOR = 0.02  # squared gray levels


def compute_cues(
    crops: np.ndarray, colors: np.ndarray, rois: np.ndarray, flow: np.ndarray, step_lengths: np.ndarray
) -> list[float]:
    """Return the cues of one window of consecutive frames, in the order of CUE_NAMES.

    `crops` has shape (frame_count, 128, 128), `colors` (frame_count, 32, 32, 3) and `rois` (frame_count, 4), as in the
    crops file. `flow` has shape (frame_count - 1, 32, 32, 2), and `step_lengths` is each step's duration in any unit.
    """
    sampled_crops = crops[:: len(crops) // TEXTURE_FRAME_COUNT].astype(np.float32)
    fine_energy, coarse_energy = _compute_band_energies(sampled_crops)
    # Flow is reliable only where there is texture.
    weights = np.minimum(coarse_energy, np.quantile(coarse_energy, 0.7)) + 1e-3

    # Where steps differ in duration, as when 50 fps is subsampled to 30, uniform motion would look like jitter.
    step_scales = (step_lengths.mean() / step_lengths).astype(np.float32)
    cell_motion = _convert_flow(flow) * step_scales[:, None]
    centers, axes = _split_rois(rois)
    crop_motion = np.diff(centers) * CROP_MARGIN / axes[1:] * step_scales
    return [
        *_compute_slip_cues(cell_motion, crop_motion, weights),
        *_compute_flicker_cues(crops, colors),
        *_compute_blur_cues(fine_energy, coarse_energy),
        *_compute_grain_cues(crops),
        *_compute_flow_roughness_cues(cell_motion, weights),
        *_compute_mouth_cues(cell_motion, crop_motion, weights),
    ]


def compute_head_motion(rois: np.ndarray, flow: np.ndarray) -> np.ndarray:
    """Return the mean distance that the head's cells move in the frame, in face heights, shape (step_count,)."""
    centers, axes = _split_rois(rois)
    crop_motion = (np.diff(centers)[:, None] * CROP_MARGIN + np.diff(axes)[:, None] * CELL_POSITIONS) / axes[1:, None]
    return np.abs(_convert_flow(flow) + crop_motion)[:, HEAD].mean(axis=1)


def _split_rois(rois: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the centers and the axes of `rois` as complex numbers in pixels, each of shape (frame_count,)."""
    centers, axes = rois.astype(float).view(complex).T
    return centers, axes


def _convert_flow(flow: np.ndarray) -> np.ndarray:
    """Return each cell's flow as a complex number in face heights, shape (step_count, cell_count)."""
    return to_complex_points(flow.astype(np.float32)).reshape(len(flow), -1) * (CROP_MARGIN / CROP_PIXELS)


def _compute_slip_cues(cell_motion: np.ndarray, crop_motion: np.ndarray, weights: np.ndarray) -> list[float]:
    """Measure the jitter of the inner face relative to its outline, to the background and to the frame."""
    face_motion = _extrapolate_face_motion(cell_motion, weights, RIGID_FACE)
    outline_motion = _extrapolate_face_motion(cell_motion, weights, OUTLINE)
    outline_slip = face_motion - outline_motion
    background_slip = face_motion - _extrapolate_face_motion(cell_motion, weights, BACKGROUND)
    left_outline_motion = _average_cells(cell_motion, weights * (OUTLINE & LEFT_HALF))
    right_outline_motion = _average_cells(cell_motion, weights * (OUTLINE & ~LEFT_HALF))

    outline_jitter = _compute_log_jitter(outline_slip)
    background_jitter = _compute_log_jitter(background_slip)
    frame_jitter = _compute_log_jitter(face_motion + crop_motion)
    slip_roughnesses = [
        _compute_log_jitter(slip) - _compute_log_amplitude(slip[1:] + slip[:-1])
        for slip in (outline_slip, background_slip)
    ]
    return [
        # A handheld camera, hair or a textureless wall raises one or two of these. A slipping face raises all three.
        min(outline_jitter, background_jitter, frame_jitter),
        outline_jitter,
        background_jitter,
        min(slip_roughnesses),
        outline_jitter - _compute_log_jitter(left_outline_motion - right_outline_motion),
        frame_jitter - _compute_log_jitter(outline_motion + crop_motion),
    ]


def _extrapolate_face_motion(cell_motion: np.ndarray, weights: np.ndarray, region: np.ndarray) -> np.ndarray:
    """Fit a similarity transform to each step's flow in `region`, and evaluate it at the centroid of RIGID_FACE."""
    region_weights = weights * region / (weights @ region)
    region_centroid = region_weights @ CELL_POSITIONS
    offsets = CELL_POSITIONS - region_centroid
    face_offset = (weights * RIGID_FACE) @ CELL_POSITIONS / (weights @ RIGID_FACE) - region_centroid
    offset_variance = region_weights @ np.abs(offsets) ** 2
    return cell_motion @ (region_weights * (1 + face_offset * offsets.conj() / offset_variance))


def _compute_flicker_cues(crops: np.ndarray, colors: np.ndarray) -> list[float]:
    """Measure the flicker of the inner face against its surroundings, also relative to that between its halves."""
    frame_count = len(crops)
    stacked_crops = crops.reshape(-1, CROP_PIXELS)
    brightness = cv2.resize(stacked_crops, (GRID_SIZE, GRID_SIZE * frame_count), interpolation=cv2.INTER_AREA)
    brightness = brightness.reshape(frame_count, -1)
    red, green, blue = colors.reshape(frame_count, -1, 3).T.astype(np.float32)
    chroma = (red - green + 1j * (blue - green)).T
    outer_flicker = _compute_relative_flicker(brightness, chroma, RIGID_FACE, OUTLINE | BACKGROUND)
    inner_flicker = _compute_relative_flicker(brightness, chroma, RIGID_FACE & LEFT_HALF, RIGID_FACE & ~LEFT_HALF)
    return [*outer_flicker, *(outer_flicker - inner_flicker)]


def _compute_relative_flicker(
    brightness: np.ndarray, chroma: np.ndarray, region: np.ndarray, reference_region: np.ndarray
) -> np.ndarray:
    """Return the log amplitude of the second differences of two contrasts between the regions: brightness and color."""
    region_weights = region.astype(float)
    reference_weights = reference_region.astype(float)
    region_brightness = _average_cells(brightness, region_weights) + BRIGHTNESS_FLOOR
    reference_brightness = _average_cells(brightness, reference_weights) + BRIGHTNESS_FLOOR
    region_color = _average_cells(chroma, region_weights) / region_brightness
    reference_color = _average_cells(chroma, reference_weights) / reference_brightness
    contrasts = (np.log(region_brightness / reference_brightness), region_color - reference_color)
    return np.array([_compute_log_amplitude(np.diff(contrast, 2), COLOR_CHANGE_FLOOR) for contrast in contrasts])


def _compute_blur_cues(fine_energy: np.ndarray, coarse_energy: np.ndarray) -> list[float]:
    """Measure the inner face's lack of fine detail, relative to the outline and absolutely."""
    face_sharpness, outline_sharpness = (
        np.log((fine_energy @ region + 1) / (coarse_energy @ region + 1)) / 2 for region in (INNER_FACE, OUTLINE)
    )
    return [outline_sharpness - face_sharpness, -face_sharpness]


def _compute_grain_cues(crops: np.ndarray) -> list[float]:
    """Measure the temporal noise of the inner face relative to the outline. Too little is a cue, and so is too much."""
    stride = len(crops) // TEXTURE_FRAME_COUNT
    differences = crops[1::stride][:TEXTURE_FRAME_COUNT].astype(np.float32) - crops[::stride][:TEXTURE_FRAME_COUNT]
    grain_energy, _ = _compute_band_energies(differences)
    face_energy = np.median(grain_energy[RIGID_FACE]) + GRAIN_ENERGY_FLOOR
    outline_energy = np.median(grain_energy[OUTLINE]) + GRAIN_ENERGY_FLOOR
    log_ratio = np.log(face_energy / outline_energy) / 2
    return [-log_ratio, log_ratio]


def _compute_flow_roughness_cues(cell_motion: np.ndarray, weights: np.ndarray) -> list[float]:
    """Measure the spatial Laplacian of the acceleration in the inner face and at the seam, against the background."""
    acceleration = np.diff(cell_motion, axis=0).reshape(-1, GRID_SIZE, GRID_SIZE)
    neighbor_sum = sum(np.roll(acceleration, shift, axis) for shift in (2, -2) for axis in (1, 2))
    roughness = np.abs(4 * acceleration - neighbor_sum).mean(axis=0).ravel()
    face_roughness, seam_roughness, background_roughness = (
        np.log(_average_cells(roughness, weights * region) + MOTION_FLOOR) for region in (RIGID_FACE, SEAM, BACKGROUND)
    )
    return [face_roughness - background_roughness, seam_roughness - background_roughness]


def _compute_mouth_cues(cell_motion: np.ndarray, crop_motion: np.ndarray, weights: np.ndarray) -> list[float]:
    """Measure the mouth's horizontal jitter, its lag behind the head, and the lower lip's lag behind the jaw."""
    face_motion = _average_cells(cell_motion, weights * RIGID_FACE)
    mouth_motion, lip_motion, jaw_motion = (
        _average_cells(cell_motion, weights * region) - face_motion for region in (MOUTH, LOWER_LIP, JAW)
    )
    head_motion = face_motion + crop_motion
    mouth_lags = []
    lip_lags = []
    for lag in LAG_FRAMES:
        mouth_lags.append(_correlate_motion(mouth_motion[lag:], head_motion[:-lag] - head_motion[lag:]))
        lip_after_jaw = _correlate_motion(lip_motion.imag[lag:], jaw_motion.imag[:-lag])
        lip_before_jaw = _correlate_motion(lip_motion.imag[:-lag], jaw_motion.imag[lag:])
        lip_lags.append(lip_after_jaw - lip_before_jaw)
    mouth_jitter = _compute_log_jitter(mouth_motion.real) - _compute_log_jitter(jaw_motion.real)
    return [mouth_jitter, 2 * max(mouth_lags), 2 * float(np.mean(lip_lags))]


def _compute_band_energies(images: np.ndarray) -> list[np.ndarray]:
    """Return each cell's mean energy in the finest spatial band, and in a band three times as coarse."""
    stacked_images = images.reshape(-1, CROP_PIXELS)
    fine_blur = cv2.GaussianBlur(stacked_images, (0, 0), 0.8)
    coarse_blur = cv2.GaussianBlur(stacked_images, (0, 0), 2.4)
    cell_energies = []
    for band in (stacked_images - fine_blur, fine_blur - coarse_blur):
        pixel_energy = np.square(band).reshape(images.shape).mean(axis=0)
        cell_energies.append(cv2.resize(pixel_energy, (GRID_SIZE, GRID_SIZE), interpolation=cv2.INTER_AREA).ravel())
    return cell_energies


def _average_cells(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the weighted mean of `values` over the last axis, which has the cells."""
    return values @ weights / weights.sum()


def _compute_log_amplitude(values: np.ndarray, floor: float = MOTION_FLOOR) -> float:
    """Return the logarithm of the upper quartile of `abs(values)`, plus `floor`.

    A cut or a blink does not move that quartile, and a codec preserves only the larger changes.
    """
    return float(np.log(np.quantile(np.abs(values), 0.75) + floor))


def _compute_log_jitter(motion: np.ndarray) -> float:
    """Return the log amplitude of the acceleration. Inertia keeps that of a real head small."""
    return _compute_log_amplitude(np.diff(motion))


def _correlate_motion(first: np.ndarray, second: np.ndarray) -> float:
    """Return the correlation of two real or complex series, shrunk towards 0 where either is nearly constant."""
    first = first - first.mean()
    second = second - second.mean()
    variances = [np.mean(np.abs(series) ** 2) + (5 * MOTION_FLOOR) ** 2 for series in (first, second)]
    return float(np.mean(first * second.conj()).real / np.sqrt(np.prod(variances)))
