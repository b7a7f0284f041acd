"""A model that was trained on unconverted exports receives the same values from the current readers."""

from pathlib import Path

import numpy as np
import pytest

from faceflow.analysis.model_upgrade import FEATURE_VERSION, find_feature_columns, upgrade_feature_names
from faceflow.errors import InputError
from faceflow.studies.emotion.features import summaries
from support.lab_files import write_rows

MODEL_PATH = Path("predictor.safetensors")


def select_model_inputs(tmp_path, cells, metadata):
    """Return the values that a model with `metadata` receives from an export that has `cells` in each row."""
    path = write_rows(tmp_path / "face.csv", [{"time": frame / 25} | cells for frame in range(3)])
    features = summaries.compute_features({"path": str(path), "fps": None, "face_id": None, "is_new": True})
    model_features = upgrade_feature_names(
        MODEL_PATH, {"kinds": [features.kind]} | metadata, {features.kind}, features.names
    )
    columns = find_feature_columns(model_features, features.names)
    assert (columns >= 0).all()
    return list(features.values[columns])


@pytest.mark.parametrize(
    ("marker", "cells"),
    [
        ("success", {"AU12": 0.5, "pose_Rx": 0.1, "pose_Ry": 0.6, "pose_Rz": -0.3}),
        ("FaceRectX", {"AU12": 0.5, "pitch": 4, "yaw": 20, "roll": -7}),
        ("BlendShapeCount", {"mouthLeft": 0.1, "mouthRight": 0.2, "jawLeft": 0.3, "jawRight": 0.4, "HeadRoll": 0.5}),
    ],
)
def test_version_1_model_receives_unconverted_values(tmp_path, marker, cells):
    values = select_model_inputs(tmp_path, {marker: 1} | cells, {"features": [f"{name}: mean" for name in cells]})
    assert values == pytest.approx(list(cells.values()))


def test_current_model_receives_converted_values(tmp_path):
    cells = {"BlendShapeCount": 61, "MouthLeft": 0.1, "MouthRight": 0.2, "HeadYaw": np.pi / 6}
    metadata = {"features": ["mouthLeft: mean", "head yaw: mean"], "feature_version": FEATURE_VERSION}
    assert select_model_inputs(tmp_path, cells, metadata) == pytest.approx([0.2, 30])


def test_version_1_model_of_py_feat_0_rejects_radians(tmp_path):
    cells = {"FaceRectX": 1, "AU12": 0.5, "jawOpen": 0.1, "Pitch": 0.1}
    with pytest.raises(InputError, match="in degrees, and the new exports have radians"):
        select_model_inputs(tmp_path, cells, {"features": ["AU12: mean", "pitch: mean"]})


def test_version_1_model_of_mixed_sides_is_rejected(tmp_path):
    metadata = {"features": ["mouthLeft: mean"], "kinds": ["Live Link Face export", "plain export"]}
    with pytest.raises(InputError, match="reversed mouth and jaw sides"):
        select_model_inputs(tmp_path, {"BlendShapeCount": 61, "MouthLeft": 0.1, "MouthRight": 0.2}, metadata)


def test_features_with_similar_names_are_not_confused():
    features = ["dist_1_12", "dist_11_2", "x_0", "X_0", "Brow Height"]
    assert list(find_feature_columns(features, ["brow_height", "X_0", "dist.11.2"])) == [-1, 2, -1, 1, 0]
