"""The emotion study's sample sheet and dataset layouts."""

from functools import partial
from pathlib import Path

from faceflow.analysis.samples import list_samples, read_target_sheet
from faceflow.analysis.study import Row, SampleSource
from faceflow.datasets.crema_d import read_crema_d
from faceflow.datasets.ravdess import read_ravdess
from faceflow.io.sample_sheets import read_required_labels
from faceflow.studies.emotion.outcome import OUTCOME

LAYOUTS = {"crema-d": read_crema_d, "ravdess": read_ravdess}


def read_sheet(path: Path) -> list[Row]:
    """Read a sample sheet with the column `label`."""
    return read_target_sheet(path, OUTCOME.column, partial(read_required_labels, column=OUTCOME.column))


def list_recordings(source: SampleSource) -> list[Row]:
    """Return the rows of a sample sheet, of a dataset in one of LAYOUTS, or of new recordings."""
    return list_samples(source, read_sheet, LAYOUTS)
