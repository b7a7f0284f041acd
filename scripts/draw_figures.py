"""Draw a study's figures, and copy them into its `figures/` directory."""

from dataclasses import replace
from typing import Any

from faceflow.report.figure_files import publish_figures
from faceflow.storage import write_atomically
from faceflow.studies.registry import get_study
from faceflow.workflow.script import build_job, run_script


def main(snakemake: Any) -> None:
    job = build_job(snakemake, get_study)
    report_spec = job.study.report
    assert report_spec.draw_figures is not None
    with write_atomically(job.outputs["figures"]) as partial_directory:
        report_spec.draw_figures(replace(job, outputs={"figures": partial_directory}))
    publish_figures(job.outputs["figures"], job.directory / "figures", report_spec.captions)


if __name__ == "__main__":
    run_script(main)
