"""List the demo's simulated subjects, and write their sample sheet."""

from pathlib import Path

from faceflow.analysis.study import Row, SampleSource
from faceflow.simulation.cit_sheet import build_demo_rows
from faceflow.storage import write_text
from faceflow.studies.cit.paths import DEMO_DIRECTORY


def list_demo_recordings(source: SampleSource) -> list[Row]:
    """Return a row for each subject of the demo, with the paths that the rule `cit_simulate_subject` writes."""
    directory = f"{source['directory']}/{DEMO_DIRECTORY}"
    return [
        {
            "id": row["subject"],
            "subject": row["subject"],
            "safe_name": row["subject"],
            "recording": f"{directory}/{row['recording']}",
            "events": f"{directory}/{row['events']}",
            "source": f"{directory}/{row['recording']}",
        }
        for row in build_demo_rows(source["demo"])
    ]


def write_demo_sheet(path: Path, demo_settings: dict[str, int]) -> None:
    """Write the demo's sample sheet. `demo_settings` is the config section `cit.demo`."""
    rows = build_demo_rows(demo_settings)
    lines = ["\t".join(rows[0]), *("\t".join(row.values()) for row in rows)]
    write_text(path, "\n".join(lines) + "\n")
