"""Test by permutation whether one subject's face separates critical from control items.

Only the order of items within a presentation was randomized, so only that is permuted. The statistics are recomputed
from the detectors for every permutation. Permuting labels against fixed predictions would ignore that the folds share
training rows, and would give too many false positives.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from faceflow.evaluation.splits import merge_groups
from faceflow.models.preprocessing import invert_scale
from faceflow.models.stored_keys import StoredKey
from faceflow.statistics.permutation import compute_combined_p_values, shuffle_within_blocks
from faceflow.studies.cit.confounds import (
    center_within_presentations,
    compute_confound_basis,
    is_label_confounded,
    remove_confounds,
)
from faceflow.studies.cit.detectors import CHANNEL_BANKS, fit_detectors
from faceflow.studies.cit.features.time_series import FeatureLayout
from faceflow.studies.cit.repetition import describe_repetition_confound
from faceflow.studies.cit.shared_noise import compute_denoised_detectors
from faceflow.studies.cit.subject import Answers

MAX_QUESTION_GROUPS = 5
CHUNK_SIZE = 64  # permutations; keeps their scores in the CPU cache
MIN_TARGET_VARIANCE = 1e-4  # below this, what remains of a row of labels is rounding error
MIN_PRESENTATIONS = 6  # with fewer, no order of two items is as rare as 1 in 50


@dataclass(frozen=True)
class Decision:
    """The test's result, or NaN and the `reason` why the subject was not tested."""

    p_value: Annotated[float, StoredKey("p_value")]
    # The largest statistic, in standard deviations above its mean under permutation.
    strength: Annotated[float, StoredKey("strength")]
    reason: Annotated[str, StoredKey("reason")] = ""
    # Whether the design lets repetition or order separate critical from control items.
    confounded: Annotated[bool, StoredKey("confounded")] = False
    # The smallest p value that the design and the number of permutations allow.
    min_p_value: Annotated[float, StoredKey("min_p_value")] = np.nan


def compute_decision(
    layout: FeatureLayout, features: np.ndarray, answers: Answers, permutation_count: int, seed: int
) -> Decision:
    """Test one subject on the `features` of the `faceflow` method."""
    repetition_confound = describe_repetition_confound(answers)
    if repetition_confound:
        return Decision(np.nan, np.nan, repetition_confound, confounded=True)
    if is_label_confounded(answers, answers.position, answers.response):
        reason = "The critical item kept its place in the order, so recognition cannot be told from an effect of order."
        return Decision(np.nan, np.nan, reason, confounded=True)
    if not _has_enough_presentations(answers):
        return Decision(np.nan, np.nan, "Too few presentations hold both a critical and a control item.")

    detectors = fit_detectors(layout, features, answers.response)
    series, _ = layout.split_features(features)
    # A channel that speech moves would carry the spoken word into every channel that it helps to predict.
    levels = series[0, detectors.get_speech_free_channels()]
    confound_basis = compute_confound_basis(answers, answers.position, answers.response)
    rng = np.random.default_rng(seed)
    permuted_labels = shuffle_within_blocks(answers.critical, answers.presentation, permutation_count, rng)
    labels = np.vstack([answers.critical, permuted_labels])

    raw_statistics = _compute_raw_statistics(answers, confound_basis, detectors.compute_banks(features), labels)
    denoised_bank = compute_denoised_detectors(levels, layout.times)
    denoised_statistic = _compute_denoised_statistic(answers, confound_basis, denoised_bank, labels)
    statistics = np.column_stack([raw_statistics, denoised_statistic])
    p_value = compute_combined_p_values(statistics)[0]
    null_statistics = statistics[1:]
    z = (statistics[0] - null_statistics.mean(axis=0)) * invert_scale(null_statistics.std(axis=0))
    return Decision(float(p_value), float(z.max()), min_p_value=compute_min_p_value(answers, permutation_count))


def compute_min_p_value(answers: Answers, permutation_count: int) -> float:
    """Return the smallest p value that `permutation_count` permutations within presentations can support."""
    item_counts = np.bincount(answers.presentation)
    critical_counts = np.bincount(answers.presentation, answers.critical).astype(int)
    order_counts = [math.comb(total, chosen) for total, chosen in zip(item_counts, critical_counts, strict=True)]
    # The statistics ignore the sign, so an order ties with its complement wherever that is an order too.
    is_balanced = 2 * critical_counts == item_counts
    tie_count = 2 if is_balanced[np.array(order_counts) > 1].all() else 1
    return max(1 / (permutation_count + 1), tie_count / math.prod(order_counts))


def _has_enough_presentations(answers: Answers) -> bool:
    """Return whether MIN_PRESENTATIONS presentations, of two questions or more, have both classes of item."""
    is_informative = center_within_presentations(answers, answers.critical) != 0
    presentation_count = len(np.unique(answers.presentation[is_informative]))
    question_count = len(np.unique(answers.question[is_informative]))
    return presentation_count >= MIN_PRESENTATIONS and question_count >= 2


