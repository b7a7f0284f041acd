"""Tracker exports, compared with a reference reading of the real files and with the tracks that were written."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faceflow.channels import FACESHIFT_TO_ARKIT
from faceflow.io.exports import TrackOptions
from faceflow.io.tracks import read_track
from faceflow.track import Track
from support.lab_files import (
    EXPORT_WRITERS,
    collect_input_errors,
    format_timecode,
    get_live_link_face_column,
    read_rows,
    simulate_short_interview,
    write_faceshift_text,
    write_rows,
)

INTERVIEW_TRACK, _ = simulate_short_interview()
SHORT_TRACK = Track(INTERVIEW_TRACK.time[:90], INTERVIEW_TRACK.values[:90], INTERVIEW_TRACK.channels)


def read_tracked_frames(path, **options):
    return read_track(path, TrackOptions(**options)).drop_untracked()


def get_read_error(path, **options):
    (error,) = collect_input_errors(read_track, path, TrackOptions(**options))
    assert error.startswith(str(path))
    return error


def parse_columns(rows, names):
    return np.array([[row[name] for name in names] for row in rows], float)


def build_py_feat_row(frame, x, width, smile):
    box = {"FaceRectX": x, "FaceRectY": 0, "FaceRectWidth": width, "FaceRectHeight": width}
    return box | {"AU12": smile, "frame": frame}


@pytest.mark.parametrize(
    ("name", "fps", "frame_interval"), [("openface1.csv", 30, 1 / 30), ("openface2.csv", None, 0.04)]
)
def test_real_openface_export_matches_its_rows(shared, name, fps, frame_interval):
    path = shared / "data/exports" / name
    track = read_tracked_frames(path, fps=fps)
    rows = [row for row in read_rows(path) if row["success"] == "1"]
    intensity_columns = [name for name in rows[0] if name.endswith("_r")]
    assert track.channels == tuple(name.removesuffix("_r") for name in intensity_columns)
    np.testing.assert_allclose(track.values, parse_columns(rows, intensity_columns) / 5, atol=1e-6)
    np.testing.assert_allclose(track.time, (parse_columns(rows, ["frame"])[:, 0] - 1) * frame_interval)


def test_real_py_feat_export_matches_its_rows(shared):
    path = shared / "data/exports/py-feat.csv"
    track = read_tracked_frames(path, fps=25)
    rows = read_rows(path)
    assert track.channels == tuple(name for name in rows[0] if name.startswith("AU"))
    np.testing.assert_allclose(track.values, parse_columns(rows, track.channels), atol=1e-6)
    np.testing.assert_allclose(track.time, np.arange(40) / 25)


def test_real_live_link_face_export_matches_its_rows(shared):
    path = shared / "data/exports/live_link_face.csv"
    track = read_tracked_frames(path)
    rows = read_rows(path)
    time_of_day = np.array([row["Timecode"].split(":") for row in rows], float) @ [3600, 60, 1, 1 / 60]
    assert len(track.channels) == 52
    np.testing.assert_allclose(track.time, time_of_day - time_of_day[0], atol=1e-6)
    columns = list(map(get_live_link_face_column, track.channels))
    np.testing.assert_allclose(track.values, parse_columns(rows, columns), atol=1e-6)
    assert track.frame_interval == pytest.approx(1 / 30, rel=0.01)


@pytest.mark.parametrize("name", ["openface1.csv", "py-feat.csv"])
def test_real_export_without_usable_times_requires_fps(shared, name):
    assert "an fps column of the sample sheet" in get_read_error(shared / "data/exports" / name)


def test_faceshift_names_match_the_published_order(shared):
    rows = [row for row in read_rows(shared / "data/blendshape_names.csv") if row["faceshift"]]
    assert list(FACESHIFT_TO_ARKIT.items()) == [(row["faceshift"], row["arkit_mediapipe"]) for row in rows]


@pytest.mark.parametrize("export_format", EXPORT_WRITERS)
def test_track_round_trips_through_each_format(tmp_path, export_format):
    track = read_tracked_frames(EXPORT_WRITERS[export_format](tmp_path / "face.txt", SHORT_TRACK))
    assert track.channels == SHORT_TRACK.channels
    np.testing.assert_allclose(track.time, SHORT_TRACK.time, atol=1e-4)
    np.testing.assert_allclose(track.values, SHORT_TRACK.values, atol=1e-6)


@given(start=st.integers(0, 86_399) | st.just(86_399), sixtieths=st.integers(0, 59), fps=st.sampled_from([30, 60]))
def test_timecodes_count_from_the_first_frame_across_midnight(tmp_path_factory, start, sixtieths, fps):
    times = np.arange(2 * fps) / fps
    rows = [{"Timecode": format_timecode(start + sixtieths / 60 + time), "JawOpen": 0.5} for time in times]
    track = read_tracked_frames(write_rows(tmp_path_factory.mktemp("face") / "face.csv", rows))
    np.testing.assert_allclose(track.time, times, atol=1e-4)


def test_untracked_frames_and_empty_channels_are_excluded(tmp_path):
    rows = [{"time": frame / 10, "tracked": 1, "jawOpen": frame / 10, "cheekPuff": ""} for frame in range(6)]
    rows[1]["tracked"] = 0
    rows[3]["jawOpen"] = "n/a"
    track = read_tracked_frames(write_rows(tmp_path / "face.csv", rows))
    assert list(track.time) == [0, 0.2, 0.4, 0.5]
    assert track.channels == ("jawOpen",)
    assert track.notes == ("channels that are mostly empty: cheekPuff",)


def test_unknown_column_is_a_channel_only_if_requested_or_alone(tmp_path):
    path = write_rows(tmp_path / "face.csv", [{"time": frame / 10, "AU12_r": 5, "trigger": 1} for frame in range(3)])
    assert read_tracked_frames(path).channels == ("AU12",)
    assert read_tracked_frames(path, channels=("trigger", "AU12")).channels == ("AU12", "trigger")
    assert "names AU45, which it lacks" in get_read_error(path, channels=("AU45",))
    write_rows(path, [{"time": frame / 10, "zygomaticus": 1} for frame in range(3)])
    assert read_tracked_frames(path).channels == ("zygomaticus",)


def test_openface_export_with_two_faces_requires_face_id(tmp_path):
    rows = [
        {"frame": frame + 1, "face_id": face_id, "timestamp": frame / 25, "success": 1, "AU12_r": 5 * face_id}
        for frame in range(4)
        for face_id in (0, 1)
    ]
    path = write_rows(tmp_path / "face.csv", rows)
    assert "it holds the faces 0, 1; name one" in get_read_error(path)
    assert "it holds the faces 0, 1; name one" in get_read_error(path, face_id=2)
    assert read_tracked_frames(path, face_id=1).values.tolist() == [[1]] * 4


def test_py_feat_rows_of_a_smaller_face_are_excluded(tmp_path):
    rows = [build_py_feat_row(frame, 900, 80, 0) for frame in range(6)]
    rows += [build_py_feat_row(frame, 100, 250, 1) for frame in (0, 1, 2, 4, 5)]
    path = write_rows(tmp_path / "face.csv", sorted(rows, key=lambda row: row["frame"]))
    track = read_tracked_frames(path, fps=10)
    assert list(track.time) == [0, 0.1, 0.2, 0.4, 0.5]
    assert track.values.min() == 1


def test_py_feat_export_without_frame_numbers_is_rejected(tmp_path):
    path = write_rows(tmp_path / "face.csv", [build_py_feat_row("", 100, 250, 1)] * 3)
    assert "rows 2, 3, 4: the time is missing" in get_read_error(path, fps=10)


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("", "the file is empty"),
        ("time,jawOpen\n", "no rows below the header"),
        ("time,jawOpen\n0,1\n", "only one frame"),
        ("jawOpen,jawLeft\n0,1\n0,1\n", "no time column"),
        ("time,jawOpen\n0,1\n33,1\n67,1\n", "the times look like milliseconds"),
        ("time,jawOpen\n0,1\n0.2,1\n0.1,1\n", "row 4: the time runs backwards"),
        ("time,jawOpen\n0,1\n0.1,#DIV/0!\n", "row 3: jawOpen must be a number"),
        ("time,jawOpen\n0,0,5\n0,1,0,5\n", "rows 2, 3: more cells than the header"),
        ("time,jawOpen,jawOpen\n0,1,0\n0.1,1,0\n", "two columns are named jawOpen"),
        ("Timecode,JawOpen\n13:13:04:31.6,1\n13:04.5,1\n", "row 3: the Timecode is not"),
    ],
)
def test_invalid_export_error_gives_the_reason(tmp_path, text, expected_message):
    (tmp_path / "face.csv").write_text(text, encoding="utf-8")
    assert expected_message in get_read_error(tmp_path / "face.csv")


def test_truncated_faceshift_frame_error_gives_the_line(tmp_path):
    path = write_faceshift_text(tmp_path / "face.txt", SHORT_TRACK)
    path.write_bytes(path.read_bytes()[:-100])
    assert "row 90: not a Faceshift frame" in get_read_error(path)
