"""Measure tracking speed against its peers on one core, and the workflow's use of two cores, memory and disk."""

import argparse
import time
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from video_setup import create_argument_parser, run_mediapipe, run_tracker  # isort: skip  (it limits the threads)

import av
import cv2
import h5py
import pandas as pd

from distinct_videos import write_shifted_video
from faceflow.config import load_config
from faceflow.flow.flow_file import write_flow
from faceflow.flow.methods import create_farneback_estimator
from faceflow.simulation.drawn_face import write_video
from faceflow.tracking.context import TrackingContext
from faceflow.tracking.haar import CASCADE_FILENAME
from faceflow.tracking.mesh import MeshModel
from faceflow.tracking.segment_merge import track_recording
from harness import limit_cores, run_target
from real_frames import read_rgb_frames

FACES_SETTINGS = load_config({}).faces.model_dump()
MOVING_CLIP = "clips/WolfgangLanger_Pexels.mp4"
LOOP_FPS = 30
REFERENCE_FRAME_COUNT = 60  # the papers' pipeline has the same cost in every frame
COPIES_PER_CLIP = 50
# Minutes, frame height and core count.
LONG_VIDEO_CASES = ((1, 2160, 2), (3, 1080, 2), (3, 360, 2), (30, 360, 2), (30, 360, 1))


def write_looped_video(source_path: Path, output_path: Path, seconds: int, size: tuple[int, int]) -> Path:
    """Write `source_path` played forwards and backwards. One cycle is encoded, and its packets are repeated."""
    images = read_rgb_frames(source_path)
    cycle_path = output_path.with_suffix(".cycle.mp4")
    write_video(cycle_path, (cv2.resize(image, size) for image in images + images[::-1]), LOOP_FPS)
    cycle_seconds = 2 * len(images) / LOOP_FPS
    with av.open(output_path, "w") as output:
        for cycle_index in range(round(seconds / cycle_seconds)):
            with av.open(cycle_path) as cycle:
                cycle_stream = cycle.streams.video[0]
                stream = output.streams[0] if cycle_index else output.add_stream_from_template(cycle_stream)
                offset_ticks = round(cycle_index * cycle_seconds / cycle_stream.time_base)
                for packet in cycle.demux():
                    if packet.size:
                        packet.pts += offset_ticks
                        packet.dts += offset_ticks
                        packet.stream = stream
                        output.mux(packet)
    return output_path


def measure_reference_pipeline(video_path: Path, directory: Path) -> float:
    """Return the seconds per frame of the papers' pipeline: Haar on every frame, then Farneback, stored in HDF5."""
    cascade = cv2.CascadeClassifier(cv2.data.haarcascades + CASCADE_FILENAME)
    estimate_flow = create_farneback_estimator()
    crop_size = [FACES_SETTINGS["crops"]["width"]] * 2
    previous_crop = None
    start_time = time.perf_counter()
    with av.open(video_path) as container, h5py.File(directory / "reference.h5", "w") as file:
        for frame_count, frame in enumerate(islice(container.decode(video=0), REFERENCE_FRAME_COUNT), start=1):
            image = cv2.equalizeHist(frame.to_ndarray(format="gray"))
            boxes = cascade.detectMultiScale(image, 1.3, 4)
            if not len(boxes):
                continue
            x, y, width, height = max(boxes, key=lambda box: box[2])
            crop = cv2.resize(image[y : y + height, x : x + width], crop_size)
            if previous_crop is not None:
                file[str(frame_count)] = estimate_flow(previous_crop, crop)
            previous_crop = crop
    return (time.perf_counter() - start_time) / frame_count


def measure_faceflow_pipeline(video_path: Path, directory: Path, context: TrackingContext) -> float:
    """Return the seconds per frame from the video to its table, track, crops and flow."""
    start_time = time.perf_counter()
    recording = {"id": "a", "path": video_path, "face": "largest", "simulated": False}
    record = track_recording(directory, recording, context)
    write_flow(directory / "flow.h5", record["files"]["crops"], FACES_SETTINGS["flow"])
    return (time.perf_counter() - start_time) / record["frames"]


