"""Tables of annotated movements and of scenes."""

import pytest

from faceflow.errors import InputError
from faceflow.studies.ados.samples import read_scenes
from faceflow.studies.spotting.samples import read_annotations


@pytest.mark.parametrize(
    "text",
    ["onset,duration\n1.5,0.5\n4,2", "Coder A\n\nOnset;Offset\n4;6\n;\n1,5;2\n", "onset\tduration\n1.5\t.5\n4\t2"],
)
def test_annotations_are_read_in_each_table_dialect(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    assert read_annotations(tmp_path / "a.csv") == [[1.5, 0.5, "micro"], [4, 2, "macro"]]


@pytest.mark.parametrize(
    ("read_file", "text", "expected_message"),
    [
        (read_annotations, "onset,duration\n1500,300", "give times in seconds"),
        (read_annotations, "onset,duration\n1,0", "row 2: the interval must last"),
        (read_annotations, "onset,length\n1,2", "no duration column"),
        (read_scenes, "onset,duration,scene\n0,60,a\n30,60,b", "row 3: the scene begins before"),
        (read_scenes, "onset,duration\n0,60", "no scene column"),
    ],
)
def test_invalid_file_error_gives_path_and_reason(tmp_path, read_file, text, expected_message):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=rf"a\.csv.*{expected_message}"):
        read_file(tmp_path / "a.csv")
