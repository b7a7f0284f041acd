"""Assignment of rows to cross-validation folds."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Folds:
    """The fold that tests each row, and the folds that train on it."""

    test_fold: np.ndarray  # (row_count,) fold index from 0, or -1 for a row that is never tested
    training_mask: np.ndarray  # (row_count, fold_count) whether the fold trains on the row

    def __post_init__(self) -> None:
        tested_rows = np.flatnonzero(self.test_fold >= 0)
        if self.training_mask[tested_rows, self.test_fold[tested_rows]].any():
            raise ValueError("`training_mask` lets a fold train on one of its own test rows")

    def __getitem__(self, index: np.ndarray) -> "Folds":
        return Folds(self.test_fold[index], self.training_mask[index])

    def select_fold(self, fold: int) -> "Folds":
        """Return a copy in which only `fold` has test rows."""
        return Folds(np.where(self.test_fold == fold, fold, -1), self.training_mask)

    def iter_splits(self) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        """Yield the fold index, training row indices and test row indices of each fold that has test rows."""
        for fold in np.unique(self.test_fold[self.test_fold >= 0]):
            yield int(fold), np.flatnonzero(self.training_mask[:, fold]), np.flatnonzero(self.test_fold == fold)

    def to_columns(self) -> dict[str, np.ndarray]:
        """Return the folds.tsv columns `fold` and `withheld_from`, in which folds are numbered from 1.

        `withheld_from` lists the other folds that must not train on the row, separated by spaces.
        """
        withheld_from = []
        for test_fold, is_training in zip(self.test_fold, self.training_mask, strict=True):
            fold_numbers = [str(fold + 1) for fold in np.flatnonzero(~is_training) if fold != test_fold]
            withheld_from.append(" ".join(fold_numbers))
        return {"fold": self.test_fold + 1, "withheld_from": np.array(withheld_from)}

    @classmethod
    def from_columns(cls, fold: np.ndarray, withheld_from: np.ndarray) -> "Folds":
        """Build the folds from the columns that `to_columns` returns."""
        excluded_folds = [
            [int(fold_number), *map(int, other_numbers.split())]
            for fold_number, other_numbers in zip(fold, withheld_from, strict=True)
        ]
        fold_count = max(map(max, excluded_folds))
        # Column 0 absorbs the rows that are never tested, whose fold number is 0.
        training_mask = np.ones((len(fold), fold_count + 1), bool)
        for row, fold_numbers in enumerate(excluded_folds):
            training_mask[row, fold_numbers] = False
        return cls(fold - 1, training_mask[:, 1:])


def merge_groups(groups: np.ndarray, max_group_count: int) -> np.ndarray:
    """Return group indices from 0, assigned round-robin if there are more than `max_group_count` groups."""
    return np.unique(groups, return_inverse=True)[1] % max_group_count


def split_by_groups(*groupings: np.ndarray) -> Folds:
    """Create one fold for each combination of groups, which trains only on rows that share none of its groups.

    Each grouping has shape (row_count,). With one grouping, this is leave-one-group-out cross-validation.
    """
    group_indices = np.column_stack([np.unique(groups, return_inverse=True)[1] for groups in groupings])
    combinations, test_fold = np.unique(group_indices, axis=0, return_inverse=True)
    training_mask = (group_indices[:, None, :] != combinations).all(axis=2)
    return Folds(test_fold.ravel(), training_mask)


def assign_subject_folds(subjects: np.ndarray, strata: np.ndarray, max_fold_count: int, seed: int) -> Folds:
    """Shuffle the subjects and assign them to folds round-robin, one stratum after another.

    `subjects` and `strata` have shape (row_count,). All rows of a subject must have the same stratum.
    """
    _, first_rows, subject_indices = np.unique(subjects, return_index=True, return_inverse=True)
    random_ranks = np.random.default_rng(seed).permutation(len(first_rows))
    subject_order = np.lexsort([random_ranks, strata[first_rows]])
    return split_by_groups(np.argsort(subject_order)[subject_indices] % max_fold_count)
