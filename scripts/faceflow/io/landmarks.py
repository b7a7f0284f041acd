"""Map any tracker's landmarks to the 66 points of UNBC-McMaster's active appearance model.

Points 0 to 16 are the jaw, 17 to 26 the brows, 27 to 35 the nose, 36 to 47 the eyes and 48 to 65 the lips.
"""

import re
from pathlib import Path

from faceflow.errors import InputError, format_error

LANDMARK_COUNT = 66
MESH_LANDMARK_COUNT = 478
COORDINATE_NAMES = tuple(f"{axis}_{point}" for point in range(LANDMARK_COUNT) for axis in "xy")
# By the size of a tracker's landmark set, the index of each of the 66 points in that set.
LANDMARK_INDICES = {
    66: list(range(66)),
    68: [point for point in range(68) if point not in (60, 64)],  # without the inner corners of the mouth
    478: [
        127, 234, 93, 132, 58, 136, 150, 176, 152, 400, 379, 365, 288, 361, 323, 454, 356,
        70, 63, 105, 66, 107, 336, 296, 334, 293, 300, 168, 197, 5, 4, 75, 97, 2, 326, 305,
        33, 160, 158, 133, 153, 144, 362, 385, 387, 263, 373, 380,
        61, 39, 37, 0, 267, 269, 291, 405, 314, 17, 84, 181, 82, 13, 312, 317, 14, 87,
    ],
}  # fmt: skip
LANDMARK_INDICES[468] = LANDMARK_INDICES[478]  # the mesh without its irises

_COORDINATE_KEY = re.compile(
    r"(?:landmark|lmk|lm)?(?:(?P<leading_axis>[xy])(?P<trailing_point>\d+)|(?P<point>\d+)(?P<axis>[xy]))"
)


def find_coordinate_columns(header: dict[str, str]) -> dict[str, list[str]]:
    """Return, for `x` and for `y`, the keys of columns such as `x_0` or `landmark_0_x`, ordered by point."""
    numbered_keys: dict[str, list[tuple[int, str]]] = {"x": [], "y": []}
    for key in header:
        if match := _COORDINATE_KEY.fullmatch(key):
            axis = match["leading_axis"] or match["axis"]
            point = int(match["trailing_point"] or match["point"])
            numbered_keys[axis].append((point, key))
    return {axis: [key for _, key in sorted(pairs)] for axis, pairs in numbered_keys.items()}


def map_landmark_columns(path: Path, header: dict[str, str]) -> dict[str, str]:
    """Map the key of the column of each of COORDINATE_NAMES to that name, in the order of the names."""
    x_keys, y_keys = find_coordinate_columns(header).values()
    if len(x_keys) != len(y_keys) or len(x_keys) not in LANDMARK_INDICES:
        message = (
            f"it has {len(x_keys)} x and {len(y_keys)} y columns of landmarks, such as x_0; "
            "66, 68 or 478 of each are needed"
        )
        raise InputError(format_error(path, message))
    keys = []
    for index in LANDMARK_INDICES[len(x_keys)]:
        keys += [x_keys[index], y_keys[index]]
    return dict(zip(keys, COORDINATE_NAMES, strict=True))
