"""Read a long video's timestamps and detect its faces, once for all its segments."""

from pathlib import Path
from typing import Any

from faceflow.tracking.context import TrackingContext
from faceflow.tracking.segment_files import write_index
from faceflow.workflow.script import get_named_paths, run_script


def main(snakemake: Any) -> None:
    inputs = get_named_paths(snakemake.input)
    context = TrackingContext(snakemake.params.settings, inputs["model"])
    write_index(Path(snakemake.output.video_index), snakemake.params.record, context)


if __name__ == "__main__":
    run_script(main)
