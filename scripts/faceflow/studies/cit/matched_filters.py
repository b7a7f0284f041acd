"""Fit matched filters for the time courses that a reaction may have."""

import numpy as np

from faceflow.models.preprocessing import invert_scale

BUMP_STEPS_SECONDS = {0.25: 0.3, 0.5: 0.5}  # by a Gaussian bump's width, the step between its latencies
BUMP_END_MARGIN_SECONDS = 0.1
PLATEAU_FRACTIONS = (0.4, 0.7, 1.0)  # of the window
PLATEAU_DECAY_SECONDS = 0.25
COVARIANCE_SHRINKAGE = 0.4  # of a channel's temporal covariance, towards the mean of all channels


def build_templates(times: np.ndarray, bump_steps: dict[float, float] = BUMP_STEPS_SECONDS) -> np.ndarray:
    """Return bumps of each width and three plateaus at the bins' `times`, shape (1 + bin_count, template_count).

    The first row, which matches the context, is 0, as are the bins before the onset.
    """
    end_time = times[-1]
    templates = []
    for width, step in bump_steps.items():
        for latency in np.arange(step, end_time - BUMP_END_MARGIN_SECONDS, step):
            templates.append(np.exp(-0.5 * ((times - latency) / width) ** 2))
    for fraction in PLATEAU_FRACTIONS:
        templates.append(1 / (1 + np.exp((times - fraction * end_time) / PLATEAU_DECAY_SECONDS)))
    after_onset = np.array(templates) * (times > 0)
    return np.vstack([np.zeros(len(templates)), after_onset.T]).astype(np.float32)


def fit_matched_filters(series: np.ndarray, templates: np.ndarray, white_noise: np.ndarray) -> np.ndarray:
    """Return the best linear filter for each template, shape (kind_count, channel_count, sample_count, template_count).

    `series` is centred and has shape (kind_count, channel_count, answer_count, sample_count). `white_noise` is the
    variance to add for each kind of series, relative to its mean variance.
    """
    sample_count = series.shape[-1]
    covariance = series.swapaxes(-1, -2) @ series
    covariance *= invert_scale(np.trace(covariance, axis1=-2, axis2=-1) / sample_count)[..., None, None]
    covariance += COVARIANCE_SHRINKAGE * (covariance.mean(axis=1, keepdims=True) - covariance)
    covariance += white_noise[:, None, None, None] * np.eye(sample_count, dtype=np.float32)
    return np.linalg.solve(covariance, templates)
