"""Fit a Gaussian mixture with full covariances, and compute Fisher vectors under it.

The steps and the result are those of scikit-learn's `GaussianMixture`. A Gaussian's log density is linear in the
quadratic terms of a frame, so each EM iteration is two matrix products. The paper calls a component a kernel.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from sklearn.cluster import KMeans

from faceflow.models.stored_keys import StoredKey

COVARIANCE_REGULARIZATION = 1e-6
TOLERANCE = 1e-3  # of the mean log likelihood
MAX_ITERATIONS = 100
CHUNK_SIZE = 2048  # frames
# Arithmetic on numbers near underflow is very slow, so smaller values are clamped or zeroed.
MIN_LOG_ODDS = -200
MIN_FRAME_SCALE = 1e-15


@dataclass(frozen=True)
class Mixture:
    """A Gaussian mixture. Its methods take `frames` of shape (frame_count, dimension_count)."""

    weights: Annotated[np.ndarray, StoredKey("weights")]  # (kernel_count,)
    means: Annotated[np.ndarray, StoredKey("means")]  # (kernel_count, dimension_count)
    covariances: Annotated[np.ndarray, StoredKey("covariances")]  # (kernel_count, dimension_count, dimension_count)

    def compute_coefficients(self) -> np.ndarray:
        """Return the map from quadratic terms to each kernel's log joint density, shape (kernel_count, term_count)."""
        dimension_count = self.means.shape[1]
        identities = np.broadcast_to(np.eye(dimension_count), self.covariances.shape)
        centering = np.concatenate([-self.means[..., None], identities], axis=2)  # maps (1, x) to x - mean
        forms = -0.5 * centering.mT @ np.linalg.solve(self.covariances, centering)
        forms[:, 0, 0] += np.log(self.weights) - np.linalg.slogdet(2 * np.pi * self.covariances).logabsdet / 2
        multiplicities = 2 - np.eye(dimension_count + 1)  # the upper triangle stands for the lower one too
        rows, columns = np.triu_indices(dimension_count + 1)
        return (forms * multiplicities)[:, rows, columns]

    def compute_bic(self, frames: np.ndarray) -> float:
        """Return the Bayesian information criterion on `frames`."""
        coefficients = self.compute_coefficients()
        parameter_count = coefficients.size - 1
        _, log_densities = _compute_posteriors(coefficients, _compute_quadratic_terms(frames))
        return float(parameter_count * np.log(len(frames)) - 2 * log_densities.sum())

    def sum_fisher_vectors(self, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the sum of the frames' Fisher vectors, shape (kernel_count, 2 * dimension_count), and a histogram.

        Each vector has the mean and variance gradients of Perronnin et al. (2010), with power and L2 normalization.
        The histogram, shape (kernel_count,), is each kernel's fraction of the vectors' absolute values.
        """
        posteriors, _ = _compute_posteriors(self.compute_coefficients(), _compute_quadratic_terms(frames))
        posteriors = posteriors / np.sqrt(self.weights)[:, None]
        standard_deviations = np.sqrt(np.diagonal(self.covariances, axis1=1, axis2=2))
        z_scores = (frames.T - self.means[..., None]) / standard_deviations[..., None]
        gradients = np.concatenate([z_scores, (z_scores * z_scores - 1) / np.sqrt(2)], axis=1).astype(np.float32)
        magnitudes = np.abs(gradients)

        # sqrt(a * b) = sqrt(a) * sqrt(b), so the posterior and the L2 norm become weights in the sum over frames.
        squared_norms = (posteriors * magnitudes.sum(axis=1)).sum(axis=0)
        frame_scales = np.sqrt(posteriors / squared_norms)
        frame_scales = np.where(frame_scales < MIN_FRAME_SCALE, 0, frame_scales).astype(np.float32)[..., None]
        roots = np.sqrt(magnitudes, out=magnitudes)
        kernel_totals = (roots @ frame_scales).sum(axis=(1, 2), dtype=float)
        signed_roots = np.copysign(roots, gradients, out=gradients)
        vector_sum = (signed_roots @ frame_scales)[..., 0].astype(float)
        return vector_sum, kernel_totals / (kernel_totals.sum() or 1)


def fit_mixture(frames: np.ndarray, kernel_count: int, seed: int) -> Mixture:
    """Fit `frames`, shape (frame_count, dimension_count), by expectation-maximization from a K-Means clustering."""
    frame_count, dimension_count = frames.shape
    chunks = [slice(start, start + CHUNK_SIZE) for start in range(0, frame_count, CHUNK_SIZE)]
    chunk_terms = [_compute_quadratic_terms(frames[chunk]) for chunk in chunks]
    sums_shape = (kernel_count, len(chunk_terms[0]))

    labels = KMeans(kernel_count, n_init=1, random_state=seed).fit(frames).labels_
    memberships = np.eye(kernel_count)[labels]
    term_sums = np.zeros(sums_shape)
    for chunk, terms in zip(chunks, chunk_terms, strict=True):
        term_sums += memberships[chunk].T @ terms.T
    mixture = _estimate_parameters(term_sums, dimension_count)

    previous_log_likelihood = -np.inf
    for _ in range(MAX_ITERATIONS):
        coefficients = mixture.compute_coefficients()
        term_sums = np.zeros(sums_shape)
        log_density_sum = 0.0
        for terms in chunk_terms:
            posteriors, log_densities = _compute_posteriors(coefficients, terms)
            term_sums += posteriors @ terms.T
            log_density_sum += log_densities.sum()
        mixture = _estimate_parameters(term_sums, dimension_count)
        log_likelihood = log_density_sum / frame_count
        if abs(log_likelihood - previous_log_likelihood) < TOLERANCE:
            break
        previous_log_likelihood = log_likelihood
    return mixture


def _compute_quadratic_terms(frames: np.ndarray) -> np.ndarray:
    """Return the upper triangle of the outer product of (1, *frame) with itself, shape (term_count, frame_count)."""
    values = np.vstack([np.ones(len(frames)), frames.T])
    return np.vstack([row * values[index:] for index, row in enumerate(values)])


def _compute_posteriors(coefficients: np.ndarray, terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the posteriors, shape (kernel_count, frame_count), and each frame's log density: the E step."""
    log_odds = coefficients @ terms
    max_log_densities = log_odds.max(axis=0)
    log_odds -= max_log_densities
    np.maximum(log_odds, MIN_LOG_ODDS, out=log_odds)
    posteriors = np.exp(log_odds, out=log_odds)
    normalizers = posteriors.sum(axis=0)
    posteriors /= normalizers
    return posteriors, max_log_densities + np.log(normalizers)


def _estimate_parameters(term_sums: np.ndarray, dimension_count: int) -> Mixture:
    """Return the mixture for posterior-weighted `term_sums` of shape (kernel_count, term_count): the M step."""
    rows, columns = np.triu_indices(dimension_count + 1)
    moments = np.zeros((len(term_sums), dimension_count + 1, dimension_count + 1))
    moments[:, rows, columns] = term_sums
    moments[:, columns, rows] = term_sums
    counts = moments[:, 0, 0] + 10 * np.finfo(float).eps
    moments /= counts[:, None, None]
    means = moments[:, 0, 1:]
    covariances = moments[:, 1:, 1:] - means[:, :, None] * means[:, None]
    covariances += COVARIANCE_REGULARIZATION * np.eye(dimension_count)
    return Mixture(counts / counts.sum(), means, covariances)
