"""Batches, validation subjects and checkpoint directories for training. This module does not import torch."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

import h5py
import numpy as np

from faceflow import storage

MAX_OPEN_FILES = 64
VALIDATION_FRACTION = 0.2


class ExampleReader:
    """Reads rows of the HDF5 dataset `dataset_name` from many files on demand, so that memory use stays bounded."""

    def __init__(self, paths: Sequence[str | Path], dataset_name: str) -> None:
        @lru_cache(MAX_OPEN_FILES)
        def get_dataset(file_index: int) -> h5py.Dataset:
            return storage.open_hdf5(Path(paths[file_index]), cache_bytes=0)[dataset_name]

        self.get_dataset = get_dataset

    def read_examples(self, locations: np.ndarray) -> np.ndarray:
        """Return the rows at `locations`, shape (example_count, 2): an index into `paths`, and a row of that file."""
        return np.stack([self.get_dataset(file_index)[row] for file_index, row in locations.tolist()])


def iter_batches(rows: np.ndarray, batch_size: int, rng: np.random.Generator | None = None) -> Iterator[np.ndarray]:
    """Return an iterator over batches of `rows`, in their order or shuffled by `rng`."""
    if rng is not None:
        rows = rng.permutation(rows)
    return (rows[start : start + batch_size] for start in range(0, len(rows), batch_size))


def select_validation_subjects(subjects: Sequence[str] | np.ndarray, seed: int) -> np.ndarray:
    """Return a random VALIDATION_FRACTION of `subjects` for early stopping. At least one remains for training."""
    shuffled_subjects = np.random.default_rng(seed).permutation(np.unique(subjects))
    validation_count = max(1, round(VALIDATION_FRACTION * len(shuffled_subjects)))
    return shuffled_subjects[: min(len(shuffled_subjects) - 1, validation_count)]


@contextmanager
def open_checkpoint_directory(output_path: Path) -> Iterator[Path]:
    """Yield the checkpoint directory of the job that writes `output_path`, and delete it if the block succeeds.

    A job that is killed or fails leaves the directory, so that its next attempt resumes.
    """
    directory = output_path.parent / "checkpoints" / output_path.stem
    yield directory
    shutil.rmtree(directory, ignore_errors=True)
