"""Measure each flow method's time and endpoint error on real faces that are warped by a known field."""

import time

from video_setup import create_argument_parser, run_tracker  # isort: skip  (it limits the threads)

import numpy as np
import pandas as pd

from faceflow.flow.methods import OPENCV_ESTIMATOR_FACTORIES, FlowEstimator
from faceflow.geometry import scale_roi
from faceflow.io.video_reader import VideoReader
from faceflow.simulation.warping import add_sensor_noise, build_displacement_field, warp_image
from faceflow.tracking.mesh import MeshModel

CLIP_NAMES = ("single_face.mp4", "WolfgangLanger_Pexels.mp4", "test_format_2sec.mp4")
CROP_SIDES = (96, 128, 200)
CROP_MARGIN = 1.15
WARP_COUNT = 30  # for each face and crop size
TVL1_WARP_COUNT = 3  # it is slow
MIN_MOTION_PIXELS = 0.25


def sample_displacement_field(side: int, rng: np.random.Generator) -> np.ndarray:
    """Return a field in which three random regions move by 0.5 to 3 pixels."""
    shifts = rng.uniform(0.5, 3, 3) * np.exp(2j * np.pi * rng.random(3))
    fields = []
    for shift in shifts.view(float).reshape(3, 2):
        center = rng.uniform(0.25, 0.75, 2) * side
        fields.append(build_displacement_field((side, side), [center], shift, side / 10))
    return sum(fields)


def evaluate_estimators(crop: np.ndarray, estimators: dict[str, FlowEstimator], rng: np.random.Generator) -> list[dict]:
    """Return a row for each warp of `crop` and each estimator."""
    rows = []
    for warp_index in range(WARP_COUNT):
        field = sample_displacement_field(len(crop), rng)
        is_moving = np.linalg.norm(field, axis=2) > MIN_MOTION_PIXELS
        warped_image = add_sensor_noise(warp_image(crop, field), rng)
        original_image = add_sensor_noise(crop, rng)
        for method, estimate_flow in estimators.items():
            if method == "tvl1" and warp_index >= TVL1_WARP_COUNT:
                continue
            start_time = time.perf_counter()
            flow = estimate_flow(warped_image, original_image)
            milliseconds = 1000 * (time.perf_counter() - start_time)
            errors = np.linalg.norm(flow + field, axis=2)
            rows.append(
                {
                    "side": len(crop),
                    "method": method,
                    "ms": milliseconds,
                    "error_px": errors.mean(),
                    "error_where_moving_px": errors[is_moving].mean(),
                }
            )
    return rows


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("--seed", type=int, default=2027)
    arguments = parser.parse_args()
    model = MeshModel(arguments.model)
    rng = np.random.default_rng(arguments.seed)
    estimators = {method: create_estimator() for method, create_estimator in OPENCV_ESTIMATOR_FACTORIES.items()}
    rows = []
    for clip_name in CLIP_NAMES:
        reader = VideoReader(arguments.data / "clips" / clip_name)
        faces, _ = run_tracker(model, reader.path)
        roi = scale_roi(model.compute_aligned_roi(faces[0]), CROP_MARGIN)
        first_frame = next(reader.decode_frames(reader.read_timeline(), 0, 1))
        for side in CROP_SIDES:
            rows += evaluate_estimators(first_frame.crop_grayscale(roi, (side, side)), estimators, rng)
    print(pd.DataFrame(rows).groupby(["side", "method"]).mean().round(3).to_string())


if __name__ == "__main__":
    main()
