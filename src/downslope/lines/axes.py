"""Between a table's cells and a line's numbers. A date counts days from the earliest one fitted."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from downslope.errors import InputError
from downslope.reading import Column, to_matrix
from downslope.reading.schema.arrays import as_pandas

DAY = 86_400.0
CALENDAR = (-62_135_596_800.0, 253_402_214_400.0)  # years 1 to 9999, in seconds from 1970
HORIZON_SPANS = 1e12


@dataclass(frozen=True)
class Axis:
    """One input of a line."""

    column: Column
    low: float  # the range fitted
    high: float
    origin: float = 0.0  # of a date: the seconds from 1970 to day 0

    @classmethod
    def over(cls, column: Column, cells: np.ndarray) -> "Axis":
        low, high = float(cells.min()), float(cells.max())
        return cls(column, 0.0, (high - low) / DAY, low) if column.kind == "date" else cls(column, low, high)

    @property
    def dated(self) -> bool:
        return self.column.kind == "date"

    @property
    def term(self) -> str:
        """What its coefficient multiplies."""
        name = self.column.name
        if self.column.kind == "category":
            return f"[{name} is {self.column.levels[-1]}]"
        return f"(days from {self.show(0)})" if self.dated else name

    @property
    def horizon(self) -> tuple[float, float]:
        """How far a forecast may look."""
        if self.dated:
            return (CALENDAR[0] - self.origin) / DAY, (CALENDAR[1] - self.origin) / DAY
        reach = HORIZON_SPANS * (self.high - self.low)
        return self.low - reach, self.high + reach

    def numbers(self, cells: np.ndarray) -> np.ndarray:
        """From a column of `to_matrix`."""
        if self.column.kind == "category" and (cells < 0).any():
            raise InputError(
                f"Column {self.column.name!r} must hold {' or '.join(map(repr, self.column.levels))}, "
                f"but {np.sum(cells < 0):,} of its cells hold something else."
            )
        return (cells - self.origin) / DAY if self.dated else cells

    def values(self, x: Any) -> Any:
        """Back to the column's own kind: datetime64 for dates."""
        if not self.dated:
            return x
        return np.round((self.origin + np.asarray(x) * DAY) * 1e3).astype("datetime64[ms]")

    def value(self, x: float) -> Any:
        return pd.Timestamp(self.values(x)) if self.dated else x

    def show(self, x: float) -> str:
        """To about a thousandth of the range fitted, or to the day for dates that span weeks."""
        span = self.high - self.low
        if self.dated:
            unit: Any = "D" if span >= 14 else "m" if span >= 0.1 else "s"
            return str(np.datetime_as_string(self.values(x), unit)).replace("T", " ")
        if self.column.kind == "category" and x in (0, 1):
            return self.column.levels[int(x)]
        return f"{round(x, 3 - math.floor(math.log10(span or 1))) + 0:.15g}"

    def place(self, x: float) -> str:
        """As in "week 25.16"."""
        return self.show(x) if self.dated else f"{self.column.name} {self.show(x)}"


def read_inputs(data: Any, axes: Sequence[Axis]) -> np.ndarray:
    """(rows, inputs) from a dataframe by name, or from values or rows by position."""
    frame, names = as_frame(data, width=len(axes)), [axis.column.name for axis in axes]
    if not hasattr(data, "columns"):
        if frame.shape[1] != len(axes):
            raise InputError(
                f"Each row needs one value for each of {', '.join(names)}; got {frame.shape[1]} values."
            )
        frame = frame.set_axis(names, axis=1)
    return to_numbers(to_matrix(frame, [axis.column for axis in axes]), axes)


def to_numbers(matrix: np.ndarray, axes: Sequence[Axis]) -> np.ndarray:
    """Convert a matrix from `to_matrix`, in place."""
    for place, axis in enumerate(axes):
        if axis.column.kind != "number":
            matrix[:, place] = axis.numbers(matrix[:, place])
    return matrix


def as_frame(data: Any, name: str = "x", width: int = 1) -> pd.DataFrame:
    """A flat list is one column, or one row where several columns are expected."""
    if hasattr(data, "columns"):
        return as_pandas(data)
    if isinstance(data, list | tuple) and len(data) and np.ndim(data[0]) == 1:
        return as_pandas(data).infer_objects()
    if np.ndim(data) > 1:
        return as_pandas(data)
    values = pd.Series(data if np.ndim(data) else [np.asarray(data)[()]]).reset_index(drop=True)
    if width > 1:
        return pd.DataFrame([values.tolist()])
    label = getattr(data, "name", None)
    return values.to_frame(label if label and isinstance(label, str) else name)
