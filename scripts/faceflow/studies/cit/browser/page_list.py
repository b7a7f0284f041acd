"""Write participants.tsv, which lists each subject's page or the reason why there is none."""

from pathlib import Path

import pandas as pd

from faceflow.report.tables import write_table
from faceflow.studies.cit.browser.page_files import is_generated_page

PAGE_LIST_COLUMNS = ["subject", "page", "note"]


def write_page_list(table_path: Path, entries: list[dict[str, str]], is_simulated: bool) -> None:
    """Write `entries`, which have PAGE_LIST_COLUMNS, and print each `note`.

    A page holds personal data, so every generated page beside `table_path` that `entries` do not list is deleted.
    """
    directory = table_path.parent
    listed_pages = {entry["page"] for entry in entries}
    for page_path in directory.glob("sub-*.html"):
        if page_path.name not in listed_pages and is_generated_page(page_path):
            page_path.unlink()
    write_table(table_path, pd.DataFrame(entries, columns=PAGE_LIST_COLUMNS), is_simulated)
    for entry in entries:
        if entry["note"]:
            print(f"{entry['subject']} has no page in {directory}. {entry['note']}")
