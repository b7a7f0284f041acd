"""Compute detectors of a reaction in a few channels, after removing the noise that channels share.

Nothing here uses a label, so the permutation test may recompute its statistic from the same detectors for each
permutation. The constants were chosen on simulated subjects with other seeds than those of the benchmark.
"""

import numpy as np

from faceflow.models.preprocessing import invert_scale
from faceflow.studies.cit.matched_filters import build_templates, fit_matched_filters

# A principal component counts as shared noise to the extent that its variance exceeds this multiple of the median.
MAX_EIGENVALUE_RATIO = 6.0
OUTLIER_DEVIATIONS = 3.0  # mean absolute deviations, beyond which a sample adds no more to the covariance
BUMP_STEPS_SECONDS = {0.25: 0.2, 0.5: 0.5}  # by a bump's width, the step between its latencies
WHITE_NOISE = np.array([0.25], np.float32)
SATURATION_DEVIATIONS = 1.6  # mean absolute deviations, beyond which a detector saturates


def compute_denoised_detectors(levels: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Return matched filter outputs of the denoised `levels`, shape (answer_count, channel_count, template_count).

    `levels` has shape (channel_count, answer_count, 1 + bin_count) and starts with the context. Constant channels are
    dropped.
    """
    is_varying = np.ptp(levels[..., 1:], axis=2).max(axis=1) > 0
    levels = levels[is_varying]
    templates = build_templates(times, BUMP_STEPS_SECONDS)
    if not len(levels):
        return np.zeros((levels.shape[1], 1, templates.shape[1]), np.float32)
    series = remove_shared_noise(levels)[None]
    series -= series.mean(axis=2, keepdims=True)
    filters = fit_matched_filters(series, templates, WHITE_NOISE)
    outputs = (series @ filters)[0].transpose(1, 0, 2)
    # One scale for each channel times one for each template. A scale for each detector would be estimated from few
    # answers, and the reaction itself would inflate it.
    deviations = np.abs(outputs).mean(axis=0)
    channel_scales = deviations.mean(axis=1, keepdims=True)
    template_scales = (deviations * invert_scale(channel_scales)).mean(axis=0)
    return np.tanh(outputs * invert_scale(SATURATION_DEVIATIONS * channel_scales * template_scales))


def remove_shared_noise(levels: np.ndarray) -> np.ndarray:
    """Rescale `levels`, shape (channel_count, answer_count, 1 + bin_count), and subtract their shared noise."""
    channel_count = len(levels)
    fluctuations = (levels[..., 1:] - levels[..., 1:].mean(axis=2, keepdims=True)).reshape(channel_count, -1)
    scales = invert_scale(np.abs(fluctuations).mean(axis=1))
    levels = levels * scales[:, None, None]
    context = levels[..., :1]
    weights = _fit_prediction_weights(np.tanh(fluctuations * scales[:, None] / OUTLIER_DEVIATIONS))
    shared_noise = np.tensordot(weights, levels - context, 1)[..., 1:]
    shared_noise *= invert_scale(shared_noise.std(axis=(1, 2), keepdims=True))

    # Trackers clip at zero, so a channel follows the shared noise further upwards, and further when it is active.
    activity = context - context.mean(axis=1, keepdims=True)
    activity = np.tanh(activity * invert_scale(activity.std(axis=1, keepdims=True)))
    predictors = np.stack([shared_noise, np.abs(shared_noise), shared_noise * activity], axis=3)
    predictor_count = predictors.shape[3]
    # Differences between bins are nearly independent samples, which the levels are not.
    predictor_steps = np.diff(predictors, axis=2).reshape(channel_count, -1, predictor_count)
    level_steps = np.diff(levels[..., 1:], axis=2).reshape(channel_count, -1, 1)
    gram = predictor_steps.swapaxes(1, 2) @ predictor_steps + np.eye(predictor_count, dtype=np.float32)
    slopes = np.linalg.solve(gram, predictor_steps.swapaxes(1, 2) @ level_steps)
    levels[..., 1:] -= (predictors @ slopes[:, None])[..., 0]
    return levels


def _fit_prediction_weights(samples: np.ndarray) -> np.ndarray:
    """Return the square matrix that predicts each row of `samples` from the other rows' dominant components."""
    eigenvalues, eigenvectors = np.linalg.eigh((samples @ samples.T).astype(float))
    excess_variances = np.maximum(0, eigenvalues - MAX_EIGENVALUE_RATIO * np.median(eigenvalues))
    weights = (eigenvectors * excess_variances * invert_scale(eigenvalues)) @ eigenvectors.T
    np.fill_diagonal(weights, 0)
    return weights.astype(np.float32)
