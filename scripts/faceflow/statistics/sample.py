"""The dependence between the rows of a study, from which intervals and tests take their sample size."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from faceflow.models.preprocessing import compute_class_weights

# In cross-validation, subject A helps to predict B and B helps to predict A. A chance similarity of the two
# therefore counts twice, and the variance of a pooled metric is up to twice that of independent subjects.
CROSS_VALIDATION_VARIANCE_FACTOR = 2.0
MAX_JACKKNIFE_GROUPS = 2000
WEIGHT_CHUNK_SIZE = 2_000_000

# Maps row weights of shape (..., row_count) to one value for each weight vector.
Statistic = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class ClusteredSample:
    """Rows that are clustered in subjects."""

    subjects: np.ndarray  # (row_count,), or (row_count, 2) where a row shows two subjects
    row_weights: np.ndarray | float = 1.0  # the weight of each row in the metric
    trial_counts: np.ndarray | float = 1.0  # the number of binary outcomes that each row summarizes
    is_cross_validated: bool = False  # whether each subject was predicted by a model of the other subjects
    is_subject_level: bool = False  # whether the label is a property of the subject

    @cached_property
    def subject_indices(self) -> np.ndarray:
        """Return the subjects numbered from 0, shape (row_count, 1) or (row_count, 2)."""
        return np.unique(self.subjects, return_inverse=True)[1].reshape(len(self.subjects), -1)

    @property
    def subject_count(self) -> int:
        return int(self.subject_indices.max()) + 1

    @property
    def variance_factor(self) -> float:
        return CROSS_VALIDATION_VARIANCE_FACTOR if self.is_cross_validated else 1.0

    @cached_property
    def row_fractions(self) -> np.ndarray:
        """Return `row_weights` scaled to sum to 1."""
        weights = np.broadcast_to(self.row_weights, len(self.subjects))
        return weights / weights.sum()

    @property
    def effective_subject_count(self) -> float:
        """Return Kish's effective number of subjects, which is lower where the subjects' weights are unequal."""
        return float(1 / np.sum(self.sum_by_subject(self.row_fractions) ** 2))

    @property
    def effective_trial_count(self) -> float:
        """Return an upper bound on the number of independent binary outcomes."""
        if self.is_subject_level:
            return self.effective_subject_count / self.variance_factor
        return float(1 / np.sum(self.row_fractions**2 / np.maximum(self.trial_counts, 1))) / self.variance_factor

    @property
    def degrees_of_freedom(self) -> float:
        """Return Satterthwaite's effective number of subjects less 1, and at least 1.

        As in Bell and McCaffrey (2002), a subject's contribution to the variance is that of independent trials.
        Subjects of equal weight keep the ordinary t interval regardless of their trial counts.
        """
        row_variances = self.row_fractions**2
        if np.ptp(self.sum_by_subject(self.row_fractions)) > 1e-12:
            row_variances = row_variances / np.maximum(self.trial_counts, 1)
        subject_variances = self.sum_by_subject(row_variances)
        return max(1.0, float(subject_variances.sum() ** 2 / np.sum(subject_variances**2)) - 1)

    def sum_by_subject(self, values: np.ndarray) -> np.ndarray:
        """Sum `values` of shape (row_count,) over the rows of each first subject."""
        first_subjects = np.unique(self.subject_indices[:, 0], return_inverse=True)[1]
        return np.bincount(first_subjects, values)

    def compute_jackknife(self, statistic: Statistic) -> tuple[float, float]:
        """Return `statistic` on the full sample, and its delete-one-subject jackknife standard error.

        The standard error is NaN if there is one subject, or if `statistic` is undefined after any deletion.
        """
        value = float(statistic(np.ones(len(self.subjects))))
        if self.subject_count < 2:
            return value, np.nan
        variance = _sum_squared_deviations(statistic, value, self.subject_indices)
        first_subjects, second_subjects = np.sort(self.subject_indices[:, [0, -1]], axis=1).T
        is_pair = first_subjects != second_subjects
        if is_pair.any():
            # A row of two subjects is deleted with each of them, so the pairs' contribution is counted twice
            # (Cameron, Gelbach and Miller 2011).
            pair_indices = np.unique(first_subjects * self.subject_count + second_subjects, return_inverse=True)[1]
            pair_variance = _sum_squared_deviations(statistic, value, np.where(is_pair, pair_indices, -1)[:, None])
            variance -= np.minimum(pair_variance, variance / 2)
        return value, float(np.sqrt(self.variance_factor * variance * (self.subject_count - 1) / self.subject_count))


def _sum_squared_deviations(statistic: Statistic, full_sample_value: float, cluster_indices: np.ndarray) -> float:
    """Sum the squared deviations of `statistic` from `full_sample_value` as each cluster is deleted.

    `cluster_indices` has shape (row_count, clusters_per_row), and is -1 for a row that is never deleted.
    """
    groups = np.where(cluster_indices < 0, -1, cluster_indices % MAX_JACKKNIFE_GROUPS)
    deleted_groups = np.unique(groups[groups >= 0])
    chunk_count = 1 + len(deleted_groups) * len(groups) // WEIGHT_CHUNK_SIZE
    replicates = []
    for chunk in np.array_split(deleted_groups, chunk_count):
        is_retained = (groups != chunk[:, None, None]).all(axis=2)
        replicates.append(statistic(is_retained.astype(float)))
    deviations = np.concatenate(replicates) - full_sample_value
    return float(np.sum(deviations.round(12) ** 2))


def find_single_label_rows(labels: np.ndarray, subjects: np.ndarray) -> np.ndarray:
    """Return a mask of the rows whose subject has the same label or score in every row."""
    _, first_rows, subject_indices = np.unique(subjects, return_index=True, return_inverse=True)
    differs_from_first = labels != labels[first_rows][subject_indices]
    return np.bincount(subject_indices, differs_from_first)[subject_indices] == 0


def has_subject_level_labels(labels: np.ndarray, subjects: np.ndarray) -> bool:
    """Return whether subjects with a single label or score account for at least half of the rows.

    Classes, which are integers or booleans, have equal weight.
    """
    weights = None if labels.dtype.kind == "f" else compute_class_weights(labels)
    return bool(np.average(find_single_label_rows(labels, subjects), weights=weights) >= 0.5)


def build_classification_sample(
    labels: np.ndarray, subjects: np.ndarray, is_cross_validated: bool = True
) -> ClusteredSample:
    """Return the sample of a metric under which classes have equal weight, such as balanced accuracy or AUC."""
    first_subjects = subjects.reshape(len(subjects), -1)[:, 0]
    return ClusteredSample(
        subjects,
        row_weights=compute_class_weights(labels),
        is_cross_validated=is_cross_validated,
        is_subject_level=has_subject_level_labels(labels, first_subjects),
    )
