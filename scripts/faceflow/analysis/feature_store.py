"""Collection of the recordings' extracted features, or of a feature table, into a `ClipDataset`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from faceflow import storage
from faceflow.analysis.dataset import ClipDataset, FeatureSet, split_by_clip
from faceflow.analysis.duplicates import find_repeated_recordings
from faceflow.analysis.predictive import get_predictive_analysis
from faceflow.analysis.study import Row, Study
from faceflow.analysis.targets import read_target_column
from faceflow.errors import InputError, format_sentence
from faceflow.io.feature_tables import FeatureTable, find_repeated_rows, read_feature_table
from faceflow.io.identifiers import find_identifier_values
from faceflow.records import Record

# Values of the column `what` of left_out.tsv.
ENTIRE_RECORDING = "The whole recording"
PARTIAL_RECORDING = "Part of it"
FEATURE_TABLE_KIND = "table of features"  # the `kind` of a row of a feature table
EXCLUSION_COLUMNS = ("id", "subject", "what", "why")
MAX_LISTED_NAMES = 5


class Exclusion(NamedTuple):
    """A row of left_out.tsv, in the order of EXCLUSION_COLUMNS. The first two are "" if it concerns all recordings."""

    recording_id: str
    subject: str
    scope: str
    reason: str


def collect_recording_features(
    rows: list[Row], records: dict[str, dict[str, Record]], is_new: bool = False
) -> ClipDataset:
    """Build the dataset of the listed `rows`. `records` holds each extractor's record of each row, by id.

    Unless the recordings are new ones to predict, identifier columns and duplicate recordings are excluded too.
    """
    usable_rows, exclusions = _select_usable_rows(rows, records)
    feature_sets = {}
    if usable_rows:
        for extractor_name, records_by_id in records.items():
            feature_set, dropped_names = _stack_features([records_by_id[row["id"]] for row in usable_rows])
            feature_sets[extractor_name] = feature_set
            if dropped_names:
                reason = f"Only some recordings have them, such as {', '.join(dropped_names[:3])}."
                exclusions.append(Exclusion("", "", f"{len(dropped_names):,} features", reason))

    if feature_sets and not is_new and all("subject" in row for row in usable_rows):
        primary_extractor = next(iter(feature_sets))
        feature_set, identifier_reasons = _drop_identifier_channels(usable_rows, feature_sets[primary_extractor])
        feature_sets[primary_extractor] = feature_set
        for column, reason in identifier_reasons.items():
            exclusions.append(Exclusion("", "", f"The column {column}", _describe_identifier(reason)))
        duplicates = find_repeated_recordings(usable_rows, records[primary_extractor], _average_frames(feature_set))
        if duplicates:
            return collect_recording_features([duplicates.get(row["id"], row) for row in rows], records)

    table = pd.DataFrame(usable_rows, dtype=object)  # no string dtype of pandas holds a path that is not UTF-8
    return _build_dataset(table, any(row.get("simulated") for row in rows), feature_sets, exclusions)


def collect_table_features(
    study: Study[Any], path: Path, keep_columns: Sequence[str] = (), is_new: bool = False
) -> ClipDataset:
    """Build the dataset of the feature table at `path`, whose columns replace the study's first extractor.

    `keep_columns` are features even if they resemble identifiers. A table of new recordings needs no subject or target.
    """
    target_column = study.sample_schema.target_column
    extractor_name = study.feature_extractors[0].name
    if is_new:
        feature_table = read_feature_table(path, target_column, ())
        feature_table.table.raise_errors()
        # The saved model selects its columns by name, and may have been trained on one that resembles an identifier.
        features = feature_table.features.join(feature_table.identifiers)
        return _build_table_dataset(extractor_name, feature_table, features, {}, {})

    feature_table = read_feature_table(path, target_column, ("subject", target_column), keep_columns)
    table = feature_table.table
    setting = f"{study.name}.keep_columns"
    if feature_table.identifier_reasons and feature_table.features.empty:
        names = ", ".join(list(feature_table.identifier_reasons)[:MAX_LISTED_NAMES])
        table.add_error(
            f"its only columns of numbers are counters or identifiers ({names}); list a feature in {setting}"
        )
    targets = read_target_column(table, target_column, get_predictive_analysis(study).outcome.is_classification)
    rows = feature_table.rows.assign(target=targets)
    original_rows = find_repeated_rows(feature_table, rows["target"])
    table.raise_errors()
    row_reasons = {row: f"It is a copy of row {original_row}." for row, original_row in original_rows.items()}
    column_reasons = {
        column: f"{_describe_identifier(reason)} If it measures the face, list it in {setting}."
        for column, reason in feature_table.identifier_reasons.items()
    }
    feature_table = replace(feature_table, rows=rows)
    return _build_table_dataset(extractor_name, feature_table, feature_table.features, row_reasons, column_reasons)


def _select_usable_rows(rows: list[Row], records: dict[str, dict[str, Record]]) -> tuple[list[Row], list[Exclusion]]:
    """Return the rows whose extraction succeeded, with their records' metadata, and the errors and notes of all."""
    usable_rows = []
    exclusions = []
    # Sorting makes the results independent of the order of the listing.
    for row in sorted(rows, key=lambda row: (row.get("subject", ""), row["id"])):
        subject = row.get("subject", "")
        row_records = [row] if "problem" in row else [records_by_id[row["id"]] for records_by_id in records.values()]
        errors = [record["problem"] for record in row_records if record.get("problem")]
        if errors:
            exclusions.append(Exclusion(row["id"], subject, ENTIRE_RECORDING, format_sentence(errors[0])))
            continue
        primary_record = row_records[0]
        for note in primary_record["notes"]:
            exclusions.append(Exclusion(row["id"], subject, PARTIAL_RECORDING, format_sentence(note)))
        metadata = {key: primary_record[key] for key in ("kind", "seconds", "properties") if key in primary_record}
        usable_rows.append(row | metadata)
    return usable_rows, exclusions


