"""Write real and manipulated copies of short takes from the real clips, with the same encoder settings."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

from faceflow.io.video_reader import VideoReader
from faceflow.simulation.drawn_face import write_video
from faceflow.simulation.manipulations import MANIPULATIONS, apply_manipulation
from faceflow.tracking.mesh import MeshModel
from faceflow.tracking.tracker import Tracker
from real_frames import read_rgb_frames

Take = tuple[list[np.ndarray], np.ndarray]  # RGB frames, and the face's ROI in each

TAKE_FRAME_COUNT = 48
TAKES_PER_SUBJECT = 6
MAX_FACE_PIXELS = 220
CRF_VALUES = (28, 23, 18)  # the takes' encoding qualities, in rotation
TWO_FACE_CLIP = "clips/head-pose-face-detection-female-and-male.gif"
ACTOR_CLIPS = [
    f"emotion/crema-d/VideoFlash/1001_DFA_{emotion}_XX.flv" for emotion in ("ANG", "DIS", "FEA", "HAP", "NEU", "SAD")
]
# Each subject's clips, relative to the data directory, and the face to select in them.
SUBJECTS = {
    "woman": (["clips/WolfgangLanger_Pexels.mp4"], "largest"),
    "actor": (ACTOR_CLIPS, "largest"),
    "man": (["clips/single_face.mp4"], "largest"),
    "beard": (["clips/test_format_2sec.mp4"], "largest"),
    "small": (["clips/sorry.mkv"], "largest"),
    "left": ([TWO_FACE_CLIP], "left"),
    "right": ([TWO_FACE_CLIP], "right"),
}


def cut_subject_takes(data_directory: Path, model_path: Path, subject: str) -> Iterator[Take]:
    """Yield the takes of one of the SUBJECTS."""
    clip_names, face_choice = SUBJECTS[subject]
    return cut_takes(data_directory, model_path, clip_names, face_choice, TAKE_FRAME_COUNT, TAKES_PER_SUBJECT)


def cut_takes(
    data_directory: Path,
    model_path: Path,
    clip_names: list[str],
    face_choice: str,
    frame_count: int,
    take_count: int,
    max_decoded_frames: int | None = None,
) -> Iterator[Take]:
    """Yield evenly spaced takes of `frame_count` frames that show the face. A short clip is looped back and forth."""
    for clip_name in clip_names:
        video = VideoReader(data_directory / clip_name)
        frames = read_rgb_frames(data_directory / clip_name, max_decoded_frames)
        tracker = Tracker(MeshModel(model_path), face_choice)
        tracked_frames = tracker.track_frames(video.decode_frames(video.read_timeline(), 0, len(frames)))
        face_frames = [(frame, face.roi) for frame, (_, face) in zip(frames, tracked_frames, strict=False) if face]
        if len(face_frames) < frame_count:
            face_frames = (face_frames + face_frames[-2:0:-1]) * 2
        for start in np.linspace(0, len(face_frames) - frame_count, take_count // len(clip_names)).astype(int):
            take_frames, rois = zip(*face_frames[start : start + frame_count], strict=True)
            yield crop_take(list(take_frames), np.array(rois))


def crop_take(frames: list[np.ndarray], rois: np.ndarray) -> Take:
    """Scale `frames` down to MAX_FACE_PIXELS and crop a fixed square around the face. The ROIs are also smoothed."""
    center, axis = rois.mean(axis=0)
    scale = min(1, MAX_FACE_PIXELS / abs(axis))
    side = 16 * round(scale * abs(axis) / 7)  # about 2.3 faces, in whole macroblocks
    corner = np.round(scale * center - side * (0.5 + 0.5j))
    translation = np.array([[1, 0, -corner.real], [0, 1, -corner.imag]])
    crops = []
    for frame in frames:
        scaled_frame = cv2.resize(frame, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        crops.append(cv2.warpAffine(scaled_frame, translation, (side, side), borderMode=cv2.BORDER_REFLECT))
    return crops, scale * gaussian_filter1d(rois, 1, axis=0) - (corner, 0)


def write_cohort(output_directory: Path, data_directory: Path, model_path: Path) -> pd.DataFrame:
    """Write each take unchanged and with each manipulation, and return the sample sheet."""
    rows = []
    for subject in SUBJECTS:
        for take_index, (frames, rois) in enumerate(cut_subject_takes(data_directory, model_path, subject)):
            crf = CRF_VALUES[take_index % len(CRF_VALUES)]
            for manipulation in ("", *MANIPULATIONS):
                file_name = f"{subject}-{take_index}-{manipulation or 'real'}.mp4"
                rng = np.random.default_rng([2027, len(rows)])
                output_frames = apply_manipulation(manipulation, frames, rois, rng) if manipulation else frames
                write_video(output_directory / file_name, output_frames, 30, crf=str(crf))
                row = {"subject": subject, "recording": file_name, "label": "fake" if manipulation else "real"}
                rows.append(row | {"manipulation": manipulation, "simulated": True})
    return pd.DataFrame(rows)
