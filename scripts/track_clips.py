"""Track a batch of short videos."""

from pathlib import Path
from typing import Any

from faceflow.tracking.context import TrackingContext
from faceflow.workflow.script import get_named_paths, run_script
from faceflow.workflow.tracking_stage import track_batch


def main(snakemake: Any) -> None:
    inputs = get_named_paths(snakemake.input)
    context = TrackingContext(snakemake.params.settings, inputs["model"])
    study_directory = Path("results", snakemake.wildcards.study)
    track_batch(study_directory, snakemake.params.records, context, Path(snakemake.output.manifest))


if __name__ == "__main__":
    run_script(main)
