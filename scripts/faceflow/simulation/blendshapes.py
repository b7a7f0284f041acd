"""Simulate the blendshapes of a face in front of a camera. A time series has shape (frame_count, channel_count).

The series reproduce properties of real trackers' output: about half of the values are exactly zero, the lag-1
autocorrelation is 0.97, left and right channels are correlated, and there are blinks and occasional large expressions.
"""

import numpy as np

from faceflow.channels import BLENDSHAPES

FRAME_RATE = 30.0
AUTOCORRELATION = 0.97  # of the resting movement, from one frame to the next
BLINK_CHANNELS = [BLENDSHAPES.index("eyeBlinkLeft"), BLENDSHAPES.index("eyeBlinkRight")]
_MUSCLE_NAMES = [channel.removesuffix("Left").removesuffix("Right") for channel in BLENDSHAPES]
# The index of each channel's muscle. The left and right channels of a movement share one.
MUSCLE_INDICES = np.unique(_MUSCLE_NAMES, return_inverse=True)[1]
MUSCLE_COUNT = int(MUSCLE_INDICES.max()) + 1
_SHARED_SOURCE_COUNT = 4
_SECONDS_PER_EXPRESSION = 30
_EXPRESSION_PATTERN_COUNT = 4


def simulate_resting_movement(rng: np.random.Generator, step_scales: np.ndarray) -> np.ndarray:
    """Return an AR(1) time series of about unit variance. `step_scales`, shape (frame_count,), scales each step."""
    channel_loadings = 0.45 * np.eye(len(BLENDSHAPES))
    muscle_loadings = 0.8 * np.eye(MUSCLE_COUNT)[MUSCLE_INDICES]
    shared_loadings = 0.2 * rng.normal(size=(MUSCLE_COUNT, _SHARED_SOURCE_COUNT))[MUSCLE_INDICES]
    loadings = np.hstack([channel_loadings, muscle_loadings, shared_loadings])
    step_covariance = loadings @ loadings.T * (1 - AUTOCORRELATION**2)
    white_noise = rng.standard_normal((len(step_scales), len(BLENDSHAPES)), dtype=np.float32)
    steps = white_noise @ np.linalg.cholesky(step_covariance).T.astype(np.float32)
    return accumulate_steps(steps * step_scales[:, None].astype(np.float32))


def accumulate_steps(steps: np.ndarray) -> np.ndarray:
    """Apply x[t] = AUTOCORRELATION * x[t - 1] + steps[t] in place, by doubling the lag until the past has decayed."""
    for lag in 2 ** np.arange(8):
        steps[lag:] += np.float32(AUTOCORRELATION**lag) * steps[:-lag]
    return steps


def simulate_drift(rng: np.random.Generator, time: np.ndarray) -> np.ndarray:
    """Return the slow change of the resting face: a linear trend and three oscillations with periods of minutes."""
    phase = time / time[-1]
    oscillations = [np.sin(np.pi * half_cycles * phase) for half_cycles in (3, 7, 12)]
    basis = np.column_stack([2 * phase - 1, *oscillations])
    amplitudes = rng.normal(size=(4, MUSCLE_COUNT))[:, MUSCLE_INDICES] * np.array([[0.6], [0.3], [0.2], [0.2]])
    return (basis @ amplitudes).astype(np.float32)


def add_pulse(time_series: np.ndarray, onset: float, duration: float, pattern: np.ndarray | float) -> None:
    """Add a Hann pulse that peaks at `pattern` to `time_series`, in place. `onset` and `duration` are in seconds."""
    start_frame = max(0, int(np.ceil(onset * FRAME_RATE)))
    end_frame = min(len(time_series), int((onset + duration) * FRAME_RATE) + 1)
    frame_indices = np.arange(start_frame, end_frame)
    envelope = np.sin(np.pi * (frame_indices / FRAME_RATE - onset) / duration) ** 2
    time_series[start_frame : start_frame + len(frame_indices)] += envelope[:, None] * pattern


def sample_muscle_pattern(
    rng: np.random.Generator, muscle_count: int, channel_mask: np.ndarray | None = None
) -> np.ndarray:
    """Return a weight for each channel: near 1 for `muscle_count` random muscles within `channel_mask`, else 0."""
    candidates = np.unique(MUSCLE_INDICES if channel_mask is None else MUSCLE_INDICES[channel_mask])
    selected_muscles = rng.choice(candidates, muscle_count, replace=False)
    muscle_weights = np.zeros(MUSCLE_COUNT)
    muscle_weights[selected_muscles] = rng.uniform(0.7, 1.3, muscle_count)
    return muscle_weights[MUSCLE_INDICES]


def add_expressions(rng: np.random.Generator, time_series: np.ndarray) -> None:
    """Add two large expressions a minute, which are independent of the task, in place."""
    total_seconds = len(time_series) / FRAME_RATE
    patterns = [sample_muscle_pattern(rng, 4) for _ in range(_EXPRESSION_PATTERN_COUNT)]
    for onset in rng.uniform(0, total_seconds, int(total_seconds / _SECONDS_PER_EXPRESSION)):
        duration = rng.uniform(1, 4)
        pattern = patterns[rng.integers(_EXPRESSION_PATTERN_COUNT)]
        add_pulse(time_series, onset, duration, pattern * rng.uniform(0.2, 0.8))


def add_blinks(rng: np.random.Generator, time_series: np.ndarray, blink_probabilities: np.ndarray) -> None:
    """Add 20 to 35 blinks a minute, in place. A blink that is due occurs with its frame's `blink_probabilities`."""
    blink_mask = np.isin(np.arange(len(BLENDSHAPES)), BLINK_CHANNELS)
    total_seconds = len(time_series) / FRAME_RATE
    blinks_per_minute = rng.uniform(20, 35)
    intervals = rng.gamma(3, 20 / blinks_per_minute, int(total_seconds))  # the mean is 60 / blinks_per_minute
    onsets = np.cumsum(intervals)
    for onset in onsets[onsets < total_seconds - 1]:
        if rng.random() < blink_probabilities[int(onset * FRAME_RATE)]:
            duration = rng.uniform(0.2, 0.35)
            add_pulse(time_series, onset, duration, blink_mask * rng.uniform(0.6, 0.9))
