"""Which frames of a recording become rows of its table."""

import numpy as np
import pytest

from faceflow.tracking.context import TrackingContext
from support.videos import HAAR_CONTEXT, draw_scene, encode_video, track_to_table, write_frame_directory


def test_120_fps_video_has_a_row_for_every_frame_with_or_without_a_face(tmp_path):
    face_images = [draw_scene((0, 240, 120))] * 60
    images = face_images + [draw_scene()] * 30 + face_images
    table, _ = track_to_table(encode_video(tmp_path / "fast.mp4", images, 120))
    assert list(table["frame"]) == list(range(150))
    assert list(table["time"]) == pytest.approx(np.arange(150) / 120, abs=1e-5)
    assert list(table["tracked"]) == [1] * 60 + [0] * 30 + [1] * 60


def test_analysis_frame_rate_subsamples_by_time(tmp_path):
    times = np.r_[np.arange(60) / 60, 1 + np.arange(10) / 10]
    path = encode_video(tmp_path / "a.mkv", [draw_scene((0, 240, 120))] * 70, times=times)
    table, _ = track_to_table(path, TrackingContext(HAAR_CONTEXT.settings | {"fps": 15}, []))
    assert list(table["frame"]) == [*range(0, 60, 4), *range(60, 70)]
    assert list(table["time"]) == pytest.approx(times[table["frame"]], abs=1e-3)


def test_gap_between_two_sampled_frames_is_kept(tmp_path):
    context = TrackingContext(HAAR_CONTEXT.settings | {"fps": 10}, [])
    table, _ = track_to_table(write_frame_directory(tmp_path / "frames", [0, 1, 2, 3, 5, 6, 7]), context, fps=30)
    assert table[["frame", "tracked"]].to_numpy().tolist() == [[0, 1], [3, 1], [4, 0], [6, 1]]
