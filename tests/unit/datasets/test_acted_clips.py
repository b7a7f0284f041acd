"""The CREMA-D and RAVDESS layouts."""

from pathlib import Path

import pytest

from faceflow.datasets.crema_d import read_crema_d
from faceflow.errors import InputError
from support.deepfake_datasets import create_empty_file
from support.sample_listing import list_recordings


@pytest.fixture
def ravdess_directory(tmp_path):
    """Return a download with two videos, one of them in both modalities, and an audio file."""
    for name in (
        "Actor_01/01-01-06-01-02-01-01.mp4",
        "Actor_01/02-01-06-01-02-01-01.mp4",
        "b/Actor_24/02-01-02-02-01-01-24.mp4",
        "Audio/03-01-06-01-02-01-01.wav",
    ):
        create_empty_file(tmp_path / name)
    return tmp_path


def test_ravdess_lists_each_video_once(ravdess_directory):
    rows = list_recordings("emotion", ravdess_directory, "ravdess")
    assert [(row["subject"], row["target"]) for row in rows] == [("actor01", "fearful"), ("actor24", "calm")]


def test_wrong_or_missing_layout_is_rejected(ravdess_directory):
    with pytest.raises(InputError, match="3 of its recordings are not named like 1001_DFA_ANG_XX"):
        list_recordings("emotion", ravdess_directory, "crema-d")
    with pytest.raises(InputError, match=r"a directory with emotion\.layout: crema-d or ravdess"):
        list_recordings("emotion", ravdess_directory)


def test_crema_d_exports_are_listed_without_its_metadata_tables(tmp_path):
    for name in ("1001_DFA_ANG_XX", "VideoDemographics", "SentenceFilenames", "finishedEmoResponses"):
        (tmp_path / f"{name}.csv").touch()
    assert [Path(row["recording"]).name for row in read_crema_d(tmp_path)] == ["1001_DFA_ANG_XX.csv"]
