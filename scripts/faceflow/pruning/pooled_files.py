"""Find the files that pool a study's recordings: its tables, figures, models, report and bundle."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import pandas as pd

from faceflow.errors import CorruptFileError
from faceflow.pruning.scope import PruneScope
from faceflow.report.figure_files import DRAWN_DIRECTORY_NAME, list_figure_files
from faceflow.report.tables import read_table

SHARED_OUTPUTS = ("report.html", "provenance.json", "features.h5", "bundle.zip", "figures/.published")
CHECKPOINT_OUTPUT = "work/paper/checkpoints/{fold}"
# These are in results/<study>/, and belong to the scope of the recordings to predict.
PREDICTION_TABLES = ("new_predictions", "new_timeline", "new_metrics")
WILDCARD_PATTERN = re.compile(r"\{[^/]*?\}")
# The values of a wildcard are folds, such as 3, all or by_subject-3. A file with any other value is a user's.
FOLD_PATTERN = r"(?:\d+|all|[\w-]+-\d+)"


def list_pooled_files(scope: PruneScope) -> Iterator[Path]:
    """Yield the existing pooled files of `scope`."""
    directory = scope.directory
    for output_pattern in _list_output_patterns(scope):
        yield from filter(Path.is_file, _match_output_pattern(directory, output_pattern))
    for checkpoint_directory in _match_output_pattern(directory, CHECKPOINT_OUTPUT):
        yield from checkpoint_directory.rglob("*.safetensors")
    yield from filter(Path.exists, list_table_paths(scope))
    yield from directory.glob(".*.partial/")  # left by killed jobs
    for directory_name in ("figures", DRAWN_DIRECTORY_NAME):
        yield from list_figure_files(directory / directory_name, scope.study.report.captions)


def list_table_paths(scope: PruneScope) -> list[Path]:
    """Return the paths of the result tables that `scope` can have. The first has a row for each recording."""
    study = scope.study
    if scope.is_new:
        names = list(PREDICTION_TABLES)
    else:
        names = ["inputs", *study.report.tables]
        if study.analysis:
            names += study.analysis.tables
        if study.bundle_policy:
            names += study.bundle_policy.tables
    return [Path("results", study.name, f"{name}.tsv") for name in dict.fromkeys(names)]


def is_bundle_stale(study_directory: Path) -> bool:
    """Return whether the study's bundle was made from a recording, or a feature table, that the report was not."""
    try:
        with ZipFile(study_directory / "bundle.zip") as archive:
            bundled_inputs = pd.read_csv(io.BytesIO(archive.read("results/inputs.tsv")), sep="\t", dtype=str)
        current_hashes = read_table(study_directory / "inputs.tsv")["sha256"]
    except (FileNotFoundError, BadZipFile, KeyError, CorruptFileError):
        return False
    kind = "recording" if (bundled_inputs["kind"] == "recording").any() else "samples"
    bundled_hashes = bundled_inputs.loc[bundled_inputs["kind"] == kind, "sha256"]
    return not bundled_hashes.isin(current_hashes).all()


def _list_output_patterns(scope: PruneScope) -> list[str]:
    """Return the pooled outputs of all steps, relative to the scope's directory. They may contain wildcards."""
    patterns = list(SHARED_OUTPUTS)
    if scope.study.analysis:
        patterns.append(scope.study.analysis.cohort_file)
    for step in scope.study.steps:
        patterns += [pattern for pattern in step.outputs.values() if Path(pattern).stem not in PREDICTION_TABLES]
    # The demo's files are inputs, which a config may name as its samples.
    return [pattern for pattern in patterns if not pattern.startswith("demo/")]


def _match_output_pattern(directory: Path, output_pattern: str) -> Iterator[Path]:
    """Yield the existing paths in `directory` that are `output_pattern` with a fold for each wildcard."""
    literal_parts = WILDCARD_PATTERN.split(output_pattern)
    path_pattern = FOLD_PATTERN.join(map(re.escape, literal_parts))
    for path in directory.glob("*".join(literal_parts)):
        if re.fullmatch(path_pattern, path.relative_to(directory).as_posix()):
            yield path
