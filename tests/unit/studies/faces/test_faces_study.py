"""The faces study's sample listing, plan, tables and page."""

import os

import cv2
import numpy as np
import pytest

from faceflow.config import load_config
from faceflow.errors import InputError
from faceflow.report.page import render_page
from faceflow.studies.faces.report import build_page
from faceflow.studies.faces.results import sort_worst_first, write_result_tables
from faceflow.studies.faces.samples import list_recordings
from faceflow.studies.registry import STUDIES, get_study
from faceflow.tracking.segmentation import DEFAULT_SEGMENT_SECONDS
from faceflow.workflow.plan import plan_study
from support.videos import draw_scene, encode_video, track_to_table, write_frame_directory

DEFAULT_FACES_CONFIG = load_config({}).faces
PAGE_SETTINGS = DEFAULT_FACES_CONFIG.model_dump() | {"tracker": "haar"}


@pytest.fixture(autouse=True)
def project_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # planning caches fingerprints in the working directory


def build_plan(study_name, samples_path):
    section_models = {study.name: study.config_model for study in STUDIES}
    workflow_config = load_config(section_models, {study_name: {"samples": str(samples_path)}})
    return plan_study(get_study(study_name), workflow_config)


def list_planned_records(plan):
    return [record for batch in plan.batches.values() for record in batch.records]


def test_track_video_uses_the_default_segment_length_of_the_config():
    assert DEFAULT_FACES_CONFIG.segment_seconds == DEFAULT_SEGMENT_SECONDS


def test_sheet_can_select_two_faces_of_one_video(tmp_path):
    (tmp_path / "a.mp4").touch()
    (tmp_path / "s.csv").write_text("Recording;Face;ID\na.mp4;Left;../up\na.mp4;0,5 0 1 1;\n")
    records = list_planned_records(build_plan("faces", tmp_path / "s.csv"))
    selectors = {record["id"].split("-")[0]: record["face"] for record in records}
    assert selectors == {"up": "left", "a": [0.5, 0, 1, 1]}


def test_frame_directory_without_a_rate_stops_the_planning_of_other_studies_only(tmp_path):
    directory = write_frame_directory(tmp_path / "frames", [1, 2, 3])
    assert len(build_plan("faces", directory).rows) == 1  # its report names the error
    (tmp_path / "samples.csv").write_text("subject,recording,label\nann,frames,glad\n")
    with pytest.raises(InputError, match="frames: its frames have no times"):
        build_plan("emotion", tmp_path / "samples.csv")


def test_latin_1_file_names_are_tracked_and_reported(tmp_path):
    paths = [tmp_path / os.fsdecode(name) for name in (b"Zo\xe9.mp4", b"Zo\xeb.mp4")]
    for path in paths:
        encode_video(path, [draw_scene((0, 240, 120))] * 2)
    rows = list_recordings(tmp_path)
    assert len({row["id"] for row in rows}) == 2
    table, record = track_to_table(paths[0], id=rows[0]["id"])
    assert table["tracked"].all()
    records = [record | {"id": rows[0]["id"], "path": rows[0]["recording"]}]
    write_result_tables(tmp_path, records, is_simulated=False)
    assert "Zo\\xe9.mp4" in (tmp_path / "recordings.tsv").read_text(encoding="utf-8")
    assert r"Zo\\xe9.mp4" in repr(build_page(records, PAGE_SETTINGS, is_simulated=False))


def test_5000_clips_give_few_jobs_and_a_small_page(tmp_path):
    clip_directory = tmp_path / "clips"
    clip_directory.mkdir()
    for clip_index in range(5000):
        (clip_directory / f"clip{clip_index}.mp4").touch()
    plan = build_plan("faces", clip_directory)
    assert len(plan.batches) == 128

    preview_path = tmp_path / "preview.jpg"  # noise, about as large as a real preview
    cv2.imwrite(str(preview_path), np.random.default_rng(0).integers(256, size=(200, 200), dtype=np.uint8))
    fields = {"frames": 100, "seconds": 4, "gaps": [], "cut_off": False, "files": {"preview": str(preview_path)}}
    records = [
        record | fields | {"tracked": int(record["id"].removeprefix("clip")) / 5000}
        for record in list_planned_records(plan)
    ]
    html = render_page(build_page(sort_worst_first(records), PAGE_SETTINGS, is_simulated=False))
    assert len(html) < 3e6
    assert html.index("clip0.mp4") < html.index("clip1.mp4") < html.index("clip100.mp4")
