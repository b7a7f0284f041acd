"""The `faceflow` spotter. It detects pulses: displacements of part of the face that return to their origin.

Each sample is compared with the samples one half-width before and after it, at several half-widths. Displacements
and amplitudes are in face heights.
"""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import convolve1d, maximum_filter1d, uniform_filter1d

from faceflow.studies.spotting.constants import REGIONS
from faceflow.studies.spotting.features.motion import SAMPLE_RATE_HZ, Motion
from faceflow.studies.spotting.features.sites import (
    HAAR_BOX_POSITIONS,
    IS_ABOVE_LID,
    IS_BELOW_LID,
    IS_LID,
    SITE_REGIONS,
    SITE_SIDES,
)

# From the apex to either end of a pulse, in samples: 0.1 to 2 s.
HALF_WIDTHS = np.rint(SAMPLE_RATE_HZ * np.array([0.1, 0.175, 0.25, 0.4, 0.65, 1.0, 1.5, 2.0])).astype(int)
SMOOTHING_KERNEL = (0.25, 0.5, 0.25)

# A site's threshold is a multiple of its noise, clipped to the two limits.
NOISE_QUANTILE = 0.35
NOISE_MULTIPLIER = 4.5
MIN_THRESHOLD = 0.0015
MAX_THRESHOLD = 0.012
# Flow errors accumulate, so beyond the reference half-width the limits grow with this power of the half-width.
REFERENCE_HALF_WIDTH = HALF_WIDTHS[2]
THRESHOLD_GROWTH_EXPONENT = 0.5

MIN_CANDIDATE_SCORE = 0.6  # a score of 1 is at the threshold; weaker candidates are kept for tuning
MAX_OVERLAP_FRACTION = 0.3  # of a candidate's samples that stronger candidates may cover

# The fraction of a nod or turn that remains in the displacements, because no face matches the rigid model.
HEAD_RESIDUAL_FRACTION = 0.05
# The fraction of a blink that optical flow spreads to each site. It decays with the distance to the nearer lid.
_LID_DISTANCES = np.linalg.norm(HAAR_BOX_POSITIONS[:, None, :2] - HAAR_BOX_POSITIONS[IS_LID, :2], axis=2).min(axis=1)
BLINK_LEAKAGE = (1.1 * np.exp(-((_LID_DISTANCES / 0.2) ** 2))).astype(np.float32)


class Candidate(NamedTuple):
    """A pulse that is an event if its score reaches the threshold. Times are in seconds."""

    onset: float
    apex: float
    duration: float
    score: float  # 1 at the threshold
    region_index: int  # in REGIONS
    amplitude: float  # the largest displacement of a site
    asymmetry: float  # from -1, entirely on the subject's right, to 1


class _Extent(NamedTuple):
    """A pulse's start, apex and end, as sample indices. The start and end are fractional."""

    start: float
    apex: int
    end: float


def find_candidates(motion: Motion) -> tuple[list[Candidate], np.ndarray]:
    """Return the candidates in `motion` by descending score, and each sample's score, shape (samples,)."""
    xy_displacements = motion.displacements.view(np.float32)
    displacements = convolve1d(xy_displacements, SMOOTHING_KERNEL, axis=0, mode="nearest").view(np.complex64)
    # Shape (half-widths, samples, sites). A sample's score is the mean of its two highest site scores.
    site_scores = np.array([_score_sites(displacements, motion.head_motion, width) for width in HALF_WIDTHS])
    scores = np.sort(site_scores, axis=2)[..., -2:].mean(axis=2)

    candidates = []
    is_covered = np.zeros(len(displacements), bool)
    for width_index, peak_index in _find_peaks(scores):
        if is_covered[peak_index]:
            continue
        peak_site_scores = site_scores[width_index, peak_index]
        extent = _estimate_extent(displacements, peak_index, HALF_WIDTHS[width_index], peak_site_scores)
        if extent is None:
            continue
        samples = slice(max(0, round(extent.start)), round(extent.end) + 1)
        if is_covered[samples].mean() > MAX_OVERLAP_FRACTION:
            continue
        is_covered[samples] = True

        baseline = (displacements[round(extent.start)] + displacements[round(extent.end)]) / 2
        apex_displacement = motion.subtract_head_motion(extent.apex, displacements[extent.apex] - baseline)
        amplitudes = np.where((peak_site_scores > 0) & ~IS_LID, np.abs(apex_displacement), 0)
        candidates.append(
            Candidate(
                onset=motion.times[0] + extent.start / SAMPLE_RATE_HZ,
                apex=motion.times[extent.apex],
                duration=(extent.end - extent.start) / SAMPLE_RATE_HZ,
                score=scores[width_index, peak_index],
                region_index=_find_dominant_region(amplitudes),
                amplitude=float(amplitudes.max()),
                asymmetry=_compute_asymmetry(amplitudes),
            )
        )
    return candidates, scores.max(axis=0)


def _find_peaks(scores: np.ndarray) -> np.ndarray:
    """Return the (half-width index, sample index) of each local maximum of `scores`, by descending score."""
    local_maxima = np.array([maximum_filter1d(row, width + 1) for row, width in zip(scores, HALF_WIDTHS, strict=True)])
    is_peak = (scores == local_maxima) & (scores >= MIN_CANDIDATE_SCORE)
    return np.argwhere(is_peak)[np.argsort(-scores[is_peak], kind="stable")]


