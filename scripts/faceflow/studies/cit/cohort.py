"""Read each subject's files, and convert them to rows of the result tables."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from faceflow.studies.cit.cohort_file import read_cohort
from faceflow.studies.cit.features.time_series import SERIES_KINDS
from faceflow.studies.cit.fits import load_scores
from faceflow.studies.cit.inference import SubjectInference, load_inference
from faceflow.studies.cit.methods import METHOD_GROUP_NAMES
from faceflow.studies.cit.paths import COHORT_FILE, FIT_FILE, INFERENCE_FILE, SUBJECT_FILE
from faceflow.studies.cit.subject import RESPONSE_CODES, SubjectData, load_subject

ANSWER_ID_COLUMNS = ["subject", "recording", "row", "onset", "session", "question", "presentation"]
PREDICTION_COLUMNS = [
    *ANSWER_ID_COLUMNS,
    *("response", "critical", "method", "protocol", "subset", "fold", "score", "predicted"),
]


class HeldOutScores(NamedTuple):
    """One method's scores in one protocol and subset. A positive score predicts a critical item."""

    split: tuple[str, str, str]  # method, protocol and subset
    answer_indices: np.ndarray  # of the tested answers
    values: np.ndarray


@dataclass(frozen=True)
class CohortMember:
    """One subject of the checked sample sheet, with access to their files."""

    directory: Path  # the study's results
    subject: str
    name: str  # the safe name, used in file names
    knowledgeable: bool | None

    @cached_property
    def data(self) -> SubjectData:
        """The subject's answers, folds and exclusions, without frames."""
        return load_subject(self.directory / SUBJECT_FILE.format(subject=self.name), load_frames=False)

    @cached_property
    def inference(self) -> SubjectInference:
        """The permutation test and the reaction map."""
        return load_inference(self.directory / INFERENCE_FILE.format(subject=self.name))

    @cached_property
    def answer_table(self) -> pd.DataFrame:
        """ANSWER_ID_COLUMNS, `response` and `critical` of each answer. It holds no item text."""
        answers = self.data.answers
        response_names = {code: name for name, code in RESPONSE_CODES.items()}
        columns = {
            "subject": self.subject,
            "recording": np.array(list(self.data.recordings))[answers.recording],
            "row": answers.row,
            "onset": answers.onset,
            "session": answers.session,
            "question": answers.question,
            "presentation": answers.presentation + 1,
            "response": pd.Series(answers.response).map(response_names),
            "critical": answers.critical,
        }
        return pd.DataFrame(columns)

    def get_fit_path(self, group_name: str) -> Path:
        """Return the path of a method group's features and scores."""
        return self.directory / FIT_FILE.format(group=group_name, subject=self.name)

    def iter_scores(self) -> Iterator[HeldOutScores]:
        """Yield the scores of each method, protocol and subset."""
        for group_name in METHOD_GROUP_NAMES:
            for key, values in load_scores(self.get_fit_path(group_name)).items():
                method, protocol, subset = key.split()
                answer_indices = np.flatnonzero(self.data.folds[protocol, subset].test_fold >= 0)
                yield HeldOutScores((method, protocol, subset), answer_indices, values)

    def build_prediction_table(self) -> pd.DataFrame:
        """Return this subject's rows of predictions.tsv."""
        all_scores = list(self.iter_scores())
        if not all_scores:
            return pd.DataFrame(columns=PREDICTION_COLUMNS)
        row_counts = [len(scores.values) for scores in all_scores]
        methods, protocols, subsets = np.repeat([scores.split for scores in all_scores], row_counts, axis=0).T
        answer_indices = np.concatenate([scores.answer_indices for scores in all_scores])
        test_folds = [self.data.folds[scores.split[1:]].test_fold[scores.answer_indices] for scores in all_scores]
        values = np.concatenate([scores.values for scores in all_scores])
        return self.answer_table.iloc[answer_indices].assign(
            method=methods,
            protocol=protocols,
            subset=subsets,
            fold=np.concatenate(test_folds) + 1,
            score=values,
            predicted=values > 0,
        )

    def build_fold_table(self) -> pd.DataFrame:
        """Return this subject's rows of folds.tsv. A half uses the folds of its protocol."""
        answers = self.answer_table[ANSWER_ID_COLUMNS]
        if not self.data.folds:
            return answers[:0].assign(protocol="", fold=0, withheld_from="")
        return pd.concat(
            answers.assign(protocol=protocol, **folds.to_columns())
            for (protocol, subset), folds in self.data.folds.items()
            if subset == "all"
        )

    def build_reaction_table(self) -> pd.DataFrame:
        """Return this subject's rows of reactions.tsv: critical less control, by kind, channel and time."""
        index = pd.MultiIndex.from_product(
            [SERIES_KINDS, self.data.channels, self.inference.times], names=["kind", "channel", "time"]
        )
        table = pd.DataFrame({"difference": self.inference.reactions.ravel()}, index).reset_index()
        table.insert(0, "subject", self.subject)
        return table


def load_cohort(directory: Path) -> tuple[list[CohortMember], bool]:
    """Return the subjects that the input check listed in the results `directory`, and whether any is simulated."""
    entries, simulated = read_cohort(directory / COHORT_FILE)
    members = [CohortMember(directory, entry.subject, entry.safe_name, entry.knowledgeable) for entry in entries]
    return members, simulated
