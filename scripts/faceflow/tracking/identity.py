"""Decide which face in a frame is the subject: first by the user's selector, then by position and appearance.

There is no face recognition. An embedding is the color histograms of the hair, the face and the region below it.
"""

from dataclasses import dataclass, field

import cv2
import numpy as np

from faceflow.geometry import Roi, create_roi, to_frame_coordinates
from faceflow.io.frame import Frame

FaceSelector = str | list[float]  # largest, left or right; or a region's left, top, right and bottom, from 0 to 1

EMBEDDING_BINS = [4, 4, 4]
MIN_SIMILARITY = 0.9  # sufficient for a match anywhere in the frame
PROXIMITY_WEIGHT = 0.5  # how much lower the similarity may be at the subject's last position
MAX_OTHER_FACES = 8


@dataclass(frozen=True)
class Detections:
    """Detected faces: their ROIs, shape (face_count, 2), and embeddings, shape (face_count, 3, bin_count)."""

    rois: np.ndarray = field(default_factory=lambda: np.empty((0, 2), complex))
    embeddings: np.ndarray = field(default_factory=lambda: np.empty((0, 3, np.prod(EMBEDDING_BINS)), np.float32))

    def __len__(self) -> int:
        return len(self.rois)

    def __getitem__(self, index: np.ndarray | slice | list[int]) -> "Detections":
        return Detections(self.rois[index], self.embeddings[index])

    def __add__(self, other: "Detections") -> "Detections":
        return Detections(np.concatenate([self.rois, other.rois]), np.concatenate([self.embeddings, other.embeddings]))

    def to_tree(self) -> dict[str, np.ndarray]:
        """Return the arrays by their stored keys."""
        return {"places": self.rois, "looks": self.embeddings}

    @classmethod
    def from_tree(cls, tree: dict[str, np.ndarray]) -> "Detections":
        """Invert `to_tree`."""
        return cls(rois=tree["places"], embeddings=tree["looks"])


def embed_faces(frame: Frame, rois: list[Roi]) -> Detections:
    """Return the faces at `rois` with their embeddings."""
    embeddings = []
    for roi in rois:
        image = frame.crop_rgb(to_frame_coordinates(roi, create_roi(0.2j, 0.9)), (18, 48))
        bands = np.split(image, 3)
        histograms = [cv2.calcHist([band], [0, 1, 2], None, [16] * 3, [0, 256] * 3).ravel() for band in bands]
        embeddings.append(np.sqrt(np.reshape(histograms, (3, -1)) @ _SOFT_BIN_WEIGHTS / (18 * 16)))
    return Detections(np.array(rois), np.array(embeddings, np.float32)) if rois else Detections()


def match_subject(
    known_faces: Detections, detections: Detections, selector: FaceSelector, frame_width: int
) -> int | None:
    """Return the subject's index in `detections`, or None. `known_faces` has the subject first, then other faces."""
    if not len(detections):
        return None
    if not len(known_faces):
        return _apply_selector(detections.rois, selector, frame_width)
    proximity, similarity = _compare_faces(known_faces, detections)
    # Among known faces similarity decides, so that being at the subject's position is not sufficient.
    is_closest_to_subject = (similarity + 0.08 * proximity).argmax(axis=0) == 0
    scores = np.where(is_closest_to_subject, similarity[0] + PROXIMITY_WEIGHT * proximity[0], 0)
    return int(scores.argmax()) if scores.max() >= MIN_SIMILARITY else None


def update_known_faces(known_faces: Detections, detections: Detections, subject_index: int) -> Detections:
    """Return `known_faces` updated from `detections`. Other faces that are not among the detections are kept."""
    other_faces = detections[np.arange(len(detections)) != subject_index]
    previous_other_faces = known_faces[1:]
    # A known face that is near a detection and similar to it is that detection.
    proximity, similarity = _compare_faces(previous_other_faces, detections)
    is_absent = ~((proximity > 0.5) & (similarity > MIN_SIMILARITY)).any(axis=1)
    updated_faces = detections[[subject_index]] + other_faces + previous_other_faces[np.flatnonzero(is_absent)]
    return updated_faces[: 1 + MAX_OTHER_FACES]


def move_subject(known_faces: Detections, roi: Roi) -> Detections:
    """Return `known_faces` with the subject at `roi`."""
    return Detections(np.vstack([roi, known_faces.rois[1:]]), known_faces.embeddings)


def _apply_selector(rois: np.ndarray, selector: FaceSelector, frame_width: int) -> int | None:
    if selector not in ("left", "right"):
        return int(np.abs(rois[:, 1]).argmax())
    offsets = (rois[:, 0].real - frame_width / 2) * (1 if selector == "right" else -1)
    # A single face on the opposite side belongs to the other person.
    return int(offsets.argmax()) if len(rois) > 1 or offsets[0] > -abs(rois[0, 1]) / 2 else None


def _compare_faces(known_faces: Detections, detections: Detections) -> tuple[np.ndarray, np.ndarray]:
    """Return proximity in position and size, and similarity: both from 0 to 1, shape (known_count, detection_count)."""
    known_sides = np.abs(known_faces.rois[:, 1, None])
    detected_sides = np.abs(detections.rois[:, 1])
    distances = np.abs(known_faces.rois[:, 0, None] - detections.rois[:, 0]) / known_sides
    proximity = np.exp(-(distances**2) - (2 * np.log(detected_sides / known_sides)) ** 2)
    return proximity, np.einsum("kbc,sbc->ksb", known_faces.embeddings, detections.embeddings).prod(axis=2)


def _compute_soft_bin_weights() -> np.ndarray:
    """Return each color's weights in overlapping bins of brightness and chroma, shape (16 ** 3, bin_count)."""
    colors = np.indices((16, 16, 16)).reshape(3, -1) + 0.5
    brightness = colors.mean(axis=0) / 16
    red, blue = 0.5 + 0.2 * (colors[[0, 2]] - colors[1]) / (1 + 4 * brightness)
    weights = []
    for values, bin_count in zip((brightness, red, blue), EMBEDDING_BINS, strict=True):
        bin_positions = values.clip(0, 1)[:, None] * (bin_count - 1)
        weights.append(np.maximum(0, 1 - np.abs(bin_positions - np.arange(bin_count))))
    return np.einsum("ca,cb,cd->cabd", *weights).reshape(16**3, -1).astype(np.float32)


_SOFT_BIN_WEIGHTS = _compute_soft_bin_weights()
