"""The HDF5 datasets of a tracked recording, each with one row per analyzed frame."""

from collections.abc import Mapping
from dataclasses import dataclass

import h5py
import numpy as np

from faceflow import storage
from faceflow.measures.mesh_landmarks import LANDMARK_COUNT
from faceflow.tracking.context import TrackingContext

Rows = Mapping[str, np.ndarray | h5py.Dataset]  # by dataset name, all of one length


@dataclass(frozen=True)
class DatasetSpec:
    """The layout of one dataset."""

    row_shape: tuple[int, ...]
    dtype: type
    units: str

    def create_empty_row(self) -> np.ndarray:
        """Return the row of an untracked frame: NaN, or 0 for integers."""
        return np.full(self.row_shape, np.nan if np.issubdtype(self.dtype, np.floating) else 0, self.dtype)


Schema = dict[str, DatasetSpec]  # by dataset name

_FRAME_SCHEMA = {
    "time": DatasetSpec((), np.float64, "seconds from the first frame"),
    "frame": DatasetSpec((), np.int64, "frames decoded before this one"),
    "tracked": DatasetSpec((), np.uint8, "1 where the person's face was found, else 0"),
}
_BOX_SPEC = DatasetSpec((4,), np.float32, "pixels of the upright picture: x, y, width, height")
_LANDMARKS_SPEC = DatasetSpec(
    (LANDMARK_COUNT, 3), np.float32, "pixels of the upright picture: x, y, and depth away from the camera"
)
_CROP_ROI_SPEC = DatasetSpec(
    (4,),
    np.float32,
    "pixels of the upright picture: x and y of the crop's centre, and of the vector along its top edge",
)


def build_table_schema(context: TrackingContext) -> Schema:
    """Return the datasets that fill the table's columns."""
    schema = _FRAME_SCHEMA | {"box": _BOX_SPEC}
    if context.has_landmarks:
        for measure in context.measures:
            schema[measure.name] = DatasetSpec((len(measure.channels),), np.float32, measure.format_units())
    return schema


def build_track_schema(context: TrackingContext) -> Schema:
    """Return the datasets of the track file."""
    schema = build_table_schema(context)
    if context.has_landmarks:
        schema["landmarks"] = _LANDMARKS_SPEC
    return schema


def build_crop_schema(context: TrackingContext) -> Schema:
    """Return the datasets of the crop file, or none if the settings ask for no crops."""
    crop_settings = context.settings["crops"]
    if not crop_settings:
        return {}
    crop_shape = (crop_settings["height"], crop_settings["width"])
    schema = _FRAME_SCHEMA | {
        "place": _CROP_ROI_SPEC,
        "crops": DatasetSpec(crop_shape, np.uint8, "grey levels, 0 to 255; all 0 where not tracked"),
    }
    if "colours" in crop_settings:
        units = "red, green and blue of the crop at a few pixels, 0 to 255"
        schema["colours"] = DatasetSpec((*crop_settings["colours"], 3), np.uint8, units)
    return schema


def create_datasets(file: h5py.File, schema: Schema) -> dict[str, h5py.Dataset]:
    """Create the empty datasets of `schema` in `file`, and return them by name."""
    return {
        name: storage.create_row_dataset(file, name, spec.row_shape, spec.dtype, spec.units)
        for name, spec in schema.items()
    }
