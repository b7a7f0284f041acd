"""Tables of precomputed features."""

from functools import partial

import pandas as pd
import pytest

from faceflow.analysis.feature_store import collect_table_features
from faceflow.errors import InputError
from faceflow.studies.emotion.study import STUDY
from support.cohorts import simulate_emotion_table
from support.lab_files import GERMAN_EXCEL_DIALECT, UNICODE_TEXT_DIALECT


@pytest.mark.parametrize(
    ("name", "save_table"),
    [
        ("table.csv", pd.DataFrame.to_csv),
        ("table.csv", partial(pd.DataFrame.to_csv, **GERMAN_EXCEL_DIALECT)),
        ("table.csv", partial(pd.DataFrame.to_csv, **UNICODE_TEXT_DIALECT)),
        ("table.xlsx", pd.DataFrame.to_excel),
    ],
    ids=["csv", "German Excel", "Unicode text", "xlsx"],
)
def test_table_round_trips_through_each_format(tmp_path, name, save_table):
    table = simulate_emotion_table().replace({"p0": "007", "p1": "8", "sad": "None"}).assign(notes="fine")
    save_table(table, tmp_path / name)
    clips = collect_table_features(STUDY, tmp_path / name)
    assert clips.get_feature_values("summaries") == pytest.approx(table.iloc[:, :6].to_numpy())
    assert (clips.subject.tolist(), clips.target.tolist()) == (list(table["subject"]), list(table["label"]))
    assert clips.exclusions["what"].tolist() == ["The column notes", "Columns without a name"]


def test_text_in_a_feature_column_is_reported_with_its_row(tmp_path):
    (tmp_path / "table.csv").write_text("subject,label,jaw\na,glad,0.5\nb,sad,#DIV/0!\n")
    with pytest.raises(InputError, match="row 3: jaw must be a number"):
        collect_table_features(STUDY, tmp_path / "table.csv")


def test_missing_marker_is_not_a_class(tmp_path):
    (tmp_path / "table.csv").write_text('"","subject","label","jaw"\n"1","a","none",0.5\n"2","b",NA,0.7\n')
    with pytest.raises(InputError, match=r"^[^\n]*row 3: label is empty: NA marks[^\n]*$"):
        collect_table_features(STUDY, tmp_path / "table.csv")
