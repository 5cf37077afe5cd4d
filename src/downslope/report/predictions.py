"""Charts of predicted numbers against the actual ones."""

import numpy as np
from matplotlib.axes import Axes

from downslope.report.page import Chart
from downslope.report.style import BLUE, INK, ORANGE
from downslope.report.text import label, number

MOST_DOTS = 800
ROWS_PER_GROUP = 25
MOST_GROUPS = 12


def some(rows: int, most: int = MOST_DOTS) -> np.ndarray:
    """Positions of a random few, the same on every call."""
    return np.arange(rows) if rows <= most else np.random.default_rng(0).choice(rows, most, replace=False)


def dots(axes: Axes, x: np.ndarray, y: np.ndarray, colour: str, name: str | None = None) -> None:
    shown = some(len(x))
    size, alpha = (4.5, 0.8) if len(shown) < 100 else (3.2, 0.45)
    axes.plot(x[shown], y[shown], "o", color=colour, markersize=size, alpha=alpha, label=name)


def actual_chart(
    actual: np.ndarray, predicted: np.ndarray, target: str, total: int, noun: str, suffix: str = ""
) -> Chart:
    """`total` is how many rows there are, of which the arrays may be a sample."""

    def draw(axes: Axes) -> None:
        dots(axes, predicted, actual, BLUE)
        ends = np.array([predicted.min(), predicted.max()])
        axes.plot(ends, ends, color=INK, linewidth=1, alpha=0.6)
        axes.set(xlabel=f"predicted {label(target, 18)}", ylabel=f"actual {label(target, 14)}")

    shown = f"A random {MOST_DOTS} of the {total:,}" if total > MOST_DOTS else f"All {total:,}"
    caption = f"{shown} {noun}. A perfect model would put every dot on the line."
    return Chart(f"predictions{suffix}", "Predicted against actual", caption, draw)


def residual_chart(actual: np.ndarray, predicted: np.ndarray, target: str, suffix: str = "") -> Chart:
    misses = actual - predicted
    groups = min(len(misses) // ROWS_PER_GROUP, MOST_GROUPS)

    def draw(axes: Axes) -> None:
        dots(axes, predicted, misses, BLUE)
        axes.axhline(0, color=INK, linewidth=1, alpha=0.6)
        if groups >= 3:
            parts = np.array_split(np.argsort(predicted), groups)
            means = [(predicted[part].mean(), misses[part].mean()) for part in parts]
            axes.plot(*zip(*means, strict=True), color=ORANGE, label="mean miss")
        axes.set(xlabel=f"predicted {label(target, 18)}", ylabel="actual − predicted")

    caption = (
        f"Half of the misses are within {number(np.median(np.abs(misses)), 3)}. They should scatter evenly "
        "about zero: a bend is a pattern that the model missed, and a funnel is noise that varies."
    )
    return Chart(f"residuals{suffix}", "Residuals", caption, draw)
