"""The FaceForensics++ layout, with the other files of the real download."""

import json

import pytest

from faceflow.datasets.faceforensics import read_faceforensics
from faceflow.errors import InputError
from faceflow.studies.deepfake.identity_folds import assign_identity_folds
from faceflow.studies.deepfake.splits import build_video_table
from support.deepfake_datasets import create_empty_file, write_deepfake_dataset

COLUMNS = ["subject", "label", "source_subject", "manipulation", "split"]


def list_videos(directory):
    return build_video_table(read_faceforensics(directory)).set_index("id")


def test_masks_are_ignored_and_actors_are_separate_subjects(tmp_path):
    directory = write_deepfake_dataset(tmp_path, "faceforensics", create_empty_file) / "manipulated_sequences"
    create_empty_file(directory / "Deepfakes/masks/videos/001_002.mp4")
    create_empty_file(directory / "DeepFakeDetection/c23/videos/01_02__exit_phone_room__YVGY8LOK.mp4")
    videos = list_videos(tmp_path)[COLUMNS]
    assert len(videos) == 9
    assert videos.loc["Face2Face-c23-004_003"].tolist() == ["004", "fake", "003", "Face2Face", "test"]
    assert videos.loc["youtube-c23-001"].tolist() == ["001", "real", "", "", "train"]
    actor_video = videos.loc["DeepFakeDetection-c23-01_02__exit_phone_room__YVGY8LOK"]
    assert actor_video.tolist()[:3] == ["actor01", "fake", "actor02"]


def test_downloaded_videos_are_ignored(tmp_path):
    expected = read_faceforensics(write_deepfake_dataset(tmp_path, "faceforensics", create_empty_file))
    create_empty_file(tmp_path / "downloaded_videos/-abcdefghij/-abcdefghij.mp4")
    create_empty_file(tmp_path / "manipulated_sequences/DeepFakeDetection/masks/videos/01_02__kitchen__ABCDEFGH.mp4")
    assert read_faceforensics(tmp_path) == expected


@pytest.mark.parametrize("seed", range(5))
def test_sequences_of_one_source_video_never_cross_folds(tmp_path, seed):
    write_deepfake_dataset(tmp_path, "faceforensics", create_empty_file, subject_count=12)
    source_videos = {
        f"{number:03}": f"shared{number // 2}" if number < 6 else f"single{number}" for number in range(1, 13)
    }
    conversion = {sequence: f"{video} {int(sequence) % 2}" for sequence, video in source_videos.items()}
    (tmp_path / "conversion_dict.json").write_text(json.dumps(conversion))
    videos = list_videos(tmp_path)
    assert videos.loc["Face2Face-c23-004_003", ["subject", "source_subject"]].tolist() == ["004", "002"]
    assert videos.loc[["youtube-c23-002", "youtube-c23-003"], "split"].tolist() == ["train", "test"]

    def collect_source_videos(row_mask):
        sequences = videos.index[row_mask].str.split("-").str[-1].str.split("_").to_series().explode()
        return set(sequences.map(source_videos))

    folds = assign_identity_folds(videos, 3, seed)
    for fold in range(3):
        assert collect_source_videos(folds.test_fold == fold).isdisjoint(
            collect_source_videos(folds.training_mask[:, fold])
        )


def test_published_source_videos_are_used_without_conversion_dict(tmp_path):
    for number in range(1000):
        create_empty_file(tmp_path / f"original_sequences/youtube/c40/videos/{number:03}.mp4")
    group_sizes = list_videos(tmp_path)["subject"].value_counts()
    shared_sizes = group_sizes[group_sizes > 1]
    assert (len(group_sizes), len(shared_sizes), shared_sizes.sum()) == (977, 22, 45)


def test_first_release_has_no_youtube_directory(tmp_path):
    create_empty_file(tmp_path / "original_sequences/c23/videos/007.mp4")
    assert list_videos(tmp_path).loc["youtube-c23-007", ["subject", "label"]].tolist() == ["007", "real"]


@pytest.mark.parametrize("text", ["", "[]", '{"000": 3}', '{"first": "video 0"}', '{"000": ""}'])
def test_corrupt_conversion_dict_error_gives_its_path(tmp_path, text):
    write_deepfake_dataset(tmp_path, "faceforensics", create_empty_file)
    (tmp_path / "conversion_dict.json").write_text(text)
    with pytest.raises(InputError, match=r"conversion_dict\.json: expected entries"):
        read_faceforensics(tmp_path)
