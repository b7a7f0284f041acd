"""`faces_report` as a user runs it."""

import re
import shutil

import av
import cv2
import h5py
import numpy as np
import pandas as pd
import pytest

from faceflow import track_video
from faceflow.simulation.drawn_face import render_idle_frames
from faceflow.simulation.warping import add_sensor_noise
from faceflow.workflow.batching import MIN_BATCH_COUNT, assign_batch
from real_frames import read_rgb_frames
from support.videos import draw_scene, encode_video, read_face_table

FACES_CONFIG = {"samples": "my videos", "tracker": "haar", "segment_seconds": 2, "overlay": True, "folder_fps": 30}
OUTPUT_KINDS = ("tables", "tracks", "crops", "flow")


@pytest.fixture(scope="module")
def completed_run(tmp_path_factory, run_workflow):
    """The project directory and the stderr of a run on a long, a short and a truncated video, and a frame directory."""
    project_directory = tmp_path_factory.mktemp("lab")
    video_directory = project_directory / "my videos"
    frame_directory = video_directory / "day 1" / "frames"
    frame_directory.mkdir(parents=True)
    rng = np.random.default_rng(0)
    noisy_images = (add_sensor_noise(image, rng) for image in render_idle_frames(0, 6))
    long_path = encode_video(video_directory / "long.mp4", noisy_images, 25, crf="12")
    face_image = draw_scene((0, 240, 120))
    encode_video(video_directory / "=a {1} <b>.MOV", [face_image] * 10 + [draw_scene()] + [face_image] * 9)
    (video_directory / "broken.mp4").write_bytes(long_path.read_bytes()[:1_500_000])
    for frame_number, image in enumerate(render_idle_frames(1, 0.5)):
        cv2.imwrite(str(frame_directory / f"{frame_number}.jpg"), image[..., ::-1])
    process = run_workflow(project_directory, {"faces": FACES_CONFIG}, "faces_report")
    assert process.returncode == 0, process.stderr
    return project_directory, process.stderr


def read_modification_times(project_directory):
    """Return the modification time of each recording's outputs, by `<kind>/<id>`."""
    times = {}
    for kind in OUTPUT_KINDS:
        for path in (project_directory / "results/faces" / kind).iterdir():
            times[f"{kind}/{path.stem}"] = path.stat().st_mtime_ns
    return times


def find_rewritten_outputs(run_workflow, project_directory, **settings):
    """Run faces_report with `settings`, and return the `<kind>/<id>` of each output that it writes."""
    previous_times = read_modification_times(project_directory)
    process = run_workflow(project_directory, {"faces": FACES_CONFIG | settings}, "faces_report")
    assert process.returncode == 0, process.stderr
    times = read_modification_times(project_directory)
    return {name for name, time in times.items() if previous_times.get(name) != time}


def test_unreadable_video_stops_no_other_and_is_reported(completed_run):
    project_directory, stderr = completed_run
    recordings = pd.read_csv(project_directory / "results/faces/recordings.tsv", sep="\t")
    assert list(recordings["recording"]) == ["broken.mp4", "'=a {1} <b>.MOV", "frames", "long.mp4"]
    assert list(recordings["tracked"][1:]) == [0.95, 1, 1]
    assert "broken.mp4: its index is missing" in "".join(stderr.splitlines()[-8:])
    html = (project_directory / "results/faces/report.html").read_text(encoding="utf-8")
    assert "Its index is missing" in html
    assert "Lost from 0.33 to 0.37 s" in html
    assert html.count("<img") == 3
    assert "<b>" not in html
    assert str(project_directory) not in html


def test_overlay_has_every_frame_at_its_time(completed_run):
    project_directory, _ = completed_run
    with av.open(project_directory / "results/faces/overlays/long.mp4") as container:
        assert [frame.time for frame in container.decode(video=0)] == pytest.approx(np.arange(150) / 25)


