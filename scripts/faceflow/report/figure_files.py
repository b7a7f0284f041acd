"""faceflow's own files in a study's `figures/` directory, where users also save theirs.

Snakemake deletes an output directory with all its content before the job runs. So the output is the hidden directory
`.figures/`, and its files are copied into `figures/`.
"""

import re
import shutil
from collections.abc import Collection
from pathlib import Path

from faceflow.storage import write_atomically

DRAWN_DIRECTORY_NAME = ".figures"
FIGURE_SUFFIXES = (".pdf", ".png", ".tsv")


def get_figure_name(path: Path) -> str:
    """Return the name of a file's figure, without the page number that a figure such as `timeline_001` has."""
    return re.sub(r"_\d{3,}$", "", path.stem)


def list_figure_files(directory: Path, figure_names: Collection[str]) -> list[Path]:
    """Return the files of the figures in `figure_names`, and of those in subdirectories of these names."""
    paths = [path for path in directory.glob("*") if get_figure_name(path) in figure_names]
    for name in figure_names:
        for path in directory.glob(f"{name}/*"):
            if all(path.with_suffix(suffix).is_file() for suffix in FIGURE_SUFFIXES):
                paths.append(path)
    return [path for path in paths if path.suffix in FIGURE_SUFFIXES and path.is_file()]


def publish_figures(source_directory: Path, output_directory: Path, figure_names: Collection[str]) -> None:
    """Replace the figures in `output_directory` with those in `source_directory`, and keep every other file."""
    for path in list_figure_files(output_directory, figure_names):
        path.unlink()
    for path in source_directory.rglob("*"):
        if path.suffix in FIGURE_SUFFIXES:
            with write_atomically(output_directory / path.relative_to(source_directory)) as partial_path:
                shutil.copyfile(path, partial_path)
