"""Tracking in segments: crops at the boundaries, stored errors, memory, and the same table without files."""

import tracemalloc
from itertools import pairwise, repeat

import h5py
import numpy as np
import pandas as pd
import pytest

from faceflow.errors import InputError
from faceflow.flow.methods import create_dis_estimator
from faceflow.simulation.drawn_face import render_idle_frames
from faceflow.tracking import segmentation
from faceflow.tracking.context import TrackingContext
from faceflow.tracking.in_memory import track_to_dataframe
from faceflow.tracking.segment_files import load_index, write_index
from support.videos import (
    HAAR_CONTEXT,
    create_recording,
    draw_scene,
    encode_video,
    generate_numbered_frames,
    track_in_segments,
    track_to_table,
)


def measure_peak_bytes(track_function, directory, frame_count):
    path = encode_video(directory / "still.mp4", repeat(draw_scene((0, 80, 60), size=(160, 120)), frame_count))
    tracemalloc.start()
    track_function(path)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak_bytes


def test_crops_are_stable_during_head_motion_and_across_segments(tmp_path):
    path = encode_video(tmp_path / "sway.mp4", render_idle_frames(1, 6), 25, crf="15")
    with h5py.File(track_in_segments(path, 4)["crops"]) as crop_file:
        crops = crop_file["crops"][:]
        center_x = crop_file["place"][:, 0]
    assert np.ptp(center_x) > 30
    for crop, next_crop in pairwise(crops):
        nose_flow = create_dis_estimator()(crop, next_crop)[44:60, 40:56].mean(axis=(0, 1))
        assert np.hypot(*nose_flow) < 0.35


def test_error_of_an_unreadable_recording_is_raised_once_by_the_merge(tmp_path):
    (tmp_path / "a.mp4").write_bytes(b"some notes" * 50)
    with pytest.raises(InputError, match=r"^it is not a video$"):
        track_in_segments(tmp_path / "a.mp4", 3)


def test_index_stores_whether_the_recording_is_truncated(tmp_path):
    path = encode_video(tmp_path / "a.mkv", generate_numbered_frames(250))
    path.write_bytes(path.read_bytes()[: int(0.6 * path.stat().st_size)])
    write_index(tmp_path / "index.h5", create_recording(path), HAAR_CONTEXT)
    timeline, _ = load_index(tmp_path / "index.h5")
    assert timeline.is_truncated


@pytest.mark.parametrize("fps", [0, 7])
@pytest.mark.parametrize(
    ("segment_count", "keyframe_interval"),
    [(1, 12), (7, 12), (7, 100)],
    ids=["one segment", "retracked segments", "empty segments"],
)
def test_in_memory_table_equals_the_written_table(tmp_path, monkeypatch, segment_count, keyframe_interval, fps):
    monkeypatch.setattr(segmentation, "MAX_UNPROBED_BYTES", 0)
    images = [draw_scene()] * 72
    images += [draw_scene((0, 120 + shift, 90)) for shift in range(12)]
    images += [draw_scene((0, 132 + shift / 4, 90), (3, 350, 130)) for shift in range(84)]
    path = encode_video(tmp_path / "late.mp4", images, g=str(keyframe_interval))
    context = TrackingContext(HAAR_CONTEXT.settings | {"fps": fps}, [])
    expected_table = pd.read_csv(track_in_segments(path, segment_count, context)["table"])
    table, warnings = track_to_dataframe(create_recording(path), context, len(images) / 30 / segment_count)
    pd.testing.assert_frame_equal(table, expected_table, check_exact=True)
    assert table["tracked"].any()
    assert warnings == []


def test_memory_does_not_grow_with_the_video(tmp_path):
    growth = measure_peak_bytes(track_to_table, tmp_path, 1300) - measure_peak_bytes(track_to_table, tmp_path, 300)
    # A frame's time and its row of text are buffered; its crop alone would be 9,216 bytes.
    assert growth < 1000 * 500


def test_in_memory_tracking_holds_rows_and_no_frames(tmp_path):
    def track_in_memory(path):
        track_to_dataframe(create_recording(path), HAAR_CONTEXT)

    growth = measure_peak_bytes(track_in_memory, tmp_path, 1300) - measure_peak_bytes(track_in_memory, tmp_path, 300)
    # A row of the table has 488 bytes; a frame's crop alone would be 9,216.
    assert growth < 1000 * 2000
