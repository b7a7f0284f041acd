"""Stop a demo from overwriting the results of real data."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from faceflow.analysis.study import SampleSource
from faceflow.errors import CorruptFileError, InputError, format_error
from faceflow.storage import load_tree, read_json
from faceflow.workflow.sources import uses_demo

# Every study writes some of these, and each has a `simulated` column where the demo wrote it.
RESULT_TABLES = ("inputs.tsv", "folds.tsv", "metrics.tsv", "recordings.tsv", "raters/participants.tsv")


def check_no_real_results(source: SampleSource) -> None:
    """Raise an InputError if the directory of `source`, which is a demo, holds results of real data."""
    directory = Path(source["directory"])
    if has_real_results(directory):
        reason = (
            f"it holds results of real data, which the demo would overwrite, since {source['setting']} is not set. "
            "Pass the study's config with --configfile. To see the demo, add --directory with a new directory"
        )
        raise InputError(format_error(directory, reason))


def check_no_real_predictions(study_name: str) -> None:
    """Raise an InputError if a model of the demo would overwrite the predictions of a real one."""
    path = Path("results", study_name, "new_predictions.tsv")
    if path.exists() and _is_real_table(path):
        reason = (
            f"a model of the demo would overwrite it, since neither {study_name}.samples nor {study_name}.model is set"
        )
        raise InputError(format_error(path, reason))


def has_real_results(directory: Path) -> bool:
    """Return whether any file in a study's `directory` derives from real input, even from an unfinished run."""
    demo_prefix = f"{directory}/demo/"
    checks: list[tuple[str, Callable[[Path], bool]]] = [
        ("provenance.json", lambda path: not uses_demo(read_json(path)["settings"][directory.name])),
        ("work/cohort.json", lambda path: not read_json(path)["simulated"]),
        ("features.h5", lambda path: not load_tree(path, ())["simulated"]),
        *((name, _is_real_table) for name in RESULT_TABLES),
        ("work/*/recordings/*.json", lambda path: not read_json(path)["path"].startswith(demo_prefix)),
    ]
    for pattern, is_real in checks:
        for path in directory.glob(pattern):
            with suppress(CorruptFileError, InputError, OSError, LookupError, TypeError):  # the other files decide
                if is_real(path):
                    return True
    return False


def _is_real_table(path: Path) -> bool:
    with path.open("rb") as file:
        header = file.readline()
    return header.endswith(b"\n") and b"simulated" not in header
