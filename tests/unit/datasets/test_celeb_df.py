"""The Celeb-DF layout."""

import pytest

from faceflow.datasets.celeb_df import read_celeb_df
from faceflow.errors import InputError
from faceflow.studies.deepfake.splits import build_video_table
from support.deepfake_datasets import create_empty_file, write_deepfake_dataset

COLUMNS = ["subject", "label", "source_subject", "manipulation", "split"]


def test_paths_give_subjects_labels_and_splits(tmp_path):
    write_deepfake_dataset(tmp_path, "celeb-df", create_empty_file)
    create_empty_file(tmp_path / "YouTube-real/00170.mp4")
    videos = build_video_table(read_celeb_df(tmp_path)).set_index("id")[COLUMNS]
    assert videos.loc["id1_0000"].tolist() == ["id1", "real", "", "", "test"]
    assert videos.loc["id3_id4_0000"].tolist() == ["id3", "fake", "id4", "", "test"]
    assert videos.loc["00170"].tolist() == ["youtube-00170", "real", "", "", "train"]


def test_video_outside_the_layout_is_rejected(tmp_path):
    write_deepfake_dataset(tmp_path, "celeb-df", create_empty_file)
    create_empty_file(tmp_path / "holiday.mp4")
    with pytest.raises(InputError, match=r"such as holiday\.mp4"):
        read_celeb_df(tmp_path)
