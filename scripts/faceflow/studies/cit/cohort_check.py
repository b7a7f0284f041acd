"""Check the sample sheet and all subjects' files together, and that each presentation counts once."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from faceflow.errors import InputError, format_error
from faceflow.studies.cit.cohort_file import CohortEntry, save_cohort
from faceflow.studies.cit.repeated_recordings import find_repeated_answers
from faceflow.studies.cit.samples import read_cit_sheet
from faceflow.studies.cit.subject import SubjectData, load_input_errors, load_subject

ONSET_TOLERANCE_SECONDS = 0.25


@dataclass(frozen=True)
class ListedAnswers:
    """Some answers of one row of the sample sheet."""

    recording_id: str
    log_rows: np.ndarray
    onsets: np.ndarray


def check_cohort(sheet_path: Path, subject_paths: list[Path], cohort_path: Path) -> None:
    """Raise an InputError with every error of the sheet and the subjects' files, or write the list of subjects."""
    sheet, errors = read_cit_sheet(sheet_path)
    for path in subject_paths:
        errors += load_input_errors(path)
    if not errors:
        errors = check_presentations(sheet_path, sheet, map(load_subject, subject_paths))
    if errors:
        raise InputError(*errors)

    entries = []
    for row in sheet.drop_duplicates("subject").to_dict("records"):
        knowledgeable = None if pd.isna(row["knowledgeable"]) else bool(row["knowledgeable"])
        entries.append(CohortEntry(row["subject"], row["safe_name"], knowledgeable))
    save_cohort(cohort_path, entries, simulated=bool(sheet["simulated"].any()))


def check_presentations(sheet_path: Path, sheet: pd.DataFrame, subjects: Iterable[SubjectData]) -> list[str]:
    """Return an error for each pair of rows of `sheet` that hold the same answers. `subjects` is iterated once."""
    repeats: dict[tuple[str, str], tuple[ListedAnswers, ListedAnswers]] = {}
    answers_by_checksum = defaultdict(list)
    for subject in subjects:
        for pairs in find_repeated_answers(subject):
            first = _select_answers(subject, np.unique(pairs[:, 0]))
            second = _select_answers(subject, np.unique(pairs[:, 1]))
            repeats[first.recording_id, second.recording_id] = (first, second)
        for index, track in enumerate(subject.recordings.values()):
            indices = np.flatnonzero(subject.answers.recording == index)
            if len(indices):
                # The values and not the file: a copy may have been saved again, or put into another container.
                checksum = hashlib.sha256(track.values.tobytes()).digest()
                answers_by_checksum[checksum].append(_select_answers(subject, indices, track.time[0]))

    rows = sheet.assign(row=sheet.index).drop_duplicates("id").set_index("id")
    for copies in answers_by_checksum.values():
        for first, second in combinations(copies, 2):
            is_one_subject = rows.loc[[first.recording_id, second.recording_id], "subject"].nunique() == 1
            # Two subjects can take turns in one recording, but cannot be the same face at the same time.
            select_overlap = _select_equal_onsets if is_one_subject else _select_within_span
            overlap = (select_overlap(first, second), select_overlap(second, first))
            if any(len(answers.onsets) for answers in overlap):
                repeats[first.recording_id, second.recording_id] = overlap
    return [_describe_repeat(sheet_path, rows, pair) for pair in repeats.values()]


def _select_answers(subject: SubjectData, indices: np.ndarray, start_time: float = 0.0) -> ListedAnswers:
    answers = subject.answers
    recording_id = list(subject.recordings)[answers.recording[indices[0]]]
    return ListedAnswers(recording_id, answers.row[indices], answers.onset[indices] - start_time)


def _select_equal_onsets(answers: ListedAnswers, others: ListedAnswers) -> ListedAnswers:
    starts = np.searchsorted(others.onsets, answers.onsets - ONSET_TOLERANCE_SECONDS)
    stops = np.searchsorted(others.onsets, answers.onsets + ONSET_TOLERANCE_SECONDS)
    is_selected = stops > starts
    return ListedAnswers(answers.recording_id, answers.log_rows[is_selected], answers.onsets[is_selected])


def _select_within_span(answers: ListedAnswers, others: ListedAnswers) -> ListedAnswers:
    is_selected = (answers.onsets >= others.onsets[0]) & (answers.onsets <= others.onsets[-1])
    return ListedAnswers(answers.recording_id, answers.log_rows[is_selected], answers.onsets[is_selected])


def _describe_repeat(sheet_path: Path, rows: pd.DataFrame, pair: tuple[ListedAnswers, ListedAnswers]) -> str:
    pair_rows = rows.loc[[answers.recording_id for answers in pair]]
    sources = []
    for answers, row in zip(pair, pair_rows.itertuples(), strict=True):
        source = Path(row.events or row.recording).name
        if len(answers.log_rows):
            source += f", rows {answers.log_rows.min()} to {answers.log_rows.max()}"
        sources.append(f"{Path(row.recording).name} ({source})")
    if pair_rows["subject"].nunique() == 1:
        error = "hold the same presentations, which would count twice; keep each presentation in one of them"
    else:
        error = f"hold the same face at the same time, under the subjects {' and '.join(pair_rows['subject'])}"
    row_numbers = () if sheet_path.is_dir() else pair_rows["row"]
    return format_error(sheet_path, f"{' and '.join(sources)} {error}", row_numbers)
