"""A chart as SVG that can sit inside a page: real text, the page's ink, and no style that leaks out."""

import io
from typing import Any
from xml.etree import ElementTree

import matplotlib
import numpy as np
from markupsafe import Markup
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D

from downslope.decoding import printable
from downslope.report.page import Chart
from downslope.report.style import INK, draw_figure, styled
from downslope.report.text import width

POINTS_PER_INCH = 72


def chart_svg(chart: Chart) -> Markup:
    with styled():
        matplotlib.rcParams["svg.hashsalt"] = chart.name  # ids repeat from run to run, but not in a page
        figure = draw_figure(chart)
        figure.set_dpi(POINTS_PER_INCH)
        figure.patch.set_visible(False)
        across, up = figure.bbox.size
        renderer = _PageRenderer(across, up, written := io.StringIO())
        figure.draw(renderer)
        renderer.finalize()
    drawn = ElementTree.fromstring(printable(written.getvalue()).encode(errors="replace"))
    svg = ElementTree.Element(
        "svg", {"viewBox": f"0 0 {across:g} {up:g}", "role": "img", "aria-label": chart.title}
    )
    # matplotlib's preamble ends with a style sheet that would apply to the whole document.
    svg.extend(drawn[list(drawn).index(next(drawn.iterfind("{*}defs"))) + 1 :])
    for element in svg.iterfind(".//*"):
        element.tag, element.tail = _local(element.tag), None
        element.attrib = {_local(name): _adapted(name, value) for name, value in element.items()}
    return Markup(ElementTree.tostring(svg, "unicode"))


def _local(name: str) -> str:
    """A page needs no namespaces."""
    return name.rpartition("}")[2]


def _adapted(name: str, value: str) -> str:
    if name == "style":
        return value.replace(INK, "currentColor").replace("; font-family: 'DejaVu Sans'", "")
    if name in ("d", "x", "y"):  # a thousandth of a point is enough
        return " ".join(word[: word.index(".") + 4] if "." in word else word for word in value.split())
    return value


class _PageRenderer(RendererSVG):
    def get_text_width_height_descent(self, s: str, prop: FontProperties, ismath: Any) -> Any:
        """An estimate needs no font, so no script or emoji is missing from it."""
        size = prop.get_size_in_points()
        return width(s) * size, 0.95 * size, 0.22 * size

    def open_group(self, s: str, gid: str | None = None) -> None:
        """Groups would only add ids, the same ones in every chart."""

    def close_group(self, s: str) -> None:
        pass


class Ball(Line2D):
    """On a page it moves through its points, evenly in time. Anywhere else it rests on the last."""

    def __init__(self, x: np.ndarray, y: np.ndarray, colour: str, seconds: float) -> None:
        super().__init__(
            x, y, color=colour, marker="o", markersize=11, linestyle="", markevery=[-1], zorder=5
        )
        self.seconds = seconds

    def draw(self, renderer: Any) -> None:
        if not isinstance(renderer, _PageRenderer):
            super().draw(renderer)
            return
        points = self.get_transform().transform(self.get_xydata())
        places = [f"{x:.1f},{renderer.height - y:.1f}" for x, y in points]
        look = {"r": f"{self.get_markersize() / 2}", "fill": self.get_color()}
        renderer.writer.element(
            "circle", attrib={**look, "class": "still", "transform": f"translate({places[-1]})"}
        )
        renderer.writer.start("circle", attrib={**look, "class": "moving"})
        motion = {"values": ";".join(places), "dur": f"{self.seconds}s", "calcMode": "linear"}
        renderer.writer.element("animateMotion", attrib={**motion, "repeatCount": "indefinite"})
        renderer.writer.end("circle")
