"""Write one page with each study's finding and a link to its report."""

from pathlib import Path
from typing import Any

from faceflow.report.index import write_index
from faceflow.workflow.script import get_named_paths, run_script


def main(snakemake: Any) -> None:
    write_index(get_named_paths(snakemake.input)["reports"], Path(snakemake.output.page))


if __name__ == "__main__":
    run_script(main)
