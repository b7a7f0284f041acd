"""`faceflow.track_video`, the package's exports, and the examples of docs/api.md."""

import re
import shutil
import subprocess
import sys
import tempfile
import typing

import numpy as np
import pandas as pd
import pooch
import pytest

import faceflow
from faceflow.measures import registry
from faceflow.paths import WORKFLOW_DIRECTORY
from faceflow.tracking import model_registry
from faceflow.tracking.context import TrackingContext
from support.fake_face_model import install_fake_face_model
from support.videos import (
    CROP_SETTINGS,
    draw_scene,
    encode_video,
    track_to_table,
    write_frame_directory,
)

BASE_COLUMNS = ["frame", "time", "tracked", "x", "y", "width", "height"]


@pytest.fixture
def model_path(monkeypatch, tmp_path):
    return install_fake_face_model(monkeypatch, tmp_path)


@pytest.fixture
def video_path(tmp_path):
    return encode_video(tmp_path / "interview.mp4", [draw_scene((0, 240, 120))] * 12)


def run_python(script):
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.strip()


def test_importing_the_package_loads_no_dependency():
    script = "import sys, faceflow; print(*{'numpy', 'pandas', 'cv2', 'av', 'snakemake'} & set(sys.modules))"
    assert run_python(script) == ""


def test_load_track_loads_neither_snakemake_nor_video_libraries():
    script = "import sys; from faceflow import load_track; print(*{'cv2', 'av', 'snakemake'} & set(sys.modules))"
    assert run_python(script) == ""


def test_exports_are_listed_typed_and_documented():
    assert {"track_video", "load_track", "InputError"} <= set(dir(faceflow))
    for function in (faceflow.track_video, faceflow.load_track):
        assert typing.get_type_hints(function)["return"] is pd.DataFrame
        assert function.__doc__
    assert not hasattr(faceflow, "track_videos")


@pytest.mark.parametrize(
    ("filename", "arguments"),
    [
        ("single_face.mp4", {}),
        ("noface_face.mov", {"fps": 10}),
        ("head-pose-face-detection-female-and-male.gif", {"face": "right"}),
    ],
)
def test_table_of_a_real_clip_equals_the_written_table(clips, face_model, tmp_path, filename, arguments):
    context = TrackingContext({"tracker": "mesh", "fps": arguments.get("fps", 0), "crops": CROP_SETTINGS}, [face_model])
    _, record = track_to_table(clips / filename, context, tmp_path, face=arguments.get("face", "largest"))
    table = faceflow.track_video(clips / filename, model=face_model, **arguments)
    pd.testing.assert_frame_equal(table, pd.read_csv(record["files"]["table"]), check_exact=True)
    assert table["jawOpen"].notna().any()


def test_default_model_is_read_from_the_user_cache(clips, face_model, tmp_path, monkeypatch):
    monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path)
    shutil.copyfile(face_model, tmp_path / "face_landmarker.task")
    assert faceflow.track_video(str(clips / "single_face.mp4"), fps=2)["tracked"].all()


def test_no_file_is_written(video_path, model_path, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))  # so that a temporary file would fail
    modification_time = tmp_path.stat().st_mtime_ns
    assert len(faceflow.track_video(video_path, model=model_path)) == 12
    assert tmp_path.stat().st_mtime_ns == modification_time
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("measures", "expected_channels"),
    [([], []), (["pose"], ["pitch", "yaw", "roll"]), ("pose", ["pitch", "yaw", "roll"])],
)
def test_measures_select_the_columns(video_path, model_path, measures, expected_channels):
    table = faceflow.track_video(video_path, measures=measures, model=model_path)
    assert list(table.columns) == BASE_COLUMNS + expected_channels


@pytest.mark.parametrize("region", [(0.5, 0, 1, 1), np.array([0.5, 0, 1, 1]), "0.5 0 1 1"])
def test_region_is_a_sequence_or_a_string(tmp_path, model_path, region):
    path = encode_video(tmp_path / "a.mp4", [draw_scene((0, 120, 120), (3, 360, 90))] * 2)
    table = faceflow.track_video(path, face=region, model=model_path)
    assert (table["x"] + table["width"] / 2 > 240).all()


def test_fps_is_the_rate_of_a_frame_directory(tmp_path, model_path):
    directory = write_frame_directory(tmp_path / "frames", range(5))
    table = faceflow.track_video(directory, fps=25, model=model_path)
    assert list(table["time"]) == pytest.approx(np.arange(5) / 25)
    with pytest.raises(faceflow.InputError, match="fps must be given for a directory"):
        faceflow.track_video(directory, model=model_path)


def test_truncated_video_gives_its_rows_and_a_warning(tmp_path, model_path):
    path = encode_video(tmp_path / "a.mkv", [draw_scene((0, 240, 120))] * 60)
    path.write_bytes(path.read_bytes()[: int(0.6 * path.stat().st_size)])
    with pytest.warns(UserWarning, match=r"a\.mkv: it is cut off"):
        table = faceflow.track_video(path, model=model_path)
    assert 0 < len(table) < 60
    assert "cut off" in table.attrs["notes"][0]


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ({"path": None}, "path must be a path"),
        ({"path": ""}, "path must be a path"),
        ({"path": "absent.mp4"}, "absent.mp4: no such file"),
        ({"path": "notes.mp4"}, "notes.mp4: it is not a video"),
        ({"path": "table.csv"}, "use faceflow.load_track"),
        ({"path": "photo.png"}, "photo.png: the file is an image"),
        ({"face": "middle"}, "face must be largest, left, right.*'middle'"),
        ({"face": (0, 0, 320, 240)}, "face must be .* from 0 to 1"),
        ({"face": 1}, "face must be"),
        ({"measures": ["pose", "mood"]}, r"among \['pose', 'blendshapes'.*not \['mood'\]"),
        ({"measures": 3}, "measures must be a list"),
        ({"fps": -1}, "fps must be a number from 0 to 1000, not -1"),
        ({"fps": float("nan")}, "fps must be"),
        ({"fps": "30"}, "fps must be"),
        ({"model": "absent.task"}, "absent.task: model must be a complete copy"),
        ({"model": "table.csv"}, "table.csv: model must be a complete copy"),
        ({"model": 1}, "model must be a path"),
    ],
)
def test_invalid_argument_is_named(video_path, model_path, tmp_path, monkeypatch, arguments, expected_message):
    monkeypatch.chdir(tmp_path)
    for filename in ("notes.mp4", "table.csv", "photo.png"):
        (tmp_path / filename).write_text("some notes" * 50)
    with pytest.raises(faceflow.InputError, match=expected_message):
        faceflow.track_video(**{"path": video_path, "model": model_path} | arguments)


def test_examples_of_the_manual_run(video_path, model_path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(model_registry, "fetch_model", lambda setting_name: model_path)
    write_frame_directory(tmp_path / "frames", range(3))
    openface_export = pd.DataFrame({"frame": [1, 2, 3], "timestamp": [0, 0.04, 0.08], "success": 1, "AU12_r": 2.5})
    openface_export.to_csv("openface.csv", index=False)

    page = (WORKFLOW_DIRECTORY / "docs" / "api.md").read_text(encoding="utf-8")
    namespace = {}
    for example in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(example, namespace)
    assert list(namespace["export"]["AU12"]) == [0.5, 0.5, 0.5]

    monkeypatch.setattr(registry, "MEASURES", (*registry.MEASURES, namespace["LipGap"]()))
    assert faceflow.track_video(video_path, measures=["lip_gap"])["lip_gap"].notna().all()
