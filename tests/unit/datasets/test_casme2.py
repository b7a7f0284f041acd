"""The CAS(ME)2 layout, with the irregularities of the real download."""

import shutil

import pytest

from faceflow.datasets.casme2 import find_source_video, read_casme2
from support.deepfake_datasets import create_empty_file
from support.spotting_datasets import append_workbook_rows, write_casme2_dataset

pytestmark = pytest.mark.filterwarnings("error")


def test_frames_count_from_one_and_apex_replaces_missing_offset(tmp_path):
    records = read_casme2(write_casme2_dataset(tmp_path, 0.1))
    assert [(record["subject"], record["annotations"]) for record in records] == [
        ("s15", [[1.0, 12 / 30, "micro"]]),
        ("s15", []),
        ("s16", [[1.0, 11 / 30, "macro"]]),
    ]


def test_rows_of_unequal_length_are_read_without_a_warning(tmp_path):
    append_workbook_rows(
        write_casme2_dataset(tmp_path, 0.1),
        [1, "anger2_1", 61, 70, 90, 4, "negative", "macro-expression"],
        [1, "anger2_2", 91, 0, 0, 4, "negative", "macro-expression", "anger", "a note"],
    )
    record = read_casme2(tmp_path)[1]
    assert record["annotations"] == [[2.0, 1.0, "macro"]]
    assert len(record["exclusions"]) == 1


def test_each_video_is_listed_once_among_its_copies(tmp_path):
    directory = write_casme2_dataset(tmp_path / "CAS(ME)^2", 0.1)
    shutil.copytree(directory / "rawpic", directory / "longVideoFaceCropped")
    shutil.copytree(directory / "rawpic/s15/15_0101disgustingteeth", directory / "selectedpic/s15/disgust1_1")
    shutil.rmtree(directory / "rawpic/s16")
    create_empty_file(directory / "rawvideo/s15/15_0101disgustingteeth.avi")
    video_path = create_empty_file(directory / "rawvideo/s16/16_0101disgustingteeth.avi")
    assert [(record["recording"], record["fps"]) for record in read_casme2(tmp_path)] == [
        (str(directory / "rawpic/s15/15_0101disgustingteeth"), 30),
        (str(directory / "rawpic/s15/15_0402beatingpregnantwoman"), 30),
        (str(video_path), 30),
    ]


@pytest.mark.parametrize(("frame_root", "video_root"), [("rawpic", "rawvideo"), ("rawpic/rawpic", "rawvideo/rawvideo")])
def test_source_video_of_frames_is_in_rawvideo(tmp_path, frame_root, video_root):
    frames_with_video = create_empty_file(tmp_path / frame_root / "s15/15_0101disgustingteeth/img001.jpg").parent
    frames_without_video = create_empty_file(tmp_path / frame_root / "s15/15_0102eatingworms/img001.jpg").parent
    video_path = create_empty_file(tmp_path / video_root / "s15/15_0101disgustingteeth.avi")
    assert find_source_video(frames_with_video) == video_path
    assert find_source_video(frames_without_video) == frames_without_video
    assert find_source_video(video_path) == video_path
