"""The two layouts of the UNBC-McMaster shoulder pain archive."""

from functools import partial

import pandas as pd
import pytest

from faceflow.datasets.unbc import read_unbc
from faceflow.errors import InputError
from faceflow.io.clip_discovery import needs_tracking
from faceflow.studies.pain.features.landmarks import extract_landmarks
from support.cohorts import simulate_pain_cohort, write_unbc_archive, write_unbc_tables
from support.lab_files import GERMAN_EXCEL_DIALECT, UNICODE_TEXT_DIALECT
from support.sample_listing import build_export_record, list_recordings


@pytest.fixture
def small_cohort():
    return simulate_pain_cohort(subject_count=2, sequences_per_subject=1, frame_range=(4, 5))


@pytest.mark.parametrize(
    "write_dataset",
    [
        write_unbc_archive,
        write_unbc_tables,
        partial(write_unbc_tables, **GERMAN_EXCEL_DIALECT),
        partial(write_unbc_tables, **UNICODE_TEXT_DIALECT),
    ],
    ids=["archive", "tables", "German Excel", "Unicode text"],
)
def test_cohort_round_trips_through_each_layout(tmp_path, write_dataset):
    sequences, vas, subjects = simulate_pain_cohort(subject_count=2, sequences_per_subject=2, frame_range=(11, 14))
    rows = list_recordings("pain", write_dataset(tmp_path, sequences, vas, subjects), "unbc")
    assert len(rows) == 4
    for row in rows:
        index = int(row["id"][6])  # as in aa000t2aaaff
        assert (row["subject"][-5:], row["target"]) == (f"aa00{subjects[index]}", vas[index])
        features = extract_landmarks(build_export_record(row["recording"], fps=25, sequence=row.get("sequence")))
        assert features.values[:, 1:] == pytest.approx(sequences[index].reshape(-1, 132))


@pytest.mark.parametrize("write_dataset", [write_unbc_archive, write_unbc_tables])
def test_each_layout_supplies_the_frame_rate(tmp_path, small_cohort, write_dataset):
    assert [row["fps"] for row in read_unbc(write_dataset(tmp_path, *small_cohort))] == [30, 30]


def test_misaligned_tables_are_rejected(tmp_path):
    write_unbc_tables(tmp_path, *simulate_pain_cohort())
    pd.read_csv(tmp_path / "sequence.csv").drop(3).to_csv(tmp_path / "sequence.csv", index=False)
    with pytest.raises(InputError, match=r"sequence.csv, rows 5, .* num_frames is not the number"):
        list_recordings("pain", tmp_path, "unbc")


def test_archive_without_landmarks_lists_its_images(tmp_path, small_cohort):
    write_unbc_archive(tmp_path, *small_cohort)
    image_directory = (tmp_path / "AAM_landmarks").rename(tmp_path / "Images")
    for path in list(image_directory.rglob("*.txt")):
        path.rename(str(path).replace("_aam.txt", ".png"))
    assert [needs_tracking(row["recording"]) for row in list_recordings("pain", tmp_path, "unbc")] == [True, True]


def test_missing_label_file_error_gives_its_path(tmp_path, small_cohort):
    write_unbc_archive(tmp_path, *small_cohort)
    next(tmp_path.glob("Sequence_Labels/VAS/001*/*.txt")).unlink()
    with pytest.raises(InputError, match=r"aa001t1aaaff\.txt: it cannot be read"):
        list_recordings("pain", tmp_path, "unbc")
