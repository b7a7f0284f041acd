"""Read the result tables for the figures and the report."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from faceflow.report.inference import is_above_chance
from faceflow.report.tables import ResultTables
from faceflow.statistics.intervals import ALPHA
from faceflow.statistics.permutation import PERMUTATION_COUNT, compute_min_sign_flip_p_value
from faceflow.studies.cit.cohort_file import read_cohort
from faceflow.studies.cit.paths import COHORT_FILE
from faceflow.studies.cit.subject import QUESTION_OUT, QUESTION_SESSION_OUT, Split

METHOD_LABELS = {
    "faceflow": "faceflow",
    "paper": "paper",
    "faceflow_response_time": "faceflow + response time",
    "response_time": "response time alone",
    "answer_length": "answer length alone",
    "majority": "majority class",
}
FACE_METHODS = ("faceflow", "paper")
HUMAN_METHOD = "human"  # the raters

SPLIT_LABELS = {
    (QUESTION_OUT, "all"): "Question held out",
    (QUESTION_SESSION_OUT, "all"): "Question and sessions held out",
    (QUESTION_SESSION_OUT, "yes"): "“Yes” half",
    (QUESTION_SESSION_OUT, "no"): "“No” half",
}
FULL_SPLITS = [split for split in SPLIT_LABELS if split[1] == "all"]
HALF_SPLITS = [split for split in SPLIT_LABELS if split[1] != "all"]
RATED_SPLIT = (QUESTION_OUT, "rated")  # the answers that raters judged

# By the suffix of a group's metrics: its value of `knowledgeable`, and its label.
KNOWLEDGE_GROUPS = {"_knowledgeable": (True, "Knowledgeable"), "_unaware": (False, "Unaware")}
MAX_CLASS_IMBALANCE = 0.03  # the critical fraction's distance from 0.5, above which balanced accuracy is reported


class SubjectGroup(NamedTuple):
    """Subjects that the report describes together."""

    label: str
    subjects: list[str]


def compute_min_group_p_value(subject_count: int) -> float:
    """Return the smallest p value of the one-sided sign-flip test, which samples at most PERMUTATION_COUNT flips."""
    return max(compute_min_sign_flip_p_value(subject_count), 1 / (PERMUTATION_COUNT + 1))


@dataclass(frozen=True)
class CitResults(ResultTables):
    """The tables in the CIT's results directory."""

    @cached_property
    def is_simulated(self) -> bool:
        """Whether any subject is simulated."""
        _, simulated = read_cohort(self.directory / COHORT_FILE)
        return simulated

    @cached_property
    def decisions(self) -> pd.DataFrame:
        """decisions.tsv."""
        return self.load_table("decisions")

    @cached_property
    def groups(self) -> dict[str, SubjectGroup]:
        """The groups of analysed subjects, by the suffix of their metrics.

        An average over knowledgeable and unaware subjects would describe neither, so the entire cohort is a group only
        if `knowledgeable` is unknown for some subject.
        """
        analyzed = self.decisions[self.decisions["subject"].isin(self.load_table("people")["subject"])]
        groups = {}
        if analyzed["knowledgeable"].isna().any():
            groups[""] = SubjectGroup("Everyone", list(analyzed["subject"]))
        for suffix, (knowledgeable, label) in KNOWLEDGE_GROUPS.items():
            subjects = list(analyzed.loc[analyzed["knowledgeable"].eq(knowledgeable), "subject"])
            if subjects:
                groups[suffix] = SubjectGroup(label, subjects)
        return groups

    @cached_property
    def primary_metric(self) -> str:
        """Accuracy, or balanced accuracy where controls outnumber critical items. Chance is 50% for both."""
        imbalance = (self.decisions["critical_share"] - 0.5).abs().max()
        return "balanced_accuracy" if imbalance > MAX_CLASS_IMBALANCE else "accuracy"

    @property
    def primary_metric_label(self) -> str:
        """`primary_metric`, for display."""
        return self.primary_metric.replace("_", " ")

    def get_metric(self, name: str, method: str = "faceflow", split: Split = (QUESTION_OUT, "all")) -> pd.Series | None:
        """Return one row of metrics.tsv, or None if there is no such row."""
        is_match = (self.metrics[["metric", "method", "protocol", "subset"]] == [name, method, *split]).all(axis=1)
        return self.metrics[is_match].iloc[0] if is_match.any() else None

    def count_confounded(self, suffix: str) -> int:
        """Return how many subjects of a group had a design in which repetition or order separates the items."""
        in_group = self.decisions["subject"].isin(self.groups[suffix].subjects)
        return int(self.decisions.loc[in_group, "confounded"].sum())

    def is_above_chance(self, suffix: str, method: str = "faceflow") -> bool:
        """Return whether the test over a group's subjects puts `method` above chance, with the question held out."""
        row = self.get_metric(self.primary_metric + suffix, method)
        return row is not None and is_above_chance(row)

    def get_reacting_group(self, alpha: float) -> SubjectGroup | None:
        """Return the unconfounded subjects of the group whose reaction to describe, or None if it shows none."""
        suffix = "_knowledgeable" if "_knowledgeable" in self.groups else next(iter(self.groups))
        label, subjects = self.groups[suffix]
        decisions = self.decisions[self.decisions["subject"].isin(subjects) & ~self.decisions["confounded"]]
        if len(decisions) == len(subjects) and compute_min_group_p_value(len(subjects)) <= ALPHA:
            has_reaction = self.is_above_chance(suffix)
        else:
            # No test of the group applies, so the subjects' tests decide, with Bonferroni's correction.
            has_reaction = decisions["p_value"].min() * decisions["p_value"].count() <= alpha
        return SubjectGroup(label, list(decisions["subject"])) if has_reaction else None
