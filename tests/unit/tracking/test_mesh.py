"""The mesh tracker on real faces."""

from dataclasses import replace

import cv2
import h5py
import numpy as np
import pytest

from faceflow.simulation.warping import add_sensor_noise, build_displacement_field, warp_image
from faceflow.tracking import mesh
from faceflow.tracking.context import TrackingContext
from real_frames import BROW_LANDMARKS, read_rgb_frames
from support.videos import HAAR_CONTEXT, encode_video, track_to_table

NOSE_TIP_LANDMARK = 1
UPPER_EYELID_LANDMARKS = [159, 386]


@pytest.fixture(scope="module")
def context(face_model):
    return TrackingContext(HAAR_CONTEXT.settings | {"tracker": "mesh"}, [face_model])


@pytest.fixture(scope="module")
def neutral_image(clips):
    """A neutral, frontal face in a frame of 640 x 360."""
    return read_rgb_frames(clips / "single_face.mp4", 1)[0]


@pytest.fixture(scope="module")
def neutral_landmarks(neutral_image, context, tmp_path_factory):
    _, record = track_to_table(encode_video(tmp_path_factory.mktemp("neutral") / "a.mp4", [neutral_image]), context)
    with h5py.File(record["files"]["tracks"]) as track_file:
        return track_file["landmarks"][0]


def displace_image(image, centers, shift, radius):
    return warp_image(image, build_displacement_field(image.shape, centers, shift, radius))


@pytest.mark.parametrize(
    ("filename", "expected_frames"),
    [
        ("WolfgangLanger_Pexels.mp4", range(472)),
        ("no_face.mp4", []),
        ("noface_face.mov", range(96, 168)),  # a cartoon, a face, and one black frame
        ("sorry.mkv", range(73)),
        ("test_format_2sec.avi", range(30)),
    ],
)
def test_exactly_the_frames_with_a_face_are_tracked(clips, context, tmp_path, filename, expected_frames):
    table, _ = track_to_table(clips / filename, context, tmp_path)
    assert list(table.loc[table["tracked"] == 1, "frame"]) == list(expected_frames)
    assert table["jawOpen"].notna().equals(table["tracked"] == 1)


@pytest.mark.parametrize(("selector", "min_x", "max_x"), [("left", 60, 200), ("right", 280, 420)])
def test_either_of_two_real_faces_can_be_tracked(clips, context, tmp_path, selector, min_x, max_x):
    table, _ = track_to_table(clips / "head-pose-face-detection-female-and-male.gif", context, tmp_path, face=selector)
    assert table["center_x"].between(min_x, max_x).all()


def test_small_face_is_detected_in_a_wide_shot(neutral_image, neutral_landmarks, context, tmp_path):
    wide_image = np.full((1080, 1920, 3), 120, np.uint8)
    wide_image[700:790, 1500:1660] = cv2.resize(neutral_image, (160, 90), interpolation=cv2.INTER_AREA)
    table, _ = track_to_table(encode_video(tmp_path / "wide.mp4", [wide_image] * 4), context)
    assert table["center_x"].to_numpy() == pytest.approx(1500 + neutral_landmarks[:, 0].mean() / 4, abs=4)
    assert table["width"].max() < 50


@pytest.mark.parametrize("occluded_count", [1, 20])
def test_face_is_lost_only_while_it_is_occluded(neutral_image, context, tmp_path, occluded_count):
    occluded_image = cv2.ellipse(neutral_image.copy(), (320, 170), (130, 170), 0, 0, 360, (215, 160, 135), -1)
    images = [neutral_image] * 8 + [occluded_image] * occluded_count + [neutral_image] * 8
    table, record = track_to_table(encode_video(tmp_path / "hand.mp4", images), context)
    assert list(table["tracked"]) == [1] * 8 + [0] * occluded_count + [1] * 8
    assert record["gaps"] == [pytest.approx([8 / 30, occluded_count / 30], abs=1e-4)]


@pytest.mark.parametrize("blendshape", ["browOuterUp", "eyeBlink", "mouthSmile"])
def test_left_and_right_are_the_subjects(neutral_image, neutral_landmarks, clips, context, tmp_path, blendshape):
    expressive_image = {
        "browOuterUp": displace_image(neutral_image, neutral_landmarks[BROW_LANDMARKS], (0, -9), 14),
        "eyeBlink": displace_image(neutral_image, neutral_landmarks[UPPER_EYELID_LANDMARKS], (0, 7), 6),
        "mouthSmile": read_rgb_frames(clips / "single_face.mp4", 30)[-1],
    }[blendshape]
    # The left side of a subject who faces the camera is on the right of the frame.
    subject_left_mask = ((np.arange(640) - neutral_landmarks[NOSE_TIP_LANDMARK, 0]) / 20 + 0.5).clip(0, 1)[:, None]
    images = [
        (neutral_image * (1 - mask) + expressive_image * mask).astype(np.uint8)
        for mask in (subject_left_mask, 1 - subject_left_mask)
    ]
    table, _ = track_to_table(encode_video(tmp_path / "sides.mp4", images), context)
    left_minus_right = table[f"{blendshape}Left"] - table[f"{blendshape}Right"]
    assert left_minus_right[0] > 0 > left_minus_right[1]


def test_roll_equals_the_image_rotation(neutral_image, context, tmp_path):
    angles = range(0, 31, 3)
    rotations = [cv2.getRotationMatrix2D((320, 180), -degrees, 1) for degrees in angles]
    images = [cv2.warpAffine(neutral_image, rotation, (640, 360)) for rotation in rotations]
    table, _ = track_to_table(encode_video(tmp_path / "roll.mp4", images), context)
    assert list(table["roll"] - table["roll"][0]) == pytest.approx(angles, abs=1.5)
    assert table[["pitch", "yaw"]].abs().max().max() < 12


@pytest.mark.parametrize("fps", [30, 60])
def test_100_ms_movement_is_neither_attenuated_nor_delayed(
    neutral_image, neutral_landmarks, context, tmp_path, monkeypatch, fps
):
    rng = np.random.default_rng(0)
    field = build_displacement_field(neutral_image.shape, neutral_landmarks[BROW_LANDMARKS], (0, -5), 14)
    times = np.arange(2 * fps) / fps
    apex_frames = np.array([11, 24, 37, 50]) * fps // 30  # at each phase of the keyframe interval
    seconds_from_apex = np.abs(times[:, None] - times[apex_frames]).min(axis=1)
    amplitudes = np.cos(np.pi * seconds_from_apex.clip(0, 0.05) / 0.1) ** 2
    images = [add_sensor_noise(warp_image(neutral_image, amplitude * field), rng) for amplitude in amplitudes]
    path = encode_video(tmp_path / "brief.mp4", images, fps)

    curve = track_to_table(path, context)[0]["browOuterUpLeft"]
    monkeypatch.setattr(mesh.MeshModel, "interpolation_tolerance", 0)
    monkeypatch.setattr(mesh, "JITTER_SCALE", 1e-9)
    reference_curve = track_to_table(path, replace(context))[0]["browOuterUpLeft"]
    rises = curve[apex_frames].to_numpy() - curve.median()
    reference_rises = reference_curve[apex_frames].to_numpy() - reference_curve.median()
    assert (reference_rises > 0.05).all()
    assert (rises > 0.8 * reference_rises).all()
    assert curve[amplitudes < 1e-6].max() < curve[apex_frames].min()
