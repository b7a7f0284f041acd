"""Distinguish the pages that faceflow wrote from a user's files in the same directory."""

import re
from pathlib import Path

PAGE_NAME_PATTERN = re.compile(r"sub-[A-Za-z0-9_-]+\.html")
PAGE_MARKER = b'http-equiv="Content-Security-Policy"'  # in the head of page.html.j2
HEAD_BYTES = 2000


def is_generated_page(path: Path) -> bool:
    """Return whether `path` is a subject's interview page or raters' page."""
    if not PAGE_NAME_PATTERN.fullmatch(path.name) or not path.is_file():
        return False
    with path.open("rb") as file:
        return PAGE_MARKER in file.read(HEAD_BYTES)
