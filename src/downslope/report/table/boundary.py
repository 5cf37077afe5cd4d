"""The whole model in one picture, which is possible when it has two inputs."""

from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes

from downslope.report.page import Chart
from downslope.report.predictions import some
from downslope.report.style import BLUE, GREY, INK, SERIES, legend_name, tint
from downslope.report.table.classes import class_names
from downslope.report.table.columns import plotted, show_column
from downslope.report.text import label, tick_labels
from downslope.tabular.record import FittedTable

GRID = 64
MOST_DOTS = 500
MOST_CLASSES = 6  # with a colour of their own


def boundary_chart(record: FittedTable) -> Chart | None:
    sample, actual = record.explanation.sample, record.explanation.sample_actual
    if sample is None or actual is None or not (record.inputs.low < record.inputs.high).all():
        return None
    shown = some(len(sample), MOST_DOTS)
    columns = record.inputs.columns

    def draw(axes: Axes) -> None:
        edges, predicted = _predict_grid(record)
        grid = [plotted(column, values) for column, values in zip(columns, edges, strict=True)]
        points = np.column_stack(
            [plotted(column, sample[shown, place]) for place, column in enumerate(columns)]
        )
        points += record.inputs.is_category * np.random.default_rng(0).uniform(-0.3, 0.3, points.shape)
        if record.target.classes:
            _draw_classes(axes, record, grid, predicted, points, actual[shown])
        else:
            _draw_values(axes, grid, predicted[..., 0], points)
        axes.set(xlim=grid[0][[0, -1]], ylim=grid[1][[0, -1]])
        axes.grid(False)
        for side, column, values in zip("xy", columns, edges, strict=True):
            show_column(axes, side, column, values[0], values[-1])

    if record.target.classes:
        caption = "Each region has the colour of the class predicted there. The dots are rows of the table."
        return Chart("boundary", "Decision boundary", caption, draw)
    caption = (
        f"The predicted {label(record.target.names[0])}, and some rows. Far from any row, it is a guess."
    )
    return Chart("boundary", "Prediction surface", caption, draw)


def _predict_grid(record: FittedTable) -> tuple[np.ndarray, np.ndarray]:
    """The values along each input, (2, GRID), and the predictions, (second input, first input, outputs)."""
    inputs = record.inputs
    shares = [0 if column.kind == "date" else 0.04 for column in inputs.columns]
    margin = np.where(inputs.is_category, 0.49, np.multiply(shares, inputs.high - inputs.low))
    edges = np.linspace(inputs.low - margin, inputs.high + margin, GRID).T
    matrix = np.stack(np.meshgrid(*edges), axis=-1).reshape(-1, 2)
    predicted = record.predict_matrix(np.where(inputs.is_category, np.abs(np.rint(matrix)), matrix), jobs=1)
    return edges, predicted.reshape(GRID, GRID, -1)


def _draw_classes(
    axes: Axes,
    record: FittedTable,
    grid: list[np.ndarray],
    probabilities: np.ndarray,
    points: np.ndarray,
    actual: np.ndarray,
) -> None:
    classes = class_names(record.target)
    commonest = np.sort(
        np.argsort(-np.bincount(actual, minlength=len(classes)), kind="stable")[:MOST_CLASSES]
    )
    logs = np.log(
        probabilities + 1e-12
    )  # nearly linear across a boundary, so a coarse grid draws it smoothly
    for place, colour in zip(commonest, SERIES, strict=False):
        lead = logs[..., place] - np.delete(logs, place, axis=-1).max(axis=-1)
        if lead.max() > 0:
            axes.contourf(*grid, lead, levels=[0, np.inf], colors=[colour], alpha=0.18)
            axes.contour(*grid, lead, levels=[0], colors=[INK], linewidths=0.6)
        rows = points[actual == place]
        axes.plot(*rows.T, "o", color=colour, markersize=3.8, alpha=0.85, label=legend_name(classes[place]))
    if len(others := points[~np.isin(actual, commonest)]):
        axes.plot(*others.T, "o", color=GREY, markersize=3, alpha=0.6, label="others")


def _draw_values(axes: Axes, grid: list[np.ndarray], predicted: np.ndarray, points: np.ndarray) -> None:
    axes.plot(*points.T, "o", color=INK, markersize=2.5, alpha=0.35)
    if np.ptp(predicted) > 0:
        bands = axes.contourf(*grid, predicted, levels=5, cmap=tint(BLUE, 0.6))
        edges = list(bands.levels)
        for (low, high), colour in zip(pairwise(tick_labels(edges)), bands.get_facecolor(), strict=True):
            axes.plot([], [], "s", markersize=8, color=colour, label=f"{low} to {high}")
