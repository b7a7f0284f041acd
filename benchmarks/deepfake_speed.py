"""Time `deepfake_report` on one core against an estimate for the published pipeline, and measure its memory."""

import time
from itertools import islice, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from video_setup import create_argument_parser  # isort: skip  (it limits the threads)

import av
import cv2
import pandas as pd

from distinct_videos import write_shifted_video
from faceflow.flow.methods import create_farneback_estimator
from faces_speed import write_looped_video
from harness import limit_cores, measure_directory_mb, run_target
from networks_speed import CLIP_FRAMES, PUBLISHED_SIZE, measure_convlstm_step
from reference.convlstm import ReferenceConvLstm

VIDEO_COUNT = 24
VIDEO_SECONDS = 14  # as in Celeb-DF
EPOCH_COUNT = 19  # the paper's validation loss was lowest in epoch 11, and early stopping adds 8
TRAINING_FRACTION = 0.64


def measure_reference_flow(video_path: Path) -> float:
    """Return the seconds of the published preprocessing: Farneback flow on one clip's full frames, then resized."""
    start = time.perf_counter()
    estimate_flow = create_farneback_estimator()
    with av.open(video_path) as container:
        images = (frame.to_ndarray(format="gray") for frame in islice(container.decode(video=0), CLIP_FRAMES + 1))
        for image, next_image in pairwise(images):
            polar_flow = cv2.merge(cv2.cartToPolar(*cv2.split(estimate_flow(image, next_image))))
            cv2.resize(polar_flow, (PUBLISHED_SIZE, PUBLISHED_SIZE))
    return time.perf_counter() - start


def write_samples(project: Path, video_path: Path) -> None:
    """Write VIDEO_COUNT distinct copies of `video_path`, and samples.csv with both labels for each subject."""
    rows = []
    for index in range(VIDEO_COUNT):
        write_shifted_video(video_path, project / f"{index}.mp4", index)
        rows.append({"subject": index // 2, "label": "fake" if index % 2 else "real", "recording": f"{index}.mp4"})
    pd.DataFrame(rows).to_csv(project / "samples.csv", index=False)


def compare_with_reference(project: Path, config: dict, video_path: Path) -> None:
    """Print the cost of the report without the ConvLSTM, and the published pipeline's extrapolated time."""
    seconds, megabytes = run_target(project, config, "deepfake_report")
    stored_megabytes = measure_directory_mb(project / "results")
    print(f"{VIDEO_COUNT} videos: {seconds:.0f} s, {megabytes:.0f} MB, {stored_megabytes:.0f} MB stored")
    flow_seconds = measure_reference_flow(video_path)
    step_seconds = measure_convlstm_step(ReferenceConvLstm, PUBLISHED_SIZE, batch_size=1, repeat_count=1)
    for fold_count in (1, 5):
        reference_seconds = VIDEO_COUNT * (flow_seconds + fold_count * EPOCH_COUNT * TRAINING_FRACTION * step_seconds)
        print(
            f"  reference, {fold_count} folds: {reference_seconds:.0f} s, {reference_seconds / seconds:.1f}x "
            f"(flow {flow_seconds:.2f}, step {step_seconds:.2f})"
        )


def measure_convlstm_stages(project: Path, config: dict) -> None:
    """Print the additional cost of the ConvLSTM's inputs, and of one epoch in two folds."""
    convlstm_settings = {"run_paper": True, "folds": 2, "paper": {"epochs": 1, "learning_rate": 0.001}}
    config = config | {"deepfake": config["deepfake"] | convlstm_settings}
    seconds, _ = run_target(project, config, "deepfake_report", "--until", "extract_features")
    stored_megabytes = measure_directory_mb(project / "results")
    print(f"The ConvLSTM's inputs: {seconds:.0f} s more, and {stored_megabytes:.0f} MB stored")
    seconds, megabytes = run_target(project, config, "deepfake_report")
    print(f"One epoch of two folds, and the report: {seconds:.0f} s, {megabytes:.0f} MB")


def main() -> None:
    options = create_argument_parser(__doc__).parse_args()
    limit_cores(1)
    config = {"faces": {"model": str(options.model)}, "deepfake": {"samples": "samples.csv", "run_paper": False}}
    with TemporaryDirectory() as directory_name:
        project = Path(directory_name)
        source_path = options.data / "clips" / "single_face.mp4"
        video_path = write_looped_video(source_path, project / "source.mp4", VIDEO_SECONDS, (854, 480))
        write_samples(project, video_path)
        compare_with_reference(project, config, video_path)
        measure_convlstm_stages(project, config)


if __name__ == "__main__":
    main()
