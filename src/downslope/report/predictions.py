"""Charts of predicted numbers against the actual ones."""

import numpy as np
from matplotlib.axes import Axes

from downslope.report.page import Chart
from downslope.report.style import BLUE, INK, ORANGE
from downslope.report.text import label, number
from downslope.summaries import Dots, Misses

MOST_DOTS = 800
SIZES = np.array([3.6, 4.4, 5.2, 6.0])


def some(rows: int) -> np.ndarray:
    """Positions of a random few, the same on every call."""
    return np.arange(rows) if rows <= MOST_DOTS else np.random.default_rng(0).choice(rows, MOST_DOTS, False)


def dots(axes: Axes, x: np.ndarray, y: np.ndarray, colour: str, name: str | None = None) -> None:
    shown = some(len(x))
    size, alpha = (4.5, 0.8) if len(shown) < 100 else (3.2, 0.45)
    axes.plot(x[shown], y[shown], "o", color=colour, markersize=size, alpha=alpha, label=name)


def draw_dots(axes: Axes, cells: Dots, colour: str, name: str | None = None) -> None:
    """A cell with more rows gets a larger and darker dot."""
    ranks = np.rint(np.log(cells.counts) / np.log(cells.counts.max(initial=8)) * (len(SIZES) - 1)).astype(int)
    for rank in np.unique(ranks):
        look = {
            "markersize": SIZES[rank],
            "alpha": 0.55 + 0.14 * rank,
            "label": name if rank == ranks.min() else None,
        }
        axes.plot(*cells.cells[ranks == rank, :2].T, "o", color=colour, **look)


def actual_chart(misses: Misses, target: str, noun: str, suffix: str = "") -> Chart:
    def draw(axes: Axes) -> None:
        draw_dots(axes, misses.actual, BLUE)
        ends = np.sort(misses.actual.cells[:, 0])[[0, -1]]
        axes.plot(ends, ends, color=INK, linewidth=1, alpha=0.6)
        axes.set(xlabel=f"predicted {label(target, 18)}", ylabel=f"actual {label(target, 14)}")

    caption = (
        f"{misses.actual.counts.sum():,} {noun}, counted on a grid: a larger dot stands for more. "
        "A perfect model would put every dot on the line."
    )
    return Chart(f"predictions{suffix}", "Predicted against actual", caption, draw)


def residual_chart(misses: Misses, target: str, suffix: str = "") -> Chart:
    def draw(axes: Axes) -> None:
        draw_dots(axes, misses.residuals, BLUE)
        axes.axhline(0, color=INK, linewidth=1, alpha=0.6)
        if len(misses.trend):
            axes.plot(*misses.trend.T, color=ORANGE, label="mean miss")
        axes.set(xlabel=f"predicted {label(target, 18)}", ylabel="actual − predicted")

    caption = (
        f"Half of the misses are within {number(misses.median, 3)}. They should scatter evenly "
        "about zero: a bend is a pattern that the model missed, and a funnel is noise that varies."
    )
    return Chart(f"residuals{suffix}", "Residuals", caption, draw)
