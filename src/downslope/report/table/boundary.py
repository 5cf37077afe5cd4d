"""The whole model in one picture, which is possible when it has two inputs."""

from dataclasses import replace
from types import ModuleType

import numpy as np
from matplotlib.axes import Axes

from downslope.report.page import Chart
from downslope.report.table.columns import plotted, show_column
from downslope.tabular.fitted.record import FittedTable

GRID = 64


def boundary_chart(record: FittedTable, view: ModuleType) -> Chart | None:
    inputs, dots = record.inputs, record.explanation.dots
    if dots is None or inputs.codes or inputs.stamps or not (inputs.low < inputs.high).all():
        return None

    def draw(axes: Axes) -> None:
        shares = [0 if column.kind == "date" else 0.04 for column in inputs.columns]
        margin = np.where(inputs.is_category, 0.49, np.multiply(shares, inputs.high - inputs.low))
        edges = np.linspace(inputs.low - margin, inputs.high + margin, GRID).T
        matrix = np.stack(np.meshgrid(*edges), axis=-1).reshape(-1, 2)
        predicted = record.predict_matrix(np.where(inputs.is_category, np.rint(matrix), matrix), jobs=1)
        grid, cells = list(map(plotted, inputs.columns, edges)), dots.cells.copy()
        cells[:, :2] = np.transpose(list(map(plotted, inputs.columns, cells.T)))
        cells[:, :2] += inputs.is_category * np.random.default_rng(0).uniform(-0.3, 0.3, (len(cells), 2))
        view.draw_map(
            axes, record.objective, grid, predicted.reshape(GRID, GRID, -1), replace(dots, cells=cells)
        )
        axes.set(xlim=grid[0][[0, -1]], ylim=grid[1][[0, -1]])
        axes.grid(False)
        for side, column, values in zip("xy", inputs.columns, edges, strict=True):
            show_column(axes, side, column, values[0], values[-1])

    return Chart("boundary", view.MAP_TITLE, view.map_caption(record.objective), draw)