def _build_table_dataset(
    extractor_name: str,
    feature_table: FeatureTable,
    features: pd.DataFrame,
    row_reasons: dict[int, str],
    column_reasons: dict[str, str],
) -> ClipDataset:
    """Return the dataset with `features`. The reasons, by row number and by column name, become its exclusions."""
    rows = feature_table.rows.assign(kind=FEATURE_TABLE_KIND)
    required_features = features if feature_table.features.empty else feature_table.features
    is_empty = required_features.isna().all(axis=1)
    row_reasons = row_reasons | dict.fromkeys(rows.index[is_empty], "All its features are empty.")
    is_usable = ~rows.index.isin(list(row_reasons))
    exclusions = [
        Exclusion(row.id, row.subject, ENTIRE_RECORDING, row_reasons[row.row]) for row in rows[~is_usable].itertuples()
    ]
    column_reasons = column_reasons | dict.fromkeys(feature_table.non_numeric_columns, "It holds no number.")
    exclusions += [Exclusion("", "", f"The column {column}", reason) for column, reason in column_reasons.items()]
    if feature_table.table.unnamed_count:
        reason = "A feature needs a name; R and pandas save their index so."
        exclusions.append(Exclusion("", "", "Columns without a name", reason))
    feature_set = {"values": features[is_usable].to_numpy(), "names": np.array(features.columns, str)}
    return _build_dataset(rows[is_usable], rows["simulated"].any(), {extractor_name: feature_set}, exclusions)


def _describe_identifier(reason: str) -> str:
    return f"It is a counter or an identifier: {reason}."


