"""Measure how saved models' predictions change with a frame rate or face size that they were not trained on.

The deepfake detector is trained on real clips and simulated manipulations of them, emotion on RAVDESS's OpenFace
exports, and pain on simulated landmarks.
"""

import tarfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import pandas as pd

from deepfake_cohort import cut_takes
from faceflow.analysis.dataset import ClipDataset
from faceflow.analysis.feature_extraction import extract_and_save_features
from faceflow.analysis.feature_store import collect_recording_features
from faceflow.analysis.prediction import Predictor, save_predictor
from faceflow.evaluation.labeled_rows import LabeledRows
from faceflow.flow.flow_file import write_flow
from faceflow.simulation.drawn_face import write_video
from faceflow.simulation.manipulations import MANIPULATIONS, apply_manipulation
from faceflow.studies.deepfake.crop_layout import CROP_SETTINGS, FLOW_SETTINGS
from faceflow.studies.deepfake.features.windows import extract_window_features
from faceflow.studies.deepfake.prediction import build_prediction_tables
from faceflow.studies.deepfake.predictor import PREDICTOR as DEEPFAKE_PREDICTOR
from faceflow.studies.emotion.features.summaries import summarize_time_series
from faceflow.studies.emotion.predictor import PREDICTOR as EMOTION_PREDICTOR
from faceflow.studies.pain.predictor import PREDICTOR as PAIN_PREDICTOR
from faceflow.tracking.context import TrackingContext
from faceflow.tracking.segment_merge import track_recording
from pain_cohort import build_dataset, draw_unbc_scores, simulate_sequences
from video_setup import create_argument_parser

FPS = 30
FRAME_COUNT = 112  # leaves one window of 40 frames at 12 frames a second
FAKE_FRAME_COUNT = 44
SOURCE_CLIPS = ("WolfgangLanger_Pexels", "blinking_1min", "expressive", "posed_expressions")
FRAME_STEPS = (1, 2, 3, 4, 6, 10, 15)  # at FPS
RAVDESS_CLASS_COUNT = 8
PAIN_TRAINING_SUBJECT_COUNT = 15

Frames = list[np.ndarray]
Videos = dict[str, tuple[Frames, int]]  # each video's frames and frame rate, by name


def resample_frames(frames: Frames, fps: float, output_fps: float) -> Frames:
    """Drop or repeat frames, as a video converter does."""
    return [frames[int(index * fps / output_fps)] for index in range(int(len(frames) * output_fps / fps))]


def extract_video_features(directory: Path, videos: Videos, context: TrackingContext) -> ClipDataset:
    """Encode and track `videos`, and extract their features. A name that ends in `real` is labeled real."""
    rows = []
    records = {}
    for name, (frames, fps) in videos.items():
        path = directory / f"{name}.mp4"
        write_video(path, frames, fps, crf="20")
        record = {"id": name, "path": str(path), "face": "largest", "fps": 0, "simulated": True}
        record |= track_recording(directory, record, context)
        record["files"]["flow"] = str(directory / "flow.h5")
        write_flow(directory / "flow.h5", Path(record["files"]["crops"]), FLOW_SETTINGS)
        records[name] = extract_and_save_features(directory / f"{name}.h5", extract_window_features, record)
        label = "real" if name.endswith("real") else "fake"
        rows.append({"id": name, "subject": name.partition("-")[0], "target": label, "simulated": True})
    return collect_recording_features(rows, {"cues": records}, is_new=True)


def generate_variants(frames: Frames) -> Iterator[tuple[str, Frames, int]]:
    """Yield the name, the frames and the stored frame rate of each altered copy of a real video."""
    for fps in (30, 25, 20, 15, 12):
        yield f"{fps} fps", resample_frames(frames, FPS, fps), fps
    for fps in (25, 15, 12):
        yield f"{fps} fps stored as {FPS}", resample_frames(resample_frames(frames, FPS, fps), fps, FPS), FPS
    for scale in (0.5, 0.3, 0.2):
        side = 2 * int(len(frames[0]) * scale / 2)
        yield f"size {scale}", [cv2.resize(frame, (side, side), interpolation=cv2.INTER_AREA) for frame in frames], FPS


def predict_verdicts(model_path: Path, clips: ClipDataset) -> pd.Series:
    """Return the deepfake detector's verdict on each clip, or NaN where it gives none."""
    tables, _ = build_prediction_tables(model_path, clips, 0)
    return tables["new_predictions"]["predicted"]