def _score_sites(displacements: np.ndarray, head_motion: np.ndarray, half_width: int) -> np.ndarray:
    """Return each site's pulse amplitude at `half_width`, divided by its threshold, shape (samples, sites)."""
    smoothed = uniform_filter1d(displacements, 1 + 2 * (half_width // 5), axis=0, mode="nearest")
    from_past, from_future = _compute_lagged_differences(smoothed, half_width)
    # The projection of the shorter difference on the longer one, which is 0 for a step or a drift.
    max_distance = np.maximum(np.abs(from_past), np.abs(from_future))
    amplitudes = (from_past * from_future.conj()).real.clip(0) / (max_distance + 1e-9)

    blink_amplitudes = np.maximum(_compute_blink_amplitude(from_past), _compute_blink_amplitude(from_future))
    amplitudes -= BLINK_LEAKAGE * blink_amplitudes
    turn_from_past, turn_from_future = _compute_lagged_differences(head_motion[:, 2:], half_width)
    turn_amplitudes = np.minimum(np.abs(turn_from_past), np.abs(turn_from_future))
    amplitudes -= HEAD_RESIDUAL_FRACTION * turn_amplitudes.astype(np.float32)

    # The differences of the first samples reach into the padding, and would understate the noise.
    first_noise_sample = min(half_width, len(from_past) // 2)
    noise = np.quantile(np.abs(from_past[first_noise_sample::2]), NOISE_QUANTILE, axis=0)
    growth = float(max(1, half_width / REFERENCE_HALF_WIDTH) ** THRESHOLD_GROWTH_EXPONENT)
    thresholds = (NOISE_MULTIPLIER * noise).clip(MIN_THRESHOLD * growth, MAX_THRESHOLD * growth)
    return amplitudes.clip(0) * ~IS_LID / thresholds


def _compute_lagged_differences(time_series: np.ndarray, lag: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each row of `time_series` minus the row `lag` samples earlier, and minus the row `lag` samples later."""
    padded = np.pad(time_series, ((lag, lag), (0, 0)), "edge")
    return time_series - padded[: len(time_series)], time_series - padded[2 * lag :]


def _compute_blink_amplitude(displacements: np.ndarray) -> np.ndarray:
    """Return how much further a lid moved than both the brow above and the cheek below it, shape (samples, 1)."""

    def select_xy(is_selected: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(displacements[:, is_selected]).view(np.float32)

    lids = select_xy(IS_LID)
    brows = select_xy(IS_ABOVE_LID)
    cheeks = select_xy(IS_BELOW_LID)
    excess = lids - lids.clip(np.minimum(brows, cheeks), np.maximum(brows, cheeks))
    return np.abs(excess).max(axis=1, keepdims=True)


def _estimate_extent(
    displacements: np.ndarray, peak_index: int, half_width: int, site_scores: np.ndarray
) -> _Extent | None:
    """Return the extent of the pulse near `peak_index`, or None if the displacement does not fall on both sides."""
    last_index = len(displacements) - 1
    before = displacements[max(0, peak_index - half_width)]
    after = displacements[min(last_index, peak_index + half_width)]
    peak_displacement = displacements[peak_index] - (before + after) / 2

    # One time series: the displacements projected on those at the peak, weighted by the sites' scores.
    window_radius = round(1.5 * half_width)
    window_start = max(0, peak_index - window_radius)
    window = displacements[window_start : peak_index + window_radius + 1]
    weights = peak_displacement.conj() / (np.abs(peak_displacement) ** 2 + 1e-12) * site_scores**2
    projection = (window @ weights).real

    search_start = max(0, peak_index - window_start - half_width // 2)
    search_stop = peak_index - window_start + half_width // 2 + 1
    apex_in_window = search_start + int(projection[search_start:search_stop].argmax())
    rise_samples = _estimate_flank_length(projection[apex_in_window::-1])
    fall_samples = _estimate_flank_length(projection[apex_in_window:])
    if min(rise_samples, fall_samples) == 0:
        return None
    apex = window_start + apex_in_window
    return _Extent(start=max(0, apex - rise_samples), apex=apex, end=min(last_index, apex + fall_samples))


def _estimate_flank_length(flank: np.ndarray) -> float:
    """Return the number of samples from the apex, `flank[0]`, to the baseline, or 0 if `flank` never falls.

    The tail is too flat to locate, so the length is extrapolated from where the fall is 25% and 75% complete.
    """
    fall = flank[0] - np.minimum.accumulate(flank)
    if not fall[-1]:
        return 0
    first_quartile, third_quartile = np.interp([0.25, 0.75], fall / fall[-1], np.arange(len(flank)))
    return float(third_quartile + 0.7 * (third_quartile - first_quartile))


def _find_dominant_region(amplitudes: np.ndarray) -> int:
    """Return the index in REGIONS of the region whose two largest `amplitudes` have the highest sum."""
    return int(np.argmax([np.sort(amplitudes[region == SITE_REGIONS])[-2:].sum() for region in REGIONS]))


def _compute_asymmetry(amplitudes: np.ndarray) -> float:
    """Return the mean side of the sites, weighted by the part of their `amplitudes` above a quarter of the maximum."""
    weights = (amplitudes - 0.25 * amplitudes.max()).clip(0)
    return float(weights @ SITE_SIDES / (weights @ np.abs(SITE_SIDES) + 1e-12))