def compare_with_peers(arguments: argparse.Namespace, directory: Path) -> None:
    """Print the time per frame of faceflow, MediaPipe and the papers' pipeline."""
    moving_path = arguments.data / MOVING_CLIP
    talking_path = next(arguments.data.rglob("*HAP*.flv"))
    video_paths = {
        "360p, 2 s, talking": talking_path,
        "360p, 2 s, smiling": arguments.data / "clips" / "single_face.mp4",
        "360p, 63 s": write_looped_video(moving_path, directory / "small.mp4", 60, (640, 360)),
        "1080p, 1 s, still": arguments.data / "clips" / "test_format_2sec.mp4",
        "1080p, 63 s": write_looped_video(moving_path, directory / "large.mp4", 60, (1920, 1080)),
    }
    model = MeshModel(arguments.model)
    contexts = {
        tracker: TrackingContext(FACES_SETTINGS | {"tracker": tracker}, [arguments.model])
        for tracker in ("mesh", "haar")
    }
    for context in contexts.values():
        measure_faceflow_pipeline(talking_path, directory, context)  # loads the models, which is timed for no method

    rows = {}
    for label, video_path in video_paths.items():
        faces, tracking_seconds = run_tracker(model, video_path)
        row = {
            "blendshapes": tracking_seconds / len(faces),
            "papers": measure_reference_pipeline(video_path, directory),
        }
        if arguments.mediapipe:
            row["mediapipe"] = run_mediapipe(arguments, video_path)["seconds"] / len(faces)
        for tracker, context in contexts.items():
            row[f"flow_{tracker}"] = measure_faceflow_pipeline(video_path, directory, context)
        rows[label] = row
    table = 1000 * pd.DataFrame(rows).T
    for peer_column, column in (("mediapipe", "blendshapes"), ("papers", "flow_mesh"), ("papers", "flow_haar")):
        if peer_column in table:
            table[f"x_{column}"] = table[peer_column] / table[column]
    print("Milliseconds a frame, and speed-ups:", table.round(2).to_string(), sep="\n")


def measure_long_videos(arguments: argparse.Namespace, directory: Path) -> None:
    """Print the time and memory of faces_report on single long videos, and the disk use of the last."""
    for minutes, height, core_count in LONG_VIDEO_CASES:
        size = (height * 16 // 9, height)
        video_path = write_looped_video(arguments.data / MOVING_CLIP, directory / f"{minutes}.mp4", 60 * minutes, size)
        limit_cores(core_count)
        with TemporaryDirectory() as project_directory:
            config = {"faces": {"samples": str(video_path), "model": str(arguments.model)}}
            seconds, megabytes = run_target(Path(project_directory), config, "faces_report", cores=core_count)
            results_directory = Path(project_directory, "results/faces")
            video_seconds = pd.read_csv(results_directory / "recordings.tsv", sep="\t")["seconds"].sum()
            gigabytes_per_hour = {}
            for kind in ("tables", "tracks", "crops", "flow"):
                (output_path,) = (results_directory / kind).iterdir()
                gigabytes_per_hour[kind] = f"{output_path.stat().st_size / 1e9 * 3600 / video_seconds:.2f}"
        case = f"{video_seconds:.0f} s of {height}p, {core_count} cores"
        print(f"faces_report, {case}: {seconds:.1f} s, {megabytes:.0f} MB")
    print("GB an hour:", gigabytes_per_hour)


def measure_many_clips(arguments: argparse.Namespace, directory: Path) -> None:
    """Print the time, memory and page size of faces_report on many short clips."""
    clip_directory = directory / "clips"
    clip_directory.mkdir()
    for copy_index in range(COPIES_PER_CLIP):
        for clip_path in arguments.data.rglob("*.flv"):
            # The recording cache would track identical copies only once.
            write_shifted_video(clip_path, clip_directory / f"{copy_index}-{clip_path.stem}.mp4", copy_index)
    limit_cores(2)
    config = {"faces": {"samples": str(clip_directory), "model": str(arguments.model)}}
    seconds, megabytes = run_target(directory / "project", config, "faces_report", cores=2)
    page_megabytes = (directory / "project/results/faces/report.html").stat().st_size / 1e6
    clip_count = len(list(clip_directory.iterdir()))
    print(
        f"faces_report, {clip_count} clips, 2 cores: {seconds:.1f} s, {megabytes:.0f} MB, page {page_megabytes:.1f} MB"
    )


def main() -> None:
    parts = {"peers": compare_with_peers, "long": measure_long_videos, "clips": measure_many_clips}
    parser = create_argument_parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    arguments = parser.parse_args()
    for part in arguments.parts:
        with TemporaryDirectory() as directory:
            limit_cores(1)
            parts[part](arguments, Path(directory))


if __name__ == "__main__":
    main()
