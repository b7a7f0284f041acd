"""Linear classifiers of participants that give both groups equal weight."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from sklearn import config_context
from sklearn.svm import SVC

from faceflow.models.linear import LinearModel
from faceflow.models.preprocessing import MedianImputer, standardize_features
from faceflow.models.stored_keys import StoredKey

RIDGE_PENALTY = 2.0  # added to the diagonal of the features' correlation matrix, because participants are few

# Maps standardized features of shape (rows, features) and boolean labels to a model.
LinearFitFunction = Callable[[np.ndarray, np.ndarray], LinearModel]


@dataclass(frozen=True)
class Classifier:
    """A linear model of imputed features, in their original units."""

    imputer: Annotated[MedianImputer, StoredKey("fill")]
    linear_model: Annotated[LinearModel, StoredKey("linear")]

    def predict(self, features: np.ndarray) -> np.ndarray:
        """Return a score for each row of `features`. A positive score predicts the positive group."""
        return self.linear_model.predict(self.imputer.transform(features))


def fit_classifier(fit_linear_model: LinearFitFunction, features: np.ndarray, labels: np.ndarray) -> Classifier:
    """Impute and standardize `features`, call `fit_linear_model`, and fold the standardization into its weights."""
    imputer = MedianImputer.fit(features)
    z_scores, center, scale = standardize_features(imputer.transform(features), np.ones(len(features)))
    model = fit_linear_model(z_scores, labels)
    coefficients = scale * model.coefficients
    return Classifier(imputer, LinearModel(coefficients, model.intercept - center @ coefficients))


def fit_discriminant(z_scores: np.ndarray, labels: np.ndarray) -> LinearModel:
    """Fit a ridge-regularized linear discriminant whose boundary is midway between the groups' means."""
    positive_mean = z_scores[labels].mean(axis=0)
    negative_mean = z_scores[~labels].mean(axis=0)
    correlations = z_scores.T @ z_scores / len(z_scores)
    weights = np.linalg.solve(correlations + RIDGE_PENALTY * np.eye(z_scores.shape[1]), positive_mean - negative_mean)
    return LinearModel(weights, -(positive_mean + negative_mean) @ weights / 2)


def fit_svm(z_scores: np.ndarray, labels: np.ndarray) -> LinearModel:
    """Fit a linear SVM with C = 1 and balanced class weights."""
    sample_weights = 0.5 / np.where(labels, labels.mean(), 1 - labels.mean())
    gram_matrix = (z_scores @ z_scores.T).astype(float)
    with config_context(assume_finite=True, skip_parameter_validation=True):
        model = SVC(kernel="precomputed").fit(gram_matrix, labels, sample_weights)
    coefficients = model.dual_coef_[0].astype(z_scores.dtype) @ z_scores[model.support_]
    return LinearModel(coefficients, model.intercept_[0])
