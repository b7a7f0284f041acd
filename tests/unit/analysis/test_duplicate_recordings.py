import os
import shutil

import av
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faceflow.analysis.duplicates import check_tracks
from faceflow.analysis.feature_extraction import extract_and_save_features
from faceflow.analysis.feature_store import collect_recording_features, collect_table_features
from faceflow.errors import InputError
from faceflow.io import duplicate_files
from faceflow.io.duplicate_rows import find_copied_rows
from faceflow.io.subjects import find_spelling_conflicts
from faceflow.studies.emotion.features import summaries
from faceflow.studies.registry import get_study
from support.cohorts import simulate_emotion_table, simulate_pain_cohort, write_unbc_archive
from support.predictive_studies import list_study_recordings
from support.videos import draw_scene, encode_video, track_to_table

TARGETS = {"emotion": {"label": "glad"}, "pain": {"vas": 3}, "deepfake": {"label": "real"}, "ados": {"group": "a"}}
STUDIES = [*TARGETS, "spotting"]


def list_sheet(directory, study, is_new=False, **columns):
    """Create the recordings that do not exist, each with its own content, and list the sheet."""
    for name in columns["recording"]:
        if not (directory / name).exists():
            (directory / name).write_text(name)
    pd.DataFrame(columns if is_new else columns | TARGETS.get(study, {})).to_csv(directory / "samples.csv", index=False)
    return list_study_recordings(get_study(study), directory / "samples.csv", is_new=is_new)


def collect_from_table(directory, table):
    table.to_csv(directory / "table.csv", index=False)
    return collect_table_features(get_study("emotion"), directory / "table.csv")


def collect_from_exports(directory, tables, subjects):
    rows = []
    records = {}
    for index, (table, subject) in enumerate(zip(tables, subjects, strict=True)):
        path = directory / f"clip{index}.csv"
        table.to_csv(path, index=False)
        record = {"path": str(path), "fps": None, "face_id": None}
        records[path.stem] = record | extract_and_save_features(
            path.with_suffix(".h5"), summaries.compute_features, record
        )
        rows.append({"id": path.stem, "subject": subject, "recording": str(path), "target": "glad"})
    return collect_recording_features(rows, {"summaries": records})


@pytest.mark.parametrize("study", STUDIES)
def test_subjects_01_and_1_are_rejected(tmp_path, study):
    with pytest.raises(InputError, match=r"rows 2, 4: subjects differ only .*: '01' and '1'"):
        list_sheet(tmp_path, study, subject=["01", "2", "1"], recording=["a.mp4", "b.mp4", "c.mp4"])


@pytest.mark.parametrize(
    "codes",
    [
        *(("sub-01", other) for other in ("sub-1", "sub_01", "Sub 01", "sub01", "01", "subject 1")),
        ("1", "1,0"),
        ("Zo\u00e9", "Zoe\u0301"),
        ("p1", "p1\u200b"),
        ("O'Neil", "O\u2019Neil"),
    ],
)
def test_spellings_of_one_subject_conflict(codes):
    assert find_spelling_conflicts(["other", *codes]) == [list(codes)]


def test_distinct_subjects_do_not_conflict():
    assert not find_spelling_conflicts(
        ["1", "10", "100", "P1", "C1", "1_12", "11_2", "112", "Zoé", "Zoë", "1.1", "1.10"]
    )


def test_subject_saved_as_a_float_or_with_spaces_is_one_subject(tmp_path):
    rows = list_sheet(tmp_path, "emotion", subject=["1", "1.0", "1\u00a0"], recording=["a.mp4", "b.mp4", "c.mp4"])
    assert [row["subject"] for row in rows] == ["1"] * 3


def test_source_subject_must_be_spelled_like_the_subject(tmp_path):
    with pytest.raises(InputError, match="'id02' and 'id2'"):
        list_sheet(
            tmp_path, "deepfake", subject=["id01", "id02"], source_subject=["id2", ""], recording=["a.mp4", "b.mp4"]
        )


def test_subjects_01_and_1_are_rejected_in_a_feature_table(tmp_path):
    with pytest.raises(InputError, match="'01' and '1'"):
        collect_from_table(tmp_path, simulate_emotion_table().replace({"p0": "01", "p1": "1"}))


@pytest.mark.parametrize("study", STUDIES)
@pytest.mark.parametrize(("duplicate", "subject"), [(shutil.copy, "ben"), (os.link, "ben"), (os.symlink, "ann")])
def test_copied_or_linked_recording_is_rejected(tmp_path, study, duplicate, subject):
    (tmp_path / "a.mp4").write_text("video")
    duplicate(tmp_path / "a.mp4", tmp_path / "c.mp4")
    with pytest.raises(InputError, match=rf"rows 2, 4: .*a.mp4 \(subject ann\) and .*c.mp4 \(subject {subject}\)"):
        list_sheet(tmp_path, study, subject=["ann", "cat", subject], recording=["a.mp4", "b.mp4", "c.mp4"])


def test_copies_to_predict_are_rejected_only_if_they_are_scored(tmp_path):
    for name in ("a.mp4", "b.mp4"):
        (tmp_path / name).write_text("video")
    assert len(list_sheet(tmp_path, "deepfake", is_new=True, recording=["a.mp4", "b.mp4"])) == 2
    with pytest.raises(InputError, match="listed twice"):
        list_sheet(tmp_path, "deepfake", is_new=True, recording=["a.mp4", "b.mp4"], label=["real", "real"])


def test_two_faces_of_one_video_are_two_recordings(tmp_path):
    columns = {"subject": ["ann", "ben"], "recording": ["a.mp4", "a.mp4"]}
    assert len(list_sheet(tmp_path, "emotion", **columns, face=["left", "right"])) == 2
    with pytest.raises(InputError, match="listed twice"):
        list_sheet(tmp_path, "emotion", **columns, face=["left", "Left"])


