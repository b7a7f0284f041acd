"""Render a page's scripts, text and data as one self-contained HTML file."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from faceflow.storage import write_atomically
from faceflow.studies.cit.browser.text import ENGLISH_TEXT_PATH, PageText

WEB_DIRECTORY = Path(__file__).with_name("web")
TEMPLATE_NAME = "page.html.j2"
STYLESHEET_NAME = "page.css"  # the template includes it
# The scripts of each kind of page. They are concatenated in this order, and share one scope.
SCRIPT_NAMES = {
    "registration": ("screens.js", "registration.js"),
    "interview": (
        "screens.js",
        "camera.js",
        "webm.js",
        "store.js",
        "recording.js",
        "camera_check.js",
        "steps.js",
        "downloads.js",
        "interview.js",
    ),
    "raters": ("screens.js", "raters.js"),
}


def list_page_sources(kind: str) -> list[str]:
    """Return the paths of the files, other than Python modules, from which a page of `kind` is rendered."""
    web_paths = [WEB_DIRECTORY / name for name in (TEMPLATE_NAME, STYLESHEET_NAME, *SCRIPT_NAMES[kind])]
    return [str(path) for path in (*web_paths, ENGLISH_TEXT_PATH)]


def write_page(path: Path, kind: str, text: PageText, data: dict[str, Any], clips: Iterable[str] = ()) -> None:
    """Write a page of `kind`, a key of SCRIPT_NAMES.

    The scripts read `data` as DATA. `clips` are base64 videos; they are streamed, so only one is in memory at a time.
    """
    environment = Environment(
        loader=FileSystemLoader(WEB_DIRECTORY), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    html_chunks = environment.get_template(TEMPLATE_NAME).generate(
        title=text["words"][f"{kind}_title"],
        text=text,
        data=data | {"words": text["words"]},
        clips=clips,
        scripts=[(WEB_DIRECTORY / name).read_text(encoding="utf-8") for name in SCRIPT_NAMES[kind]],
    )
    with write_atomically(path) as partial_path, partial_path.open("w", encoding="utf-8") as file:
        file.writelines(html_chunks)
