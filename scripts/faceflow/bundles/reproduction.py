"""Run a study's declared steps again on an extracted bundle, and compare the tables with the expected ones."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from faceflow.analysis.bundle_policy import BundlePolicy
from faceflow.analysis.step import Job
from faceflow.analysis.study import Study
from faceflow.bundles.archive import extract_archive
from faceflow.bundles.comparison import find_differences, find_version_1_differences
from faceflow.bundles.versions import complete_step_settings, describe_changes
from faceflow.config import read_default_config
from faceflow.errors import InputError, format_error
from faceflow.report.provenance import write_report
from faceflow.report.tables import read_table


@dataclass(frozen=True)
class ExtractedBundle:
    """A bundle whose checksums have been verified."""

    directory: Path
    manifest: dict[str, Any]
    study: Study[Any]
    policy: BundlePolicy[Any]

    @property
    def results_directory(self) -> Path:
        """The directory with the features, into which the results are reproduced."""
        return self.directory / "results"

    @property
    def expected_directory(self) -> Path:
        """The directory with the tables of the original run."""
        return self.directory / "expected"

    @property
    def report_path(self) -> Path:
        """The reproduced report."""
        return self.results_directory / "report.html"

    @property
    def fit_paths(self) -> list[Path]:
        """The paths of the fits. Those of the methods that are refitted do not exist yet."""
        return [self.results_directory / name for name in self.manifest["fits"]]

    @property
    def is_version_1(self) -> bool:
        """Whether the bundle is at analysis version 1, so that only some of its numbers can be compared."""
        return "analysis_version" not in self.manifest


def extract_bundle(path: Path, output_directory: Path, studies: Iterable[Study[Any]]) -> ExtractedBundle:
    """Extract and verify the bundle `path`, which must be of one of `studies`."""
    manifest = extract_archive(path, output_directory)
    study_name = manifest.get("study")
    study = next((study for study in studies if study.name == study_name), None)
    if study is None or study.bundle_policy is None:
        raise InputError(format_error(path, f"it is of the study {study_name!r}, which this faceflow does not have"))
    bundle = ExtractedBundle(output_directory, manifest, study, study.bundle_policy)
    results_directory = bundle.results_directory.resolve()
    if not all(fit_path.resolve().is_relative_to(results_directory) for fit_path in bundle.fit_paths):
        raise InputError(format_error(path, "it names files outside itself"))
    return bundle


def reproduce_results(bundle: ExtractedBundle) -> None:
    """Refit the models, and write the tables, the figures and the report into `bundle.results_directory`."""
    manifest = bundle.manifest
    if bundle.is_version_1:
        manifest = manifest | {"steps": complete_step_settings(manifest, read_default_config())}
    study = bundle.study
    directory = bundle.results_directory
    inputs = {"fits": bundle.fit_paths}
    bundle.policy.reproduce(Job(study, directory, manifest, inputs))

    page_settings = manifest["steps"].get("report", {})
    if study.report.draw_figures:
        figure_settings = manifest["steps"].get("figures", page_settings)
        study.report.draw_figures(Job(study, directory, figure_settings, inputs, {"figures": directory / "figures"}))
    page = study.report.build_page(Job(study, directory, page_settings, inputs, {"report": bundle.report_path}))
    write_report(bundle.report_path, page, manifest["settings"])


def compare_results(bundle: ExtractedBundle) -> dict[str, str]:
    """Return, for each table that can be compared, how the reproduced one differs, or "" if it matches."""
    if bundle.is_version_1:
        return find_version_1_differences(bundle.expected_directory, bundle.results_directory, bundle.policy)
    return find_differences(bundle.expected_directory, bundle.results_directory)


def describe_version_1_changes(bundle: ExtractedBundle) -> str:
    """Return what this release computes differently from the version 1 `bundle`."""
    methods = set(read_table(bundle.expected_directory / "predictions.tsv")["method"])
    return describe_changes(methods, bundle.policy)
