"""Track a face through frames, running the model only on keyframes.

The last frame of a short interval is a keyframe. A frame within the interval is interpolated if its aligned thumbnail
is everywhere close to the blend of the interval's two ends. Otherwise it becomes a keyframe too, and the interval is
split there. A blink or a brief movement differs from the blend, so it is never smoothed away.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from faceflow.geometry import Roi
from faceflow.io.frame import Frame
from faceflow.tracking.face import Face, FaceModel

THUMBNAIL_SIZE = (56, 56)
MIN_THUMBNAIL_CORRELATION = 0.45  # between consecutive keyframes
_INNER_FACE = np.s_[8:54, 9:47]  # excludes the background, which moves relative to an aligned face
_AXIS_COORDINATES = np.linspace(-1, 1, THUMBNAIL_SIZE[0], dtype=np.float32)
_CONJUGATE_PIXEL_POSITIONS = (_AXIS_COORDINATES - 1j * _AXIS_COORDINATES[:, None])[_INNER_FACE].ravel()


@dataclass(frozen=True)
class TrackedFrame:
    """A frame and the subject's face in it."""

    frame: Frame
    face: Face

    @cached_property
    def thumbnail(self) -> np.ndarray:
        """The standardized inner face."""
        return _crop_thumbnail(self.frame, self.face.roi)

    @cached_property
    def _rigid_motion_basis(self) -> tuple[np.ndarray, np.ndarray]:
        """The derivatives by shift, zoom and rotation, shape (4, pixel_count), and their inverse Gram matrix."""
        gradient = (cv2.Sobel(self.thumbnail, -1, 1, 0) + 1j * cv2.Sobel(self.thumbnail, -1, 0, 1)).ravel()
        polar_gradient = gradient * _CONJUGATE_PIXEL_POSITIONS
        basis = np.array([gradient.real, gradient.imag, polar_gradient.real, polar_gradient.imag])
        return basis, np.linalg.inv(basis @ basis.T + np.eye(4, dtype=np.float32))

    def compute_nonrigid_residual(self, difference: np.ndarray) -> np.ndarray:
        """Return the per-pixel magnitude of the part of a thumbnail `difference` that misalignment does not explain."""
        basis, inverse_gram = self._rigid_motion_basis
        rigid_part = (inverse_gram @ (basis @ difference.ravel())) @ basis
        return np.abs(cv2.blur(difference - rigid_part.reshape(difference.shape), (3, 3)))


def track_keyframe_interval(model: FaceModel, start: TrackedFrame, frames: list[Frame]) -> list[TrackedFrame]:
    """Return the face in each of the `frames` after `start`, up to but excluding the first in which it is lost."""
    end = _locate_keyframe(model, start, frames[-1], start.face.roi)
    if end is None:
        keyframes = _locate_in_every_frame(model, start, frames)
    else:
        keyframes = _select_keyframes(model, start, frames[:-1], end)

    tracked_frames: list[TrackedFrame] = []
    previous_keyframe = start
    for keyframe in keyframes:
        keyframe = replace(
            keyframe, face=model.finalize_keyframe(keyframe.frame, keyframe.face, previous_keyframe.face)
        )
        for frame in frames[len(tracked_frames) :]:
            if frame.time < keyframe.frame.time:
                fraction = _compute_time_fraction(previous_keyframe, frame, keyframe)
                face = previous_keyframe.face.interpolate_to(keyframe.face, fraction)
                tracked_frames.append(TrackedFrame(frame, face))
        tracked_frames.append(keyframe)
        previous_keyframe = keyframe
    return tracked_frames


def _select_keyframes(
    model: FaceModel, start: TrackedFrame, inner_frames: list[Frame], end: TrackedFrame
) -> list[TrackedFrame]:
    """Return the keyframes after `start`. The last is `end`, unless the face is lost before it."""
    rois = []
    errors = []
    for frame in inner_frames:
        fraction = _compute_time_fraction(start, frame, end)
        roi = start.face.roi + fraction * (end.face.roi - start.face.roi)
        blend = cv2.addWeighted(start.thumbnail, 1 - fraction, end.thumbnail, fraction, 0)
        rois.append(roi)
        errors.append(start.compute_nonrigid_residual(_crop_thumbnail(frame, roi) - blend).max())
    if max(errors, default=0) <= model.interpolation_tolerance:
        return [end]

    split_index = int(np.argmax(errors))
    middle = _locate_keyframe(model, start, inner_frames[split_index], rois[split_index])
    if middle is None:
        return _locate_in_every_frame(model, start, inner_frames[:split_index])
    first_half = _select_keyframes(model, start, inner_frames[:split_index], middle)
    if not first_half or first_half[-1] is not middle:
        return first_half
    return first_half + _select_keyframes(model, middle, inner_frames[split_index + 1 :], end)


def _compute_time_fraction(start: TrackedFrame, frame: Frame, end: TrackedFrame) -> float:
    return (frame.time - start.frame.time) / (end.frame.time - start.frame.time)


def _locate_in_every_frame(model: FaceModel, start: TrackedFrame, frames: list[Frame]) -> list[TrackedFrame]:
    """Return each of `frames` as a keyframe, up to but excluding the first in which the face is lost."""
    keyframes = []
    previous_keyframe = start
    for frame in frames:
        keyframe = _locate_keyframe(model, previous_keyframe, frame, previous_keyframe.face.roi)
        if keyframe is None:
            break
        keyframes.append(keyframe)
        previous_keyframe = keyframe
    return keyframes


def _locate_keyframe(model: FaceModel, reference: TrackedFrame, frame: Frame, roi: Roi) -> TrackedFrame | None:
    """Return the face at `roi`, or None if the model finds none or its thumbnail does not correlate with `reference`.

    The landmark network also reports a face in a bare hand that covers `roi`. The correlation rejects that.
    """
    face = model.locate_face(frame, roi)
    if face is None:
        return None
    keyframe = TrackedFrame(frame, face)
    correlation = np.mean(keyframe.thumbnail * reference.thumbnail)
    return keyframe if correlation >= MIN_THUMBNAIL_CORRELATION else None


def _crop_thumbnail(frame: Frame, roi: Roi) -> np.ndarray:
    """Return the inner face with mean 0 and standard deviation 1, so that lighting and skin tone have no effect."""
    image = frame.crop_grayscale(roi, THUMBNAIL_SIZE)[_INNER_FACE]
    mean, standard_deviation = (value.item() for value in cv2.meanStdDev(image))
    return (image - np.float32(mean)) / np.float32(max(standard_deviation, 1))