def test_copied_landmark_directory_is_rejected_in_a_layout(tmp_path):
    sequences, scores, subjects = simulate_pain_cohort(subject_count=2, sequences_per_subject=2, frame_range=(5, 6))
    sequences[1] = sequences[0]
    write_unbc_archive(tmp_path, sequences, scores, subjects)
    with pytest.raises(InputError, match=r"\(subject 000-aa000\) and .*\(subject 001-aa001\)"):
        list_study_recordings(get_study("pain"), tmp_path, layout="unbc")


def test_copy_within_a_dataset_subject_is_excluded(tmp_path):
    for name in ("1001_DFA_ANG_XX.flv", "1001_IEO_ANG_XX.flv"):
        (tmp_path / name).write_text("video")
    rows = list_study_recordings(get_study("emotion"), tmp_path, layout="crema-d")
    assert [row.get("problem") for row in rows] == [None, "it is a copy of 1001_DFA_ANG_XX"]


def test_only_files_with_equal_sampled_blocks_are_hashed(tmp_path, monkeypatch):
    content = np.random.default_rng(0).bytes(200_000)
    contents = [content, content[::-1], content[:40_000] + b"x" * 10 + content[40_010:], content, b"", b""]
    paths = [str(tmp_path / f"{index}.avi") for index in range(len(contents))]
    for index, file_content in enumerate(contents):
        (tmp_path / f"{index}.avi").write_bytes(file_content)
    hashed_names = []

    def record_hash_call(path):
        hashed_names.append(path.name)
        return path.read_bytes()

    monkeypatch.setattr(duplicate_files, "compute_sha256", record_hash_call)
    assert list(duplicate_files.identify_files(paths).values()) == [paths[index] for index in (0, 1, 2, 0, 4, 5)]
    assert hashed_names == ["0.avi", "2.avi", "3.avi"]


def test_one_stream_in_two_containers_is_rejected_but_its_two_faces_are_not(tmp_path):
    original = encode_video(tmp_path / "a.mp4", [draw_scene((0, 120, 120), (1, 360, 100))] * 3)
    with av.open(original) as source, av.open(tmp_path / "b.mkv", "w") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        for packet in source.demux():
            if packet.size:
                packet.stream = stream
                target.mux(packet)
    choices = {"ann": ("a.mp4", "left"), "ben": ("a.mp4", "right"), "cat": ("b.mkv", "largest")}
    records = {subject: track_to_table(tmp_path / name, face=face)[1] for subject, (name, face) in choices.items()}
    rows = [{"id": subject, "subject": subject, "recording": name} for subject, (name, _) in choices.items()]
    with pytest.raises(InputError, match=r"twice: a.mp4 \(subject ann\) and b.mkv \(subject cat\) show the same face"):
        check_tracks(rows, records)


def test_export_that_was_saved_again_is_recognized_by_its_values(tmp_path):
    rng = np.random.default_rng(0)
    tables = [pd.DataFrame({"time": np.arange(9) / 30, "AU01": rng.random(9), "AU12": rng.random(9)}) for _ in range(6)]
    tables.append(tables[0].iloc[:, ::-1])
    with pytest.raises(InputError, match=r"clip0.csv \(subject a\) and .*clip6.csv \(subject c\) hold the same"):
        collect_from_exports(tmp_path, tables, "aaabbbc")
    clips = collect_from_exports(tmp_path, tables, "aaabbba")
    assert (len(clips), clips.exclusions["why"].tolist()) == (6, ["It is a copy of clip0."])


def test_feature_row_under_two_subjects_is_rejected(tmp_path):
    table = simulate_emotion_table()
    table.iloc[30, :6] = table.iloc[0, :6]
    with pytest.raises(InputError, match="rows 2, 32: identical features under the subjects p0 and p2"):
        collect_from_table(tmp_path, table.assign(trial=range(len(table))))


def test_subject_with_coarse_features_under_two_codes_is_rejected(tmp_path):
    table = simulate_emotion_table()
    table.iloc[:, :6] = np.random.default_rng(0).integers(0, 3, (len(table), 6))
    with pytest.raises(InputError, match="the subjects p0 and copy"):
        collect_from_table(tmp_path, pd.concat([table, table[table["subject"] == "p0"].assign(subject="copy")]))


def test_repeated_feature_rows_of_one_subject_count_once(tmp_path):
    table = simulate_emotion_table()
    clips = collect_from_table(tmp_path, pd.concat([table, table]))
    assert clips.get_feature_values("summaries") == pytest.approx(table.iloc[:, :6].to_numpy())
    assert (clips.exclusions["id"][0], clips.exclusions["why"][0]) == ("row-98", "It is a copy of row 2.")


@given(st.integers(0, 1000), st.integers(1, 20), st.sampled_from([2, 3, 6]), st.sampled_from([0, 0.1, 0.5]))
def test_coarse_rows_that_coincide_are_not_copies(seed, feature_count, level_count, noise):
    rng = np.random.default_rng(seed)
    prototypes = rng.uniform(0, level_count - 1, (6, feature_count))
    features = np.tile(prototypes, (20, 1)) + rng.normal(0, noise, (120, feature_count))
    assert not find_copied_rows(features.round().clip(0, level_count - 1), np.arange(120) // 12)


def test_rows_of_zeros_and_of_missing_values_are_not_copies():
    features = np.random.default_rng(0).normal(size=(40, 10))
    features[[0, 15]] = 0
    features[[1, 25]] = np.nan
    assert not find_copied_rows(features, np.arange(40) // 10)
