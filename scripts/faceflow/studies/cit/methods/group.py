"""Define what a method group provides for one subject."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from faceflow.evaluation.labeled_rows import FitFunction


class FeatureMatrix(NamedTuple):
    """One subject's features, which are computed without labels."""

    values: np.ndarray  # (answer_count, feature_count)
    names: list[str]


class Encoder(Protocol):
    """The step between features and methods. It is fitted on a fold's training rows, without their labels."""

    def transform(self, features: np.ndarray) -> np.ndarray:
        """Return shape (answer_count, column_count), each row computed from that answer's `features` alone."""


@dataclass(frozen=True)
class MethodGroup:
    """One subject's features and the methods that learn from them."""

    features: np.ndarray  # (answer_count, feature_count)
    feature_names: list[str]
    fit_encoder: Callable[[np.ndarray, np.ndarray], Encoder]  # takes the training features and spoken responses
    methods: Mapping[str, FitFunction]
    weight_columns: tuple[int, ...] = ()  # encoded columns that weigh the answers, and so are never standardized
