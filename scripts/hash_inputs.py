"""List the SHA-256 of every file that a study read."""

from pathlib import Path
from typing import Any

from faceflow.io.hashes import build_hash_table
from faceflow.report.tables import write_table
from faceflow.workflow.script import run_script


def main(snakemake: Any) -> None:
    table_path = Path(snakemake.output.table)
    table = build_hash_table(snakemake.params.files, cache_path=table_path.parent / "work" / "hashes.json")
    write_table(table_path, table, snakemake.params.simulated)


if __name__ == "__main__":
    run_script(main)
