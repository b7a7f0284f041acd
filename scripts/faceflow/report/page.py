"""The report page that all studies share, which is self-contained and printable, and the formats of its numbers."""

import base64
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from mimetypes import guess_type
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from faceflow import __version__

NO_VALUE = "n/a"
MAX_LISTED_NAMES = 12
MIN_PRINTED_P_VALUE = 1e-4


@dataclass(frozen=True)
class ReportTable:
    """A table of text cells. The first `label_column_count` columns are labels, and the others are numbers."""

    caption: str
    header: list[str]
    rows: list[list[str]]
    label_column_count: int = 1


@dataclass(frozen=True)
class ReportImage:
    """A PNG or JPEG file with its caption."""

    path: Path
    caption: str

    @property
    def data_uri(self) -> str:
        """The file's content as a `data:` URI."""
        media_type, _ = guess_type(self.path)
        return f"data:{media_type};base64,{base64.b64encode(self.path.read_bytes()).decode()}"


@dataclass(frozen=True)
class ReportSection:
    """A heading, followed by paragraphs, tables and images in the order of `parts`."""

    title: str
    parts: list[str | ReportTable | ReportImage]


@dataclass(frozen=True)
class ReportPage:
    """The content of a study's report. All text is plain, and is escaped when it is rendered."""

    title: str
    simulated: bool
    finding: tuple[str, str]
    sections: list[ReportSection]  # the first compares the methods with chance and with the baselines
    exclusions: list[tuple[str, str, str]]  # the subjects, what was excluded, and the reason
    methods: str
    limits: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # shown first


def render_page(page: Any, template: str = "page.html.j2", **variables: Any) -> str:
    """Return the HTML of `template`, rendered with `page` and `variables`."""
    loader = FileSystemLoader(Path(__file__).parent)
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    return environment.get_template(template).render(page=page, version=__version__, **variables)


def list_figure_images(results_directory: Path, captions: Mapping[str, str], *figure_names: str) -> list[ReportImage]:
    """Return those of `figure_names` that exist in the `figures/` of `results_directory`, with their captions."""
    paths = {name: results_directory / "figures" / f"{name}.png" for name in figure_names}
    return [ReportImage(path, captions[name]) for name, path in paths.items() if path.exists()]


def format_percent(fraction: float) -> str:
    """Return `fraction` as a percentage with one decimal."""
    return NO_VALUE if math.isnan(fraction) else f"{100 * fraction:.1f}%"


def format_percentage_points(fraction: float) -> str:
    """Return a difference between two fractions as signed percentage points with one decimal."""
    return f"{100 * fraction:+z.1f}"


def format_decimal(value: float) -> str:
    """Return `value` with two decimals."""
    return NO_VALUE if math.isnan(value) else f"{value:z.2f}"


def format_p_value(p_value: float) -> str:
    """Return `p_value` with two significant digits."""
    if math.isnan(p_value):
        return NO_VALUE
    if p_value > 0.995:  # it would round to 1.0
        return "1"
    if p_value < MIN_PRINTED_P_VALUE:
        return f"< {MIN_PRINTED_P_VALUE}"
    return f"{p_value:#.2g}"


def format_estimate(row: Mapping[str, float] | None, format_value: Callable[[float], str]) -> str:
    """Return the `value` in a row of metrics.tsv, followed by its interval if it has one."""
    if row is None:
        return NO_VALUE
    value = format_value(row["value"])
    if math.isnan(row["ci_low"]):
        return value
    interval = f"{format_value(row['ci_low'])} to {format_value(row['ci_high'])}"
    return f"{value} ({interval.replace('%', '')})"


def format_name_list(names: list[str]) -> str:
    """Return the first MAX_LISTED_NAMES of the `names` that were excluded for one reason, and a count of the others."""
    text = ", ".join(names[:MAX_LISTED_NAMES])
    if len(names) > MAX_LISTED_NAMES:
        text += f" and {len(names) - MAX_LISTED_NAMES:,} more, named in left_out.tsv"
    return text


def format_count(count: int, singular: str = "person", plural: str = "people") -> str:
    """Return `count` followed by its noun."""
    return f"{count:,} {singular if count == 1 else plural}"
