"""A study's cross-validation design, and the checks that its recordings allow one."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from faceflow.analysis.dataset import ClipDataset
from faceflow.analysis.step import Settings
from faceflow.analysis.study import Row
from faceflow.errors import InputError, format_error
from faceflow.evaluation.splits import Folds

MIN_SUBJECT_COUNT = 2

DesignError = tuple[str, np.ndarray]  # the reason, and a mask of the recordings that it concerns
FindDesignErrors = Callable[[np.ndarray, np.ndarray], list[DesignError]]  # takes each recording's subject and target


@dataclass(frozen=True)
class Design:
    """How a study splits its recordings into folds."""

    find_errors: FindDesignErrors
    assign_folds: Callable[[ClipDataset, Settings], tuple[str, Folds]]  # returns the protocol's name too
    assign_permutation_folds: Callable[[ClipDataset, Settings], Folds]  # for each refit of the permutation test


def check_listed_design(find_errors: FindDesignErrors, source_path: Path, rows: list[Row]) -> None:
    """Raise an InputError if the `rows` listed by `source_path` cannot be cross-validated. It opens no recording."""
    subjects = np.array([row.get("subject", 0) for row in rows])
    targets = np.array([row.get("target", 0) for row in rows])
    row_numbers = np.array([row.get("row", 0) for row in rows])
    errors = _format_design_errors(find_errors, source_path, subjects, targets, row_numbers)
    if errors:
        raise InputError(*errors)


def check_dataset_design(find_errors: FindDesignErrors, source_path: Path, clips: ClipDataset) -> None:
    """Raise an InputError, which also lists the excluded recordings, if the usable ones cannot be cross-validated."""
    errors = _format_design_errors(find_errors, source_path, clips.subject, clips.target, clips.row)
    if not errors:
        return
    for recording_id, reason in zip(clips.exclusions["id"], clips.exclusions["why"], strict=True):
        if recording_id:
            errors.append(f"{recording_id} was left out: {reason}")
    raise InputError(*errors)


def _format_design_errors(
    find_errors: FindDesignErrors, source_path: Path, subjects: np.ndarray, targets: np.ndarray, row_numbers: np.ndarray
) -> list[str]:
    """Return the error messages. `row_numbers` are those of the sample sheet, or 0 where there is none."""
    subject_count = len(set(subjects))
    if subject_count < MIN_SUBJECT_COUNT:
        noun = "person" if subject_count == 1 else "people"
        reason = f"it has {subject_count} usable {noun}; cross-validation by subject needs at least {MIN_SUBJECT_COUNT}"
        return [format_error(source_path, reason)]
    return [
        format_error(source_path, reason, row_numbers[row_mask & (row_numbers > 0)])
        for reason, row_mask in find_errors(subjects, targets)
    ]
