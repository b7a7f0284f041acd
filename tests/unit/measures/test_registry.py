"""A measure needs only its class and a registry line: every output derives from them."""

import subprocess
import sys

import cv2
import h5py
import numpy as np
import pandas as pd
import pytest

import faceflow
from faceflow.channels import Channel, FacialRegion
from faceflow.flow.flow_file import write_flow
from faceflow.measures import registry
from faceflow.measures.interface import FrameMeasure
from faceflow.studies.faces.preview import LANE_HEIGHT, write_preview
from faceflow.tracking.context import TrackingContext
from faceflow.tracking.table import list_table_columns
from faceflow.tracking.version import get_tracking_version
from support.fake_face_model import install_fake_face_model
from support.videos import HAAR_CONTEXT, draw_scene, encode_video, track_to_table

FRAME_COUNT = 16


class Clock(FrameMeasure):
    """A toy measure whose values show which frames it was computed on."""

    name = "clock"
    version = 3
    channels = (Channel("time_squared", "0 to 1", FacialRegion.FACE), Channel("hand", "degrees", FacialRegion.FACE))
    allows_interpolation = False

    def compute_values(self, faces):
        return np.array([[frame.time**2, 100 * frame.time] for frame in faces.frames], np.float32)


@pytest.fixture
def model_path(monkeypatch, tmp_path):
    return install_fake_face_model(monkeypatch, tmp_path)


@pytest.fixture
def context(model_path):
    return TrackingContext(HAAR_CONTEXT.settings | {"tracker": "mesh"}, [model_path])


@pytest.fixture
def video_path(tmp_path):
    return encode_video(tmp_path / "a.mp4", [draw_scene((0, 240, 120))] * FRAME_COUNT)


def register_measure(monkeypatch, measure):
    monkeypatch.setattr(registry, "MEASURES", (*registry.MEASURES, measure))


def measure_preview_height(video_path, context):
    _, record = track_to_table(video_path, context)
    record["files"]["flow"] = video_path.with_name("flow.h5")
    write_flow(record["files"]["flow"], record["files"]["crops"], {"method": "dis", "gap_frames": 1, "cell_pixels": 3})
    write_preview(video_path.with_suffix(".jpg"), record | {"simulated": False})
    return len(cv2.imread(str(video_path.with_suffix(".jpg"))))


def test_registered_measure_is_in_the_table_and_the_track_file(monkeypatch, video_path, context):
    register_measure(monkeypatch, Clock())
    table, record = track_to_table(video_path, context)
    times = np.arange(FRAME_COUNT) / 30
    assert list(table["time_squared"]) == list((times**2).round(4))
    assert list(table["hand"]) == list((100 * times).round(2))
    with h5py.File(record["files"]["tracks"]) as track_file:
        dataset = track_file["clock"]
        assert dataset.shape == (FRAME_COUNT, 2)
        assert dataset.attrs["units"] == "time_squared: 0 to 1; hand: degrees"
        assert list(dataset.attrs["names"]) == ["time_squared", "hand"]
    for path in (record["files"]["table"], record["files"]["tracks"]):
        assert list(faceflow.load_track(path)["time_squared"]) == pytest.approx(times**2, abs=1e-4)


def test_registered_measure_has_empty_columns_without_landmarks(monkeypatch, video_path):
    register_measure(monkeypatch, Clock())
    table, _ = track_to_table(video_path, HAAR_CONTEXT)
    assert table["tracked"].all()
    assert table[["time_squared", "hand"]].isna().all(axis=None)


def test_registered_measure_adds_a_preview_curve_for_each_channel(monkeypatch, video_path, model_path):
    settings = HAAR_CONTEXT.settings | {"tracker": "mesh"}
    default_height = measure_preview_height(video_path, TrackingContext(settings, [model_path]))
    register_measure(monkeypatch, Clock())
    height = measure_preview_height(video_path, TrackingContext(settings, [model_path]))
    assert height == default_height + 2 * LANE_HEIGHT


def test_registered_measure_can_be_selected_in_track_video(monkeypatch, video_path, model_path):
    register_measure(monkeypatch, Clock())
    table = faceflow.track_video(video_path, measures=["clock"], model=model_path)
    assert list(table.columns) == ["frame", "time", "tracked", "x", "y", "width", "height", "time_squared", "hand"]
    pd.testing.assert_frame_equal(table, faceflow.track_video(video_path, model=model_path)[table.columns])


def test_registered_measure_and_its_version_change_the_cache_key(monkeypatch):
    default_version = get_tracking_version()
    register_measure(monkeypatch, Clock())
    assert get_tracking_version() == f"{default_version},clock=3"
    monkeypatch.setattr(Clock, "version", 4)
    assert get_tracking_version() == f"{default_version},clock=4"


def test_measure_that_allows_interpolation_is_linear_between_keyframes(monkeypatch, video_path, model_path):
    monkeypatch.setattr(Clock, "allows_interpolation", True)
    register_measure(monkeypatch, Clock())
    table = faceflow.track_video(video_path, model=model_path)
    keyframe_times = np.arange(0, FRAME_COUNT, 5) / 30
    expected_values = np.interp(table["time"], keyframe_times, keyframe_times**2)
    assert list(table["time_squared"]) == pytest.approx(expected_values, abs=1e-4)


def test_values_of_the_wrong_shape_name_the_measure(monkeypatch, video_path, model_path):
    monkeypatch.setattr(Clock, "compute_values", lambda self, faces: np.zeros(2))
    register_measure(monkeypatch, Clock())
    with pytest.raises(ValueError, match=r"'clock' returned shape \(2,\), expected \(1, 2\)"):
        faceflow.track_video(video_path, model=model_path)


def test_measure_and_column_names_are_unique():
    reserved_names = ["time", "frame", "tracked", "box", "landmarks", "place", "crops", "colours"]
    dataset_names = reserved_names + [measure.name for measure in registry.MEASURES]
    columns = list_table_columns(registry.MEASURES)
    assert len(set(dataset_names)) == len(dataset_names)
    assert len(set(columns)) == len(columns)


def test_reading_the_versions_imports_no_heavy_library():
    script = (
        "import sys; from faceflow.tracking.version import get_tracking_version; get_tracking_version();"
        "print(*{'cv2', 'av', 'pandas', 'ai_edge_litert', 'h5py'} & set(sys.modules))"
    )
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert process.stdout.strip() == ""