def _compute_raw_statistics(
    answers: Answers, confound_basis: np.ndarray, banks: dict[str, np.ndarray], labels: np.ndarray
) -> np.ndarray:
    """Return how strongly one detector, a few channels, many channels and the whole face follow each row of `labels`.

    The shape is (row_count, 4). The strongest detector still stands out where the other channels move together and
    inflate the sums by chance.
    """
    channel_detectors = np.concatenate([banks[name] for name in CHANNEL_BANKS], axis=2).transpose(0, 2, 1)
    face_detectors = [bank[:, 0] for name, bank in banks.items() if name not in CHANNEL_BANKS]
    detectors = np.hstack([channel_detectors.reshape(len(answers), -1), *face_detectors])
    detectors = remove_confounds(answers, confound_basis, detectors)
    detectors = detectors * invert_scale(detectors.std(axis=0))
    face_start = channel_detectors[0].size
    channel_count = channel_detectors.shape[2]
    channel_weights = np.ones(channel_count, np.float32)

    def pool_detectors(squared_scores: np.ndarray) -> np.ndarray:
        channel_scores = squared_scores[:, :face_start]
        many_channels = (channel_scores.reshape(len(squared_scores), -1, channel_count) @ channel_weights).max(axis=1)
        entire_face = squared_scores[:, face_start:].max(axis=1)
        one_detector = squared_scores.max(axis=1)
        np.square(squared_scores, out=squared_scores)  # `channel_scores` is a view of it
        few_channels = np.vecdot(channel_scores, channel_scores) ** 0.25
        return np.array([one_detector, few_channels, many_channels, entire_face])

    return _compute_statistics(answers, confound_basis, detectors, labels, pool_detectors)


def _compute_denoised_statistic(
    answers: Answers, confound_basis: np.ndarray, bank: np.ndarray, labels: np.ndarray
) -> np.ndarray:
    """Return how strongly a few channels of `bank` follow each row of `labels` with one template: (row_count, 1)."""
    channel_count = bank.shape[1]
    detectors = remove_confounds(answers, confound_basis, bank.transpose(0, 2, 1).reshape(len(answers), -1))
    by_channel = detectors.reshape(len(answers), -1, channel_count)
    detectors = (by_channel * invert_scale(by_channel.std(axis=(0, 1)))).reshape(detectors.shape)

    def pool_detectors(squared_scores: np.ndarray) -> np.ndarray:
        by_template = squared_scores.reshape(len(squared_scores), -1, channel_count)
        return np.sqrt(np.vecdot(by_template, by_template).max(axis=1))[None]

    return _compute_statistics(answers, confound_basis, detectors, labels, pool_detectors)


def _compute_statistics(
    answers: Answers,
    confound_basis: np.ndarray,
    detectors: np.ndarray,
    labels: np.ndarray,
    pool_detectors: Callable[[np.ndarray], np.ndarray],
) -> np.ndarray:
    """Return the statistics of each row of `labels`, shape (row_count, statistic_count).

    `pool_detectors` maps squared scores, shape (row_count, detector_count), to (statistic_count, row_count), and may
    overwrite them. Each statistic is its minimum over leaving out one question, so that a reaction to a single
    unusual item is seldom enough.
    """
    question_groups = merge_groups(answers.question, MAX_QUESTION_GROUPS)
    group_masks = [question_groups == group for group in np.unique(question_groups)]
    group_detectors = [detectors[in_group].astype(np.float32) for in_group in group_masks]

    statistics = []
    for start in range(0, len(labels), CHUNK_SIZE):
        chunk_labels = labels[start : start + CHUNK_SIZE]
        targets = remove_confounds(answers, confound_basis, chunk_labels.T).T.astype(np.float32)
        group_scores = [
            targets[:, in_group] @ values for in_group, values in zip(group_masks, group_detectors, strict=True)
        ]
        total_scores = sum(group_scores)
        leave_one_out_statistics = []
        for in_group, scores in zip(group_masks, group_scores, strict=True):
            # In place, since these few passes over permutations x detectors are the entire cost of the test.
            np.subtract(total_scores, scores, out=scores)
            np.square(scores, out=scores)
            # The detectors are orthogonal to the confounds, so that part of the remaining targets adds no variance.
            # The true labels are balanced over the responses and permutations are not: counting it would favour them.
            remaining_targets = targets[:, ~in_group]
            confounded_variance = ((remaining_targets @ confound_basis[~in_group]) ** 2).sum(axis=1)
            variance = (remaining_targets**2).sum(axis=1) - confounded_variance
            scaled_statistics = pool_detectors(scores) * invert_scale(variance)
            leave_one_out_statistics.append(np.where(variance > MIN_TARGET_VARIANCE, scaled_statistics, 0))
        statistics.append(np.min(leave_one_out_statistics, axis=0).T)
    return np.vstack(statistics)
