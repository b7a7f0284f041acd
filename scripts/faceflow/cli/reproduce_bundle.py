"""`faceflow reproduce`: refit a bundle's models, and report whether the numbers match."""

import sys
from pathlib import Path

from faceflow import __version__
from faceflow.bundles.archive import list_refit_notes
from faceflow.bundles.reproduction import compare_results, describe_version_1_changes, extract_bundle, reproduce_results
from faceflow.studies.registry import STUDIES


def reproduce_bundle(bundle_path: Path, output_directory: Path) -> None:
    """Reproduce `bundle_path` in `output_directory`. Exit with status 1 if any table differs."""
    bundle = extract_bundle(bundle_path, output_directory, STUDIES)
    origin = f"the {bundle.study.name} study of faceflow {bundle.manifest['faceflow']}"
    print(f"The checksums are right. Refitting {origin} with {__version__}.", flush=True)
    for note in list_refit_notes(bundle.manifest):
        print(note, flush=True)

    reproduce_results(bundle)
    if bundle.is_version_1:
        print(describe_version_1_changes(bundle))
    differences = compare_results(bundle)
    mismatches = {name: difference for name, difference in differences.items() if difference}
    for name, difference in mismatches.items():
        print(f"  {name}: {difference}")
    print(f"See {bundle.report_path}")

    if mismatches:
        sys.exit(f"The numbers do not match, in {len(mismatches)} of {len(differences)} tables.")
    if bundle.is_version_1:
        print(f"The numbers match where they can be compared, in {', '.join(differences)}.")
    else:
        print(f"The numbers match, in all {len(differences)} tables.")
