"""Write one subject of the CIT demo."""

from pathlib import Path
from typing import Any

from faceflow.simulation.cit_demo import format_export_csv, simulate_demo_subject
from faceflow.storage import write_text
from faceflow.workflow.script import run_script


def main(snakemake: Any) -> None:
    track, events = simulate_demo_subject(snakemake.wildcards.subject, snakemake.params.seed)
    write_text(Path(snakemake.output.recording), "# Simulated data\n" + format_export_csv(track))
    events_text = events.assign(simulated=True).to_csv(sep="\t", index=False, lineterminator="\n")
    write_text(Path(snakemake.output.events), events_text)


if __name__ == "__main__":
    run_script(main)
