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
from downslope.reading.formats.separators import SPACE
from downslope.reading.layout.grid import too_many_cells
from downslope.reading.layout.header import Row
from downslope.reading.options import DecimalMark
from downslope.reading.schema.labels import NO_LABEL
from downslope.reading.schema.numbers import LARGEST_EXACT, decimal_evidence

FEW_LEVELS = 50
REPETITIVE = 0.5  # distinct cells per row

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
        columns = list(zip_longest(*top, fillvalue=""))
        starts = [set(cells) - NO_LABEL for cells in columns] + [set()] * (self.width - len(columns))
        marks = [decimal_evidence(cells, enough=5)[0] for cells in starts]
        shown = set(marks) - {None}
        decimal: DecimalMark = "," if shown == {","} and self.separator != "," else "."
        dtypes = {
            place: _dtype(cells, len(top), decimal, place in labels) for place, cells in enumerate(starts)
        }
        cells = self._read_typed({place: dtype for place, dtype in dtypes.items() if dtype}, decimal)

        numeric = [place for place, dtype in dtypes.items() if dtype == "float64"]
        proven = decimal if any(marks[place] for place in numeric) else None
        settled = shown == {proven} or ("," not in shown and (self.separator != ";" or not self._has_point()))
        again = [place for place in numeric if _in_doubt(cells[place], settled or bool(marks[place]))]
        again += [place for place, dtype in dtypes.items() if not dtype and cells[place].dtype != "str"]
        if again:
            cells[sorted(again)] = self.read_text(only=sorted(again))
        return cells, proven

    def _has_point(self) -> bool:
        return b"." in (self.content if isinstance(self.content, bytes) else self.content.read_bytes())

    def _read_typed(self, dtypes: dict[int, str], decimal: DecimalMark) -> pd.DataFrame:
        # These columns keep their marks, to tell missing values from an empty row or a short one.
        edges = {0, self.width - 1} if self.separator == SPACE else {0}
        blanks = {
            place: {""} if place in edges else NO_LABEL
            for place, dtype in dtypes.items()
            if dtype == "float64"
        }
        try:
            return self._read(dtype=dtypes, decimal=decimal, na_values=blanks)
        except (InputError, UnicodeDecodeError):
            raise
        except ValueError:  # a word further down: the columns that have one stay text
            texts = {place: dtype for place, dtype in dtypes.items() if place not in blanks}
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


def _dtype(distinct: set[str], rows: int, decimal: DecimalMark, is_label: bool) -> str | None:
    """What to ask pandas for. None is for columns of plain strings, which it reads fastest unasked."""
    plain = [bool(_PLAIN[decimal].fullmatch(cell)) for cell in distinct]
    if plain and all(plain) and not is_label:
        return "float64"
    if len(distinct) > FEW_LEVELS and not (any(plain) or any(map(str.isdecimal, distinct))):
        return None
    return "category" if len(distinct) < rows * REPETITIVE else "str"


def _in_doubt(column: pd.Series, mark_is_settled: bool) -> bool:
    """Whether converting may have changed the meaning: 1.234 as a fraction, or a long ID rounded."""
    if column.dtype.kind != "f":
        return False
    values = column.to_numpy()
    return not mark_is_settled or max(np.fmax.reduce(values), -np.fmin.reduce(values)) >= LARGEST_EXACT