def report_deepfake(directory: Path, data_directory: Path, face_model_path: Path) -> None:
    """Print how many real training videos each alteration turns fake, without the input limits and with them."""
    context = TrackingContext({"tracker": "mesh", "fps": FPS, "crops": CROP_SETTINGS}, [face_model_path])
    training_videos: Videos = {}
    videos_by_variant: dict[str, Videos] = {}
    for clip_name in SOURCE_CLIPS:
        takes = cut_takes(data_directory, face_model_path, [f"clips/{clip_name}.mp4"], "largest", FRAME_COUNT, 2, 240)
        for take, (frames, rois) in enumerate(takes):
            real_name = f"{clip_name}-{take}-real"
            training_videos[real_name] = (frames, FPS)
            for seed, manipulation in enumerate(MANIPULATIONS):
                rng = np.random.default_rng(seed)
                fake_frames = apply_manipulation(manipulation, frames[:FAKE_FRAME_COUNT], rois[:FAKE_FRAME_COUNT], rng)
                training_videos[f"{clip_name}-{take}-{seed}"] = (list(fake_frames), FPS)
            for variant, variant_frames, fps in generate_variants(frames):
                videos_by_variant.setdefault(variant, {})[real_name] = (variant_frames, fps)

    model_path = directory / "predictor.safetensors"
    training_clips = extract_video_features(directory, training_videos, context)
    save_predictor(model_path, DEEPFAKE_PREDICTOR, training_clips, {"seed": 0, "fps": FPS})
    for variant, videos in videos_by_variant.items():
        clips = extract_video_features(directory, videos, context)
        unlimited = predict_verdicts(model_path, replace(clips, properties={}))
        limited = predict_verdicts(model_path, clips)
        print(
            f"deepfake, {variant}: of {len(clips)} real videos, {(unlimited == 'fake').sum()} fake without the limits;"
            f" {(limited == 'fake').sum()} fake and {limited.isna().sum()} with no verdict with them",
            flush=True,
        )


def predict_at_frame_steps(
    predictor: Predictor,
    class_count: int,
    features: dict[int, np.ndarray],
    y: np.ndarray,
    subjects: np.ndarray,
    is_training: np.ndarray,
) -> dict[int, np.ndarray]:
    """Train on every frame of the training rows, and return the other rows' outputs for `features` at each step."""
    rows = LabeledRows(features[1], y, subjects, np.zeros(len(y)))
    model = predictor.fit(class_count, 0, rows[is_training])
    return {step: model.predict(x[~is_training]) for step, x in features.items()}


def read_ravdess_exports(archive_path: Path) -> dict[str, pd.DataFrame]:
    """Return each clip's action-unit intensities and head pose, indexed by time, by the clip's name."""
    tables = {}
    with tarfile.open(archive_path) as archive:
        for member in archive:
            if member.name.endswith(".csv"):
                table = pd.read_csv(archive.extractfile(member), skipinitialspace=True, index_col="timestamp")
                tables[Path(member.name).stem] = table.filter(regex="_r$|^pose_R")
    return tables


def report_emotion(data_directory: Path) -> None:
    """Print the fraction of predictions for held-out actors that change when frames are dropped."""
    tables = read_ravdess_exports(data_directory / "emotion/ravdess_openface_frames.tar.xz")
    labels = np.array([int(name.split("-")[2]) - 1 for name in tables])
    actors = np.array([name.split("-")[-1] for name in tables])
    is_training = np.isin(actors, np.unique(actors)[::2])
    features = {}
    for step in FRAME_STEPS:
        summaries = [
            summarize_time_series(table.index.to_numpy()[::step], table.to_numpy()[::step], tuple(table))
            for table in tables.values()
        ]
        features[step] = pd.DataFrame(summaries).to_numpy()
    outputs = predict_at_frame_steps(EMOTION_PREDICTOR, RAVDESS_CLASS_COUNT, features, labels, actors, is_training)
    for step, scores in outputs.items():
        is_changed = scores.argmax(axis=1) != outputs[1].argmax(axis=1)
        print(f"emotion, {FPS / step:g} fps: {is_changed.mean():.1%} of {len(scores)} change")


def report_pain() -> None:
    """Print the mean absolute change of the predictions for held-out subjects when frames are dropped."""
    rng = np.random.default_rng(0)
    scores, subjects = draw_unbc_scores(rng)
    clips = build_dataset(simulate_sequences(rng, scores, subjects, (100, 300)), scores, subjects)
    sequences = clips.get_feature_values("landmarks")
    features = {
        step: PAIN_PREDICTOR.build_features([sequence[::step] for sequence in sequences]) for step in FRAME_STEPS
    }
    is_training = subjects < PAIN_TRAINING_SUBJECT_COUNT
    outputs = predict_at_frame_steps(PAIN_PREDICTOR, 0, features, scores, subjects, is_training)
    for step, predicted in outputs.items():
        print(f"pain, {FPS / step:g} fps: the VAS moves by {np.abs(predicted - outputs[1]).mean():.2f} on average")


def main() -> None:
    options = create_argument_parser(__doc__).parse_args()
    with TemporaryDirectory() as directory:
        report_deepfake(Path(directory), options.data, options.model)
    report_emotion(options.data)
    report_pain()


if __name__ == "__main__":
    main()
