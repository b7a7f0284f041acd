"""The `faceflow` method: weigh many detectors by the evidence that the training answers give for each.

With 160 answers and 2,000 detectors, a hyperparameter search would mostly fit noise. The method averages over
hypotheses instead: which bank reacts, with which template, and in few channels or in many. Each hypothesis is weighted
by its Bayes factor. A shrinkage discriminant then combines the channels' scores, so that correlated channels count
once.
"""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

import numpy as np

from faceflow.evaluation.labeled_rows import LabeledRows
from faceflow.models.linear import LinearModel
from faceflow.models.preprocessing import MedianImputer, correlate_features, invert_scale, standardize_features
from faceflow.models.stored_keys import StoredKey
from faceflow.studies.cit.detectors import Detectors, compute_bank_shapes, fit_detectors
from faceflow.studies.cit.features.time_series import FeatureLayout, compute_face_features
from faceflow.studies.cit.methods.group import FeatureMatrix, MethodGroup
from faceflow.studies.cit.subject import SubjectData, is_measured

# Each hypothesis is the fraction of channels that react, and the variance of their true z.
CHANNEL_HYPOTHESES = np.array([(0.05, 16), (0.15, 5), (0.5, 2), (0.999, 0.7)])
FACE_HYPOTHESES = np.array([(0.999, 9)])
PRIOR_ODDS = 0.3  # that a bank reacts at all
CHANNEL_EVIDENCE_WEIGHT = 0.6  # channels are correlated, so each adds less than its full evidence
POSTERIOR_TEMPERING = 0.3  # lets neighbouring templates share a reaction whose latency varies
SHRINKAGE = 2.5  # of the discriminant; it falls as the best score nears a perfect separation
MAX_CORRELATION = 0.99
MIN_UNEXPLAINED_VARIANCE = 0.01
RESPONSE_TIME_BANK_SHAPE = (1, 1)


@dataclass(frozen=True)
class DetectorEncoder:
    """An encoder whose columns are all detectors, followed by the log response time."""

    detectors: Annotated[Detectors, StoredKey("detectors")]
    response_time_imputer: Annotated[MedianImputer, StoredKey("response_time")]

    def transform(self, features: np.ndarray) -> np.ndarray:
        """Return shape (answer_count, detector_count + 1)."""
        banks = [bank.reshape(len(features), -1) for bank in self.detectors.compute_banks(features).values()]
        return np.hstack([*banks, self.response_time_imputer.transform(features[:, -1:])])


def extract_features(subject: SubjectData, settings: dict[str, Any]) -> FeatureMatrix:
    """Return the columns of `FeatureLayout` for every answer."""
    layout = FeatureLayout(subject.channels, settings["window_seconds"])
    face_features = np.vstack([compute_face_features(*window, layout) for window in subject.iter_windows()])
    timing_features = np.log(np.column_stack([subject.answers.duration, subject.answers.response_time]))
    return FeatureMatrix(np.hstack([face_features, timing_features], dtype=np.float32), layout.names)


def build_method_group(subject: SubjectData, features: FeatureMatrix, settings: dict[str, Any]) -> MethodGroup:
    """Return the method on the face alone and, if the log has response times, on the face with them."""
    layout = FeatureLayout(subject.channels, settings["window_seconds"])
    bank_shapes = compute_bank_shapes(layout)
    methods = {"faceflow": partial(fit_detector_weights, bank_shapes)}
    if is_measured(subject.answers.response_time):
        methods["faceflow_response_time"] = partial(fit_detector_weights, [*bank_shapes, RESPONSE_TIME_BANK_SHAPE])
    return MethodGroup(features.values, features.names, partial(_fit_encoder, layout), methods)


