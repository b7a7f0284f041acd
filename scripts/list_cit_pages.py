"""List each subject's page or the reason why there is none, and delete the pages that are no longer listed."""

from pathlib import Path
from typing import Any

from faceflow.studies.cit.browser.page_list import write_page_list
from faceflow.workflow.script import run_script


def main(snakemake: Any) -> None:
    write_page_list(Path(snakemake.output.table), snakemake.params.entries, snakemake.params.is_simulated)


if __name__ == "__main__":
    run_script(main)
