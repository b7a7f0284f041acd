"""Define the crops and the flow from which the cues are computed."""

CROP_PIXELS = 128
CROP_MARGIN = 1.5  # the crop's side in face heights
GRID_SIZE = 32  # cells on each side, for flow and color
CROP_SETTINGS = {"width": CROP_PIXELS, "height": CROP_PIXELS, "margin": CROP_MARGIN, "colours": [GRID_SIZE, GRID_SIZE]}
FLOW_SETTINGS = {"method": "dis", "gap_frames": 1, "cell_pixels": CROP_PIXELS // GRID_SIZE}
