"""A stand-in for the face model's networks, so that the mesh tracker runs without the real model.

It reports one face at the center of every window, with the same landmarks whatever the image shows.
"""

from zipfile import ZipFile

import numpy as np

from faceflow.measures import mesh_landmarks
from faceflow.measures.blendshapes import BLENDSHAPE_NETWORK
from faceflow.tracking import mesh, networks
from faceflow.tracking.model_registry import DETECTOR_NETWORK, LANDMARK_NETWORK

ANCHOR_COUNT = 896
CENTRAL_ANCHOR = 2 * (8 * 16 + 8)


def detect_central_face(image, scale):
    offsets = np.zeros((1, ANCHOR_COUNT, 16), np.float32)
    offsets[0, CENTRAL_ANCHOR, :8] = (-4, -4, 40, 40, -10, -10, 10, -10)  # center, size, right eye, left eye
    logits = np.full((1, ANCHOR_COUNT, 1), -10, np.float32)
    logits[0, CENTRAL_ANCHOR] = 10
    return [offsets, logits]


def predict_fixed_landmarks(image, scale):
    landmarks = np.zeros((mesh_landmarks.LANDMARK_COUNT, 3), np.float32)
    landmarks[mesh_landmarks.LEFT_RIGID_LANDMARKS, 0] = 0.5
    landmarks[mesh_landmarks.RIGHT_RIGID_LANDMARKS, 0] = -0.5
    landmarks[mesh_landmarks.FOREHEAD_LANDMARKS, 1] = -0.5
    landmarks[mesh_landmarks.NOSE_BASE_LANDMARKS, 1] = 0.5
    coordinates = (landmarks / mesh.LANDMARK_WINDOW_SCALE + 0.5) * mesh.LANDMARK_INPUT_PIXELS
    return [coordinates.ravel(), np.ones(1, np.float32), None]


def predict_fixed_blendshapes(landmarks):
    return [np.linspace(0, 1, 52, dtype=np.float32)]


FAKE_NETWORKS = {
    DETECTOR_NETWORK: detect_central_face,
    LANDMARK_NETWORK: predict_fixed_landmarks,
    BLENDSHAPE_NETWORK: predict_fixed_blendshapes,
}


def install_fake_face_model(monkeypatch, directory):
    """Replace LiteRT's networks with FAKE_NETWORKS, and return the path of a model file that selects them."""
    monkeypatch.setattr(networks, "Network", lambda content: FAKE_NETWORKS[content.decode()])
    model_path = directory / "face_landmarker.task"
    with ZipFile(model_path, "w") as archive:
        for filename in FAKE_NETWORKS:
            archive.writestr(filename, filename)
    return model_path
