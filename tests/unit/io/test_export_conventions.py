"""Every tracker's export gives the same units, signs and sides, and a valid clock."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from faceflow.io.exports import TrackOptions
from faceflow.io.tracks import read_track
from faceflow.measures.head_pose import PITCH_OFFSET_DEGREES, compute_head_pose
from faceflow.measures.mesh_landmarks import (
    FOREHEAD_LANDMARKS,
    LEFT_RIGID_LANDMARKS,
    NOSE_BASE_LANDMARKS,
    RIGHT_RIGID_LANDMARKS,
)
from faceflow.studies.emotion.features import summaries
from support.lab_files import collect_input_errors, write_rows

POSE_NAMES = ("pitch", "roll", "yaw")  # channels are ordered by name


def read_text_track(directory, text, **options):
    (directory / "face.txt").write_text(text, encoding="utf-8")
    return read_track(directory / "face.txt", TrackOptions(**options))


def read_pose(path, fps=30):
    track = read_track(path, TrackOptions(fps, channels=POSE_NAMES)).drop_untracked()
    return pd.DataFrame(track.values, columns=track.channels)


def compute_side_difference(track, name):
    left, right = track.select_channels((f"{name}Left", f"{name}Right")).values.T
    return left - right


@settings(max_examples=15)
@given(st.tuples(*[st.floats(-0.9, 0.9)] * 3))
def test_openface_pose_equals_mesh_pose_for_the_same_rotation(tmp_path_factory, radians):
    landmarks = np.zeros((478, 3))
    landmarks[LEFT_RIGID_LANDMARKS, 0] = 1
    landmarks[RIGHT_RIGID_LANDMARKS, 0] = -1
    landmarks[NOSE_BASE_LANDMARKS, 1] = 1
    landmarks[FOREHEAD_LANDMARKS, 1] = -1
    pitch, yaw, roll = compute_head_pose(Rotation.from_euler("XYZ", radians).apply(landmarks))
    angles = dict(zip(("pose_Rx", "pose_Ry", "pose_Rz"), radians, strict=True))
    rows = [{"frame": frame, "success": 1, "AU12_r": 1} | angles for frame in (1, 2)]
    pose = read_pose(write_rows(tmp_path_factory.mktemp("pose") / "face.csv", rows))
    np.testing.assert_allclose(pose.iloc[0], [pitch + PITCH_OFFSET_DEGREES, roll, yaw], atol=1e-3)


@pytest.mark.parametrize("axis", POSE_NAMES)
@pytest.mark.parametrize(
    ("marker_cells", "columns", "values"),
    [
        ({"success": 1}, ("pose_Rx", "pose_Rz", "pose_Ry"), np.radians([-10, 10, -10])),
        ({"FaceRectX": 1}, ("Pitch", "Roll", "Yaw"), [10, 10, -10]),
        ({"FaceRectX": 1, "Z": 1}, ("Pitch", "Roll", "Yaw"), np.radians([10, -10, -10])),
        ({"BlendShapeCount": 61}, ("HeadPitch", "HeadRoll", "HeadYaw"), np.radians([10, -10, 10])),
        ({"AU1 Evidence": 1}, ("Pitch Degrees", "Roll Degrees", "Yaw Degrees"), [-10, -10, 10]),
        ({"tracked": 1}, POSE_NAMES, [10, 10, 10]),
    ],
    ids=["OpenFace", "py-feat 0", "py-feat 2", "Live Link Face", "FACET", "faceflow"],
)
def test_emotion_features_have_pose_in_degrees(tmp_path, marker_cells, columns, values, axis):
    axis_index = POSE_NAMES.index(axis)
    angles = dict.fromkeys(columns, 0) | {columns[axis_index]: values[axis_index]}
    rows = [{"frame": frame, "AU12": 1} | marker_cells | angles for frame in (1, 2, 3)]
    path = write_rows(tmp_path / "face.csv", rows)
    features = summaries.compute_features({"path": str(path), "fps": 30, "face_id": None})
    means = {name: features.values[features.names.index(f"head {name}: mean")] for name in POSE_NAMES}
    assert means == pytest.approx(dict.fromkeys(POSE_NAMES, 0) | {axis: 10})


@pytest.mark.parametrize(
    ("columns", "signs"),
    [(("Pitch", "Roll", "Yaw"), (1, -1, -1)), (("Pitch", "Yaw", "Roll"), (-1, 1, -1))],
    ids=["documented", "img2pose"],
)
def test_py_feat_pose_convention_is_detected_from_landmarks(tmp_path, columns, signs):
    points = {0: (-1, 0, 0), 16: (1, 0, 0), 30: (0, 0.3, -1), 36: (-0.6, -0.2, -0.7), 45: (0.6, -0.2, -0.7)}
    expected = np.array([[-5, 8, 15], [0, 8, 15], [10, 8, 15]])
    rows = []
    for frame, (pitch, roll, yaw) in enumerate(expected):
        rotation = Rotation.from_euler("xyz", [-pitch, -yaw, roll], degrees=True)
        row = {"frame": frame, "FaceRectX": 1, "Z": 1, "AU12": 1}
        for index, point in points.items():
            row[f"x_{index}"], row[f"y_{index}"], _ = rotation.apply(point)
        rows.append(row | dict(zip(columns, np.radians(expected[frame]) * signs, strict=True)))
    np.testing.assert_allclose(read_pose(write_rows(tmp_path / "face.csv", rows)), expected, atol=1e-4)


def test_real_py_feat_versions_agree_on_one_video(shared):
    old_pose = read_pose(shared / "data/exports/py-feat.csv")[:9:2]
    new_pose = read_pose(shared / "data/exports/py-feat_2.csv")
    tilt_axes = ["pitch", "roll"]  # the head is not turned, so the yaw is within the trackers' error of 0
    np.testing.assert_allclose(new_pose[tilt_axes].mean(), old_pose[tilt_axes].mean(), atol=1)
    assert new_pose["roll"].mean() == pytest.approx(-4.4, abs=1.5)  # the slope of the line through the eyes


def test_real_live_link_face_mouth_moves_to_the_side_of_its_dimple(shared):
    track = read_track(shared / "data/exports/live_link_face.csv").drop_untracked()
    mouth, jaw, dimple = (compute_side_difference(track, name) for name in ("mouth", "jaw", "mouthDimple"))
    assert np.corrcoef(mouth, dimple)[0, 1] > 0.3
    assert np.corrcoef(mouth, jaw)[0, 1] > 0


def test_live_link_face_sides_are_converted_to_the_subjects(tmp_path):
    header = "Timecode,JawRight,JawLeft,MouthRight,MouthLeft,MouthSmileLeft\n"
    track = read_text_track(tmp_path, header + "0:0:0:0,1,2,3,4,5\n0:0:0:1,1,2,3,4,5\n")
    assert track.channels == ("jawLeft", "jawRight", "mouthLeft", "mouthRight", "mouthSmileLeft")
    assert list(track.values[0]) == [1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    ("clock_column", "step", "fps"),
    [("frame", 1, 25), ("frame_idx", 1, 25), ("frame_time_in_ms", 40, None), ("frame_time_in_ms", 0.04, None)],
)
def test_libreface_export_gives_intensities(tmp_path, clock_column, step, fps):
    rows = "".join(f"{frame * step},1,0,{frame}\n" for frame in range(3))
    track = read_text_track(tmp_path, f"{clock_column},au_7,au_12,au_12_intensity\n{rows}", fps=fps)
    assert (track.tracker, track.channels) == ("LibreFace", ("AU12",))
    np.testing.assert_allclose(track.values[:, 0], [0, 0.2, 0.4])
    np.testing.assert_allclose(track.time, [0, 0.04, 0.08])


@pytest.mark.parametrize(("face_id", "false_id"), [(0, 1), (1, 0)])
def test_openface_false_detection_needs_no_face_id(tmp_path, face_id, false_id):
    rows = f"1,{false_id},0,0,0\n1,{face_id},0,1,1\n2,{face_id},0.04,1,2\n3,{face_id},0.08,0,0\n"
    track = read_text_track(tmp_path, "frame,face_id,timestamp,success,AU12_r\n" + rows)
    np.testing.assert_allclose(track.drop_untracked().values[:, 0], [0.2, 0.4])
    assert list(track.time) == [0, 0.04, 0.08]


def test_imotions_facet_export_gives_seconds_and_probabilities(tmp_path):
    header = "#Study : pilot\n\nTimestamp\tFrameNo\tFaceRect X\tJoy Evidence\tAU6 Evidence\tGSR\n"
    rows = "20\t0\t9\t1\t0\t\n21\t\t\t\t\t3.2\n60\t1\t9\t1\t1\t\n100\t2\t\t\t\t\n140\t3\t9\t1\t-1\t\n"
    track = read_text_track(tmp_path, header + rows)
    assert (track.tracker, track.channels) == ("iMotions FACET", ("AU06",))
    assert list(track.time) == [0.02, 0.06, 0.1, 0.14]
    np.testing.assert_allclose(track.drop_untracked().values[:, 0], [1 / 2, 10 / 11, 1 / 11], rtol=1e-6)


def test_imotions_affdex_export_gives_action_units(tmp_path):
    header = "#INFO,,,,\n#DATA,,,,\nRow,Timestamp,SlideEvent,Brow Furrow,Smile\n"
    track = read_text_track(tmp_path, header + "1,0,StartSlide,,\n2,20,,10,50\n3,60,,20,100\n")
    assert track.channels == ("AU04", "AU12")
    assert list(track.time) == [0.02, 0.06]
    np.testing.assert_allclose(track.values, [[0.1, 0.5], [0.2, 1]])


@pytest.mark.parametrize(
    ("columns", "cells", "channel"),
    [
        ("Happy\tQuality", ("0.2", "0.8"), "Happy"),
        ("Happy\tQuality", ("0,2", "0,8"), "Happy"),
        ("Action Unit 12 - Lip Corner Puller\tAction Unit 12 - Left - Lip Corner Puller", ("A", "D"), "AU12"),
    ],
)
def test_facereader_failed_frames_are_untracked(tmp_path, columns, cells, channel):
    frame_cells = ("FIND_FAILED", cells[0], "FIT_FAILED", cells[1])
    rows = "".join(f"00:01:00.{40 * frame:03}\t{cell}\t{cell}\n" for frame, cell in enumerate(frame_cells))
    track = read_text_track(tmp_path, f"Frame rate\t25\n\nVideo Time\t{columns}\n{rows}")
    assert (track.tracker, track.channels, len(track.time)) == ("FaceReader", (channel,), 4)
    np.testing.assert_allclose(track.time[track.tracked], [60.04, 60.12])
    np.testing.assert_allclose(track.values[track.tracked, 0], [0.2, 0.8])


@pytest.mark.parametrize(
    ("name", "first_time", "last_time", "frame_count", "tracked_count", "channel_count"),
    [("imotions.txt", 0.035, 4.005, 120, 100, 20), ("facereader.txt", 144.666, 154.633, 300, 256, 7)],
)
def test_real_commercial_export_has_expected_frames(
    shared, name, first_time, last_time, frame_count, tracked_count, channel_count
):
    track = read_track(shared / "data/exports" / name)
    assert list(track.time[[0, -1]]) == pytest.approx([first_time, last_time])
    assert len(track.time) == frame_count
    assert track.drop_untracked().values.shape == (tracked_count, channel_count)


@pytest.mark.parametrize("clock_column", ["time", "timestamp", "frame"])
@pytest.mark.parametrize("start", [1.7e9, 500_000])
def test_jump_to_another_clock_is_rejected(tmp_path, clock_column, start):
    rows = [{clock_column: value, "jawOpen": 0.5} for value in (0, *(start + np.arange(9)))]
    (error,) = collect_input_errors(read_track, write_rows(tmp_path / "face.csv", rows), TrackOptions(fps=30))
    assert "row 3: the time jumps by" in error


def test_unix_time_in_every_row_is_accepted(tmp_path):
    path = write_rows(tmp_path / "face.csv", [{"time": 1.7e9 + frame / 25, "jawOpen": 0.5} for frame in range(50)])
    features = summaries.compute_features({"path": str(path), "fps": None, "face_id": None})
    assert features.seconds == pytest.approx(2, abs=1e-3)


def test_counters_are_not_channels_of_a_plain_table(tmp_path):
    rows = [{"time": frame / 25, "emg": frame % 3, "trial": 4, "ticks": 7 * frame} for frame in range(9)]
    track = read_track(write_rows(tmp_path / "face.csv", rows))
    assert track.channels == ("emg",)
    assert track.notes == ("counters and identifiers: ticks, trial",)
