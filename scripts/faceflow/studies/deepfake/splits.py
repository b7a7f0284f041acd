"""Define the evaluation protocols of the deepfake study, and write and read folds.tsv."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from faceflow.analysis.dataset import load_clips
from faceflow.analysis.design_checks import DesignError, check_dataset_design
from faceflow.analysis.step import Job, Settings
from faceflow.errors import InputError, format_error
from faceflow.evaluation.splits import Folds
from faceflow.io.names import sanitize_name
from faceflow.report.tables import write_table
from faceflow.studies.deepfake.identity_folds import assign_identity_folds
from faceflow.studies.deepfake.videos import build_video_table, has_both_labels, list_manipulations

BY_SUBJECT = "by_subject"
OFFICIAL = "official"
UNSEEN = "unseen_manipulation"
MAX_MANIPULATION_COUNT = 20


class SplitScheme(NamedTuple):
    """One way of holding videos out."""

    protocol: str
    unseen_manipulation: str = ""  # is tested, and excluded from training

    def get_job_name(self, fold_index: int) -> str:
        """Return the name of one fold's files, which counts folds from 1."""
        prefix = self.protocol
        if self.unseen_manipulation:
            prefix = sanitize_name(f"without-{self.unseen_manipulation}")
        return f"{prefix}-{fold_index + 1}"

    def to_columns(self) -> dict[str, str]:
        """Return the cells that identify this scheme in folds.tsv and predictions.tsv."""
        return {"protocol": self.protocol, "unseen": self.unseen_manipulation}


def find_design_errors(subjects: np.ndarray, labels: np.ndarray) -> list[DesignError]:
    """Return each reason why the videos cannot be evaluated, with a mask of the rows that it concerns."""
    missing_labels = [label for label in ("real", "fake") if label not in labels]
    return [(f"it has no usable {label} video", np.zeros(len(labels), bool)) for label in missing_labels]


def assign_scheme_folds(source_path: Path, videos: pd.DataFrame, settings: Settings) -> dict[SplitScheme, Folds]:
    """Return the folds of each scheme that trains on and tests both labels. `settings` has `folds` and `seed`.

    Raise an InputError that names `source_path` if `by_subject` is not such a scheme.
    """
    manipulation_count = len(list_manipulations(videos))
    if manipulation_count > MAX_MANIPULATION_COUNT:
        reason = f"it names {manipulation_count} manipulations, and the maximum is {MAX_MANIPULATION_COUNT}"
        raise InputError(format_error(source_path, reason))
    is_fake = videos["is_fake"].to_numpy()
    scheme_folds = {}
    for scheme, folds in _iter_candidate_folds(videos, settings):
        trainable_folds = [fold for fold, training, _ in folds.iter_splits() if has_both_labels(is_fake[training])]
        is_tested = np.isin(folds.test_fold, trainable_folds)
        if has_both_labels(is_fake[is_tested]):
            scheme_folds[scheme] = Folds(np.where(is_tested, folds.test_fold, -1), folds.training_mask)
    if SplitScheme(BY_SUBJECT) not in scheme_folds:
        reason = (
            "no real and fake videos can be tested on a model that was trained on both labels of other subjects; "
            "a fake belongs to both of its subjects, so swaps need 4 people"
        )
        raise InputError(format_error(source_path, reason))
    return scheme_folds


def list_convlstm_jobs(videos: pd.DataFrame, max_fold_count: int, includes_unseen: bool) -> list[str]:
    """Return the name of every fold that the listed `videos` can have once the unusable ones are excluded."""
    subject_count = len(set(videos["subject"]) | set(videos["second_subject"]))
    schemes = [SplitScheme(BY_SUBJECT)]
    if includes_unseen:
        schemes += _list_unseen_schemes(videos)
    job_names = [scheme.get_job_name(fold) for scheme in schemes for fold in range(min(max_fold_count, subject_count))]
    if "test" in set(videos["split"]):
        job_names.append(SplitScheme(OFFICIAL).get_job_name(0))
    return job_names


def write_folds(job: Job) -> None:
    """Check that the usable videos can be evaluated, and write each one's fold in each scheme."""
    source_path = Path(job.settings["samples"])
    dataset = load_clips(job.get_input("features"))
    check_dataset_design(find_design_errors, source_path, dataset)
    videos = build_video_table(dataset)
    identifiers = videos[["id", "subject", "source_subject"]]
    tables = (
        identifiers.assign(**scheme.to_columns(), **folds.to_columns())
        for scheme, folds in assign_scheme_folds(source_path, videos, job.settings).items()
    )
    write_table(job.outputs["folds"], tables, dataset.simulated)


def read_scheme_folds(table: pd.DataFrame) -> dict[SplitScheme, Folds]:
    """Return the folds of each scheme in `table`, which is folds.tsv."""
    return {
        SplitScheme(protocol, unseen): Folds.from_columns(rows["fold"].to_numpy(), rows["withheld_from"].to_numpy())
        for (protocol, unseen), rows in table.groupby(["protocol", "unseen"], sort=False)
    }


def _list_unseen_schemes(videos: pd.DataFrame) -> list[SplitScheme]:
    """Return a scheme for each manipulation, if there is another one to train on."""
    manipulations = list_manipulations(videos)
    if len(manipulations) < 2:
        return []
    return [SplitScheme(UNSEEN, manipulation) for manipulation in manipulations]


def _iter_candidate_folds(videos: pd.DataFrame, settings: Settings) -> Iterator[tuple[SplitScheme, Folds]]:
    """Yield every scheme with its folds, whether or not they have both labels."""
    subject_folds = assign_identity_folds(videos, settings["folds"], settings["seed"])
    yield SplitScheme(BY_SUBJECT), subject_folds

    official_split = videos["split"].to_numpy()
    yield SplitScheme(OFFICIAL), Folds(np.where(official_split == "test", 0, -1), (official_split == "train")[:, None])

    for scheme in _list_unseen_schemes(videos):
        is_unseen = videos["manipulation"].to_numpy() == scheme.unseen_manipulation
        test_fold = np.where(videos["is_fake"].to_numpy() & ~is_unseen, -1, subject_folds.test_fold)
        yield scheme, Folds(test_fold, subject_folds.training_mask & ~is_unseen[:, None])
