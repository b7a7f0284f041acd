"""Shared code of the video benchmarks: their arguments, the MediaPipe peer, and faceflow's tracker with a timer."""

import argparse
import os
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

# These take effect only if they are set before numpy and OpenCV load.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ["OPENCV_FOR_THREADS_NUM"] = "1"

import numpy as np

from faceflow.io.frame import Frame
from faceflow.io.video_reader import VideoReader
from faceflow.tracking.face import Face, FaceModel
from faceflow.tracking.identity import FaceSelector
from faceflow.tracking.tracker import Tracker
from harness import ROOT

SHARED_DIRECTORY = ROOT.parent / "shared"


def create_argument_parser(description: str) -> argparse.ArgumentParser:
    """Return a parser with --data, --model and --mediapipe."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, default=SHARED_DIRECTORY / "data", help="the directory that holds clips/")
    parser.add_argument("--model", type=Path, default=SHARED_DIRECTORY / "models" / "face_landmarker.task")
    parser.add_argument("--mediapipe", help="the Python of an environment with mediapipe and av")
    return parser


def run_mediapipe(arguments: argparse.Namespace, video_path: Path) -> dict[str, np.ndarray]:
    """Return the arrays of mediapipe_peer.py. It runs without network access, since MediaPipe sends usage metrics."""
    with TemporaryDirectory() as directory:
        output_path = Path(directory, "result.npz")
        script_path = ROOT / "benchmarks" / "mediapipe_peer.py"
        command = ["unshare", "-n", arguments.mediapipe, script_path, arguments.model, video_path, output_path]
        subprocess.run(command, check=True, capture_output=True)
        return dict(np.load(output_path))


def run_tracker(
    model: FaceModel, video_path: Path, selector: FaceSelector = "largest"
) -> tuple[list[Face | None], float]:
    """Return the face in each frame, and the seconds of tracking without those of decoding."""
    reader = VideoReader(video_path)
    timeline = reader.read_timeline()
    decoding_seconds = 0.0

    def iterate_timed_frames() -> Iterator[Frame]:
        nonlocal decoding_seconds
        decoding_start = time.perf_counter()
        for frame in reader.decode_frames(timeline, 0, len(timeline.times)):
            decoding_seconds += time.perf_counter() - decoding_start
            yield frame
            decoding_start = time.perf_counter()

    start_time = time.perf_counter()
    faces = [face for _, face in Tracker(model, selector).track_frames(iterate_timed_frames())]
    return faces, time.perf_counter() - start_time - decoding_seconds
