"""The complete rows of x and y, as numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from downslope.errors import InputError
from downslope.findings import Finding
from downslope.forecasts.groups import group_codes, separating_columns
from downslope.forecasts.readings import require_kind
from downslope.lines.axes import Axis, as_frame, to_numbers
from downslope.reading import Column, Table, to_matrix, type_frame


@dataclass(frozen=True)
class Points:
    x: np.ndarray  # (rows, inputs)
    y: np.ndarray
    axes: tuple[Axis, ...]
    target: Column
    source: str
    notes: tuple[str, ...]
    findings: tuple[Finding, ...]


def points_of_table(table: Table, x: Sequence[str], y: str) -> Points:
    columns, target = [table.column(name) for name in x], table.column(y)
    names = [column.name for column in (*columns, target)]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"Column {name!r} is named twice. Name each x once, and another column as y.")
    points = _points(table, columns, table, target)
    if len(columns) > 1 or columns[0].kind == "category":
        return points
    return replace(points, findings=(*points.findings, *_pooled(table, columns[0], target)))


def points_of_arrays(x: Any, y: Any) -> Points:
    inputs, outputs = type_frame(as_frame(x, "x")), type_frame(as_frame(y, "y"))
    if len(outputs.columns) != 1:
        raise InputError(f"y must be one column, but it has {len(outputs.columns)}.")
    if len(inputs.frame) != len(outputs.frame):
        raise InputError(f"x has {len(inputs.frame):,} rows but y has {len(outputs.frame):,}.")
    return _points(inputs, inputs.columns, outputs, outputs.columns[0])


def _points(inputs: Table, columns: Sequence[Column], outputs: Table, target: Column) -> Points:
    if not columns:
        raise InputError("A line needs at least one x column.")
    for column in columns:
        _require_numbers(inputs, column, is_input=True)
    _require_numbers(outputs, target, is_input=False)
    x, y = to_matrix(inputs.frame, columns), to_matrix(outputs.frame, [target])[:, 0]

    notes = tuple(map(str, inputs.notes))
    complete = ~(np.isnan(x).any(axis=1) | np.isnan(y))
    if not complete.all():
        x, y = x[complete], y[complete]
        notes += (f"Left out {np.sum(~complete):,} of {len(complete):,} rows, which have a blank x or y.",)
    if len(y) < 2:
        raise InputError(
            f"A line needs at least 2 points, but there {'is 1' if len(y) else 'are none'} with both x and y."
        )
    axes = tuple(Axis.over(column, cells) for column, cells in zip(columns, x.T, strict=True))
    used = {column.name for column in (*columns, target)}
    findings = tuple(finding for finding in inputs.findings if used.intersection(finding.columns))
    return Points(to_numbers(x, axes), y, axes, target, inputs.source, notes, findings)


def _require_numbers(table: Table, column: Column, is_input: bool) -> None:
    two_labels = column.kind == "category" and len(column.levels) <= 2
    fits = column.kind == "number" or (is_input and (column.kind == "date" or two_labels))
    wanted = "x must hold numbers, dates or just two labels" if is_input else "y must hold numbers"
    require_kind(
        table, column, fits, f"{wanted}. Choose another column, or train a network, which can use labels."
    )


def _pooled(table: Table, x: Column, y: Column) -> list[Finding]:
    """Replicates share an x too, so unless x is a date the groups must also differ."""
    cells = to_matrix(table.frame, [x, y])
    known = ~np.isnan(cells).any(axis=1)
    (places, values), rows = cells[known].T, table.frame[known]
    if not (names := separating_columns(rows, places, np.zeros(len(rows), int), [x.name, y.name])):
        return []
    apart = values - pd.Series(values).groupby(places).transform("mean")
    explained = apart.groupby(group_codes(rows, names)).transform("mean")
    if x.kind != "date" and explained.var() <= apart.var() / 2:
        return []
    message = f"The rows are several series, told apart by {' and '.join(map(repr, names))}."
    return [Finding("several_series", message, "Fit each on its own.", columns=tuple(names))]
