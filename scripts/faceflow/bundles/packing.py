"""Copy a study's files into a bundle, with pseudonyms in place of names."""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from faceflow.analysis.bundle_policy import BundlePolicy
from faceflow.analysis.dataset import load_clips, save_clips
from faceflow.bundles.pseudonyms import Pseudonyms
from faceflow.io.table_store import load_tables, save_tables
from faceflow.report.tables import read_table, write_table

HELD_OUT_NOTE = "Its held-out predictions are in the bundle instead."


@dataclass(frozen=True)
class BundlePacker:
    """The argument of `BundlePolicy.pack`."""

    source_directory: Path  # results/<study>
    output_directory: Path  # the bundle's results/
    fit_paths: list[Path]
    step_configs: dict[str, Any]  # from `BundlePolicy.get_step_settings`
    policy: BundlePolicy[Any]
    pseudonyms: Pseudonyms
    simulated: bool

    def get_output_path(self, source_path: Path) -> Path:
        """Return the path in the bundle of a file in `source_directory`, and create its parent directory."""
        output_path = self.output_directory / source_path.relative_to(self.source_directory)
        output_path.parent.mkdir(parents=True, exist_ok=True)
        return output_path

    def copy_files(self, *paths: Path) -> None:
        """Copy files that name no subject and no recording, unchanged."""
        for path in paths:
            shutil.copy(path, self.get_output_path(path))

    def read_shared_table(self, path: Path) -> pd.DataFrame:
        """Return a result table's allowed columns, with pseudonyms."""
        return self.pseudonyms.redact_table(self.policy.select_columns(read_table(path)))

    def write_shared_table(self, path: Path, output_path: Path) -> None:
        """Write a result table's allowed columns, with pseudonyms, to `output_path`."""
        write_table(output_path, self.read_shared_table(path), self.simulated)

    def pack_result_tables(self, *names: str) -> None:
        """Add the allowed columns of `<name>.tsv` for each of `names`, with pseudonyms."""
        for name in names:
            self.write_shared_table(self.source_directory / f"{name}.tsv", self.output_directory / f"{name}.tsv")

    def pack_stored_tables(self, *paths: Path) -> None:
        """Add HDF5 files that `save_tables` wrote, with pseudonyms."""
        for path in paths:
            tree = {
                key: self.pseudonyms.redact_table(value) if isinstance(value, pd.DataFrame) else value
                for key, value in load_tables(path).items()
            }
            save_tables(self.get_output_path(path), tree)

    def pack_features(self, include_features: bool = True) -> None:
        """Add folds.tsv and the `ClipDataset` in features.h5, with pseudonyms.

        Without `include_features`, the data set has only the clips' targets and metadata.
        """
        features_path = self.source_directory / "features.h5"
        dataset = load_clips(features_path)
        redacted_dataset = replace(
            dataset,
            id=self.pseudonyms.get_pseudonyms("id", dataset.id),
            subject=self.pseudonyms.get_pseudonyms("subject", dataset.subject),
            features=dataset.features if include_features else {},
            exclusions=self._redact_columns(dataset.exclusions),
            details=self._redact_columns(dataset.details),
        )
        save_clips(self.get_output_path(features_path), redacted_dataset)
        self.pack_result_tables("folds")

    def _redact_columns(self, columns: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        table = self.pseudonyms.redact_table(pd.DataFrame(columns))
        return {name: column.to_numpy(str) for name, column in table.items()}
