"""The call to Arrow's CSV parser, which leaves every cell as written, and the rows that it sets aside."""

import csv
import io
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.csv import ConvertOptions, InvalidRow, ParseOptions, ReadOptions, read_csv

from downslope.errors import InputError
from downslope.reading.layout.grid import too_many_cells
from downslope.reading.layout.header import Row, is_value
from downslope.reading.schema.labels import NO_VALUE

LINES_JUDGED = 20


@dataclass
class Parser:
    name: str
    separator: str
    rows_above: int
    usual: int  # cells in most rows
    width: int
    last: int  # the column that a row must reach
    done: int = 0  # rows in earlier blocks

    def parse(self, text: str, final: bool) -> tuple[pd.DataFrame, tuple[int, ...], str]:
        """The cells by row number, the rows that end early, and any last row that is still inside quotes."""
        text += "\n" * (text[-1:] not in "\r\n")
        # This comes back as a row of its own, unless a quote is open.
        probe = self.separator * (self.usual - 1) + "\0"
        table, ragged = self._split((text + probe).encode(errors="replace"))
        table, ending = table[:-1], "".join(_row(table, -1))
        if '"' in text and len(table) < max(text.count("\n"), text.count("\r")):
            self._check_quotes(table)
        first, self.done = max(self.done, self.rows_above) + 1, self.done + len(table)
        if (open_lines := len(lines_of(ending)) - 1) and final:
            raise self._stray_quote(self.done + 1)
        ragged = {number: row for number, row in ragged.items() if first <= number <= self.done}
        if long := [number for number, row in ragged.items() if "".join(row[self.width :]).strip()]:
            raise too_many_cells(self.name, long[0], self.width)
        rows = pd.RangeIndex(first, self.done + 1)
        columns = map(pd.arrays.ArrowExtensionArray, table[len(table) - len(rows) :].columns)
        short = [
            at for at in (ragged if self.usual > self.last else rows) if len(ragged.get(at, ())) <= self.last
        ]
        unfinished = "".join(lines_of(text)[-open_lines:]) if open_lines else ""
        return pd.DataFrame(dict(enumerate(columns)), rows, copy=False), tuple(short), unfinished

    def _split(self, data: bytes) -> tuple[pa.Table, dict[int, Row]]:
        """Every row at the full width, and those that had an unusual one, by number."""
        lines: dict[int, str] = {}
        names = [str(place) for place in range(self.width)]

        def set_aside(row: InvalidRow) -> str:
            lines[self.done + (row.number or 0)] = row.text
            return "skip"

        size = max(len(data) // 4, 2**20)
        parsing = {
            "newlines_in_values": b'"' in data,
            "ignore_empty_lines": False,
            "invalid_row_handler": set_aside,
        }
        try:
            for threaded in (True, False):  # only a single thread can number the rows that it sets aside
                lines.clear()
                table = read_csv(
                    pa.py_buffer(data),
                    ReadOptions(use_threads=threaded, block_size=size, column_names=names[: self.usual]),
                    ParseOptions(delimiter=self.separator, **parsing),
                    ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
                )
                if not lines:
                    break
            ragged = {at: next(csv.reader([line], delimiter=self.separator)) for at, line in lines.items()}
        except csv.Error as error:  # a cell of 128 KiB
            raise self._stray_quote(max(lines, key=lambda at: len(lines[at]))) from error
        except pa.ArrowException as error:
            raise InputError(f"Cannot read {self.name}: {error}. Look for a quote left open.") from error
        table = pa.table(table.columns + [pa.repeat("", len(table))] * (self.width - self.usual), names)
        if ragged:
            columns = list(zip_longest(names, *ragged.values(), fillvalue=""))[: self.width]
            odd = np.isin(np.arange(len(table) + len(ragged)) + self.done + 1, list(ragged))
            table = pa.concat_tables([table, pa.table({name: cells for name, *cells in columns})])
            table = table.take(odd.argsort(kind="stable").argsort())
        return table, ragged

    def _check_quotes(self, table: pa.Table) -> None:
        """Two inch marks make one cell of the rows between them. Each of its lines still looks like a row."""
        for place, column in enumerate(table.columns):
            spanning = pc.and_(
                pc.match_substring_regex(column, r"[\r\n]"), pc.match_substring(column, self.separator)
            )
            for row in np.flatnonzero(spanning).tolist():
                lines = self.separator.join(_row(table, row)[: self.usual]).strip("\r\n").splitlines()
                rows = [line.split(self.separator) for line in lines[:LINES_JUDGED]]
                full = [cells[:place] + cells[place + 1 :] for cells in rows if len(cells) == self.usual]
                kinds = [
                    {is_value(cell.strip()) for cell in cells if cell.strip().lower() not in NO_VALUE}
                    for cells in zip(*full, strict=True)
                ]
                alike = {True} in kinds and {True, False} not in kinds
                if len(full) > max(len(rows) / 2, 1) and (alike or len(full) > 3):
                    raise self._stray_quote(self.done + row + 1)

    def _stray_quote(self, row: int) -> InputError:
        return InputError(
            f'Row {row} of {self.name} opens a quote (") that swallows the rows below it. '
            'Close it, or write an inch mark as """" and 5" as "5""".'
        )


def lines_of(text: str) -> list[str]:
    return io.StringIO(text, newline="").readlines()


def _row(table: pa.Table, row: int) -> Row:
    return [column[row].as_py() for column in table.columns]