def _drop_identifier_channels(rows: list[Row], feature_set: FeatureSet) -> tuple[FeatureSet, dict[str, str]]:
    """Return `feature_set` without the exports' columns that number or label entire files, and the reason for each.

    Such a column is constant within every file, so its features `<channel>: low` and `<channel>: high` are equal.
    """
    if "frames" in feature_set:
        return feature_set, {}
    features = pd.DataFrame(feature_set["values"], columns=feature_set["names"])
    channels = features.columns.str.rpartition(": ").get_level_values(0)
    constant_channels = {
        channel: features[f"{channel}: low"]
        for channel in channels.unique()
        if f"{channel}: low" in features and features[f"{channel}: low"].equals(features.get(f"{channel}: high"))
    }
    listing = pd.DataFrame(rows, columns=["subject", "target", "row"]).sort_values("row", kind="stable")
    constant_table = pd.DataFrame(constant_channels, listing.index)
    reasons = find_identifier_values(constant_table, listing["subject"], listing["target"].astype(str))
    is_feature = ~channels.isin(reasons)
    if not is_feature.any():
        names = ", ".join(list(reasons)[:MAX_LISTED_NAMES])
        raise InputError(f"the exports' only channels are counters or identifiers: {names}")
    return {"values": feature_set["values"][:, is_feature], "names": feature_set["names"][is_feature]}, reasons


def _average_frames(feature_set: FeatureSet) -> np.ndarray:
    """Return one row of features for each clip: the mean over its frames, if it has a row for each frame."""
    if "frames" not in feature_set:
        return np.asarray(feature_set["values"])
    return np.array([frames.mean(axis=0, dtype=float) for frames in split_by_clip(feature_set)])


def _stack_features(records: list[Record]) -> tuple[FeatureSet, list[str]]:
    """Load and stack the features that all `records` have. Also return the sorted names of the other features."""
    arrays = []
    schema_indices = []
    schemas: dict[tuple[str, ...], int] = {}  # the distinct sequences of feature names, with their indices
    for record in records:
        stored_features = storage.load_tree(Path(record["files"]["measures"]))
        arrays.append(stored_features["values"])
        schema_indices.append(schemas.setdefault(tuple(stored_features["names"]), len(schemas)))
    common_names = set.intersection(*map(set, schemas))
    names = [name for name in next(iter(schemas)) if name in common_names]
    # Every tracker exports head pose, which alone carries no information about the expression.
    if not names or (len(schemas) > 1 and all(name.startswith("head ") for name in names)):
        examples = [records[schema_indices.index(index)] for index in range(len(schemas))]
        example_list = ", ".join(f"{record['path']} ({record['kind']})" for record in examples[:MAX_LISTED_NAMES])
        raise InputError(f"the recordings have no channel in common, as with {example_list}; use one tracker for all")

    column_indices = [pd.Index(schema).get_indexer(names) for schema in schemas]
    arrays = [array[..., column_indices[index]] for array, index in zip(arrays, schema_indices, strict=True)]
    feature_set = {"values": np.vstack(arrays), "names": np.array(names)}
    if arrays[0].ndim > 1:
        feature_set["frames"] = np.array([len(array) for array in arrays])
    return feature_set, sorted(set().union(*schemas) - common_names)


def _build_dataset(
    rows: pd.DataFrame, is_simulated: bool, feature_sets: dict[str, FeatureSet], exclusions: list[Exclusion]
) -> ClipDataset:
    def get_column(name: str, default: Any) -> np.ndarray:
        return np.array(rows[name].tolist()) if name in rows and len(rows) else np.full(len(rows), default)

    exclusion_columns = np.array(exclusions, str).reshape(-1, len(EXCLUSION_COLUMNS)).T
    details = pd.DataFrame(list(rows.get("details", [])))
    properties = pd.DataFrame(list(rows.get("properties", [])))
    return ClipDataset(
        id=get_column("id", ""),
        subject=get_column("subject", ""),
        target=get_column("target", ""),
        row=get_column("row", 0),
        seconds=get_column("seconds", np.nan),
        kind=get_column("kind", ""),
        simulated=bool(is_simulated),
        features=feature_sets,
        exclusions=dict(zip(EXCLUSION_COLUMNS, exclusion_columns, strict=True)),
        details={name: np.array(column.tolist()) for name, column in details.items()},
        properties={name: column.to_numpy(float) for name, column in properties.items()},
    )
