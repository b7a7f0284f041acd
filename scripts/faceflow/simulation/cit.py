"""Simulate a concealed information test: the trial order, the responses and the blendshapes.

Every subject drifts, has a different resting face in each session, reacts to each new item, and says "yes" and "no"
slightly differently in each session. Every subject responds as instructed, so knowledgeable subjects differ only in
their reaction and their response time. An `activation` is a time series in standard deviations of the resting movement.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from faceflow.channels import BLENDSHAPES
from faceflow.simulation.blendshapes import (
    AUTOCORRELATION,
    FRAME_RATE,
    MUSCLE_COUNT,
    MUSCLE_INDICES,
    accumulate_steps,
    add_blinks,
    add_expressions,
    add_pulse,
    sample_muscle_pattern,
    simulate_drift,
    simulate_resting_movement,
)
from faceflow.track import Track

# The default size of each kind of reaction to the critical item.
REACTION_SIZES = {
    "bump": 1.8,  # three muscles rise for 0.8 s at a varying latency, by this many resting standard deviations
    "blinks": 0.85,  # this fraction of blinks is suppressed
    "stillness": 0.2,  # the whole face slows by this fraction
    "shift": 0.45,  # half of the muscles move up or down, by this many resting standard deviations
}
KNOWLEDGEABLE_SLOWING = 0.15  # added to the log response time to the critical item
REACTION_LATENCY_SECONDS = 0.2
_MOUTH_MASK = np.array([channel.startswith(("mouth", "jaw")) for channel in BLENDSHAPES])
_BUFFER_ITEM = -1
_CRITICAL_ITEM = 0  # controls are numbered from 1
_TRIAL_TYPES = {_BUFFER_ITEM: "buffer", _CRITICAL_ITEM: "critical"}
_FRAMES_PER_TRACKING_GAP = 5000


@dataclass(frozen=True)
class InterviewDesign:
    """The structure of an interview. The defaults are the paper's."""

    sessions: tuple[str, ...] = ("truth", "lie", "truth", "lie")
    questions: tuple[str, ...] = ("name", "surname", "mother", "country", "month")
    repeats: int = 5
    controls: int = 1  # in each presentation
    control_pool: int = 8  # for each question; if it equals `controls`, every item is shown equally often
    break_seconds: float = 120.0


PAPER_DESIGN = InterviewDesign()
FIXED_DESIGN = InterviewDesign(control_pool=1)


@dataclass(frozen=True)
class Nuisance:
    """Further sources of variation that are independent of recognition."""

    shared_fraction: float = 0.0  # of the variance of the resting movement, which is common to all channels
    shared_sources: int = 1  # one source moves all channels alike; several have random loadings
    # Maps the events to the size of each one's response to the item's novelty, in resting standard deviations.
    habituation: Callable[[pd.DataFrame], pd.Series] | None = None


NO_NUISANCE = Nuisance()


def simulate_subject(
    seed: int | list[int],
    reaction: dict[str, float],
    design: InterviewDesign = PAPER_DESIGN,
    nuisance: Nuisance = NO_NUISANCE,
) -> tuple[Track, pd.DataFrame]:
    """Return the track and the events of one interview. An empty `reaction` gives an unaware subject."""
    rng = np.random.default_rng(seed)
    events = simulate_events(rng, design, slowing=KNOWLEDGEABLE_SLOWING if reaction else 0.0)
    return simulate_blendshapes(rng, events, reaction, nuisance), events


def simulate_events(rng: np.random.Generator, design: InterviewDesign, slowing: float = 0.0) -> pd.DataFrame:
    """Return a BIDS events table. `slowing` is added to the log response time to the critical item."""
    rows = []
    onset = 5.0
    presentation = 0
    for session, session_type in enumerate(design.sessions, start=1):
        for question in rng.permutation(np.repeat(design.questions, design.repeats)):
            presentation += 1
            control_items = 1 + rng.choice(design.control_pool, design.controls, replace=False)
            for item in [_BUFFER_ITEM, *rng.permutation([_CRITICAL_ITEM, *control_items])]:
                is_critical = item == _CRITICAL_ITEM
                response_time = rng.lognormal(-0.05 + (slowing if is_critical else 0), 0.25)
                duration = response_time + rng.lognormal(0.08, 0.35)
                rows.append(
                    {
                        "onset": round(onset, 3),
                        "duration": round(duration, 3),
                        "trial_type": _TRIAL_TYPES.get(item, "control"),
                        "session": session,
                        "session_type": session_type,
                        "question": question,
                        "presentation": presentation,
                        "item": f"{question}-word-{item + 1}",
                        "response": "yes" if is_critical == (session_type == "truth") else "no",
                        "response_time": round(response_time, 3),
                    }
                )
                onset += duration + 1  # the gap between items is 1 s
            onset += 4  # and that between questions 5 s
        onset += design.break_seconds
    return pd.DataFrame(rows).astype({"session": str, "presentation": str})


