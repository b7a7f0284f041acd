"""Write the CIT's registration form, or one interview page."""

from pathlib import Path
from typing import Any

from faceflow.studies.cit.interview.page import write_interview_page, write_registration_page
from faceflow.workflow.script import run_script


def main(snakemake: Any) -> None:
    write_page = write_registration_page if snakemake.params.kind == "registration" else write_interview_page
    write_page(Path(snakemake.output.page), **snakemake.params.arguments)


if __name__ == "__main__":
    run_script(main)
