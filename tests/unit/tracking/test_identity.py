"""The track keeps one subject, within and across segments. Both trackers share this code, so drawn faces suffice."""

import numpy as np
import pytest

from faceflow.io.discovery import parse_face_choice
from faceflow.simulation.drawn_face import render_idle_frames
from support.videos import draw_scene, encode_video, read_face_table, track_in_segments, track_to_table

# Appearance seeds.
SUBJECT = 0
BYSTANDER = 3


@pytest.mark.parametrize(
    ("selector", "expected_x"),
    [("largest", 340), ("left", 120), ("Right", 340), ("0 0 0.5 1", 120), ("0,5; 0; 1; 1", 340)],
)
def test_selected_face_is_tracked(tmp_path, selector, expected_x):
    path = encode_video(tmp_path / "two.mp4", [draw_scene((SUBJECT, 120, 80), (BYSTANDER, 340, 120))] * 6)
    table, _ = track_to_table(path, face=parse_face_choice(selector))
    assert table["center_x"].to_numpy() == pytest.approx(expected_x, abs=10)


@pytest.mark.parametrize("segment_count", [1, 4])
def test_track_does_not_switch_to_a_face_that_grows_or_remains_alone(tmp_path, segment_count):
    images = [draw_scene((SUBJECT, 120, 110), (BYSTANDER, 350, side)) for side in np.linspace(80, 135, 36)]
    image_with_both = images[-1]
    images += [draw_scene((BYSTANDER, 350, 135))] * 24
    images += [draw_scene((BYSTANDER, 120, 110))] * 12
    images += [image_with_both] * 24
    table = read_face_table(track_in_segments(encode_video(tmp_path / "two.mp4", images), segment_count)["table"])
    assert list(table["tracked"][:60]) == [1] * 36 + [0] * 24
    assert table["tracked"][72:].all()
    assert table["center_x"].dropna().to_numpy() == pytest.approx(120, abs=10)


def test_bystander_at_the_subjects_position_is_not_tracked(tmp_path):
    images = [draw_scene((SUBJECT, 120, 110), (BYSTANDER, 350, 90))] * 12
    images += [draw_scene()] * 6
    images += [draw_scene((BYSTANDER, 120, 110))] * 12
    images += [draw_scene((BYSTANDER, 120, 110), (SUBJECT, 350, 100))] * 12
    table, _ = track_to_table(encode_video(tmp_path / "swap.mp4", images))
    assert list(table["tracked"]) == [1] * 12 + [0] * 18 + [1] * 12
    assert table["center_x"].iloc[-1] == pytest.approx(350, abs=10)


def test_segment_that_selected_another_face_is_tracked_again(tmp_path):
    # The recording starts without a face, so each segment first selects its own largest face.
    images = [draw_scene()] * 72
    images += [draw_scene((SUBJECT, 120, 90))] * 12
    images += [draw_scene((SUBJECT, 120, 90), (BYSTANDER, 350, 130))] * 84
    table = read_face_table(track_in_segments(encode_video(tmp_path / "late.mp4", images), 7)["table"])
    assert list(table["frame"]) == list(range(168))
    assert table["center_x"][72:].to_numpy() == pytest.approx(120, abs=10)


def test_no_state_carries_over_between_videos(tmp_path):
    first_path = encode_video(tmp_path / "first.mp4", render_idle_frames(1, 1))
    second_path = encode_video(tmp_path / "second.mp4", render_idle_frames(2, 1))
    expected_table, _ = track_to_table(second_path)
    track_to_table(first_path)
    table, _ = track_to_table(second_path)
    assert table.equals(expected_table)