def test_segments_give_the_same_files_on_one_core_as_on_two(completed_run, run_workflow, tmp_path):
    project_directory, stderr = completed_run
    assert len(re.findall(r"rule track_segment:", stderr)) == 3
    config = {"faces": FACES_CONFIG | {"samples": str(project_directory / "my videos/long.mp4"), "overlay": False}}
    assert run_workflow(tmp_path, config, "faces_report", "--cores", "1").returncode == 0
    two_core_results = project_directory / "results/faces"
    one_core_results = tmp_path / "results/faces"
    assert (one_core_results / "tables/long.csv").read_bytes() == (two_core_results / "tables/long.csv").read_bytes()
    with (
        h5py.File(two_core_results / "flow/long.h5") as expected_file,
        h5py.File(one_core_results / "flow/long.h5") as actual_file,
    ):
        np.testing.assert_array_equal(actual_file["flow"], expected_file["flow"])
        assert expected_file["valid"][:-1].all()


def test_only_new_missing_or_reconfigured_outputs_are_rewritten(completed_run, run_workflow, tmp_path):
    project_directory = shutil.copytree(completed_run[0], tmp_path / "moved")
    assert find_rewritten_outputs(run_workflow, project_directory) == set()

    existing_batch = assign_batch("frames", MIN_BATCH_COUNT)
    candidate_ids = (f"new{index}" for index in range(999))
    new_id = next(name for name in candidate_ids if assign_batch(name, MIN_BATCH_COUNT) == existing_batch)
    encode_video(project_directory / "my videos" / f"{new_id}.mp4", render_idle_frames(2, 0.5))
    assert find_rewritten_outputs(run_workflow, project_directory) == {f"{kind}/{new_id}" for kind in OUTPUT_KINDS}

    (project_directory / "results/faces/tables/frames.csv").unlink()
    assert find_rewritten_outputs(run_workflow, project_directory) == {"tables/frames", "tracks/frames", "crops/frames"}

    rewritten_outputs = find_rewritten_outputs(run_workflow, project_directory, flow={"gap_frames": 2})
    assert {name.split("/")[0] for name in rewritten_outputs} == {"flow"}


def test_track_video_returns_the_table_of_a_long_video(clips, face_model, run_workflow, tmp_path):
    images = read_rgb_frames(clips / "single_face.mp4")
    video_path = encode_video(tmp_path / "long.mp4", images + images[::-1] + images, fps=2, crf="15")  # 108 s
    config = {"faces": {"samples": "long.mp4", "model": str(face_model)}}
    process = run_workflow(tmp_path, config, "faces_report")
    assert process.returncode == 0, process.stderr
    assert len(re.findall(r"rule track_segment:", process.stderr)) == 2
    expected_table = pd.read_csv(tmp_path / "results/faces/tables/long.csv")
    pd.testing.assert_frame_equal(track_video(video_path, model=face_model), expected_table, check_exact=True)


def test_demo_needs_no_model_and_is_labelled_as_simulated(tmp_path, run_workflow):
    process = run_workflow(tmp_path, {}, "faces_report")
    assert process.returncode == 0, process.stderr
    assert "provide_face_model" not in process.stderr
    occluded_table = read_face_table(tmp_path / "results/faces/tables/covered.csv")
    assert list(np.flatnonzero(occluded_table["tracked"] == 0)) == list(range(70, 110))
    two_face_table = read_face_table(tmp_path / "results/faces/tables/company.csv")
    assert two_face_table["center_x"].between(200, 280).all()
    assert two_face_table["simulated"].all()
    assert "caption>Simulated data." in (tmp_path / "results/faces/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("faces_config", "expected_message"),
    [
        ({"samples": "nowhere"}, "no such file or directory"),
        ({"samples": "empty"}, "no video and no directory of numbered frames"),
        ({"samples": "s.csv"}, "s.csv, row 2: face must be largest, left, right"),
        ({"samples": "a.mp4", "model": "absent.task"}, "faces.model names no such file"),
        ({"face": "middle"}, "faces.face must be"),
    ],
)
def test_invalid_settings_stop_the_run_before_any_job(tmp_path, run_workflow, faces_config, expected_message):
    (tmp_path / "empty").mkdir()
    (tmp_path / "a.mp4").touch()
    (tmp_path / "s.csv").write_text("recording,face\na.mp4,0 0 320 240\n")
    process = run_workflow(tmp_path, {"faces": faces_config}, "faces_report")
    assert expected_message in process.stderr
    assert "Traceback" not in process.stderr
    assert not (tmp_path / "results").exists()
