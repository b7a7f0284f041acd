"""Build the table of videos that the splits, the metrics and the report share."""

import numpy as np
import pandas as pd

from faceflow.analysis.dataset import ClipDataset
from faceflow.analysis.study import Row

SUBJECT_COLUMNS = ["subject", "second_subject"]
_DETAIL_COLUMNS = ["source_subject", "manipulation", "split"]


def build_video_table(videos: ClipDataset | list[Row]) -> pd.DataFrame:
    """Return a row for each usable video of a data set, or for each listed video.

    The columns are `id`, `subject`, `label`, `source_subject`, `manipulation`, `split`, `is_fake` and
    `second_subject`, which is `source_subject` or, where that is empty, `subject`.
    """
    if isinstance(videos, ClipDataset):
        table = pd.DataFrame({"id": videos.id, "subject": videos.subject, "label": videos.target, **videos.details})
    else:
        table = pd.DataFrame([row | row["details"] | {"label": row["target"]} for row in videos])
    table = table.reindex(columns=["id", "subject", "label", *_DETAIL_COLUMNS], fill_value="").astype(str)
    second_subjects = table["source_subject"].where(table["source_subject"] != "", table["subject"])
    return table.assign(second_subject=second_subjects, is_fake=table["label"] == "fake")


def list_manipulations(videos: pd.DataFrame) -> list[str]:
    """Return the distinct manipulations that `videos` names, sorted."""
    return sorted(set(videos["manipulation"]) - {""})


def has_both_labels(is_fake: np.ndarray) -> bool:
    """Return whether there is at least one real and one fake video."""
    return bool(is_fake.any() and not is_fake.all())
