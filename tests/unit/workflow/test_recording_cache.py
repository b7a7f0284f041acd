"""Test which recordings the cache computes, keeps and copies."""

import os
import threading
from pathlib import Path

import pytest

from faceflow.errors import InputError
from faceflow.records import read_records
from faceflow.storage import hash_values
from faceflow.workflow.recording_cache import Stage, find_incomplete_manifests, invalidate_records
from faceflow.workflow.shared_outputs import INDEX_DIRECTORY, SharedOutputs, delete_stale_entries


@pytest.fixture(autouse=True)
def project_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_stage(study_name, contents, settings="a", before_compute=lambda: None):
    """Run a shared stage on `contents`, a dict from id to content. Return the computed ids and the records."""
    directory = Path("results", study_name)
    computed_ids = []

    def get_outputs(record):
        return SharedOutputs([hash_values(record["stamp"], settings)], {"text": directory / f"{record['id']}.txt"})

    def write_text(record):
        before_compute()
        computed_ids.append(record["id"])
        if record["stamp"] == "corrupt":
            raise InputError("cannot be decoded")
        directory.mkdir(parents=True, exist_ok=True)
        get_outputs(record).paths["text"].write_text(record["stamp"] + settings)
        return {"length": len(record["stamp"])}

    manifest_path = directory / "work/tracks/batch-0-of-2.json"
    records = [{"id": name, "stamp": content} for name, content in contents.items()]
    Stage(directory, "tracks", settings, write_text, get_outputs).run_batch(records, manifest_path)
    return computed_ids, read_records(manifest_path)


def test_only_new_and_changed_recordings_are_computed():
    assert run_stage("first", {"ann": "x", "bob": "y"})[0] == ["ann", "bob"]
    assert run_stage("first", {"ann": "x", "bob": "z", "cat": "w"})[0] == ["bob", "cat"]
    assert run_stage("first", {"ann": "x"}, settings="b")[0] == ["ann"]


def test_input_error_excludes_only_its_recording():
    _, records = run_stage("first", {"ann": "corrupt", "bob": "y"})
    assert [record.get("problem") for record in records] == ["cannot be decoded", None]


@pytest.mark.parametrize("study_name", ["second", "second/new"])
def test_other_study_copies_outputs_under_its_id(study_name):
    run_stage("first", {"ann": "xyz"})
    computed_ids, (record,) = run_stage(study_name, {"p01": "xyz"})
    assert computed_ids == []
    assert record["length"] == 3
    assert record["files"] == {"text": f"results/{study_name}/p01.txt"}
    Path("results/first/ann.txt").unlink()
    assert Path(record["files"]["text"]).read_text() == "xyza"
    assert run_stage("first", {"ann": "xyz"})[0] == []


def test_edited_output_is_not_copied():
    run_stage("first", {"ann": "x"})
    path = Path("results/first/ann.txt")
    path.write_text("ed")
    os.utime(path, (1, 1))
    assert run_stage("second", {"ann": "x"})[0] == ["ann"]


def test_invalidated_recording_is_computed_although_another_study_has_it():
    run_stage("first", {"ann": "x"})
    run_stage("second", {"ann": "x"})
    invalidate_records(Path("results/second"), "tracks", ["ann"])
    assert run_stage("second", {"ann": "x"})[0] == ["ann"]


def test_concurrent_studies_compute_each_recording_once():
    both_computing = threading.Barrier(2, timeout=30)  # each takes a different recording, instead of waiting
    computed_ids = []

    def run_study(study_name):
        computed_ids.extend(run_stage(study_name, {"ann": "x", "bob": "y"}, before_compute=both_computing.wait)[0])

    threads = [threading.Thread(target=run_study, args=(name,)) for name in ("first", "second")]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(computed_ids) == ["ann", "bob"]
    assert len(list(Path("results").glob("*/*.txt"))) == 4


def test_deleted_output_makes_its_manifest_incomplete_and_its_entry_stale():
    directory = Path("results/first")
    run_stage("first", {"ann": "x", "bob": "y"})
    assert find_incomplete_manifests(directory) == []
    (directory / "ann.txt").unlink()
    assert find_incomplete_manifests(directory) == [directory / "work/tracks/batch-0-of-2.json"]
    delete_stale_entries(directory)
    assert [path.name for path in (directory / INDEX_DIRECTORY).iterdir()] == [hash_values("y", "a")]


def test_invalidating_flow_keeps_stages_that_do_not_read_it():
    directory = Path("results/faces")
    for stage_name in ("tracks", "flow", "previews", "overlays"):
        stage = Stage(directory, stage_name, settings=None, compute=lambda record: {})
        stage.run_batch([{"id": "ann"}], directory / "work" / stage_name / "batch-0-of-2.json")
    invalidate_records(directory, "flow", ["ann"], flow_independent_stages=["overlays"])
    assert {path.parts[-3] for path in directory.glob("work/*/recordings/ann.json")} == {"tracks", "overlays"}
