"""Define the `faceflow` detector: a video is fake if it has any one artifact (slip, flicker, blur, grain or mouth lag).

Each artifact's score has a prior, its cues' distance from real videos, and training is regularized towards that prior.
An artifact is therefore still detected if no training video had it.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logsumexp, softmax

from faceflow.evaluation.labeled_rows import LabeledRows
from faceflow.models.linear import LinearModel
from faceflow.models.stored_keys import StoredKey
from faceflow.studies.deepfake.cues import ARTIFACT_CUE_WEIGHTS, CUE_NAMES
from faceflow.studies.deepfake.features.columns import CUE_COLUMNS
from faceflow.studies.deepfake.methods import baselines

# Added in quadrature to each cue's standard deviation, which a few real subjects underestimate.
MIN_STANDARD_DEVIATION = 0.2
PRIOR_THRESHOLD = 2.5  # standard deviations from the real videos, at which an artifact's prior log odds are 0
PRIOR_SLOPE = 2.0  # log odds for each standard deviation
PRIOR_PRECISION = 3.0  # the L2 penalty on the distance from the prior
MAX_FOREST_WEIGHT = 0.5
HALF_WEIGHT_SUBJECT_COUNT = 50  # with this many subjects, the forest has half of MAX_FOREST_WEIGHT


@dataclass(frozen=True)
class Model:
    """A weighted mean of the artifacts' combined log odds and a forest's. It predicts the log odds of a fake."""

    artifacts: Annotated[LinearModel, StoredKey("faults")]  # one output for each artifact
    forest: Annotated[baselines.ForestDetector, StoredKey("trees")]  # for other patterns; it needs many subjects
    forest_weight: Annotated[np.ndarray, StoredKey("trees_share")]

    def predict(self, x: np.ndarray) -> np.ndarray:
        artifact_log_odds = logsumexp(self.artifacts.predict(x), axis=1)
        return artifact_log_odds + self.forest_weight * (self.forest.predict(x) - artifact_log_odds)


def compute_features(video_windows: list[np.ndarray]) -> np.ndarray:
    """Return the mean cues over each video's windows, shape (video_count, cue_count)."""
    return np.array([windows[:, CUE_COLUMNS].mean(axis=0, dtype=float) for windows in video_windows])


def fit_model(class_count: int, seed: int, training: LabeledRows) -> Model:
    """Fit the detector. It has no hyperparameter search, so a few videos suffice. `class_count` is always 2."""
    is_fake = training.y == baselines.FAKE_CLASS
    real_cues = training.x[~is_fake]
    mean = real_cues.mean(axis=0)
    standard_deviation = np.hypot(real_cues.std(axis=0), MIN_STANDARD_DEVIATION)
    weights, intercepts = _fit_artifact_scores((training.x - mean) / standard_deviation, is_fake)
    artifacts = LinearModel(weights / standard_deviation[:, None], intercepts - mean / standard_deviation @ weights)
    subject_count = len(set(training.groups))
    forest_weight = MAX_FOREST_WEIGHT * subject_count / (subject_count + HALF_WEIGHT_SUBJECT_COUNT)
    return Model(artifacts, baselines.fit_model(seed, training), np.array(forest_weight))


def _build_prior() -> tuple[np.ndarray, np.ndarray]:
    """Return the prior parameters and the mask of the trainable ones, both of shape (cue_count + 1, artifact_count).

    The last row has the intercepts. An artifact's weight on another artifact's cue is fixed at 0.
    """
    weights = np.full((len(CUE_NAMES), len(ARTIFACT_CUE_WEIGHTS)), np.nan)
    for artifact_index, cue_weights in enumerate(ARTIFACT_CUE_WEIGHTS.values()):
        for name, weight in cue_weights.items():
            weights[CUE_NAMES.index(name), artifact_index] = weight
    slopes = PRIOR_SLOPE * np.nan_to_num(weights) / np.sqrt(np.nansum(weights**2, axis=0))
    intercepts = np.full(len(ARTIFACT_CUE_WEIGHTS), -PRIOR_SLOPE * PRIOR_THRESHOLD)
    return np.vstack([slopes, intercepts]), np.vstack([~np.isnan(weights), np.ones(len(intercepts), bool)])


def _fit_artifact_scores(z_scores: np.ndarray, is_fake: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the weights and intercepts of a class-balanced logistic regression in which the artifacts' odds add up."""
    design = np.column_stack([z_scores, np.ones(len(z_scores))])
    sample_weights = 0.5 / np.where(is_fake, is_fake.mean(), 1 - is_fake.mean())
    prior, is_trainable = _build_prior()

    def compute_loss_and_gradient(flat_offsets: np.ndarray) -> tuple[float, np.ndarray]:
        offsets = flat_offsets.reshape(prior.shape)
        artifact_scores = design @ (prior + offsets)
        log_odds = logsumexp(artifact_scores, axis=1)
        cross_entropy = sample_weights @ np.logaddexp(0, np.where(is_fake, -log_odds, log_odds))
        loss = cross_entropy + PRIOR_PRECISION / 2 * flat_offsets @ flat_offsets
        score_gradients = (sample_weights * (expit(log_odds) - is_fake))[:, None] * softmax(artifact_scores, axis=1)
        gradient = is_trainable * (design.T @ score_gradients) + PRIOR_PRECISION * offsets
        return loss, gradient.ravel()

    solution = minimize(compute_loss_and_gradient, np.zeros(prior.size), jac=True, method="L-BFGS-B")
    parameters = prior + solution.x.reshape(prior.shape)
    return parameters[:-1], parameters[-1]
