"""The SAMM Long Videos layout, with the irregularities of the real download."""

import pytest

from faceflow.datasets.samm import read_samm
from faceflow.errors import InputError
from support.spotting_datasets import append_workbook_rows, write_samm_dataset

pytestmark = pytest.mark.filterwarnings("error")


def test_zero_onset_is_excluded_and_absent_video_is_reported(tmp_path):
    first, second, absent = read_samm(write_samm_dataset(tmp_path, 0.02))
    assert (first["fps"], first["annotations"]) == (200, [[1.0, 0.4, "micro"]])
    assert second["annotations"] == [[1.0, 0.4, "micro"]]
    assert "not in the folder" in absent["problem"]


def test_annotations_with_an_uncoded_frame_are_excluded_and_counted(tmp_path):
    append_workbook_rows(
        write_samm_dataset(tmp_path, 0.02),
        ["006", "006_1_2", 1, 0, -1, 5200, 5201, "Macro", 4],
        ["006", "006_1_3", 1, 401, "?", 0, 0, "Macro", 4],
        ["006", "006_1_4", 1, 601, 800, 0, 0, "Macro", 4],
    )
    first, second, _ = read_samm(tmp_path)
    assert first["annotations"] == [[1.0, 0.4, "micro"], [3.0, 1.0, "macro"]]
    assert (len(first["exclusions"]), len(second["exclusions"])) == (2, 1)
    assert "3 of the workbook's 7 annotations" in first["exclusions"][0]


@pytest.mark.parametrize(("onset", "offset"), [(90, 50), (1.201, 1.48)])
def test_invalid_frame_numbers_are_rejected(tmp_path, onset, offset):
    append_workbook_rows(write_samm_dataset(tmp_path, 0.02), ["006", "006_1_2", 1, onset, -1, offset, 0, "Macro", 4])
    with pytest.raises(InputError, match="row 15: the onset and offset"):
        read_samm(tmp_path)


def test_workbook_of_the_short_clips_is_ignored(tmp_path):
    expected = read_samm(write_samm_dataset(tmp_path, 0.02))
    (tmp_path / "SAMM_Micro_FACS_Codes_v2.xlsx").touch()
    assert read_samm(tmp_path) == expected
