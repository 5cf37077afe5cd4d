"""The complete rows of x and y, as numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from downslope.errors import InputError
from downslope.findings import Finding
from downslope.lines.axes import Axis, as_frame, to_numbers
from downslope.reading import Column, Table, to_matrix, type_frame
from downslope.reading.schema.cells import some_of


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
    return _points(table, columns, table, target)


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
    table.require_clean(column.name)
    two_labels = column.kind == "category" and len(column.levels) <= 2
    if column.kind == "number" or (is_input and (column.kind == "date" or two_labels)):
        return
    for finding in table.findings:
        if finding.kind == "mixed_column" and column.name in finding.columns:
            raise InputError(str(finding))
    cells = tuple(repr(str(cell)) for cell in table.frame[column.name].dropna().unique()[:3])
    raise InputError(
        f"Column {column.name!r} holds {'dates' if column.kind == 'date' else 'text'} ({some_of(cells)}), "
        f"but {'x must hold numbers, dates or just two labels' if is_input else 'y must hold numbers'}. "
        "Choose another column, or train a network, which can use labels."
    )
