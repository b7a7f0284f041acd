"""List the pain study's recordings, from a sample sheet or the UNBC-McMaster archive."""

from pathlib import Path

from faceflow.analysis.samples import list_samples, read_target_sheet
from faceflow.analysis.study import Row, SampleSource
from faceflow.datasets.unbc import read_unbc, read_vas

LAYOUTS = {"unbc": read_unbc}


def list_recordings(source: SampleSource) -> list[Row]:
    """Return a row for each recording of `source`."""
    return list_samples(source, read_rows, LAYOUTS)


def read_rows(path: Path) -> list[Row]:
    """Read a sample sheet in which every recording has a `vas`."""
    return read_target_sheet(path, "vas", read_vas)