def fit_detector_weights(bank_shapes: list[tuple[int, int]], training: LabeledRows) -> LinearModel:
    """Fit a linear score on the leading columns of `training.x`, which are banks with `bank_shapes`."""
    row_weights = training.compute_overlap_weights()
    standardized, center, scale = standardize_features(training.x, row_weights)
    correlations = correlate_features(standardized, training.y, row_weights)
    correlations = np.clip(correlations, -MAX_CORRELATION, MAX_CORRELATION).astype(float)
    effective_row_count = row_weights.sum() ** 2 / (row_weights @ row_weights)
    observed_z = correlations * np.sqrt(effective_row_count / (1 - correlations * correlations))

    z_by_bank = np.split(observed_z, np.cumsum(np.prod(bank_shapes, axis=1)))
    effects = [_estimate_effects(z_by_bank[index].reshape(shape)) for index, shape in enumerate(bank_shapes)]
    detector_weights = np.concatenate([bank_effects.ravel() for bank_effects in effects])

    # One score for each channel of each bank: the weighted sum of its detectors.
    channel_counts, detector_counts = np.transpose(bank_shapes)
    detectors_per_score = np.repeat(detector_counts, channel_counts)
    score_starts = np.cumsum(detectors_per_score) - detectors_per_score
    weighted = standardized[:, : len(detector_weights)] * detector_weights.astype(standardized.dtype)
    scores = np.add.reduceat(weighted, score_starts, axis=1)
    score_weights = _fit_discriminant(scores.astype(float), training.y, row_weights)
    detector_weights *= np.repeat(score_weights, detectors_per_score)

    unused_column_count = len(scale) - len(detector_weights)
    coefficients = (np.pad(detector_weights, (0, unused_column_count)) * scale).astype(np.float32)
    return LinearModel(coefficients, -center @ coefficients)


def _fit_encoder(layout: FeatureLayout, features: np.ndarray, responses: np.ndarray) -> DetectorEncoder:
    return DetectorEncoder(fit_detectors(layout, features, responses), MedianImputer.fit(features[:, -1:]))


def _estimate_effects(z: np.ndarray) -> np.ndarray:
    """Return the posterior mean of each detector's true z from one bank's observed `z`.

    Both have shape (channel_count or 1, detector_count). The prior of each hypothesis is spike-and-slab.
    """
    has_channels = len(z) > 1
    hypotheses = CHANNEL_HYPOTHESES if has_channels else FACE_HYPOTHESES
    reacting_fraction, effect_variance = hypotheses.T[..., None, None]
    shrinkage = effect_variance / (1 + effect_variance)
    # Log likelihood ratios against no reaction, shape (hypothesis_count, channel_count, detector_count).
    log_reacting = np.log(reacting_fraction) + (shrinkage * z * z - np.log1p(effect_variance)) / 2
    log_marginal = np.logaddexp(log_reacting, np.log1p(-reacting_fraction))
    log_bayes_factors = log_marginal.sum(axis=1, keepdims=True) * (CHANNEL_EVIDENCE_WEIGHT if has_channels else 1)

    hypothesis_weights = np.exp(POSTERIOR_TEMPERING * (log_bayes_factors - log_bayes_factors.max()))
    reaction_probabilities = np.exp(log_reacting - log_marginal)
    effects = (hypothesis_weights * reaction_probabilities * shrinkage * z).sum(axis=0) / hypothesis_weights.sum()
    log_odds = np.log(PRIOR_ODDS / log_bayes_factors.size) + np.logaddexp.reduce(log_bayes_factors, axis=None)
    bank_probability = np.exp(log_odds - np.logaddexp(0, log_odds))
    return effects * bank_probability


def _fit_discriminant(scores: np.ndarray, labels: np.ndarray, row_weights: np.ndarray) -> np.ndarray:
    """Return a weight for each column of `scores`, such that their weighted sum has standard deviation 1.

    A score's standard deviation is its expected effect, which the training rows' class difference would overstate.
    """
    standardized, _, scale = standardize_features(scores, row_weights)
    correlations = correlate_features(standardized, labels, row_weights)
    total_covariance = (standardized.T * row_weights) @ standardized / row_weights.sum()
    within_class_covariance = total_covariance - np.outer(correlations, correlations)
    unexplained_variance = np.maximum(1 - correlations * correlations, MIN_UNEXPLAINED_VARIANCE)
    penalty = np.diag(SHRINKAGE * unexplained_variance.min() * unexplained_variance)
    weights = np.linalg.solve(within_class_covariance + penalty, invert_scale(scale))
    return weights * scale * invert_scale(np.std(standardized @ weights))
