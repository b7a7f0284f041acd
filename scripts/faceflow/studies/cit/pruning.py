"""Find the files of the CIT's subjects that `faceflow prune` deletes."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from faceflow import storage
from faceflow.analysis.listing import Listing, StaleSubjects, read_result_listing
from faceflow.errors import CorruptFileError
from faceflow.io.names import sanitize_name
from faceflow.studies.cit.browser.page_files import is_generated_page
from faceflow.studies.cit.methods import METHOD_GROUP_NAMES
from faceflow.studies.cit.paths import FIT_FILE, INFERENCE_FILE, MODEL_FILE, SUBJECT_FILE

STUDY_DIRECTORY = Path("results", "cit")


def find_stale_subjects(listing: Listing, is_cohort_stale: bool) -> StaleSubjects:
    """Return the subjects that `listing` lacks, with their files.

    With `is_cohort_stale`, the files of a listed subject are stale too if one of their recordings is not listed.
    """
    unlisted_names = _find_unlisted_subjects(listing)
    paths = {*_list_subject_files(unlisted_names), *_list_subject_pages(unlisted_names, ["interview", "raters"])}
    if is_cohort_stale:
        affected_names = _find_subjects_with_unlisted_recordings(listing)
        paths.update(_list_subject_files(affected_names), _list_subject_pages(affected_names, ["raters"]))
    return StaleSubjects(unlisted_names, paths)


def _find_unlisted_subjects(listing: Listing) -> set[str]:
    """Return the safe names of the subjects that were analysed, or got a raters' page, and that `listing` lacks.

    An interview page is no such evidence, since a subject is registered before they are listed.
    """
    listed_names = set(map(sanitize_name, listing.subjects))
    subject_paths = STUDY_DIRECTORY.glob(SUBJECT_FILE.format(subject="*"))
    names = {path.stem for path in subject_paths if path.stem not in listed_names and storage.is_stored_file(path)}
    rated_subjects = read_result_listing(STUDY_DIRECTORY / "raters" / "participants.tsv").subjects
    names.update(map(sanitize_name, rated_subjects))
    # Where work/ was deleted, a subject is recognised by having a model of every method group.
    names.update(set.intersection(*map(_find_subjects_with_model, METHOD_GROUP_NAMES)))
    return names - listed_names


def _find_subjects_with_model(group_name: str) -> set[str]:
    return {path.stem for path in STUDY_DIRECTORY.glob(MODEL_FILE.format(group=group_name, subject="*"))}


def _find_subjects_with_unlisted_recordings(listing: Listing) -> set[str]:
    """Return the safe names of the listed subjects whose stored signals include a recording that `listing` lacks."""
    names = set()
    for name in map(sanitize_name, listing.subjects):
        with suppress(CorruptFileError):  # also raised for a missing file
            attributes = storage.load_tree(STUDY_DIRECTORY / SUBJECT_FILE.format(subject=name), keys=())
            if not listing.ids.issuperset(attributes.get("ids", ())):
                names.add(name)
    return names


def _list_subject_files(names: set[str]) -> Iterator[Path]:
    """Yield every path that can hold the analysis of the subjects `names`. Not all of them exist."""
    for name in names:
        yield STUDY_DIRECTORY / SUBJECT_FILE.format(subject=name)
        yield STUDY_DIRECTORY / INFERENCE_FILE.format(subject=name)
        for group_name in METHOD_GROUP_NAMES:
            yield STUDY_DIRECTORY / FIT_FILE.format(group=group_name, subject=name)
            yield STUDY_DIRECTORY / MODEL_FILE.format(group=group_name, subject=name)


def _list_subject_pages(names: set[str], directory_names: list[str]) -> Iterator[Path]:
    """Yield the pages of the subjects `names` in `directory_names`, and each list of pages that has one of them."""
    if not names:
        return
    for directory_name in directory_names:
        directory = STUDY_DIRECTORY / directory_name
        yield from filter(is_generated_page, (directory / f"sub-{name}.html" for name in names))
        table_path = directory / "participants.tsv"
        if not names.isdisjoint(map(sanitize_name, read_result_listing(table_path).subjects)):
            yield table_path
