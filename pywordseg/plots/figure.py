"""What all figures share: their style, their colours and their files."""

import io
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import hsv_to_rgb, to_hex
from matplotlib.figure import Figure

from ..errors import warn

GREY = "#636b74"
STYLE: Any = {
    # Users' text stays text, even between two dollar signs.
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}
_PALETTE = ["#0b6e75", "#c2410c", "#6d4bc4", "#3f7d20", "#b0276f", "#8a6d00", "#1d5fd1", "#222222"]
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


class Picture(Figure):
    def _repr_png_(self) -> bytes:
        """Jupyter shows a figure by itself only once pyplot is in use."""
        return encoded(self, "png")


def colours(count: int) -> list[str]:
    """No two are the same."""
    if count <= len(_PALETTE):
        return _PALETTE[:count]
    each = np.arange(count)
    hsv = np.column_stack([each / count, np.full(count, 0.9), np.where(each % 2, 0.5, 0.8)])
    return [to_hex(tuple(rgb)) for rgb in hsv_to_rgb(hsv)]


@contextmanager
def _styled(**more: Any) -> Iterator[None]:
    with matplotlib.rc_context(STYLE | more), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


@contextmanager
def drawing(width: float, height: float, source: str = "") -> Iterator[Figure]:
    """Sizes are inches. `source` says what the figure was made from, and stands at its foot."""
    with _styled():
        foot = textwrap.fill(source, int(width * 16), max_lines=4, placeholder=" …")
        figure = Picture((width, height + 0.11 * foot.count("\n")), layout="constrained")
        FigureCanvasAgg(figure)
        if foot:
            figure.supxlabel(foot, x=0.01, ha="left", size=6, color=GREY)
        yield figure


def axes_of(figure: Figure, title: str, across: str = "", up: str = "") -> Axes:
    return figure.add_subplot(title=title, xlabel=across, ylabel=up)


def encoded(figure: Figure, form: str) -> bytes:
    """The same figure gives the same bytes."""
    out, salt = io.BytesIO(), "".join(axes.get_title() for axes in figure.axes)
    with (
        _styled(**{"svg.hashsalt": salt or "pywordseg"}),
        warnings.catch_warnings(record=True) as caught,
    ):
        warnings.filterwarnings("always", "Glyph .* missing from")
        figure.savefig(out, format=form, metadata=_UNDATED.get(form))
    if form == "pdf" and any("Glyph" in str(each.message) for each in caught):
        warn(f"The font lacks some letters of '{salt}', so they are boxes in its PDF. Use the SVG.")
    return out.getvalue()
