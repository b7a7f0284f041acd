"""The time from video to events: on one core beside the published pipeline, and for an hour of video on all cores."""

import json
import time
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from video_setup import create_argument_parser  # isort: skip  (it limits the threads)

import av
import cv2
import numpy as np

from faceflow.flow.flow_file import write_flow
from faceflow.flow.methods import create_tvl1_estimator
from faceflow.geometry import to_complex_points
from faceflow.models.training import predict_batches
from faceflow.studies.spotting.features.movements import write_candidates
from faceflow.studies.spotting.features.sites import HAAR_BOX_POSITIONS
from faceflow.studies.spotting.features.softnet import compute_softnet_input
from faceflow.studies.spotting.methods.softnet.network import SoftNet
from faceflow.studies.spotting.pipeline import FLOW_SETTINGS
from faceflow.tracking.haar import CASCADE_FILENAME
from faces_speed import write_looped_video
from harness import CORES, limit_cores, run_target

FPS = 30
CROP_PIXELS = 128
GAP_FRAMES = 6  # SOFTNet's k for micro-expressions
REFERENCE_FRAME_COUNT = 40  # from which the reference's time is extrapolated
MAX_SINGLE_CORE_MINUTES = 10


def measure_reference_seconds_per_frame(video_path: Path) -> float:
    """Time Haar detection in every frame, TV-L1 flow and SOFTNet, for micro-expressions alone.

    The network is untrained, since its weights do not affect the time.
    """
    cascade = cv2.CascadeClassifier(cv2.data.haarcascades + CASCADE_FILENAME)
    compute_flow = create_tvl1_estimator()
    network = SoftNet()
    site_positions = CROP_PIXELS * (to_complex_points(HAAR_BOX_POSITIONS) + 0.5 + 0.5j)

    start_time = time.perf_counter()
    crops = []
    with av.open(video_path) as container:
        for frame in islice(container.decode(video=0), REFERENCE_FRAME_COUNT):
            image = frame.to_ndarray(format="gray")
            boxes = cascade.detectMultiScale(image, 1.3, 4)
            if len(boxes):
                x, y, width, height = max(boxes, key=lambda box: box[2])
                crops.append(cv2.resize(image[y : y + height, x : x + width], (CROP_PIXELS, CROP_PIXELS)))
    detection_seconds = time.perf_counter() - start_time

    start_time = time.perf_counter()
    pairs = zip(crops, crops[GAP_FRAMES:], strict=False)
    inputs = [compute_softnet_input(compute_flow(*pair), site_positions) for pair in pairs]
    predict_batches(network, [(np.array(inputs),)])
    spotting_seconds = time.perf_counter() - start_time
    return detection_seconds / REFERENCE_FRAME_COUNT + spotting_seconds / len(inputs)


def measure_spotting_to_flow_ratio(project_directory: Path) -> float:
    """Return the time to spot events in a recording's stored flow, divided by the time to compute that flow."""
    record_path = next(project_directory.glob("results/spotting/work/flow/recordings/*.json"))
    record = json.loads(record_path.read_bytes())
    record["files"] = {kind: project_directory / path for kind, path in record["files"].items()}
    start_time = time.perf_counter()
    write_flow(project_directory / "flow.h5", record["files"]["crops"], FLOW_SETTINGS)
    flow_end_time = time.perf_counter()
    write_candidates(project_directory / "movements.h5", record)
    return (time.perf_counter() - flow_end_time) / (flow_end_time - start_time)


def run_benchmark(directory: Path, source_path: Path, model_path: Path, minutes: int) -> None:
    """Run `spotting_report` in `directory` on `source_path`, looped to `minutes`, and print the times."""
    core_count = 1 if minutes <= MAX_SINGLE_CORE_MINUTES else len(CORES)
    limit_cores(core_count)
    video_seconds = 60 * minutes
    video_path = write_looped_video(source_path, directory / "long.mp4", video_seconds, (640, 360))
    config = {"faces": {"model": str(model_path)}, "spotting": {"samples": str(video_path)}}
    seconds, megabytes = run_target(directory, config, "spotting_report", cores=core_count)
    print(f"{minutes} min on {core_count}: {seconds:.0f} s, {video_seconds / seconds:.1f}x video, {megabytes:.0f} MB")
    if core_count == 1:
        reference_seconds = measure_reference_seconds_per_frame(video_path) * FPS * video_seconds
        ratio = measure_spotting_to_flow_ratio(directory)
        print(f"  reference: {reference_seconds:.0f} s, {reference_seconds / seconds:.0f}x; spotting/flow {ratio:.2f}")


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("--minutes", type=int, nargs="+", default=[1, 5, 60])
    options = parser.parse_args()
    for minutes in options.minutes:
        with TemporaryDirectory() as directory:
            run_benchmark(Path(directory), options.data / "clips" / "single_face.mp4", options.model, minutes)


if __name__ == "__main__":
    main()
