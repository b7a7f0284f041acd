"""The channels and landmarks that the emotion and pain studies get from tracker exports."""

import numpy as np
import pandas as pd
import pytest

from faceflow.analysis.feature_extraction import extract_and_save_features
from faceflow.analysis.feature_store import collect_recording_features
from faceflow.errors import InputError
from faceflow.io.landmarks import LANDMARK_INDICES
from faceflow.io.video_reader import VideoReader
from faceflow.simulation.landmarks import build_neutral_shape
from faceflow.studies.emotion.features import summaries
from faceflow.studies.pain.features.landmarks import extract_landmarks
from faceflow.tracking.mesh import MeshModel
from faceflow.tracking.tracker import Tracker
from support.sample_listing import build_export_record


def test_channels_that_some_recordings_lack_are_reported_as_excluded(tmp_path):
    exports = {"a": {"AU01": 4, "AU12": 4}, "b": {"AU12": 5, "AU45": 5}, "c": {"jawOpen": 9}}
    records = {}
    for name, channels in exports.items():
        pd.DataFrame({"time": [0, 0.1, 0.2]} | channels).to_csv(tmp_path / f"{name}.csv", index=False)
        record = build_export_record(tmp_path / f"{name}.csv")
        records[name] = record | extract_and_save_features(tmp_path / f"{name}.h5", summaries.compute_features, record)
    clips = collect_recording_features([{"id": "b"}, {"id": "a"}], {"summaries": records})
    assert clips.features["summaries"]["names"][0] == "AU12: mean"
    assert list(clips.get_feature_values("summaries")[:, 0]) == [4, 5]
    assert list(clips.exclusions["what"]) == ["12 features"]
    with pytest.raises(InputError, match="no channel in common"):
        collect_recording_features([{"id": "a"}, {"id": "c"}], {"summaries": records})


@pytest.mark.parametrize(
    ("name", "tracker", "column", "channel"),
    [
        ("py-feat_2.csv", "py-feat", "AU06", "AU06"),
        ("py-feat.csv", "py-feat", "AU12", "AU12"),
        ("live_link_face.csv", "Live Link Face", "JawOpen", "jawOpen"),
    ],
)
def test_real_export_gives_the_mean_of_its_channel(shared, name, tracker, column, channel):
    path = shared / "data/exports" / name
    features = summaries.compute_features(build_export_record(path, fps=30))
    assert features.kind == f"{tracker} export"
    expected = pd.read_csv(path, skipinitialspace=True)[column].mean()
    assert features.values[features.names.index(f"{channel}: mean")] == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize(
    ("landmark_count", "template"), [(66, "{axis}{number}"), (68, "{axis}_{index}"), (478, "landmark_{index}_{axis}")]
)
def test_landmark_table_of_each_size_gives_the_66_points(tmp_path, landmark_count, template):
    landmarks = np.random.default_rng(0).uniform(0, 300, (5, landmark_count, 2))
    landmarks[2] = 0
    columns = [
        template.format(axis=axis, index=index, number=index + 1) for index in range(landmark_count) for axis in "xy"
    ]
    pd.DataFrame(landmarks.reshape(5, -1), columns=columns).assign(time=np.arange(5) / 25).to_csv(tmp_path / "a.csv")
    features = extract_landmarks(build_export_record(tmp_path / "a.csv"))
    expected = landmarks[[0, 1, 3, 4]][:, LANDMARK_INDICES[landmark_count]]
    assert features.values[:, 1:] == pytest.approx(expected.reshape(4, -1))
    assert features.kind == f"{landmark_count} landmarks"
    assert features.notes == ["the face is in only 4 of its 5 frames"]


def test_every_real_source_gives_the_66_points_in_the_same_order(shared, clips, face_model):
    video = VideoReader(clips / "single_face.mp4")
    _, face = next(Tracker(MeshModel(face_model)).track_frames(video.decode_frames(video.read_timeline(), 0, 1)))
    shapes = [face.measures["landmarks"][LANDMARK_INDICES[478], :2]]
    for name in ("openface1.csv", "openface2.csv", "py-feat.csv"):
        features = extract_landmarks(build_export_record(shared / "data/exports" / name, fps=30))
        shapes.append(features.values[0, 1:].reshape(66, 2))
    neutral_shape = build_neutral_shape()[:, :2]
    for shape in shapes:
        homogeneous_points = np.column_stack([shape, np.ones(66)])
        affine_transform = np.linalg.lstsq(homogeneous_points, neutral_shape)[0]
        residuals = np.linalg.norm(homogeneous_points @ affine_transform - neutral_shape, axis=1)
        assert residuals[17:].max() < 0.25  # without the jaw
        assert residuals.max() < 0.4
