"""Finding and validating the files that raters save."""

import pytest

from faceflow.errors import InputError
from faceflow.studies.cit.raters.ratings import find_ratings
from support.registrations import save_json

RATINGS = {"format": "faceflow-cit-ratings", "format_version": 1, "person": "p1", "rater": "R"}


def test_duplicate_counts_once_and_conflicting_ratings_are_rejected(tmp_path):
    for file_name, rater in (("a", "R"), ("a (1)", "r"), ("b", "S")):
        save_json(tmp_path / f"{file_name}.json", RATINGS | {"rater": rater, "judged": {"x": "control"}})
    assert len(find_ratings([tmp_path])["p1"]) == 2
    save_json(tmp_path / "c.json", RATINGS | {"judged": {"x": "critical"}})
    with pytest.raises(InputError) as error:
        find_ratings([tmp_path])
    (message,) = error.value.messages
    assert "judged the same clips" in message


@pytest.mark.parametrize(
    ("changes", "expected_path"),
    [({"judged": {}}, "$.judged"), ({"judged": {"x": "buffer"}}, "$.judged.x"), ({"person": 1}, "$.person")],
)
def test_invalid_ratings_are_reported_with_their_key(tmp_path, changes, expected_path):
    save_json(tmp_path / "a.json", RATINGS | {"judged": {"x": "control"}} | changes)
    with pytest.raises(InputError) as error:
        find_ratings([tmp_path])
    assert f"invalid value at {expected_path};" in str(error.value)
