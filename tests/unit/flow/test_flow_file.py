"""The flow estimators and the flow file."""

import json

import cv2
import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faceflow import storage
from faceflow.flow.flow_file import compute_valid_mask, write_flow
from faceflow.flow.methods import OPENCV_ESTIMATOR_FACTORIES, create_flow_estimator
from faceflow.simulation.warping import build_displacement_field, warp_image
from support.videos import draw_scene, encode_video, track_to_table

NOISE = np.random.default_rng(0).random((96, 96))
TEXTURE = cv2.normalize(cv2.GaussianBlur(NOISE, (0, 0), 2), None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)


@pytest.mark.parametrize("method", OPENCV_ESTIMATOR_FACTORIES)
def test_each_method_recovers_a_known_displacement_field(method):
    field = build_displacement_field(TEXTURE.shape, [np.array([40, 50])], (1.5, -2), 20)
    flow = create_flow_estimator(method, {})(warp_image(TEXTURE, field), TEXTURE)
    endpoint_errors = np.linalg.norm(flow + field, axis=2)
    assert endpoint_errors[8:-8, 8:-8].mean() < 0.15


@pytest.mark.parametrize("method", OPENCV_ESTIMATOR_FACTORIES)
def test_each_method_supports_the_minimum_crop_size(method):
    flow = create_flow_estimator(method, {})(TEXTURE[:32, 1:33].copy(), TEXTURE[:32, :32].copy())
    assert flow[8:24, 8:24].mean(axis=(0, 1)) == pytest.approx([1, 0], abs=0.2)


@pytest.mark.parametrize("gap_frames", [1, 3])
def test_stored_flow_is_in_crop_pixels_per_gap_for_any_thread_count(tmp_path, gap_frames):
    rows = np.arange(250)
    crops = np.array([np.roll(TEXTURE, row, axis=1) for row in rows])
    with storage.create_hdf5(tmp_path / "crops.h5") as crop_file:
        tree = {"time": rows / 30, "frame": rows, "tracked": rows != 120, "crops": crops, "simulated": True}
        storage.write_tree(crop_file, tree)
        crop_file.attrs["settings"] = "{}"
    settings = {"method": "dis", "gap_frames": gap_frames, "cell_pixels": 3}
    flows = []
    for thread_count in (1, 3):
        write_flow(tmp_path / "flow.h5", tmp_path / "crops.h5", settings, thread_count)
        with h5py.File(tmp_path / "flow.h5") as flow_file:
            flows.append(flow_file["flow"][:])
    np.testing.assert_array_equal(*flows)
    central_flow = flows[0][:, 8:24, 8:24].astype(float).mean(axis=(1, 2))
    invalid_rows = [*range(120 - gap_frames, 121), *range(250 - gap_frames, 250)]
    assert list(np.flatnonzero(np.isnan(central_flow[:, 0]))) == invalid_rows
    assert np.abs(np.delete(central_flow, invalid_rows, axis=0) - (gap_frames, 0)).max() < 0.15


@given(st.lists(st.booleans(), min_size=1, max_size=30), st.integers(1, 8))
def test_flow_never_spans_an_untracked_frame(is_tracked, gap_frames):
    row_count = len(is_tracked)
    expected = [
        row + gap_frames < row_count and all(is_tracked[row : row + gap_frames + 1]) for row in range(row_count)
    ]
    assert list(compute_valid_mask(np.arange(row_count) / 30, np.array(is_tracked), gap_frames)) == expected


def test_flow_does_not_span_a_pause_in_the_recording():
    times = np.array([0, 0.04, 0.08, 3, 3.04])
    assert list(compute_valid_mask(times, np.ones(5, bool), 1)) == [True, True, False, True, False]


def test_h5py_alone_reads_units_times_settings_and_format_version(tmp_path):
    _, record = track_to_table(encode_video(tmp_path / "a.mp4", [draw_scene((0, 240, 120))] * 5, 25))
    paths = record["files"]
    write_flow(tmp_path / "flow.h5", paths["crops"], {"method": "tvl1", "gap_frames": 2, "cell_pixels": 1})
    for path in (paths["tracks"], paths["crops"], tmp_path / "flow.h5"):
        with h5py.File(path) as file:
            assert file.attrs["format_version"] == 1
            assert json.loads(file.attrs["settings"])["tracker"] == "haar"
            assert file["time"][:] == pytest.approx(np.arange(5) / 25)
            assert all(len(dataset) == 5 and dataset.attrs["units"] for dataset in file.values())
