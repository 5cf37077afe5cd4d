"""The parts of a report that are particular to predicted numbers."""

from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes

from downslope.report.page import Block, Headline
from downslope.report.predictions import actual_chart, draw_dots, residual_chart
from downslope.report.style import BLUE, INK, tint
from downslope.report.text import label, number, tick_labels
from downslope.summaries import Dots, Misses
from downslope.tabular.objectives import Objective

MOST_TARGETS = 3
MAP_TITLE = "Prediction surface"


def guess(objective: Objective) -> str:
    return objective.terms.constant


def subtitle(objective: Objective) -> str:
    return objective.task


def headline(objective: Objective, summaries: tuple[Misses, ...]) -> Headline:
    explained = float(np.mean([each.r_squared for each in summaries]))
    return Headline("R²", number(round(explained, 4)), "share of variation explained")


def blocks(objective: Objective, summaries: tuple[Misses, ...]) -> list[Block]:
    charts: list[Block] = []
    for place, (name, misses) in enumerate(zip(objective.names, summaries[:MOST_TARGETS], strict=False)):
        suffix = f"_{place + 1}" if place else ""
        charts += [actual_chart(misses, name, "held-out rows", suffix), residual_chart(misses, name, suffix)]
    return charts


def effect_curves(objective: Objective, predicted: np.ndarray) -> tuple[str, dict[str | None, np.ndarray]]:
    """What is measured, and the curves to draw by their names in the legend."""
    return f"predicted {label(objective.names[0], 13)}", {None: predicted[:, 0]}


def map_caption(objective: Objective) -> str:
    return f"The predicted {label(objective.names[0])}, and where rows lie. Far from any row, it is a guess."


def draw_map(
    axes: Axes, objective: Objective, grid: list[np.ndarray], predicted: np.ndarray, rows: Dots
) -> None:
    draw_dots(axes, rows, INK)
    if np.ptp(predicted[..., 0]) > 0:
        bands = axes.contourf(*grid, predicted[..., 0], levels=5, cmap=tint(BLUE, 0.6))
        edges = list(bands.levels)
        for (low, high), colour in zip(pairwise(tick_labels(edges)), bands.get_facecolor(), strict=True):
            axes.plot([], [], "s", markersize=8, color=colour, label=f"{low} to {high}")
