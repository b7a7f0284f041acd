"""`faceflow init`: write a study's config section and its empty sample sheet."""

import re
from pathlib import Path
from typing import Any

from faceflow.analysis.study import Study
from faceflow.errors import InputError, format_error
from faceflow.paths import PROJECT_CONFIG_NAME

CONFIG_HEADER = "# The settings that differ from faceflow's defaults.\n"


def initialize_study(study: Study[Any]) -> str:
    """Add `study` to the config in the working directory, and write its sample sheet. Return the next steps.

    No existing file or section is replaced.
    """
    config_path = Path(PROJECT_CONFIG_NAME)
    sheet_path = Path(f"{study.name}_samples.csv")
    header = ",".join(study.sample_schema.example_row)
    example_row = ",".join(study.sample_schema.example_row.values())
    section = f"\n{study.name}:\n  samples: {sheet_path} # one row for each recording, such as: {example_row}\n"
    if study.example_setting:
        section += f"  {study.example_setting}\n"

    try:
        if _has_section(config_path, study.name):
            raise InputError(format_error(config_path, f"it has a {study.name} section already"))
        if not sheet_path.exists():
            sheet_path.write_text(f"{header}\n", "utf-8")
        with config_path.open("a", encoding="utf-8") as file:
            if file.tell() == 0:
                file.write(CONFIG_HEADER)
            file.write(section)
    except OSError as error:
        failed_path = Path(error.filename or config_path)
        raise InputError(format_error(failed_path, f"it cannot be written ({error.strerror})")) from error
    return (
        f"Fill in {sheet_path}, with rows such as\n\n  {header}\n  {example_row}\n\n"
        f"Check {config_path}, and run: faceflow {study.name}_report"
    )


def _has_section(config_path: Path, section_name: str) -> bool:
    if not config_path.exists():
        return False
    text = config_path.read_text("utf-8-sig", "replace")
    return re.search(rf"^{section_name}\s*:", text, re.MULTILINE) is not None
