"""A figure: drawn by lets-plot only when asked for, as SVG for the page or as SVG or PDF for a paper."""

import io
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import lets_plot as lp
import numpy as np
import pandas as pd

from hgsfi_dist.analysis.whole_files import write_whole
from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.tree import Floats, Ints
from hgsfi_dist.text import printable

# Okabe and Ito's colours, which readers with colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
MAX_POINTS = 150
WIDTH, HEIGHT = 400, 270

_LEGEND_ROW = 18
_MAX_LABEL = 64
_JOINER = "\u2060"
_FAILURE = re.compile(r'<text x="0" y="20">generateSvg\(\) - (.*)</text>')
_TINY = re.compile(r"\d\.\d+E-\d+")
_IDLE_DIGITS = re.compile(r"(?<=\d\.\d\d)\d+|(?<=\d)\.0(?!\d)")
_IDLE_ATTRIBUTES = re.compile(
    r' stroke="[^"]*" stroke-opacity="0" stroke-width="0"| \w+-opacity="1"| clip-bounds-jfx="[^"]*"'
)
_THEME = lp.theme_light() + lp.theme(
    text=lp.element_text(size=12, color="#222222"),
    axis_title=lp.element_text(size=13),
    panel_grid_minor="blank",
    plot_message="blank",
    legend_key_size=14,
    exponent_format=("e", -4, 6),
)


class FigureError(InputError):
    pass


@dataclass(frozen=True, eq=False)
class Figure:
    name: str  # the stem of its exported files
    title: str
    draw: Callable[[], Any]

    @property
    def plot(self) -> Any:
        """The lets-plot figure, to add layers to or restyle."""
        return lp.ggplot() + lp.ggsize(WIDTH, HEIGHT) + _THEME + self.draw()

    def to_svg(self) -> str:
        svg = self.plot.to_svg()
        if failure := _FAILURE.search(svg):  # lets-plot draws its exception instead of raising it
            raise FigureError(f"the figure {self.name} could not be drawn: {failure[1]}")
        return _compact(svg).replace(_JOINER, "")

    def save(self, path: str | Path) -> None:
        """Write a vector image, SVG or PDF by the file's suffix."""
        path = Path(path)
        if path.suffix not in (".svg", ".pdf"):
            raise InputError(f"a figure is saved as .svg or .pdf, not as {path.name!r}")
        svg = self.to_svg()
        write_whole(path, svg.encode() if path.suffix == ".svg" else _as_pdf(svg))

    def _repr_svg_(self) -> str:
        return self.to_svg()


def plain(text: object) -> str:
    """A label that stays text: lets-plot would read `<a href>` as a link and `\\(` as the start of LaTeX."""
    shown = printable(text)
    if len(shown) > _MAX_LABEL:
        shown = f"{shown[: _MAX_LABEL // 2]}…{shown[1 - _MAX_LABEL // 2 :]}"
    return re.sub(r"[<\\]", rf"\g<0>{_JOINER}", shown)


def coloured_by(labels: list[str]) -> Any:
    """The colours and legend for a `series` column that holds positions in `labels`."""
    positions = [str(position) for position in range(len(labels))]
    scale = lp.scale_color_manual(
        COLOURS, name="", limits=positions, breaks=positions, labels=[plain(label) for label in labels]
    )
    if len(labels) < 2:
        return scale + lp.theme(legend_position="none")
    columns = 1 if max(map(len, labels)) > 20 else 2
    return (
        scale
        + lp.theme(legend_position="bottom")
        + lp.guides(color=lp.guide_legend(ncol=columns))
        + lp.ggsize(WIDTH, HEIGHT + _LEGEND_ROW * (1 + len(labels) // columns))
    )


def lines(points: pd.DataFrame, x: str, y: str, **style: Any) -> Any:
    """A line for each `series`. lets-plot would print a complaint about one that has a single point."""
    points = points.loc[np.isfinite(points[y]), [x, y, "series"]]
    joined = points[points.duplicated("series", keep=False)]
    return lp.geom_line(lp.aes(x, y, color="series"), data=joined, size=0.8, **style)


def log_axis(scale: Any, name: str, values: Any) -> Any:
    """Whole decades, with round ticks: lets-plot's own fall on numbers such as 0.0316."""
    low, high = math.floor(math.log10(values.min())), math.floor(math.log10(values.max())) + 1
    steps = (1, 3) if high - low < 3 else (1,)
    ticks = [step * 10.0**power for power in range(low, high + 1, 1 + (high - low) // 7) for step in steps]
    return scale(name, limits=(10.0**low, 10.0**high), breaks=ticks, labels=[f"{tick:g}" for tick in ticks])


def near(values: Floats, target: Floats) -> Floats:
    """A pole between two rows must not flatten the rest of the picture."""
    reach = np.ptp(target) / 2
    return values.clip(target.min() - reach, target.max() + reach)


def thinned(count: int, most: int = MAX_POINTS) -> Ints:
    """Evenly spread positions, the first and last among them, so that a figure's size has a bound."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)


def _compact(svg: str) -> str:
    """The same picture in under half the bytes. Only tags and styles change, and no text."""
    svg = re.sub(r"<[^>]*>", lambda tag: _compact_tag(tag[0]), re.sub(r"\n\s*", "", svg))
    head, end, body = svg.partition("</style>")
    head = re.sub(r"#\w+ \.([\w-]+) \{[^}]*\}", lambda rule: rule[0] * (f'class="{rule[1]}"' in body), head)
    # A viewBox lets the page scale it.
    return re.sub(r'width="([\d.]+)" height="([\d.]+)"', r'\g<0> viewBox="0 0 \1 \2"', head, count=1) + end + body


@lru_cache(1000)
def _compact_tag(tag: str) -> str:
    return _IDLE_ATTRIBUTES.sub("", _IDLE_DIGITS.sub("", _TINY.sub("0", tag)))


def _as_pdf(svg: str) -> bytes:
    """lets-plot's own PDF is a bitmap."""
    from reportlab.graphics import renderPDF
    from svglib.svglib import svg2rlg

    # svglib reads a shift in ems only from a tspan.
    svg = re.sub(r'(<text[^>]*)( dy="[^"]*")([^>]*><tspan)', r"\1\3\2", svg)
    return bytes(renderPDF.drawToString(svg2rlg(io.BytesIO(svg.encode()))))
