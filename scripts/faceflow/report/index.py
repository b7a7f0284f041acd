"""The index page, which has each study's finding and a link to its report."""

from collections.abc import Iterable
from pathlib import Path

from faceflow.report.page import render_page
from faceflow.storage import read_json, write_text


def write_index(report_paths: Iterable[Path], index_path: Path) -> None:
    """Write the index of `report_paths`, each of which is `<study>/report.html` beside `index_path`."""
    provenance_by_study = {path.parent.name: read_json(path.with_name("provenance.json")) for path in report_paths}
    is_any_simulated = any(provenance["simulated"] for provenance in provenance_by_study.values())
    page = {"title": "The studies", "simulated": is_any_simulated}
    write_text(index_path, render_page(page, "index.html.j2", studies=provenance_by_study))
