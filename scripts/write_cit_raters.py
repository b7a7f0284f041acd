"""Cut one subject's answers into clips, and write the page on which raters judge them."""

from pathlib import Path
from typing import Any

from faceflow.studies.cit.raters.page import write_raters_page
from faceflow.workflow.script import run_script


def main(snakemake: Any) -> None:
    write_raters_page(Path(snakemake.output.page), **snakemake.params.arguments)


if __name__ == "__main__":
    run_script(main)
