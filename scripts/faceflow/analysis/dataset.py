"""The dataset of a study in which each recording has one label or score, and its file, features.h5."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from faceflow import storage
from faceflow.evaluation.labeled_rows import LabeledRows
from faceflow.models.stored_keys import StoredKey, from_stored_dict, to_stored_dict

# The output of one feature extractor for all clips: `values`, the `names` of its columns and, if `values` has a row
# for each frame, each clip's number of `frames`.
FeatureSet = dict[str, Any]


@dataclass(frozen=True)
class ClipDataset:
    """The usable recordings of a study. Each array, also in `details` and `properties`, has shape (clip_count,)."""

    id: Annotated[np.ndarray, StoredKey("id")]
    subject: Annotated[np.ndarray, StoredKey("subject")]
    target: Annotated[np.ndarray, StoredKey("target")]  # labels or scores; empty strings for new recordings
    row: Annotated[np.ndarray, StoredKey("row")]  # the row number in the sample sheet, or 0 if there is none
    seconds: Annotated[np.ndarray, StoredKey("seconds")]  # the duration, or NaN if it is unknown
    kind: Annotated[np.ndarray, StoredKey("kind")]  # see `RecordingFeatures.kind`
    simulated: Annotated[bool, StoredKey("simulated")]
    features: Annotated[dict[str, FeatureSet], StoredKey("measures")]  # by the extractor's name
    # The columns `id`, `subject`, `what` and `why` of left_out.tsv, with one row for each exclusion.
    exclusions: Annotated[dict[str, np.ndarray], StoredKey("left_out")]
    # Columns that are specific to the study.
    details: Annotated[dict[str, np.ndarray], StoredKey("details")] = field(default_factory=dict)
    # Properties of the recordings that `input_limits` checks, such as `frame_rate`.
    properties: Annotated[dict[str, np.ndarray], StoredKey("properties")] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.id)

    @cached_property
    def classes(self) -> list[str]:
        """Return the sorted labels, or an empty list if the target is a score."""
        return np.unique(self.target).tolist() if self.target.dtype.kind == "U" else []

    @cached_property
    def y(self) -> np.ndarray:
        """Return the scores, or each label's index in `classes`."""
        return np.unique(self.target, return_inverse=True)[1] if self.classes else self.target

    @property
    def primary_extractor(self) -> str:
        """Return the name of the first feature extractor, whose features a saved predictor takes."""
        return next(iter(self.features))

    def get_feature_values(self, extractor_name: str) -> Any:
        """Return an array of shape (clip_count, feature_count), or a list of (frame_count, feature_count) arrays."""
        feature_set = self.features[extractor_name]
        return split_by_clip(feature_set) if "frames" in feature_set else feature_set["values"]

    def to_labeled_rows(self, x: np.ndarray) -> LabeledRows:
        """Return the features `x` with the clips' targets, grouped by subject."""
        return LabeledRows(x, self.y, self.subject, np.zeros(len(self)))


def split_by_clip(feature_set: FeatureSet) -> list[np.ndarray]:
    """Split the per-frame values of `feature_set` into one (frame_count, feature_count) array for each clip."""
    return np.split(feature_set["values"], feature_set["frames"].cumsum()[:-1])


def to_object_array(values: list[Any]) -> np.ndarray:
    """Return an object array of shape (len(values),), for features whose length differs between clips."""
    return np.fromiter(values, object, len(values))


def save_clips(path: Path, clips: ClipDataset) -> None:
    """Write `clips` to the HDF5 file `path`."""
    storage.save_tree(path, to_stored_dict(clips))


def load_clips(path: Path) -> ClipDataset:
    """Read the file that `save_clips` wrote."""
    return from_stored_dict(ClipDataset, storage.load_tree(path))
