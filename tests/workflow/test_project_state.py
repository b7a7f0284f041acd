"""Test what dry runs, replaced videos, forced jobs, demos and `faceflow prune` do to a project with real results."""

import os
import shutil
from pathlib import Path

import h5py
import pytest
import yaml

from faceflow.cli.main import main
from faceflow.errors import InputError
from faceflow.records import read_records
from faceflow.studies.registry import get_study
from faceflow.workflow.batching import assign_batch
from faceflow.workflow.demo_guard import check_no_real_predictions, has_real_results
from support.checkout import copy_workflow
from support.videos import draw_scene, encode_video

CONFIG = "faces: {samples: samples.csv, tracker: haar}\n"


def write_video(path, face_x, frame_count=4, byte_count=200_000):
    """Write a video of `byte_count` bytes, padded with an MP4 `free` box."""
    content = encode_video(path, [draw_scene((0, face_x, 120))] * frame_count).read_bytes()
    padding_bytes = byte_count - len(content)
    path.write_bytes(content + padding_bytes.to_bytes(4, "big") + b"free" + bytes(padding_bytes - 8))


def read_state(directory):
    return {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in directory.glob("results/**/*")}


@pytest.fixture(scope="module")
def finished_project(tmp_path_factory, faceflow):
    directory = tmp_path_factory.mktemp("project")
    write_video(directory / "ann.mp4", 200)
    write_video(directory / "bob.mp4", 240)
    (directory / "samples.csv").write_text("recording\nann.mp4\nbob.mp4\n")
    (directory / "lab.yaml").write_text(CONFIG)
    run = faceflow(directory, "faces_report", "--configfile", "lab.yaml")
    assert run.returncode == 0, run.stderr
    assert "faceflow prune" not in run.stderr
    return directory


@pytest.fixture
def project(finished_project, tmp_path):
    return shutil.copytree(finished_project, tmp_path / "copy")


@pytest.mark.parametrize(
    ("flag", "expected_output"), [("--dry-run", "rule track_clips:"), ("--summary", "update pending")]
)
def test_planning_shows_the_jobs_and_changes_nothing(project, faceflow, flag, expected_output):
    (project / "results/faces/tracks/ann.h5").unlink()
    state = read_state(project)
    assert expected_output in faceflow(project, "faces_report", flag, "--configfile", "lab.yaml").stdout
    assert read_state(project) == state


def test_replaced_video_is_tracked_again_and_a_touched_one_is_not(project, faceflow):
    state = read_state(project)
    status = (project / "ann.mp4").stat()
    write_video(project / "ann.mp4", 280)
    os.utime(project / "ann.mp4", ns=(status.st_atime_ns, status.st_mtime_ns))
    (project / "bob.mp4").touch()
    assert faceflow(project, "results/faces/inputs.tsv", "--configfile", "lab.yaml").returncode == 0
    with h5py.File(project / "results/faces/tracks/ann.h5") as track:
        left, _, width, _ = track["box"][0]
    assert left + width / 2 == pytest.approx(280, abs=15)
    untouched_path = project / "results/faces/tracks/bob.h5"
    assert read_state(project)[untouched_path] == state[untouched_path]


def test_forcerun_tracks_again_and_invalidates_later_stages(project, faceflow):
    state = read_state(project)
    run = faceflow(project, "results/faces/inputs.tsv", "--forcerun", "track_clips", "--configfile", "lab.yaml")
    assert run.returncode == 0, run.stderr
    assert all(read_state(project)[path] != state[path] for path in project.glob("results/faces/tracks/*.h5"))
    assert not list(project.glob("results/faces/work/flow/recordings/*"))


def test_edited_comments_run_no_job_again(project, run_workflow, tmp_path):
    checkout = tmp_path / "checkout"
    copy_workflow(checkout)
    for path in [*checkout.glob("scripts/**/*.py"), *checkout.glob("rules/*.smk")]:
        path.write_text(f"{path.read_text()}\n# A new comment.\n")
    config = yaml.safe_load(CONFIG)
    run = run_workflow(project, config, "faces_report", "--dry-run", checkout=checkout)
    assert "Nothing to be done" in run.stdout + run.stderr


