"""Define the regions of a face crop, as boolean masks over its grid cells, shape (cell_count,)."""

import numpy as np

from faceflow.studies.deepfake.crop_layout import CROP_MARGIN, GRID_SIZE

_CELL_OFFSETS = ((np.arange(GRID_SIZE) + 0.5) / GRID_SIZE - 0.5) * CROP_MARGIN
# Complex points x + iy in face heights, from the crop's center, with y downwards.
CELL_POSITIONS = (_CELL_OFFSETS + 1j * _CELL_OFFSETS[:, None]).ravel()
_ABS_X = np.abs(CELL_POSITIONS.real)
_Y = CELL_POSITIONS.imag
_RADIUS = np.hypot(CELL_POSITIONS.real / 0.42, (_Y - 0.03) / 0.52)  # elliptical; 1 on the outline of the face

HEAD = _RADIUS < 1.25
INNER_FACE = _RADIUS < 0.6
RIGID_FACE = INNER_FACE & (_Y > -0.1) & (_Y < 0.17)  # the nose and the cheeks, which blinks and speech do not move
SEAM = (_RADIUS >= 0.6) & (_RADIUS < 0.95)
OUTLINE = (_RADIUS >= 0.95) & (_RADIUS < 1.25) & (_Y < 0.35)
BACKGROUND = (_RADIUS >= 1.2) & (_RADIUS < 1.7) & (_Y < 0.5)
MOUTH = (_ABS_X < 0.18) & (_Y > 0.2) & (_Y < 0.37)
LOWER_LIP = (_ABS_X < 0.1) & (_Y > 0.29) & (_Y < 0.39)
JAW = (_ABS_X < 0.2) & (_Y > 0.45) & (_Y < 0.58)
LEFT_HALF = CELL_POSITIONS.real < 0
