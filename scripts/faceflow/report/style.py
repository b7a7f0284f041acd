"""The style of all figures, and the writer that saves them."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import pandas as pd
from matplotlib.figure import Figure

from faceflow.report.tables import write_table

WIDTH_INCHES = 7.2
# Okabe and Ito's colours, which colour-blind readers can tell apart. Each always comes with a marker or a line style.
BLUE = "#0072B2"
ORANGE = "#D55E00"
GREEN = "#009E73"
GREY = "#767676"
INK = "#222222"
# Colour maps.
SEQUENTIAL = "cividis"
DIVERGING = "RdBu_r"


class _MethodStyle(NamedTuple):
    color: str
    marker: str
    line_style: str


_METHOD_STYLES = {"faceflow": _MethodStyle(BLUE, "o", "-"), "paper": _MethodStyle(ORANGE, "s", "--")}
_VARIANT_STYLES = {"faceflow": _MethodStyle(GREEN, "^", "-."), "paper": _MethodStyle(ORANGE, "v", "--")}
_BASELINE_STYLE = _MethodStyle(GREY, "D", ":")
_RC_PARAMS: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 10,  # not bold: each further typeface costs a fifth of a second in every PDF
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e4e4e4",
    "legend.frameon": False,
    "lines.markersize": 5,
    "savefig.dpi": 160,
    "text.parse_math": False,  # a $ in a user's label is a dollar sign
    "pdf.fonttype": 42,
}


def get_method_style(method: str, line: bool = False) -> dict[str, Any]:
    """Return the keyword arguments of `Axes.plot` for the markers of `method`, or with `line` for its line.

    Variants such as `faceflow_calibrated` are green, variants of `paper` orange, and baselines grey.
    """
    base_method = method.partition("_")[0]
    style = _METHOD_STYLES.get(method) or _VARIANT_STYLES.get(base_method, _BASELINE_STYLE)
    if line:
        return {"color": style.color, "linestyle": style.line_style}
    return {"color": style.color, "marker": style.marker, "linestyle": ""}


def truncate_label(label: str, max_length: int = 24) -> str:
    """Return `label`, with its middle replaced by an ellipsis if it has more than `max_length` characters."""
    if len(label) <= max_length:
        return label
    half_length = max_length // 2
    return f"{label[:half_length]}…{label[1 - half_length :]}"


class FigureWriter:
    """Saves each figure in `directory` as PDF and PNG, beside the table that it was drawn from."""

    def __init__(self, directory: Path, simulated: bool) -> None:
        self.directory = directory
        self.simulated = simulated
        directory.mkdir(parents=True, exist_ok=True)

    @contextmanager
    def create_figure(self, name: str, table: pd.DataFrame, height_inches: float) -> Iterator[Figure]:
        """Yield an empty figure in the common style, and save it with `table` when the block ends."""
        with matplotlib.rc_context(_RC_PARAMS), warnings.catch_warnings():
            # A label in a script that the font lacks is still complete in the table and on the page.
            warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
            figure = Figure((WIDTH_INCHES, height_inches), layout="constrained")
            yield figure
            if self.simulated:
                figure.suptitle("Simulated data", x=0.995, ha="right", color=ORANGE, size=9)
            figure.savefig(self.directory / f"{name}.png", pil_kwargs={"compress_level": 3})
            figure.set_layout_engine("none")  # reuse the layout of the PNG
            figure.savefig(self.directory / f"{name}.pdf", metadata={"CreationDate": None})
        write_table(self.directory / f"{name}.tsv", table, self.simulated)
