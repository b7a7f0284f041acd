"""Compare the flow methods on the same two frames. Only coarse vectors are written, and no image."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from faceflow import storage
from faceflow.analysis.dataset import load_clips
from faceflow.analysis.step import Job, Settings
from faceflow.flow.methods import OPENCV_ESTIMATOR_FACTORIES, create_flow_estimator
from faceflow.records import Record, read_records_by_stage
from faceflow.report.tables import write_table
from faceflow.studies.deepfake.videos import build_video_table

VECTORS_PER_SIDE = 16
SPEED_QUANTILE = 0.75  # selects two frames with clear but typical motion


def write_flow_fields(job: Job) -> None:
    """Write flow_fields.tsv."""
    dataset = load_clips(job.get_input("features"))
    records = read_records_by_stage(job.inputs["manifests"])["cues"]
    fields = compute_flow_fields(build_video_table(dataset), records, job.settings)
    write_table(job.outputs["flow_fields"], fields, dataset.simulated)


def compute_flow_fields(
    videos: pd.DataFrame, records: dict[str, Record], method_settings: Settings
) -> Iterator[pd.DataFrame]:
    """Yield the vectors of OpenCV's methods and of those in `method_settings`, for one real video and one fake.

    The fake is the first one, and the real video shows the same subject if there is such a video.
    """
    fake_video = videos[videos["is_fake"]].iloc[0]
    real_videos = videos[~videos["is_fake"]]
    is_same_subject = (real_videos["subject"] == fake_video["subject"]).to_numpy()
    real_video = real_videos.iloc[is_same_subject.argmax()]
    grid_shape = (VECTORS_PER_SIDE, VECTORS_PER_SIDE)
    for video in (real_video, fake_video):
        first_crop, second_crop = _read_crop_pair(records[video["id"]])
        y, x = (np.indices(grid_shape).reshape(2, -1) + 0.5) * len(first_crop) / VECTORS_PER_SIDE
        for method in (*OPENCV_ESTIMATOR_FACTORIES, *method_settings):
            flow = create_flow_estimator(method, method_settings)(first_crop, second_crop)
            right, down = cv2.resize(flow, grid_shape, interpolation=cv2.INTER_AREA).reshape(-1, 2).T
            yield pd.DataFrame({"label": video["label"], "flow": method, "x": x, "y": y, "right": right, "down": down})


def _read_crop_pair(record: Record) -> np.ndarray:
    """Return the two consecutive crops whose flow has the speed at SPEED_QUANTILE."""
    with storage.open_hdf5(Path(record["files"]["flow"])) as flow_file:
        valid_count = flow_file["valid"][:].sum(dtype=int)
        rows_by_speed = np.argsort(flow_file["speed"][:], kind="stable")  # an invalid row is NaN, and sorts last
    row = int(rows_by_speed[int(SPEED_QUANTILE * valid_count)])
    with storage.open_hdf5(Path(record["files"]["crops"])) as crops_file:
        return crops_file["crops"][row : row + 2]
