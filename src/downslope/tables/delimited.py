"""Text files. The top of the file decides how to read it, and pandas reads the rest."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest

import charset_normalizer
import pandas as pd

from downslope.errors import InputError
from downslope.tables import limits
from downslope.tables.column import Column
from downslope.tables.grid import Grid, too_many_cells
from downslope.tables.labels import NO_LABEL
from downslope.tables.layout import find_layout
from downslope.tables.names import match_known, numbered_names, unique_names
from downslope.tables.numbers import decimal_evidence
from downslope.tables.options import DecimalMark, ReadOptions
from downslope.tables.separators import NAMES, SPACE, choose_separator, split_rows

HEAD_CHARACTERS = 2**19

_PLAIN = {mark: re.compile(rf"[-+]?(?!0\d\d)\d{{0,15}}(\{mark}\d*)?([eE][-+]?\d+)?") for mark in ".,"}


def read_delimited(data: bytes, source: str, options: ReadOptions, known: Sequence[Column]) -> Grid:
    text, encoding = _decode(data, source, options.encoding)
    head = text[: text.find("\n", HEAD_CHARACTERS) + 1 or None]
    lines = list(io.StringIO(head, newline=""))
    separator = choose_separator(lines, options.separator)
    split = list(split_rows(lines, separator))
    rows = [row for row, _ in split]
    if not any(map(any, rows)):
        raise InputError(f"{source} holds no table: it is empty.")
    limits.check(source, max(map(len, rows)), limits.COLUMNS, "columns")
    layout = find_layout(rows, options, known)
    body = rows[layout.start :]
    header = None if layout.header is None else _with_row_names(rows[layout.header], body)
    width = max(map(len, [header or [""], *body]))
    limits.check_shape(source, text.count("\n") if width * len(text) > limits.CELLS else 0, width)

    skipped = "".join(islice(lines, split[layout.start - 1][1] if layout.start else 0))
    parser = _Parser(text.encode(), len(skipped.encode()), layout.start, width, separator, source)
    notes = [
        f"Read as {encoding} text"
        + (f", separated by {NAMES.get(separator, repr(separator))}." if width > 1 else ".")
    ]
    notes += layout.notes(rows)
    if len(head) == len(text):
        cells = parser.read()
        return Grid(cells, header, tuple(notes), lambda: cells, separator)
    names = numbered_names(width) if header is None else unique_names(header)
    labels = {name for name, column in match_known(names, known).items() if column.kind != "number"}
    cells, proven = _read_quickly(
        parser, body[:-1], {place for place, name in enumerate(names) if name in labels}
    )
    return Grid(cells, header, tuple(notes), parser.read, separator, proven)


def _decode(data: bytes, source: str, encoding: str | None) -> tuple[str, str]:
    try:
        if encoding:
            text = data.decode(encoding)
        elif match := charset_normalizer.from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"]).best():
            text, encoding = str(match), match.encoding
    except (LookupError, UnicodeError) as error:
        raise InputError(f"Cannot read {source} with --encoding {encoding}: {error}.") from error
    if not encoding or "\0" in text:
        raise InputError(
            f"{source} is not a workbook, Parquet, or text in UTF-8, UTF-16 or Windows-1252. "
            "If it is text, name its encoding with --encoding."
        )
    return text.removeprefix("\ufeff"), {"utf_8": "UTF-8", "utf_16": "UTF-16", "cp1252": "Windows-1252"}.get(
        encoding, encoding
    )


def _with_row_names(header: list[str], body: list[list[str]]) -> list[str]:
    """R writes no name above its row names, so its header is one cell short."""
    rows = [row for row in body if any(row)]
    if rows and all(len(row) == len(header) + 1 and row[-1] for row in rows[:-1] or rows):
        return ["", *header] if len({row[0] for row in rows}) == len(rows) else header
    return header


@dataclass(frozen=True)
class _Parser:
    data: bytes  # UTF-8
    offset: int
    rows_above: int
    width: int
    separator: str
    source: str

    def read(
        self, numeric: Sequence[int] = (), decimal: str = ".", only: list[int] | None = None
    ) -> pd.DataFrame:
        """Every cell as text, but for the `numeric` columns if they hold nothing but numbers."""
        stream = io.BytesIO(self.data)
        stream.seek(self.offset)
        try:
            cells = pd.read_csv(
                stream,
                sep=r"\s+" if self.separator == SPACE else self.separator,
                names=range(self.width),
                usecols=only,
                dtype=dict.fromkeys(set(range(self.width)) - set(numeric), object),
                decimal=decimal,
                keep_default_na=False,
                # The first column keeps its marks, to tell a row of missing values from an empty one.
                na_values={position: NO_LABEL if position else {""} for position in numeric},
                skip_blank_lines=False,
                skipinitialspace=True,
                low_memory=False,
            )
        except pd.errors.ParserError as error:
            raise self._explain(str(error)) from error
        return cells.set_axis(pd.RangeIndex(len(cells)) + self.rows_above + 1)

    def _explain(self, problem: str) -> InputError:
        if match := re.search(r"fields in line (\d+)", problem):
            return too_many_cells(self.source, int(match[1]) + self.rows_above, self.width)
        if match := re.search(r"inside string starting at row (\d+)", problem):
            row = int(match[1]) + self.rows_above + 1
            return InputError(
                f'Row {row} of {self.source} opens a quote (") that is never closed. Close or remove it.'
            )
        return InputError(f"Cannot read {self.source}: {problem.strip()}")


def _read_quickly(
    parser: _Parser, top: list[list[str]], labels: set[int]
) -> tuple[pd.DataFrame, DecimalMark | None]:
    """Let pandas convert the columns that start as plain numbers, wherever that cannot change the result."""
    columns = [set(column) - NO_LABEL for column in zip_longest(*top, fillvalue="")]
    evidence = [decimal_evidence(column, enough=5) for column in columns]
    marks = {mark for mark, _ in evidence if mark}
    decimal: DecimalMark = "," if marks == {","} and parser.separator != "," else "."
    numeric = [
        position
        for position, column in enumerate(columns)
        if column and position not in labels and all(map(_PLAIN[decimal].fullmatch, column))
    ]
    cells = parser.read(numeric, decimal)
    proven = decimal if any(evidence[position][0] for position in numeric) else None
    settled = marks == {proven} or (parser.separator == "," and "," not in marks)
    doubtful = [
        position
        for position in numeric
        if cells[position].dtype.kind == "f"
        and (not (settled or evidence[position][0]) or cells[position].abs().max() >= 2**53)
    ]
    if doubtful:
        cells[doubtful] = parser.read(only=doubtful)
    return cells, proven