def simulate_blendshapes(
    rng: np.random.Generator, events: pd.DataFrame, reaction: dict[str, float], nuisance: Nuisance = NO_NUISANCE
) -> Track:
    """Return the tracked frames during `events`. `reaction` maps keys of REACTION_SIZES to the subject's sizes."""
    time = np.arange(int((events["onset"].max() + 10) * FRAME_RATE)) / FRAME_RATE
    critical_events = events[events["trial_type"] == "critical"]
    reaction_mask = np.zeros(len(time))
    for onset, duration in zip(critical_events["onset"], critical_events["duration"], strict=True):
        start_frame = int((onset + REACTION_LATENCY_SECONDS) * FRAME_RATE)
        end_frame = int((onset + duration) * FRAME_RATE)
        reaction_mask[start_frame:end_frame] = 1

    step_scales = 1 - reaction.get("stillness", 0) * reaction_mask
    activation = simulate_resting_movement(rng, step_scales)
    if nuisance.shared_fraction:
        _blend_shared_noise(rng, activation, step_scales, nuisance)
    activation += simulate_drift(rng, time)
    activation += _simulate_session_baselines(rng, time, events)
    _add_orienting_responses(rng, activation, events)
    if nuisance.habituation:
        _add_novelty_responses(rng, activation, events["onset"], nuisance.habituation(events))
    _add_recognition_responses(rng, activation, critical_events, reaction)

    # A tracker clips its output at zero.
    channel_scales = rng.uniform(0.03, 0.12, MUSCLE_COUNT)[MUSCLE_INDICES].astype(np.float32)
    values = np.maximum(activation, 0) * channel_scales
    _add_speech(rng, values, events)
    add_expressions(rng, values)
    add_blinks(rng, values, 1 - reaction.get("blinks", 0) * reaction_mask)

    is_tracked = np.ones(len(time), bool)
    for gap_start in rng.integers(len(time), size=len(time) // _FRAMES_PER_TRACKING_GAP):
        is_tracked[gap_start : gap_start + rng.integers(3, 45)] = False
    return Track(time[is_tracked], np.minimum(values[is_tracked], 1.02).round(3), BLENDSHAPES)


def _simulate_session_baselines(rng: np.random.Generator, time: np.ndarray, events: pd.DataFrame) -> np.ndarray:
    """Return each frame's resting activation, which changes 5 s before the first item of each session."""
    session_onsets = events.groupby("session")["onset"].min().to_numpy()
    subject_baseline = rng.normal(0, 0.5, MUSCLE_COUNT)
    session_baselines = subject_baseline + rng.normal(0, 0.5, (len(session_onsets), MUSCLE_COUNT))
    session_indices = np.searchsorted(session_onsets[1:] - 5, time)
    return session_baselines[:, MUSCLE_INDICES].astype(np.float32)[session_indices]


def _blend_shared_noise(
    rng: np.random.Generator, activation: np.ndarray, step_scales: np.ndarray, nuisance: Nuisance
) -> None:
    """Replace `nuisance.shared_fraction` of each channel's variance with sources that all channels share."""
    loadings = np.ones((len(BLENDSHAPES), 1))
    if nuisance.shared_sources > 1:
        loadings = rng.normal(size=(MUSCLE_COUNT, nuisance.shared_sources))[MUSCLE_INDICES]
        loadings /= np.linalg.norm(loadings, axis=1, keepdims=True)
    steps = rng.normal(0, np.sqrt(1 - AUTOCORRELATION**2), (len(step_scales), nuisance.shared_sources))
    sources = accumulate_steps(steps * step_scales[:, None])
    activation *= np.sqrt(1 - nuisance.shared_fraction)
    activation += np.sqrt(nuisance.shared_fraction) * sources @ loadings.T


def _add_novelty_responses(
    rng: np.random.Generator, activation: np.ndarray, onsets: pd.Series, sizes: pd.Series
) -> None:
    """Add a response of each of `sizes` after each of `onsets`."""
    pattern = sample_muscle_pattern(rng, 3)
    for onset, size in zip(onsets, sizes, strict=True):
        add_pulse(activation, onset + REACTION_LATENCY_SECONDS, 1.0, pattern * size)


def _add_orienting_responses(rng: np.random.Generator, activation: np.ndarray, events: pd.DataFrame) -> None:
    """Add a response to every item. Its size halves from one item of a presentation to the next."""
    pattern = sample_muscle_pattern(rng, 3)
    item_indices = events.groupby("presentation").cumcount()
    for onset, item_index in zip(events["onset"], item_indices, strict=True):
        add_pulse(activation, onset + REACTION_LATENCY_SECONDS, 1.0, pattern * 1.5 * 0.5**item_index)


def _add_recognition_responses(
    rng: np.random.Generator, activation: np.ndarray, critical_events: pd.DataFrame, reaction: dict[str, float]
) -> None:
    """Add the `bump` and the `shift` of `reaction` to each of `critical_events`."""
    bump_pattern = sample_muscle_pattern(rng, 3) * reaction.get("bump", 0)
    shift_signs = rng.choice([-1, 1], MUSCLE_COUNT)[MUSCLE_INDICES]
    shift_pattern = sample_muscle_pattern(rng, MUSCLE_COUNT // 2) * shift_signs * reaction.get("shift", 0)
    mean_latency = rng.uniform(0.2, 0.9)
    for onset, duration in zip(critical_events["onset"], critical_events["duration"], strict=True):
        latency = max(0.05, rng.normal(mean_latency, 0.2))
        add_pulse(activation, onset + latency, 0.8, bump_pattern * rng.gamma(6, 1 / 6))
        # Two pulses that overlap by half sum to a plateau.
        for pulse_onset in (onset, onset + duration / 2.5):
            add_pulse(activation, pulse_onset, duration / 1.25, shift_pattern)


def _add_speech(rng: np.random.Generator, values: np.ndarray, events: pd.DataFrame) -> None:
    """Add the mouth movement of each spoken response to the blendshape `values`."""
    patterns = {response: 0.3 * sample_muscle_pattern(rng, 4, _MOUTH_MASK) for response in ("yes", "no")}
    session_scales = {session: rng.lognormal(0, 0.1) for session in events["session"].unique()}
    for event in events.itertuples():
        scale = session_scales[event.session] * rng.lognormal(0, 0.25)
        add_pulse(values, event.onset + event.response_time, 0.5, patterns[event.response] * scale)
