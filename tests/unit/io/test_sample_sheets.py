"""Sample sheets: labels, missing values, paths and error messages."""

import os

import pytest

from faceflow.analysis.design_checks import check_listed_design
from faceflow.analysis.splits import DEFAULT_DESIGN
from faceflow.errors import InputError
from faceflow.io.sample_sheets import read_sample_sheet
from support.lab_files import collect_input_errors
from support.sample_listing import list_recordings

MISSING_MARKERS = ["NA", "NaN", "#N/A", "null", "<NA>", "#REF!"]


def write_sheet(directory, header, *lines):
    """Write a sheet with `header` and `lines`, after a `recording` column that names empty videos."""
    rows = [f"recording,{header}"]
    for index, line in enumerate(lines):
        (directory / f"{index}.mp4").touch()
        rows.append(f"{index}.mp4,{line}")
    (directory / "samples.csv").write_text("\n".join(rows))
    return directory / "samples.csv"


def test_label_spellings_are_merged(tmp_path):
    path = write_sheet(tmp_path, "subject,Label", "a,Happy", "b,happy ", "c,happy", "a,None", "b,NONE", "c,None")
    assert [row["target"] for row in list_recordings("emotion", path)] == ["happy"] * 3 + ["None"] * 3


def test_class_with_one_subject_is_reported_with_its_rows(tmp_path):
    path = write_sheet(tmp_path, "subject,label", "a,glad", "b,glad", "a,sad", "a,sad")
    with pytest.raises(InputError, match=r"samples.csv, rows 4, 5: only one person has the label 'sad'"):
        check_listed_design(DEFAULT_DESIGN.find_errors, path, list_recordings("emotion", path))


def test_every_invalid_vas_is_reported_with_its_row(tmp_path):
    path = write_sheet(tmp_path, "subject,VAS", "a,0", "a,11", "b,", "b,much", "c,10")
    assert sorted(collect_input_errors(list_recordings, "pain", path)) == [
        f"{path}, row 3: vas must be from 0 to 10",
        f"{path}, row 4: vas is empty",
        f"{path}, row 5: VAS must be a number, not 'much'",
    ]


@pytest.mark.parametrize(
    ("cells", "expected_message"),
    [("1,", "unknown Label '1'; expected real or fake"), (",", "label is empty"), ("FAKE,Ann", "letter case")],
)
def test_invalid_deepfake_cell_is_reported_with_its_row(tmp_path, cells, expected_message):
    path = write_sheet(tmp_path, "subject,Label,Source subject", "ann,Real,n/a", f"ben,{cells}")
    with pytest.raises(InputError, match=rf"samples\.csv, rows? (2, )?3: .*{expected_message}"):
        list_recordings("deepfake", path)


def test_recording_listed_under_two_subjects_is_rejected(tmp_path):
    path = write_sheet(tmp_path, "subject,label", "a,glad", "b,sad")
    path.write_text(path.read_text().replace("1.mp4", "./0.mp4"))
    with pytest.raises(InputError, match="rows 2, 3: the same recording is listed twice"):
        list_recordings("emotion", path)


@pytest.mark.parametrize("text", ["recording\n0.mp4\n", "New clips\r\n\r\nRecording;\r\n0.mp4;\r\n"])
def test_new_recordings_need_only_one_column(tmp_path, text):
    (tmp_path / "0.mp4").touch()
    (tmp_path / "samples.csv").write_text(text)
    assert [row["id"] for row in list_recordings("emotion", tmp_path / "samples.csv", is_new=True)] == ["0"]


@pytest.mark.parametrize("marker", MISSING_MARKERS)
@pytest.mark.parametrize(("study_name", "column"), [("emotion", "label"), ("ados", "group")])
def test_missing_marker_is_not_a_class(tmp_path, study_name, column, marker):
    path = write_sheet(tmp_path, f"subject,{column}", "a,None", f"b,{marker}")
    with pytest.raises(InputError, match=f"row 3: {column} is empty: {marker} marks a missing value"):
        list_recordings(study_name, path)


def test_missing_marker_is_not_a_score(tmp_path):
    with pytest.raises(InputError, match="rows 2, 3: vas is empty"):
        list_recordings("pain", write_sheet(tmp_path, "subject,vas", "a,NA", "b,#N/A"))


def test_missing_marker_in_an_optional_column_is_an_empty_cell(tmp_path):
    path = write_sheet(tmp_path, "subject,group,scene,events,id,face,fps", "a,x,NA,NA,NA,NA,NA", "b,x,NA,NA,NA,NA,NA")
    rows = list_recordings("ados", path)
    assert [(row["id"], row["scenes"]) for row in rows] == [("0", [[0, None, ""]]), ("1", [[0, None, ""]])]
    path = write_sheet(tmp_path, "subject,label,source_subject,manipulation", "a,real,NA,NA", "b,fake,a,#N/A")
    rows = list_recordings("deepfake", path)
    assert [(row["details"]["source_subject"], row["details"]["manipulation"]) for row in rows] == [("", ""), ("a", "")]


def test_subject_na_is_missing_except_among_initials(tmp_path):
    assert list_recordings("pain", write_sheet(tmp_path, "subject,vas", "JB,1", "KM,1", "NA,1"))[2]["subject"] == "NA"
    with pytest.raises(InputError, match="row 4: subject is empty: NA marks"):
        list_recordings("pain", write_sheet(tmp_path, "subject,vas", "s1,1", "s2,1", "NA,1"))


def test_many_missing_files_give_twenty_lines_and_a_count(tmp_path):
    rows = "".join(f"p{index},{index}.mp4,glad\n" for index in range(2000))
    (tmp_path / "samples.csv").write_text(f"subject,recording,label\n{rows}")
    with pytest.raises(InputError) as exception_info:
        list_recordings("emotion", tmp_path / "samples.csv")
    lines = exception_info.value.format_summary().splitlines()
    assert len(lines) == 22
    assert lines[0] == "faceflow found 2,000 problems in its input:"
    assert lines[20].endswith(f"row 21: the recording file {tmp_path}/19.mp4 does not exist")
    assert lines[21] == "  - and 1,980 more"


@pytest.mark.parametrize("name", [b"caf\xe9.mp4", "cafe\u0301.mp4".encode()], ids=["latin-1", "decomposed"])
def test_file_name_in_another_encoding_is_resolved(tmp_path, name):
    path = tmp_path / os.fsdecode(name)
    path.touch()
    (tmp_path / "samples.csv").write_text("subject,recording\nann,caf\u00e9.mp4\n", encoding="utf-8")
    table, rows = read_sample_sheet(tmp_path / "samples.csv")
    assert (table.errors, rows["recording"].tolist()) == ([], [str(path)])
