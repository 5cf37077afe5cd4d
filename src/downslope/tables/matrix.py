"""New rows as numbers, in a model's column order. This is the hot path of prediction."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from downslope.errors import InputError
from downslope.tables.arrays import Values, as_pandas, column_at, native_values
from downslope.tables.cells import Cells, text_of
from downslope.tables.column import Column
from downslope.tables.conventions import settle
from downslope.tables.kinds import read_known
from downslope.tables.labels import BLANK
from downslope.tables.names import match_name, no_such_column, unique_names
from downslope.tables.numbers import Marks
from downslope.tables.options import ReadOptions
from downslope.tables.table import stray_finding

FEW_ROWS = 32  # up to here, looking up each cell beats finding the distinct ones first

_EPOCH, _SECOND = np.datetime64(0, "us"), np.timedelta64(1, "s")


def to_matrix(data: Any, columns: Sequence[Column]) -> np.ndarray:
    """(rows, columns) floats: dates as seconds since 1970, categories by position, -1 unseen, NaN blank."""
    frame = as_pandas(data)
    matrix = np.empty((len(frame), len(columns)), order="F")
    written = {}
    for place, (column, position) in enumerate(zip(columns, _positions(frame, columns), strict=True)):
        values = column_at(frame, position)
        if column.kind in ("category", "text"):
            matrix[:, place] = _level_codes(values, column)
        elif (native := native_values(column.name, values, column)) is not None:
            matrix[:, place] = _as_floats(native, column)
        else:
            written[place] = Cells.of(values, Marks(column.missing))
    if written:
        guesses = {columns[place].name: (columns[place], cells) for place, cells in written.items()}
        settled, ambiguous = settle(guesses, ReadOptions())
        for question in ambiguous.values():
            raise InputError(
                f"{question.message} Convert the column first, or read the file with read_table."
            )
        for place, cells in written.items():
            typed = read_known(settled[columns[place].name], cells, frame.index)
            if typed.strays:
                raise InputError(str(stray_finding(typed.column, typed.strays)))
            matrix[:, place] = _as_floats(np.asarray(typed.values), typed.column)
    return matrix


def _positions(frame: pd.DataFrame, columns: Sequence[Column]) -> list[int]:
    headers = frame.columns.tolist()
    places = {header: position for position, header in enumerate(headers)}
    if len(places) == len(headers) and all(column.name in places for column in columns):
        return [places[column.name] for column in columns]
    names = unique_names(headers)
    places = {name: position for position, name in enumerate(names)}
    # A name that is one column's exactly cannot stand in for another's.
    spare = sorted(places.keys() - {column.name for column in columns})
    positions = []
    for column in columns:
        name = column.name if column.name in places else match_name(spare, column.name)
        if name is None:
            raise no_such_column(names, column.name)
        positions.append(places[name])
    return positions


def _as_floats(values: np.ndarray, column: Column) -> np.ndarray:
    if column.kind == "date":
        return (values - _EPOCH) / _SECOND
    return Marks(column.missing).blank(values) if column.missing else values


def _level_codes(values: Values, column: Column) -> np.ndarray | list[float]:
    if len(values) <= FEW_ROWS and not column.missing:
        cells = [values[0]] if len(values) == 1 else values.tolist()
        return [_level_code(text_of(cell), column) for cell in cells]
    distinct = Cells.of(values, Marks(column.missing))
    return np.array([_level_code(text, column) for text in distinct.texts])[distinct.codes]


def _level_code(text: str, column: Column) -> float:
    code = column.level_index.code(text)
    return np.nan if code == BLANK else code
