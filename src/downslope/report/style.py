"""The look that all charts share, and layout by arithmetic, which is far quicker than by measuring text."""

import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LinearSegmentedColormap, to_rgba
from matplotlib.figure import Figure
from matplotlib.ticker import Formatter, LogLocator, MaxNLocator, NullLocator

from downslope.report.page import Chart
from downslope.report.text import label, tick_labels, width

INK = "#1b2230"
# Middle tones, which read on white and on black. The first two also differ for colour-blind readers.
BLUE, ORANGE, GREEN, PURPLE, RED, GREY = "#3b7ddd", "#e8801a", "#1ba37e", "#a068d8", "#e04f5f", "#8b94a5"
SERIES = (BLUE, ORANGE, GREEN, PURPLE, RED, "#22aac4", "#b39a1e", "#d668b0")

# In points.
EM = 10
EDGE = 4
LABEL_ROOM = 17
BOTTOM = 38
RIGHT = 12
LEGEND_ROW = 14
TITLE_ROOM = 20

_lock = threading.RLock()


@contextmanager
def styled() -> Iterator[None]:
    """matplotlib's settings are global, so ours are put in place briefly, by one thread at a time."""
    with _lock, matplotlib.rc_context(_settings()):
        yield


@cache
def _settings() -> dict[Any, Any]:
    """All of them, so that a user's own style does not reach the page."""
    settings = matplotlib.rc_params_from_file(Path(__file__).with_name("charts.mplstyle"))
    return {key: settings[key] for key in settings if key not in ("backend", "interactive")}


def draw_figure(chart: Chart, titled: bool = False) -> Figure:
    with styled():
        figure = Figure()
        axes = figure.add_axes((0, 0, 1, 1))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 2.5, 5, 10]))
            axis.set_major_formatter(ShortNumbers())
        chart.draw(axes)
        _arrange(figure, axes, label(chart.title, 30) if titled else "")
    return figure


def _arrange(figure: Figure, axes: Axes, title: str) -> None:
    """Make room for the title, the legend and the widest tick label."""
    across, up = figure.get_size_inches() * 72
    ticks = axes.yaxis.get_major_formatter().format_ticks(list(axes.yaxis.get_majorticklocs()))
    left = EDGE + LABEL_ROOM * bool(axes.get_ylabel()) + EM * max(map(width, ticks), default=0) + EDGE
    top = up - EDGE - TITLE_ROOM * bool(title)
    if title:
        figure.text(EDGE / across, 1 - EDGE / up, title, va="top", size=11, weight="bold")
    top -= LEGEND_ROW * _add_legend(figure, axes, (EDGE / across, top / up), across) + EDGE
    axes.set_position((left / across, BOTTOM / up, (across - left - RIGHT) / across, (top - BOTTOM) / up))
    axes.xaxis.set_label_coords((left + across - RIGHT) / 2 / across, 15 / up, figure.transFigure)
    axes.yaxis.set_label_coords(13 / across, (top + BOTTOM) / 2 / up, figure.transFigure)
    axes.xaxis.label.set_text(label(axes.get_xlabel(), 26))
    axes.yaxis.label.set_text(label(axes.get_ylabel(), 19))


def _add_legend(figure: Figure, axes: Axes, corner: tuple[float, float], room: float) -> int:
    """Returns its number of rows."""
    handles, names = axes.get_legend_handles_labels()
    if not names:
        return 0
    widths = [EM * (0.95 * width(name) + 2.8) for name in names]
    columns = len(names) if sum(widths) <= room else max(int(room / max(widths)), 1)
    figure.legend(handles, names, loc="upper left", bbox_to_anchor=corner, ncols=columns)
    return math.ceil(len(names) / columns)


def legend_name(text: object) -> str:
    """matplotlib would drop a name that is empty or starts with an underscore."""
    name = label(text, 8)
    return f" {name}" if name[:1] in "_" else name


class ShortNumbers(Formatter):
    def __call__(self, x: float, pos: int | None = None) -> str:
        return tick_labels([x])[0]

    def format_ticks(self, values: Sequence[float]) -> list[str]:
        if getattr(self.axis, "get_scale", str)() == "log":
            return [self(value) for value in values]
        return tick_labels(values)


def logarithmic(axis: Axis) -> None:
    """Call it once the data are plotted, since the ticks depend on their range."""
    axis.axes.set(**{f"{axis.axis_name}scale": "log"})  # type: ignore[attr-defined]
    decades = np.ptp(np.log10(axis.get_view_interval()))
    steps = (1, 2, 5) if decades < 1.7 else (1, 3) if decades < 3 else (1,)
    axis.set_major_locator(LogLocator(subs=steps, numticks=7))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(ShortNumbers())


def whole_numbers(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    """For marks at heights 0, 1, 2..., read from the top down."""
    axes.set_yticks(range(len(names)), [label(name, 13) for name in names])
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.grid(False, axis="y")
    axes.grid(True, axis="x")


def calendar(axis: Axis, first: Any, last: Any) -> None:
    """For datetime64 values, or days since 1970. It has no margins, which could pass the calendar's end."""
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

    axis.axes.set(**{f"{axis.axis_name}lim": (first, last)})  # type: ignore[attr-defined]
    locator = AutoDateLocator(minticks=3, maxticks=8)
    axis.set_major_locator(locator)
    axis.set_major_formatter(ConciseDateFormatter(locator))


def tint(colour: str, strongest: float = 1.0) -> LinearSegmentedColormap:
    """From clear to the colour, so that it suits any background."""
    return LinearSegmentedColormap.from_list("tint", [to_rgba(colour, 0), to_rgba(colour, strongest)])
