"""The input columns of a model, the numbers that they become, and warnings about new rows."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from downslope.errors import InputError, RowsWarning
from downslope.reading import Column, to_matrix

DAY = 86_400
DAYS_IN_YEAR = 365.2425
LARGEST = 1e100  # beyond this, sums of squares overflow
FAR = 0.5  # a value is far outside when it passes the training range by this share of that range


@dataclass(frozen=True)
class Cross:
    """Two large categories as one, whose levels are the combinations that recur."""

    first: int
    second: int
    keys: np.ndarray  # sorted

    @classmethod
    def of(cls, matrix: np.ndarray, first: int, second: int) -> "Cross":
        keys, counts = np.unique(_keys(matrix, first, second), return_counts=True)
        return cls(first, second, keys[(counts > 1) & (keys >= 0)])

    def codes(self, matrix: np.ndarray) -> np.ndarray:
        keys = _keys(matrix, self.first, self.second)
        places = np.minimum(self.keys.searchsorted(keys), len(self.keys) - 1)
        return np.where(self.keys[places] == keys, places, -1)


def _keys(matrix: np.ndarray, first: int, second: int) -> np.ndarray:
    known = (matrix[:, first] >= 0) & (matrix[:, second] >= 0)
    return np.where(known, matrix[:, first] * 2**24 + matrix[:, second], -1).astype(np.int64)


@dataclass(frozen=True)
class Inputs:
    """A *matrix* has one column for each of `columns`. *Raw* appends its dates' parts, and the crosses."""

    columns: tuple[Column, ...]
    low: np.ndarray  # the training range of each column
    high: np.ndarray
    had_blanks: np.ndarray
    crosses: tuple[Cross, ...] = ()

    @classmethod
    def of(cls, columns: tuple[Column, ...], matrix: np.ndarray) -> "Inputs":
        return cls(columns, np.fmin.reduce(matrix), np.fmax.reduce(matrix), np.isnan(matrix).any(axis=0))

    @cached_property
    def is_category(self) -> np.ndarray:
        return np.array([column.kind == "category" for column in self.columns], bool)

    @cached_property
    def dates(self) -> list[int]:
        return [place for place, column in enumerate(self.columns) if column.kind == "date"]

    @property
    def raw_levels(self) -> np.ndarray:
        """For each raw column, its number of levels, or 0 if it is a number."""
        levels = [len(column.levels) if column.kind == "category" else 0 for column in self.columns]
        return np.array(levels + [0, 7, 0] * len(self.dates) + [len(each.keys) for each in self.crosses], int)

    def raw(self, matrix: np.ndarray) -> np.ndarray:
        """A date keeps its place as the trend, and adds the time of year, the weekday and the time of day."""
        parts = []
        for place in self.dates:
            days = np.floor(matrix[:, place] / DAY)
            parts += [days % DAYS_IN_YEAR, days % 7, matrix[:, place] % DAY]
        parts += [cross.codes(matrix) for cross in self.crosses]
        return np.column_stack([matrix, *parts]) if parts else matrix

    def read(self, frame: Any) -> np.ndarray:
        """New rows as a matrix, with a warning for whatever training did not prepare the model for."""
        matrix = to_matrix(frame, self.columns)
        margin = FAR * (self.high - self.low)
        outside = (matrix < self.low - margin) | (matrix > self.high + margin)
        surprises = {
            "a category that training never saw, or saw only once": (matrix == -1) & self.is_category,
            "a blank, where training had none": np.isnan(matrix) & ~self.had_blanks,
            "a value far outside the training range": outside & ~self.is_category & (margin > 0),
        }
        for what, cells in surprises.items():
            for place in np.flatnonzero(cells.any(axis=0)):
                count = int(cells[:, place].sum())
                doubt = f"{what}. Predictions there are less sure."
                warnings.warn(RowsWarning(self.columns[place].name, doubt, count), stacklevel=4)
        return matrix


def check_size(columns: Sequence[Column], sizes: np.ndarray) -> None:
    for column, size in zip(columns, sizes, strict=True):
        if size > LARGEST:
            raise InputError(
                f"Column {column.name!r} reaches {size:.3g}; the limit is {LARGEST:g}. Rescale it."
            )


def checked_weights(weights: np.ndarray, what: str) -> np.ndarray:
    bad = ~np.isfinite(weights) | (weights < 0)
    if bad.any():
        raise InputError(
            f"{what} must hold numbers from 0 up, but entry {np.argmax(bad) + 1} is {weights[bad][0]}."
        )
    if not weights.any():
        raise InputError(f"{what} is zero everywhere; at least one weight must be above zero.")
    return weights
