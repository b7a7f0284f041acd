"""Labels and added columns in result tables."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faceflow.errors import CorruptFileError
from faceflow.report.tables import read_table, write_table

LABELS = ["+", "-", "=x", "@a", "'a", "01", "1", "1.0", "1e3", "-1", "NA", "n/a", "nan", "None", "True", "false", " a"]


@pytest.mark.parametrize("class_column", ["label", "true", "group"])
@given(labels=st.lists(st.sampled_from(LABELS), min_size=1, max_size=3))
def test_labels_are_read_back_as_text(tmp_path_factory, class_column, labels):
    path = tmp_path_factory.mktemp("tables") / "predictions.tsv"
    expected = {class_column: labels, "predicted": labels[::-1], "subset": labels}
    write_table(path, pd.DataFrame(expected), simulated=True)
    assert read_table(path).to_dict("list") == expected


@pytest.mark.parametrize("values", [[True, False], [-1.5, 2.0]])
def test_predictions_without_classes_keep_their_type(tmp_path, values):
    write_table(tmp_path / "predictions.tsv", pd.DataFrame({"predicted": values}), simulated=False)
    assert list(read_table(tmp_path / "predictions.tsv")["predicted"]) == values


@pytest.mark.parametrize("dtype", [object, "category", "str"])
def test_text_of_any_dtype_is_escaped_and_restored(tmp_path, dtype):
    path = tmp_path / "table.tsv"
    write_table(path, pd.DataFrame({"panel": pd.Series(["=x", "+"], dtype=dtype)}), simulated=False)
    assert path.read_text().split() == ["panel", "'=x", "'+"]
    assert list(read_table(path)["panel"]) == ["=x", "+"]


@given(st.lists(st.text("=+-@'\"\t 1aé,", min_size=1), min_size=1, max_size=5))
def test_text_round_trips_and_is_never_written_as_a_formula(tmp_path_factory, names):
    path = tmp_path_factory.mktemp("tables") / "table.tsv"
    write_table(path, pd.DataFrame({"subject": names, "n": 1}), simulated=False)
    assert list(read_table(path)["subject"]) == names
    for cell in pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False)["subject"]:
        assert cell[0] not in "=+-@" or cell[1:].isdigit()


@pytest.fixture
def table_path(tmp_path):
    (tmp_path / "work").mkdir()
    table = {"subject": ["ann", "+"], "p_value": [0.1234567, None], "n": [3, 4], "detected": [True, None], "note": ""}
    write_table(tmp_path / "decisions.tsv", pd.DataFrame(table), simulated=True)
    return tmp_path / "decisions.tsv"


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("cp1252", "\r\n")])
def test_added_columns_are_ignored(table_path, encoding, newline):
    expected = read_table(table_path)
    edited = pd.read_csv(table_path, sep="\t").assign(group="patient")
    edited.insert(0, "name", ["Zoé", "Ben"])
    edited.to_csv(table_path, sep="\t", index=False, encoding=encoding, lineterminator=newline)
    pd.testing.assert_frame_equal(read_table(table_path), expected)


def test_changed_value_beside_an_added_column_is_refused(table_path):
    pd.read_csv(table_path, sep="\t").assign(name="Zoe", n=5).to_csv(table_path, sep="\t", index=False)
    with pytest.raises(CorruptFileError, match="has changed"):
        read_table(table_path)
