"""Pack and reproduce the CIT's bundle. It holds each answer's features, and neither tracks nor item text."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from faceflow import storage
from faceflow.bundles.packing import BundlePacker
from faceflow.bundles.pseudonyms import REDACTED_PART, REDACTED_REASON, Pseudonyms, assign_pseudonyms
from faceflow.studies.cit.cohort import load_cohort
from faceflow.studies.cit.cohort_file import CohortEntry, save_cohort
from faceflow.studies.cit.exclusions import Exclusion, ExclusionKind
from faceflow.studies.cit.feature_store import collect_fits
from faceflow.studies.cit.fits import deserialize_features, load_features, serialize_features
from faceflow.studies.cit.inference import compute_inference, save_inference
from faceflow.studies.cit.methods import METHOD_GROUP_NAMES
from faceflow.studies.cit.paths import COHORT_FILE, INFERENCE_FILE, SUBJECT_FILE
from faceflow.studies.cit.raters.scoring import MatchedRatings
from faceflow.studies.cit.result_tables import write_result_tables
from faceflow.studies.cit.subject import SubjectData, save_subject
from faceflow.studies.cit.training import fit_method_group

FEATURES_FILE = "features/{subject}.h5"
RATINGS_FILE = "work/rated.json"
# An allowlist, since the text of any other exclusion can name a file.
SHARED_EXCLUSION_KINDS = (ExclusionKind.SUBJECT, ExclusionKind.LOWER_FACE)


def pack_bundle(packer: BundlePacker) -> dict[str, str]:
    """Add every subject's answers, folds, features and ratings, with pseudonyms. All methods can be refitted."""
    directory = packer.output_directory
    members, _ = load_cohort(packer.source_directory)
    entries = []
    for member in members:
        pseudonym = str(packer.pseudonyms.get_pseudonyms("subject", [member.subject])[0])
        entries.append(CohortEntry(pseudonym, pseudonym, member.knowledgeable))
        save_subject(directory / SUBJECT_FILE.format(subject=pseudonym), redact_subject(member.data, packer.pseudonyms))
        features = {name: serialize_features(load_features(member.get_fit_path(name))) for name in METHOD_GROUP_NAMES}
        storage.save_tree(directory / FEATURES_FILE.format(subject=pseudonym), features)
    save_cohort(directory / COHORT_FILE, entries, packer.simulated)

    ratings = packer.read_shared_table(packer.source_directory / "ratings.tsv")
    ratings_by_subject = {
        pseudonym: {"matched": rows.to_dict("list")} for pseudonym, rows in ratings.groupby("subject")
    }
    storage.write_text(directory / RATINGS_FILE, json.dumps(ratings_by_subject))
    return {}


def redact_subject(subject: SubjectData, pseudonyms: Pseudonyms) -> SubjectData:
    """Return `subject` with pseudonyms for recordings, items and sessions, and without free text in exclusions."""
    recording_ids = pseudonyms.get_pseudonyms("recording", subject.recordings).tolist()
    recordings = dict(zip(recording_ids, subject.recordings.values(), strict=True))
    answers = replace(
        subject.answers,
        item=_replace_labels("item", subject.answers.item),
        session=_replace_labels("session", subject.answers.session),
    )
    exclusions = [
        exclusion if exclusion.kind in SHARED_EXCLUSION_KINDS else Exclusion(REDACTED_PART, REDACTED_REASON)
        for exclusion in subject.exclusions
    ]
    return SubjectData(recordings, answers, subject.folds, exclusions)


def reproduce_tables(directory: Path, step_settings: dict[str, Any]) -> None:
    """Refit and test every subject of the extracted bundle's results `directory`, and write the result tables."""
    settings = step_settings["report"]
    members, _ = load_cohort(directory)
    for member in members:
        trees = storage.load_tree(directory / FEATURES_FILE.format(subject=member.name))
        features = {name: deserialize_features(trees[name]) for name in METHOD_GROUP_NAMES}
        for name in METHOD_GROUP_NAMES:
            fit_method_group(name, member.data, features[name], step_settings[name], directory, member.name)
        inference = compute_inference(member.data, features["faceflow"].values, settings)
        save_inference(directory / INFERENCE_FILE.format(subject=member.name), inference)
    collect_fits(directory)

    ratings = {}
    for pseudonym, record in storage.read_json(directory / RATINGS_FILE).items():
        table = pd.DataFrame(record["matched"])
        ratings[pseudonym] = MatchedRatings(table, len(table))
    write_result_tables(directory, ratings, settings["alpha"], settings["seed"])


def _replace_labels(kind: str, labels: np.ndarray) -> np.ndarray:
    pseudonyms = assign_pseudonyms(kind, labels)
    return np.array([pseudonyms[label] for label in labels], str)
