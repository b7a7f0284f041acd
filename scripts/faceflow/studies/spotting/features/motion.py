"""The displacement of each site, integrated from stored optical flow, without the rigid motion of the head."""

from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

from faceflow.geometry import to_complex_points
from faceflow.studies.spotting.constants import CROP_MARGIN
from faceflow.studies.spotting.features.sites import IS_LID, SITE_REGIONS, interpolate_columns, locate_sites

SAMPLE_RATE_HZ = 40  # independent of the video's frame rate
REWEIGHTING_ITERATIONS = 6
RIDGE_PENALTY = 1e-3
# The weight of each site in the fit of the rigid head.
_REGION_RIGIDITY = {"lids": 0, "brows": 1, "nose": 2, "cheeks": 1, "mouth": 0.5, "chin": 0.5}
_SITE_RIGIDITY = np.array([_REGION_RIGIDITY[region] for region in SITE_REGIONS])


@dataclass(frozen=True)
class Motion:
    """One contiguous segment of a track, resampled to SAMPLE_RATE_HZ. Displacements are x + iy, in face heights."""

    times: np.ndarray  # (samples,) in seconds
    displacements: np.ndarray  # (samples, sites) since the first sample
    head_motion: np.ndarray  # (samples, 3) that was subtracted: translation, roll with zoom, and yaw with pitch
    head_basis: np.ndarray  # (samples, sites, 3) the displacement of each site by each of those three components

    def subtract_head_motion(self, sample_index: int, displacement: np.ndarray) -> np.ndarray:
        """Return one movement's `displacement`, shape (sites,), without any remaining rigid motion.

        Iteratively reweighted least squares refits the head to the sites that are not part of the movement.
        """
        basis = self.head_basis[sample_index]
        residual_floor = 0.05 * np.abs(displacement[~IS_LID]).max()
        weights = _SITE_RIGIDITY
        for _ in range(REWEIGHTING_ITERATIONS):
            residuals = displacement - basis @ _fit_rigid_motion(basis, weights, displacement)
            weights = _SITE_RIGIDITY / (np.abs(residuals) + residual_floor + 1e-9) ** 2
        return residuals


def read_motion(track_path: Path, crop_file: h5py.File, flow_file: h5py.File, rows: slice) -> Motion:
    """Return the motion in `rows`. The face must be tracked in all of them, and each row's flow lead to the next."""
    frame_times = crop_file["time"][rows]
    positions, depths = locate_sites(track_path, crop_file, rows)
    flow = flow_file["flow"][rows.start : rows.stop - 1]
    crop_width = crop_file["crops"].shape[2]
    site_steps = _sample_flow(flow, positions[:-1]) * CROP_MARGIN / crop_width

    # Under weak perspective, a rigid head moves a site by a translation plus multiples of its position and its depth.
    depths -= depths.mean(axis=1, keepdims=True)
    head_basis = np.stack([np.ones_like(positions), CROP_MARGIN * positions, CROP_MARGIN * depths], axis=-1)
    head_steps = _fit_rigid_motion(head_basis[:-1], _SITE_RIGIDITY, site_steps)
    site_steps -= np.einsum("tsk,tk->ts", head_basis[:-1], head_steps)

    first_sample = np.ceil(frame_times[0] * SAMPLE_RATE_HZ)
    last_sample = np.floor(frame_times[-1] * SAMPLE_RATE_HZ)
    times = np.arange(first_sample, last_sample + 1) / SAMPLE_RATE_HZ
    frame_indices = np.searchsorted(frame_times, times).clip(0, len(frame_times) - 1)
    return Motion(
        times=times,
        displacements=interpolate_columns(times, frame_times, _accumulate_steps(site_steps)).astype(np.complex64),
        head_motion=interpolate_columns(times, frame_times, _accumulate_steps(head_steps)),
        head_basis=head_basis[frame_indices],
    )


def _accumulate_steps(steps: np.ndarray) -> np.ndarray:
    """Return the cumulative sum of the rows of `steps`, after a first row of zeros."""
    return np.vstack([np.zeros_like(steps[:1]), steps.cumsum(axis=0)])


def _fit_rigid_motion(basis: np.ndarray, weights: np.ndarray, displacements: np.ndarray) -> np.ndarray:
    """Return the coefficients of `basis`, shape (..., 3), that fit `displacements` by weighted least squares."""
    weighted_basis = np.swapaxes(basis.conj(), -1, -2) * (weights / weights.mean())
    normal_matrix = weighted_basis @ basis + RIDGE_PENALTY * np.eye(3)
    return np.linalg.solve(normal_matrix, weighted_basis @ displacements[..., None])[..., 0]


def _sample_flow(flow: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Interpolate `flow`, shape (frames, cells, cells, 2), bilinearly at `positions`, shape (frames, sites)."""
    cell_count = flow.shape[1]
    frame_indices = np.arange(len(flow))[:, None]
    max_coordinate = cell_count - 1.001  # keeps the next row and column inside the grid
    x = ((positions.real + 0.5) * cell_count - 0.5).clip(0, max_coordinate)
    y = ((positions.imag + 0.5) * cell_count - 0.5).clip(0, max_coordinate)
    left = x.astype(int)
    top = y.astype(int)
    samples = np.zeros_like(positions)
    for row in (top, top + 1):
        for column in (left, left + 1):
            cell_flow = to_complex_points(flow[frame_indices, row, column].astype(np.float32))
            samples = samples + cell_flow * (1 - np.abs(x - column)) * (1 - np.abs(y - row))
    return samples
