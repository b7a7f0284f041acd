"""What a bundle shares of a subject. An exclusion's kind, and not its text, determines whether it is shared."""

from dataclasses import replace

import pandas as pd
import pytest

from faceflow import storage
from faceflow.bundles.pseudonyms import REDACTED_PART, REDACTED_REASON, Pseudonyms
from faceflow.studies.cit.answers import assemble_subject
from faceflow.studies.cit.bundle import redact_subject
from faceflow.studies.cit.exclusions import Exclusion, ExclusionKind, exclude_lower_face, exclude_subject
from faceflow.studies.cit.subject import load_subject, save_subject
from support.interviews import build_subject, simulate_interview

REWORDED_EXCLUSION = Exclusion("Another label", "There is one question.", ExclusionKind.SUBJECT)
EXCLUSION_WITH_SHARED_LABEL = Exclusion(exclude_subject("").part, "ann.mp4 is empty.")


@pytest.fixture
def subject():
    return build_subject(*simulate_interview())


def test_bundle_redacts_exclusions_by_kind(subject):
    subject = replace(subject, exclusions=[REWORDED_EXCLUSION, EXCLUSION_WITH_SHARED_LABEL])
    pseudonyms = Pseudonyms([pd.DataFrame({"recording": list(subject.recordings)})])
    expected = [REWORDED_EXCLUSION, Exclusion(REDACTED_PART, REDACTED_REASON)]
    assert redact_subject(subject, pseudonyms).exclusions == expected


def test_redacted_subject_file_has_no_item_session_or_recording_name(tmp_path):
    track, events = simulate_interview()
    events = events.assign(item="private " + events["item"], session="private " + events["session"])
    subject = assemble_subject({"private": (track, events)}, [Exclusion("Video private", "private.mp4 is empty.")])
    pseudonyms = Pseudonyms([pd.DataFrame({"recording": ["private"]})])
    save_subject(tmp_path / "original.h5", subject)
    save_subject(tmp_path / "redacted.h5", redact_subject(subject, pseudonyms))
    assert str(storage.load_tree(tmp_path / "original.h5")).count("private") > len(subject.answers)
    assert "private" not in str(storage.load_tree(tmp_path / "redacted.h5"))


def test_stored_exclusions_keep_their_kinds(subject, tmp_path):
    exclusions = [REWORDED_EXCLUSION, EXCLUSION_WITH_SHARED_LABEL]
    save_subject(tmp_path / "subject.h5", replace(subject, exclusions=exclusions))
    assert load_subject(tmp_path / "subject.h5").exclusions == exclusions


def test_stored_exclusions_without_kinds_are_migrated(subject, tmp_path):
    exclusions = [exclude_subject("A reason."), exclude_lower_face("A reason."), Exclusion("Video ann", "A reason.")]
    save_subject(tmp_path / "subject.h5", replace(subject, exclusions=exclusions))
    tree = storage.load_tree(tmp_path / "subject.h5")
    del tree["left_out_kinds"]
    storage.save_tree(tmp_path / "subject.h5", tree)
    assert load_subject(tmp_path / "subject.h5").exclusions == exclusions
