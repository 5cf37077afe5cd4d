"""The call to pandas' CSV parser, and how much of the typing can safely be left to it."""

import io
import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from downslope.errors import InputError
from downslope.tables.grid import too_many_cells
from downslope.tables.labels import NO_LABEL
from downslope.tables.layout import Row
from downslope.tables.numbers import LARGEST_EXACT, decimal_evidence
from downslope.tables.options import DecimalMark
from downslope.tables.separators import SPACE

_PLAIN = {mark: re.compile(rf"[-+]?(?!0\d\d)\d{{0,15}}(\{mark}\d*)?([eE][-+]?\d+)?") for mark in ".,"}


@dataclass(frozen=True)
class Parser:
    content: Path | bytes  # UTF-8
    name: str
    separator: str
    rows_above: int
    width: int

    def read_text(self, only: list[int] | None = None) -> pd.DataFrame:
        return self._read(dtype=object, usecols=only, na_filter=False)

    def read_large(self, top: list[Row], labels: Collection[int]) -> tuple[pd.DataFrame, DecimalMark | None]:
        """Have pandas convert the columns that start as plain numbers, and say which decimal mark they prove.

        `top` is the first rows, and `labels` the columns that must stay text whatever they hold.
        """
        starts = [set(cells[1:]) - NO_LABEL for cells in zip_longest(range(self.width), *top, fillvalue="")]
        marks = [decimal_evidence(cells, enough=5)[0] for cells in starts]
        shown = set(marks) - {None}
        decimal: DecimalMark = "," if shown == {","} and self.separator != "," else "."
        numeric = [
            place
            for place, cells in enumerate(starts)
            if cells and place not in labels and all(map(_PLAIN[decimal].fullmatch, cells))
        ]
        repetitive = [place for place, cells in enumerate(starts) if 0 < len(cells) < len(top) * 0.7]
        cells = self._read_numbers(numeric, repetitive, decimal)

        proven = decimal if any(marks[place] for place in numeric) else None
        settled = shown == {proven} or (self.separator == "," and "," not in shown)
        again = [place for place in numeric if _in_doubt(cells[place], settled or bool(marks[place]))]
        if again:
            cells[again] = self.read_text(only=again)
        return cells, proven

    def _read_numbers(self, numeric: list[int], repetitive: list[int], decimal: DecimalMark) -> pd.DataFrame:
        texts = dict.fromkeys(range(self.width), "str") | dict.fromkeys(repetitive, "category")
        # The first column keeps its marks, to tell a row of missing values from an empty one.
        blanks = {place: NO_LABEL if place else {""} for place in numeric}
        try:
            return self._read(
                dtype=texts | dict.fromkeys(numeric, "float64"), decimal=decimal, na_values=blanks
            )
        except (InputError, UnicodeDecodeError):
            raise
        except ValueError:  # a word further down: the columns that have one stay text
            texts = {place: texts[place] for place in texts.keys() - set(numeric)}
            return self._read(dtype=texts, decimal=decimal, na_values=blanks, low_memory=False)

    def _read(self, **settings: Any) -> pd.DataFrame:
        """The cells, indexed by the row numbers that a spreadsheet would show."""
        try:
            cells = pd.read_csv(
                io.BytesIO(self.content) if isinstance(self.content, bytes) else self.content,
                sep=r"\s+" if self.separator == SPACE else self.separator,
                skiprows=self.rows_above,
                header=None,
                names=range(self.width),
                compression=None,
                keep_default_na=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                **settings,
            )
        except pd.errors.ParserError as error:
            raise self._explain(str(error)) from error
        return cells.set_axis(pd.RangeIndex(len(cells)) + self.rows_above + 1)

    def _explain(self, problem: str) -> InputError:
        if match := re.search(r"fields in line (\d+)", problem):
            return too_many_cells(self.name, int(match[1]), self.width)
        if match := re.search(r"inside string starting at row (\d+)", problem):
            return InputError(
                f"Row {int(match[1]) + 1} of {self.name} opens a quote and never closes it. Correct it."
            )
        return InputError(f"Cannot read {self.name}: {problem.strip()}")


def _in_doubt(column: pd.Series, mark_is_settled: bool) -> bool:
    """Whether converting may have changed the meaning: 1.234 as a fraction, or a long ID rounded."""
    if column.dtype.kind != "f":
        return False
    values = column.to_numpy()
    return not mark_is_settled or max(np.fmax.reduce(values), -np.fmin.reduce(values)) >= LARGEST_EXACT
