"""The `Track` type and the facial regions of its channels."""

import numpy as np
import pytest

from faceflow.channels import BLENDSHAPE_CHANNELS, FacialRegion, find_facial_region, is_upper_face
from faceflow.track import Track


@pytest.fixture
def track():
    values = np.arange(8, dtype=np.float32).reshape(4, 2)
    tracked = np.array([True, False, True, True])
    return Track(np.arange(4) / 10, values, ("AU12", "jawOpen"), tracked, pose=np.arange(12.0).reshape(4, 3))


def test_all_frames_are_tracked_by_default():
    assert Track(np.arange(3.0), np.zeros((3, 0)), ()).tracked.tolist() == [True] * 3


def test_arrays_of_different_length_are_rejected():
    with pytest.raises(ValueError, match="`values` has 2 frames, but `time` has 3"):
        Track(np.arange(3.0), np.zeros((2, 1)), ("jawOpen",))


def test_drop_untracked_filters_every_array(track):
    result = track.select_channels(("jawOpen",)).drop_untracked()
    assert result.time.tolist() == [0, 0.2, 0.3]
    assert result.values.tolist() == [[1], [5], [7]]
    assert result.pose[:, 0].tolist() == [0, 6, 9]
    assert result.tracked.all()


def test_window_frames_include_the_onset_and_exclude_the_end(track):
    rows, offsets, frame_counts = track.find_window_frames(np.array([0.1, 0]), np.array([0.2, 0.1]))
    assert (rows.tolist(), offsets.tolist(), frame_counts.tolist()) == ([1, 2, 0], [0, 2], [2, 1])


def test_dataframe_columns_do_not_share_memory(track):
    table = track.to_dataframe()
    table.loc[0, "x"] = 1
    assert table["y"].isna().all()
    assert table["jawOpen"].tolist() == [1, 3, 5, 7]


def test_every_blendshape_has_a_specific_region():
    assert FacialRegion.FACE not in {channel.region for channel in BLENDSHAPE_CHANNELS}
    assert [find_facial_region(name) for name in ("AU12", "yaw", "Happy")] == ["mouth", "head", "face"]


def test_upper_face_action_units_are_those_of_eyes_and_brows():
    assert [number for number in range(1, 65) if is_upper_face(f"AU{number:02}")] == [1, 2, 4, 5, 7, 43, 45, 46]
