"""Directories of numbered images as recordings."""

import cv2
import h5py
import numpy as np
import pytest
from PIL import Image

from faceflow.errors import InputError
from faceflow.flow.flow_file import compute_valid_mask
from faceflow.io.frame_directory_reader import FrameDirectoryReader
from support.videos import (
    decode_in_segments,
    generate_numbered_frames,
    read_frame_number,
    track_to_table,
    write_frame_directory,
)


def test_images_are_read_in_numeric_order(tmp_path):
    for frame_number, image in enumerate(generate_numbered_frames(12)):
        cv2.imwrite(str(tmp_path / f"img{frame_number}.png"), image)
    (tmp_path / "img5.png").write_bytes(b"corrupt")
    (tmp_path / "._img3.png").write_bytes(b"macOS metadata")
    reader = FrameDirectoryReader(tmp_path, 200)
    frames = decode_in_segments(reader, 2)
    assert [read_frame_number(frame) for frame in frames] == [0, 1, 2, 3, 4, 0, 6, 7, 8, 9, 10, 11]
    assert frames[-1].time == 11 / 200
    assert reader.corrupt_frame_count == 1


def test_frames_after_a_gap_keep_their_times_and_flow_does_not_cross_it(tmp_path):
    directory = write_frame_directory(tmp_path / "frames", [*range(1, 11), *range(21, 31)])
    table, record = track_to_table(directory, fps=30)
    expected_times = np.r_[0:10, 20:30] / 30
    assert table["time"][table["tracked"] == 1].to_numpy() == pytest.approx(expected_times, abs=1e-5)
    assert record["gaps"] == [pytest.approx([10 / 30, 10 / 30], abs=1e-5)]
    with h5py.File(record["files"]["crops"]) as crop_file:
        is_valid = compute_valid_mask(crop_file["time"][:], crop_file["tracked"][:] > 0, 1)
    assert np.flatnonzero(is_valid).tolist() == [*range(9), *range(20, 29)]


def test_directory_without_a_frame_rate_is_rejected(tmp_path):
    directory = write_frame_directory(tmp_path / "frames", [1, 2, 3])
    with pytest.raises(InputError, match=r"give their rate in an fps column .* or in faces\.folder_fps"):
        track_to_table(directory)


def test_image_that_pillow_refuses_as_too_large_is_an_input_error(tmp_path, monkeypatch):
    assert Image.MAX_IMAGE_PIXELS is not None  # importing the reader leaves the user's Pillow as it was
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    with pytest.raises(InputError, match=r"take2_1\.png is over the limit"):
        track_to_table(write_frame_directory(tmp_path / "frames", [1, 2]), fps=30)
