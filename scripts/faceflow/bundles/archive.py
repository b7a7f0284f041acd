"""The bundle's file format: a zip of a manifest, `results/` to start from, and `expected/` to compare with."""

import json
import zlib
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

from faceflow.bundles.versions import ANALYSIS_VERSION
from faceflow.errors import InputError, format_error
from faceflow.storage import FORMAT_VERSION, compute_sha256, write_atomically

MANIFEST_NAME = "bundle.json"
README_TEMPLATE = """This is a bundle of faceflow {version}, for the {study} study.{simulated_note}
It has the features, folds, settings and checksums. People and recordings are numbered.

To refit the models, draw every figure and table again, and compare the numbers, install faceflow and run:

    faceflow reproduce bundle.zip

{refit_notes}
"""


def write_archive(path: Path, source_directory: Path, manifest: dict[str, Any]) -> None:
    """Write the files in `source_directory`, a README, and `manifest` with the files' checksums to the zip `path`."""
    (source_directory / "README.txt").write_text(_format_readme(manifest), encoding="utf-8")
    paths_by_name = {
        file_path.relative_to(source_directory).as_posix(): file_path
        for file_path in sorted(source_directory.rglob("*"))
        if file_path.is_file() and file_path.parent.name != "checksums"  # the manifest's replace the tables' own
    }
    checksums = {name: compute_sha256(file_path) for name, file_path in paths_by_name.items()}
    manifest = manifest | {"format_version": FORMAT_VERSION, "sha256": checksums}
    # A ZipInfo has a fixed date, so equal content gives an equal archive.
    with write_atomically(path) as partial_path, ZipFile(partial_path, "w") as archive:
        archive.writestr(ZipInfo(MANIFEST_NAME), json.dumps(manifest, indent=1), ZIP_DEFLATED)
        for name, file_path in paths_by_name.items():
            archive.writestr(ZipInfo(name), file_path.read_bytes(), ZIP_DEFLATED, compresslevel=1)


def extract_archive(path: Path, output_directory: Path) -> dict[str, Any]:
    """Extract the bundle `path`, verify every file's checksum, and return the manifest.

    `output_directory` must be empty or absent, and is created only if the bundle is valid.
    """
    if output_directory.is_file() or any(output_directory.glob("*")):
        reason = "it exists; delete it, or name another directory with --output"
        raise InputError(format_error(output_directory, reason))
    try:
        with ZipFile(path) as archive, write_atomically(output_directory) as partial_directory:
            manifest = json.loads(archive.read(MANIFEST_NAME))
            if manifest["format_version"] > FORMAT_VERSION or manifest.get("analysis_version", 1) > ANALYSIS_VERSION:
                raise InputError(format_error(path, f"it needs faceflow {manifest['faceflow']} or later"))
            for name, expected_checksum in manifest["sha256"].items():
                if compute_sha256(Path(archive.extract(name, partial_directory))) != expected_checksum:
                    reason = f"the checksum of {name} is wrong, so it was changed or damaged"
                    raise InputError(format_error(path, reason))
    except (OSError, BadZipFile, zlib.error, ValueError, KeyError, TypeError) as error:
        raise InputError(format_error(path, f"it is not a complete bundle ({error})")) from error
    return dict(manifest)


def list_refit_notes(manifest: dict[str, Any]) -> list[str]:
    """Return a sentence for each method that the bundle does not refit, with the reason."""
    return [f"{method} is not refitted: {reason}" for method, reason in manifest["given"].items()]


def _format_readme(manifest: dict[str, Any]) -> str:
    return README_TEMPLATE.format(
        version=manifest["faceflow"],
        study=manifest["study"],
        simulated_note=" Its data are simulated." if manifest["simulated"] else "",
        refit_notes="\n".join(list_refit_notes(manifest)) or "Every method is refitted.",
    )
