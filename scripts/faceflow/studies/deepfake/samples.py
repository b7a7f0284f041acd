"""List the deepfake study's videos, from a sample sheet or a public data set."""

from pathlib import Path

import pandas as pd

from faceflow.analysis.samples import check_video_rows, list_samples, read_labeled_sheet, require_video_recordings
from faceflow.analysis.study import Row, SampleSource
from faceflow.datasets.celeb_df import read_celeb_df
from faceflow.datasets.deepfake_videos import build_video_record
from faceflow.datasets.faceforensics import read_faceforensics
from faceflow.io.sample_sheets import build_sample_records, check_filled, normalize_label_spelling, read_sample_sheet
from faceflow.io.subjects import check_subjects
from faceflow.io.tables import MISSING_CATEGORIES, Table

LAYOUTS = {"celeb-df": read_celeb_df, "faceforensics": read_faceforensics}
_OPTIONAL_COLUMNS = ("source_subject", "manipulation", "split")
# 0 and 1 are rejected, because data sets disagree on which of them is real.
_LABEL_BY_SPELLING = {
    "real": "real",
    "original": "real",
    "genuine": "real",
    "fake": "fake",
    "deepfake": "fake",
    "manipulated": "fake",
}
_SPLIT_BY_SPELLING = {
    "train": "train",
    "training": "train",
    "val": "train",
    "validation": "train",
    "test": "test",
    "testing": "test",
}
_NOT_APPLICABLE = MISSING_CATEGORIES | {"none", "-"}


def list_recordings(source: SampleSource) -> list[Row]:
    """Return a row for each video of `source`."""
    return check_video_rows(list_samples(source, read_rows, LAYOUTS, read_new_rows))


def read_rows(path: Path) -> list[Row]:
    """Read a sample sheet in which every video has a label."""
    table, sheet = read_labeled_sheet(path, "label", *_OPTIONAL_COLUMNS)
    check_filled(table, "label", table.read_labels("label"))
    return _build_rows(table, sheet)


def read_new_rows(path: Path) -> list[Row]:
    """Read a sheet of videos to score, in which the label is optional."""
    table, sheet = read_sample_sheet(path, ("label", *_OPTIONAL_COLUMNS), required_columns=("recording",))
    return _build_rows(table, sheet)


def _build_rows(table: Table, sheet: pd.DataFrame) -> list[Row]:
    """Add the study's columns in `table` to the common columns in `sheet`, or raise every error in either."""
    require_video_recordings(table, sheet)
    labels = table.read_choices("label", _LABEL_BY_SPELLING, "expected real or fake").fillna("")
    # A value such as "NA" is a subject's name if the `subject` column has it too.
    source_subjects = table.read_labels("source_subject", _NOT_APPLICABLE - set(sheet["subject"].str.casefold()))
    if (source_subjects != "").any():
        check_subjects(table, pd.concat([sheet["subject"], source_subjects]))
    manipulations = normalize_label_spelling(table.read_labels("manipulation", _NOT_APPLICABLE))
    manipulations = manipulations.where(labels == "fake", "")
    splits = table.read_choices("split", _SPLIT_BY_SPELLING, "expected train, validation or test").fillna("")
    video_cells = zip(sheet["subject"], labels, source_subjects, manipulations, splits, strict=True)
    return [
        row | build_video_record(*cells)
        for row, cells in zip(build_sample_records(table, sheet), video_cells, strict=True)
    ]
