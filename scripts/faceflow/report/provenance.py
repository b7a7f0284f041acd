"""Write a report together with its provenance: the versions, settings and inputs that produced it."""

import json
import platform
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from faceflow import __version__
from faceflow.paths import PACKAGE_DIRECTORY
from faceflow.report.page import ReportPage, ReportTable, format_count, render_page
from faceflow.report.tables import read_table
from faceflow.storage import FORMAT_VERSION, hash_values, write_text

RECORDED_PACKAGES = (
    "ai-edge-litert",
    "av",
    "h5py",
    "matplotlib",
    "numpy",
    "opencv-contrib-python-headless",
    "pandas",
    "scikit-learn",
    "scipy",
    "snakemake",
    "torch",
)
MAX_LISTED_INPUTS = 40
SHORT_HASH_LENGTH = 16


def write_report(path: Path, page: ReportPage, config: dict[str, Any]) -> None:
    """Write `page` to `path`, and provenance.json beside it, from the inputs.tsv there.

    `config` has the settings to record, which must name no directory.
    """
    inputs = read_table(path.with_name("inputs.tsv"))
    provenance = {
        "faceflow": __version__,
        "source": _hash_package_source(),
        "seed": config["seed"],
        "settings": config,
        "packages": _get_package_versions(),
        "inputs": hash_values(sorted(inputs["sha256"])),
    }
    html = render_page(
        page,
        provenance=provenance,
        settings=yaml.safe_dump(config, default_flow_style=None),
        input_table=_build_input_table(inputs, provenance["inputs"]),
    )
    write_text(path, html)
    summary = {"title": page.title, "simulated": page.simulated, "finding": page.finding, "warnings": page.warnings}
    document = {"format_version": FORMAT_VERSION} | provenance | summary
    write_text(path.with_name("provenance.json"), json.dumps(document, indent=1))


def _hash_package_source() -> str:
    sources = [path.read_text("utf-8") for path in sorted(PACKAGE_DIRECTORY.rglob("*.py"))]
    return hash_values(sources)[:SHORT_HASH_LENGTH]


def _get_package_versions() -> dict[str, str]:
    installed_versions = {distribution.name: distribution.version for distribution in distributions()}
    versions = {name: installed_versions[name] for name in RECORDED_PACKAGES if name in installed_versions}
    return {"python": platform.python_version()} | versions


def _build_input_table(inputs: pd.DataFrame, inputs_hash: str) -> ReportTable:
    input_count = format_count(len(inputs), "input", "inputs")
    caption = f"{input_count}, all listed in inputs.tsv. Their hash is {inputs_hash[:SHORT_HASH_LENGTH]}."
    rows = inputs[["kind", "id", "sha256"]].head(MAX_LISTED_INPUTS).to_numpy().tolist()
    return ReportTable(caption, ["Input", "Id", "SHA-256"], rows, label_column_count=3)
