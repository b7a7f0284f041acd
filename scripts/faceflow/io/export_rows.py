"""What each row of a tracker's export stands for: its face, its frame, its box, and whether it was tracked."""

import numpy as np

from faceflow.io.frame_times import get_first_frame_number
from faceflow.io.tables import Table
from faceflow.track import BOX_COLUMNS

# Columns that are 0 in a frame without a face.
TRACKED_KEYS = {"success", "tracked", "blendshapecount", "nooffaces", "numberoffaces"}
PY_FEAT_BOX_KEYS = ("facerectx", "facerecty", "facerectwidth", "facerectheight")  # iMotions FACET's too
MAX_FRAME_NUMBER = 2**53  # larger integers are not exact in float64


def find_tracked_rows(table: Table) -> np.ndarray:
    """Return, for each row, whether the tracker reports a face in it."""
    tracked = np.ones(len(table.cells), bool)
    for key in sorted(TRACKED_KEYS & set(table.cells)):
        tracked &= (table.read_numbers(key) > 0).to_numpy()
    return tracked


def read_frame_indices(table: Table) -> np.ndarray:
    """Return each row's frame index from 0, or its position if the table has no column of integer frame numbers."""
    for key in ("frame", "frameidx", "frameno"):
        if key in table:
            numbers = table.parse_numbers(key).to_numpy()
            if (np.abs(numbers) < MAX_FRAME_NUMBER).all() and (numbers == np.rint(numbers)).all():
                return numbers.astype(np.int64) - get_first_frame_number(table)
    return np.arange(len(table.cells))


def read_boxes(table: Table) -> np.ndarray | None:
    """Return the face's x, y, width and height in pixels, shape (row_count, 4), or None if the table has no box."""
    for keys in (PY_FEAT_BOX_KEYS, BOX_COLUMNS):
        if all(key in table for key in keys):
            return np.column_stack([table.parse_numbers(key) for key in keys])
    return None


def select_face_rows(table: Table, face_id: float | None) -> list[str]:
    """Drop the rows of other faces from `table`, and return a note if there were any."""
    row_count = len(table.cells)
    if "faceid" in table:
        _select_numbered_face(table, face_id)
    elif _has_several_boxes_per_frame(table):
        _select_largest_face(table)
    return ["rows of other faces"] if len(table.cells) < row_count else []


def _select_numbered_face(table: Table, face_id: float | None) -> None:
    """Keep the rows of `face_id`, which may be None if only one face is ever tracked."""
    row_face_ids = table.read_numbers("faceid")
    # OpenFace also numbers false detections, which it never tracks.
    is_tracked = find_tracked_rows(table)
    candidate_ids = row_face_ids[is_tracked] if is_tracked.any() else row_face_ids[:1]
    face_ids = sorted(candidate_ids.dropna().unique())
    if face_id is None and len(face_ids) == 1:
        face_id = face_ids[0]
    is_ambiguous = face_id is None and len(face_ids) > 1
    is_absent = face_id is not None and not (row_face_ids == face_id).any()
    if is_ambiguous or is_absent:
        id_list = ", ".join(f"{number:g}" for number in face_ids)
        prefix = f"there is no face_id {face_id:g}: " if is_absent else ""
        table.add_error(
            f"{prefix}it holds the faces {id_list}; "
            "name one in a face_id column of the sample sheet, or in load_track's face_id"
        )
        table.raise_errors()
    if face_id is not None:
        is_lost_frame = row_face_ids.isna() & ~is_tracked
        table.cells = table.cells[(row_face_ids == face_id) | is_lost_frame]


def _has_several_boxes_per_frame(table: Table) -> bool:
    if not all(key in table for key in (*PY_FEAT_BOX_KEYS, "frame")):
        return False
    frame_numbers = table.read_numbers("frame")[table.read_numbers("facerectwidth") > 0]
    return bool(frame_numbers.dropna().duplicated().any())


def _select_largest_face(table: Table) -> None:
    """Keep each frame's face that is nearest to the median position of the largest. py-feat does not number faces."""
    frame_numbers = table.read_numbers("frame")
    left, top, width, height = (table.read_numbers(key) for key in PY_FEAT_BOX_KEYS)
    centre_x = left + width / 2
    centre_y = top + height / 2
    is_largest = width == width.groupby(frame_numbers).transform("max")
    median_x = centre_x[is_largest].quantile(interpolation="lower")
    reference_row = (centre_x - median_x)[is_largest].abs().idxmin()
    distance = np.hypot(centre_x - centre_x[reference_row], centre_y - centre_y[reference_row])
    is_nearest = distance == distance.groupby(frame_numbers).transform("min")
    table.cells = table.cells[(is_nearest & (distance < width[reference_row])) | distance.isna()]
