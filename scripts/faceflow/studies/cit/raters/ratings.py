"""Find and validate the files that raters save."""

from collections import defaultdict
from pathlib import Path
from typing import Literal

from pydantic import Field

from faceflow.errors import InputError, format_error
from faceflow.io.tables import normalize_keyword
from faceflow.studies.cit.browser.documents import (
    Document,
    DocumentModel,
    NonBlankString,
    find_documents,
    read_document,
)

RATINGS_KIND = "ratings"
MAX_RATER_LENGTH = 60  # as in raters.js


class RatingsModel(DocumentModel):
    """A ratings file: one rater's label for each test clip of one subject."""

    safe_name: str = Field(alias="person")
    rater: NonBlankString = Field(max_length=MAX_RATER_LENGTH)
    judged: dict[str, Literal["critical", "control"]] = Field(min_length=1)  # by clip id


def read_ratings(path: Path) -> Document:
    """Return the validated content of one ratings file."""
    return read_document(path, RATINGS_KIND, RatingsModel)


def find_ratings(directories: list[Path]) -> dict[str, list[str]]:
    """Return the paths of each subject's ratings files, by safe name. A duplicate counts once."""
    paths_by_subject: dict[str, list[str]] = defaultdict(list)
    labels_by_subject_and_rater: dict[tuple[str, str], dict[Path, dict[str, str]]] = defaultdict(dict)
    errors = []
    for path, ratings in find_documents(directories, RATINGS_KIND, RatingsModel).items():
        safe_name = ratings["person"]
        labels = ratings["judged"]
        labels_by_path = labels_by_subject_and_rater[safe_name, normalize_keyword(ratings["rater"])]
        if labels in labels_by_path.values():
            continue
        for earlier_path, earlier_labels in labels_by_path.items():
            if earlier_labels.keys() & labels.keys():
                reason = f"its rater judged the same clips in {earlier_path}; remove one, or rename its rater"
                errors.append(format_error(path, reason))
        labels_by_path[path] = labels
        paths_by_subject[safe_name].append(str(path))
    if errors:
        raise InputError(*errors)
    return dict(paths_by_subject)
