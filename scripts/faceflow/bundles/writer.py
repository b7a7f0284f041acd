"""Write a study's bundle from its results."""

from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from faceflow.analysis.step import Job
from faceflow.bundles.archive import write_archive
from faceflow.bundles.packing import BundlePacker
from faceflow.bundles.pseudonyms import Pseudonyms
from faceflow.bundles.versions import ANALYSIS_VERSION
from faceflow.report.figure_files import DRAWN_DIRECTORY_NAME, get_figure_name
from faceflow.report.tables import read_table
from faceflow.storage import read_json
from faceflow.workflow.recorded_settings import replace_paths

REDACTED_PATH = "a file"
PROVENANCE_KEYS = ("faceflow", "source", "packages", "simulated")


def write_bundle(job: Job) -> None:
    """Write `job.outputs["bundle"]` from the results in `job.directory` and from `job.inputs["fits"]`.

    `job.settings["steps"]` is the result of the policy's `get_step_settings`.
    """
    policy = job.study.bundle_policy
    assert policy is not None
    provenance = read_json(job.directory / "provenance.json")
    step_settings = redact_paths(job.settings["steps"])
    fit_paths = job.inputs.get("fits", [])
    listed_fit_paths = [] if policy.has_subject_fits else fit_paths
    tables = (read_table(job.directory / f"{name}.tsv") for name in (*policy.tables, "inputs", "left_out"))
    pseudonyms = Pseudonyms(map(policy.select_columns, tables))

    with TemporaryDirectory(dir=job.directory / "work") as temporary_name:
        staging_directory = Path(temporary_name)
        packer = BundlePacker(
            source_directory=job.directory,
            output_directory=staging_directory / "results",
            fit_paths=fit_paths,
            step_configs=step_settings,
            policy=policy,
            pseudonyms=pseudonyms,
            simulated=provenance["simulated"],
        )
        reasons_not_refitted = policy.pack(packer)
        packer.pack_result_tables("inputs")
        _write_expected_tables(packer, staging_directory / "expected", job.study.report.captions)
        manifest = {
            "study": job.study.name,
            "analysis_version": ANALYSIS_VERSION,
            "given": reasons_not_refitted,
            **{key: provenance[key] for key in PROVENANCE_KEYS},
            "settings": redact_paths(provenance["settings"]),
            "steps": step_settings,
            "fits": [path.relative_to(job.directory).as_posix() for path in listed_fit_paths],
        }
        write_archive(job.outputs["bundle"], staging_directory, manifest)


def redact_paths(settings: dict[str, Any]) -> dict[str, Any]:
    """Return `settings` with REDACTED_PATH for each path, at any depth. Even a file's name can be a subject's."""
    return replace_paths(settings, lambda path: path if path in ("", "demo") else REDACTED_PATH)


def _write_expected_tables(packer: BundlePacker, output_directory: Path, figure_names: Collection[str]) -> None:
    """Write the policy's tables, and the tables of the figures in `figure_names`, into `output_directory`."""
    for name in packer.policy.tables:
        packer.write_shared_table(packer.source_directory / f"{name}.tsv", output_directory / f"{name}.tsv")
    for path in (packer.source_directory / DRAWN_DIRECTORY_NAME).glob("*.tsv"):
        if get_figure_name(path) in figure_names:
            packer.write_shared_table(path, output_directory / "figures" / path.name)
