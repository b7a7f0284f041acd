"""A reference implementation of the emotion paper's pipeline in OpenCV and scikit-learn, for tests and benchmarks."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import av
import cv2
import numpy as np
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

PARAMETER_GRID = {"svc__C": [1, 10, 100], "svc__gamma": ["scale", 0.001, 0.01]}


def compute_flow_histogram(flow: np.ndarray) -> np.ndarray:
    """Count the vectors of `flow` in 8 directions, in each cell of a 10 x 10 grid."""
    angles = np.arctan2(flow[..., 1], flow[..., 0], dtype=float) % (2 * np.pi)
    histograms = []
    for grid_row in np.split(angles, 10):
        for cell in np.split(grid_row, 10, axis=1):
            histograms.append(np.histogram(cell, 8, (0, 2 * np.pi))[0])
    return np.concatenate(histograms)


def iter_face_crops(path: Path) -> Iterator[np.ndarray]:
    """Yield a crop of each frame's largest Haar detection, whose box is smoothed by a running mean."""
    cascade = cv2.CascadeClassifier(cv2.data.haarcascades + "haarcascade_frontalface_alt2.xml")
    box = None
    with av.open(path) as container:
        for frame in container.decode(video=0):
            image = frame.to_ndarray(format="gray")
            detections = cascade.detectMultiScale(cv2.equalizeHist(image), 1.3, 4)
            if not len(detections):
                continue
            detection = max(detections, key=lambda candidate: candidate[2])
            box = detection if box is None else 0.9 * box + 0.1 * detection
            x, y, width, height = np.rint(box).astype(int)
            yield cv2.resize(image[y : y + height, x : x + width], (240, 320))


def compute_clip_features(path: Path) -> np.ndarray:
    """Return the mean histogram of Farneback's flow between the video's consecutive face crops."""
    histograms = [
        compute_flow_histogram(cv2.calcOpticalFlowFarneback(previous_crop, crop, None, 0.5, 3, 15, 3, 5, 1.2, 0))
        for previous_crop, crop in pairwise(iter_face_crops(path))
    ]
    return np.mean(histograms, axis=0)


def create_svm() -> Pipeline:
    return make_pipeline(StandardScaler(), SVC())


def search_svm(x: np.ndarray, y: np.ndarray, subjects: np.ndarray) -> GridSearchCV:
    """Run the nested grid search of one outer fold."""
    return GridSearchCV(create_svm(), PARAMETER_GRID, cv=GroupKFold(3)).fit(x, y, groups=subjects)
