"""Collect all subjects' features, folds and predictions, holding one subject in memory at a time."""

from pathlib import Path

from faceflow import storage
from faceflow.report.tables import write_table
from faceflow.studies.cit.cohort import load_cohort
from faceflow.studies.cit.fits import load_features, serialize_features
from faceflow.studies.cit.methods import METHOD_GROUP_NAMES


def collect_fits(directory: Path) -> None:
    """Write features.h5, folds.tsv and predictions.tsv in the results `directory`."""
    members, simulated = load_cohort(directory)
    write_table(directory / "folds.tsv", (member.build_fold_table() for member in members), simulated)
    write_table(directory / "predictions.tsv", (member.build_prediction_table() for member in members), simulated)
    with storage.create_hdf5(directory / "features.h5") as file:
        storage.write_tree(file, {"simulated": simulated})
        for member in members:
            if not member.data.folds:
                continue
            tree = {
                "subject": member.subject,
                "recording": member.answer_table["recording"].to_numpy(str),
                "row": member.answer_table["row"].to_numpy(),
            }
            for group_name in METHOD_GROUP_NAMES:
                features = load_features(member.get_fit_path(group_name))
                tree[group_name] = serialize_features(features._replace(values=features.values.astype("float32")))
            storage.write_tree(file, {member.name: tree})
