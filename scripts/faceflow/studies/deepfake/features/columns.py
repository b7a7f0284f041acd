"""Define the columns of a video's feature matrix, which has a row for each window."""

from faceflow.studies.deepfake.cues import CUE_NAMES

TIME_NAMES = ["onset", "duration"]
FILE_NAMES = ["codec", "width", "height", "bits a pixel", "frame rate", "seconds"]
COLUMN_NAMES = [*TIME_NAMES, *FILE_NAMES, *CUE_NAMES]
TIME_COLUMNS = slice(0, len(TIME_NAMES))
FILE_COLUMNS = slice(TIME_COLUMNS.stop, TIME_COLUMNS.stop + len(FILE_NAMES))
CUE_COLUMNS = slice(FILE_COLUMNS.stop, None)