@pytest.mark.parametrize("segment_seconds", [60, 1])
def test_second_study_copies_the_track_of_the_first(tmp_path, run_workflow, segment_seconds):
    write_video(tmp_path / "ann.mp4", 200, frame_count=60, byte_count=1_100_000)  # large enough to be segmented
    (tmp_path / "samples.csv").write_text("id,subject,recording\np01,ann,ann.mp4\n")
    crops = get_study("spotting").tracking.crops
    faces_section = {"samples": "ann.mp4", "tracker": "haar", "fps": 30, "crops": crops}
    config = {"faces": faces_section | {"segment_seconds": segment_seconds}, "spotting": {"samples": "samples.csv"}}
    run = run_workflow(tmp_path, config, "results/faces/inputs.tsv")
    assert run.returncode == 0, run.stderr
    assert ("rule track_segment" in run.stderr) == (segment_seconds == 1)
    # In this checkout, tracking a frame raises a TypeError.
    checkout = tmp_path / "checkout"
    copy_workflow(checkout)
    with (checkout / "scripts/faceflow/tracking/segments.py").open("a") as file:
        file.write("\ntrack_segment = None\n")
    run = run_workflow(tmp_path, config, "results/spotting/inputs.tsv", checkout=checkout)
    assert run.returncode == 0, run.stderr
    for pattern in ("tables/{}.csv", "tracks/{}.h5", "crops/{}.h5"):
        expected_content = (tmp_path / "results/faces" / pattern.format("ann")).read_bytes()
        assert (tmp_path / "results/spotting" / pattern.format("p01")).read_bytes() == expected_content


def test_demo_does_not_overwrite_real_results(project, faceflow):
    state = read_state(project)
    run = faceflow(project, "faces_report")
    assert run.returncode == 1
    assert "results/faces: it holds results of real data" in run.stderr
    assert read_state(project) == state


@pytest.mark.parametrize("kept_name", ["provenance.json", "inputs.tsv", "work"])
def test_any_remaining_file_marks_results_as_real(project, monkeypatch, kept_name):
    monkeypatch.chdir(project)
    Path("results/faces").rename("before")
    Path("results/faces").mkdir()
    assert not has_real_results(Path("results/faces"))
    Path("before", kept_name).rename(Path("results/faces", kept_name))
    assert has_real_results(Path("results/faces"))


def test_demo_model_does_not_overwrite_real_predictions(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = Path("results/pain/new_predictions.tsv")
    path.parent.mkdir(parents=True)
    path.write_text("id\tpredicted\tsimulated\n")
    check_no_real_predictions("pain")
    path.write_text("id\tpredicted\n")
    with pytest.raises(InputError, match="would overwrite it"):
        check_no_real_predictions("pain")


def test_run_names_prune_which_deletes_only_the_withdrawn_recording(project, faceflow):
    (project / "samples.csv").write_text("recording\nbob.mp4\n")
    (project / "results/faces/tables/ann_notes.csv").write_text("the user's notes")
    run = faceflow(project, "faces_report", "--configfile", "lab.yaml")
    assert "faceflow prune" in "".join(run.stderr.splitlines()[-4:])
    paths = set(read_state(project))
    run = faceflow(project, "prune", "--configfile", "lab.yaml")
    assert run.returncode == 0, run.stderr
    expected = {path for path in paths if path.stem == "ann"}
    assert len(expected) == 8
    deleted_paths = paths - set(read_state(project))
    assert {path for path in deleted_paths if path.parent.name != "cache"} == expected
    assert not any("/ann." in path.read_text() for path in project.glob("results/faces/work/cache/*"))


@pytest.mark.parametrize(
    ("arguments", "sheet", "message"),
    [
        ([], "recording\nbob.mp4\n", "pass the study's config"),
        (["--config", "faces={samples: bob.mp4}"], "recording\nbob.mp4\n", "made from other samples"),
        (["--configfile", "lab.yaml"], "name\nbob.mp4\n", "samples.csv"),
        (["--configfile", "lab.yaml", "--dry-run"], "recording\nbob.mp4\n", "Would delete results/faces/crops/ann.h5"),
    ],
)
def test_prune_deletes_nothing_without_the_config_and_a_valid_sheet(
    project, monkeypatch, capsys, arguments, sheet, message
):
    (project / "samples.csv").write_text(sheet)
    state = read_state(project)
    monkeypatch.chdir(project)
    monkeypatch.setattr("sys.argv", ["faceflow", "prune", *arguments])
    try:
        main()
        output = capsys.readouterr().out
    except SystemExit as error:
        output = str(error)
    assert message in output
    assert read_state(project) == state


def test_job_takes_arguments_beyond_the_command_line_limit(tmp_path, run_workflow):
    """With their long paths, one batch's recordings exceed the 128 KiB that Linux allows for an argument."""
    directory = Path(*["d" * 80] * 10)
    (tmp_path / directory).mkdir(parents=True)
    names = [name for name in map(str, range(9999)) if assign_batch(name, 16) == "0-of-16"][:200]
    for name in names:
        (tmp_path / directory / f"{name}.mp4").write_text(name)
    manifest_path = "results/faces/work/tracks/batch-0-of-16.json"
    run = run_workflow(tmp_path, {"faces": {"samples": str(directory), "tracker": "haar"}}, manifest_path)
    assert run.returncode == 0, run.stderr
    assert len(read_records(tmp_path / manifest_path)) == 200
