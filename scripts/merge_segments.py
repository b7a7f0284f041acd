"""Merge a long video's segments into its table, track and crops."""

from pathlib import Path
from typing import Any

from faceflow.tracking.context import TrackingContext
from faceflow.workflow.script import get_named_paths, run_script
from faceflow.workflow.tracking_stage import LongVideo


def main(snakemake: Any) -> None:
    inputs = get_named_paths(snakemake.input)
    context = TrackingContext(snakemake.params.settings, inputs["model"])
    study_directory = Path("results", snakemake.wildcards.study)
    video = LongVideo(
        study_directory, snakemake.params.record, context, Path(snakemake.input.video_index), len(inputs["segments"])
    )
    video.merge_segments(inputs["segments"], Path(snakemake.output.manifest))


if __name__ == "__main__":
    run_script(main)
