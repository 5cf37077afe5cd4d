"""A source's cells before typing, and clearing away the rows and columns that hold no data."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from downslope.errors import InputError
from downslope.findings import Finding, Note
from downslope.reading.layout.header import COMMENT, Row, is_value
from downslope.reading.schema.arrays import Values, columns_of
from downslope.reading.schema.cells import quoted, some_of, stripped, text_of
from downslope.reading.schema.labels import NO_VALUE, fold

FOOTER_ROWS = 30

_SET_APART = re.compile(
    r"[*(`©]|--|==|[\w ]+:( |$)|(generated|exported|printed)\b|end( of (report|file|data|table))?$", re.I
)
_ROW_COUNT = re.compile(r"\(?[\d,.]+ (rows?|records?)\b.*", re.IGNORECASE)


@dataclass(frozen=True)
class Grid:
    cells: pd.DataFrame  # columns by position; the index holds the source's row numbers
    header: Row | None
    notes: tuple[Note, ...] = ()
    separator: str | None = None
    short: tuple[int, ...] = ()  # the numbers of rows that end early
    unsaved: tuple[tuple[int, int], ...] = ()  # the row and column of formulas with no stored value
    cluttered: bool = True  # whether the format is one that people lay out


def clear_clutter(grid: Grid, labels: Collection[str], final: bool) -> tuple[pd.DataFrame, list[Note]]:
    """Without empty rows, repeated headers and remarks. `labels` are a model's levels, which are data."""
    cells, columns = grid.cells, columns_of(grid.cells)
    sparse = _rows_with_at_most_one_cell(columns)
    empty = {row for row, text in sparse.items() if not text}
    repeats = _repeated_headers(columns, grid.header or [])
    remarks = _remarks(grid, sparse, repeats, labels, final) if len(columns) > 1 else set()
    left_out = [f"{len(empty):,} empty row{'s' * (len(empty) > 1)}"] if empty else []
    left_out += [f"a repeat of the header in row {cells.index[row]}" for row in sorted(repeats)[:5]]
    notes = [Note(f"Left out {what}.", drops_rows=True) for what in left_out]
    notes += left_out_notes(cells, sorted(remarks), "is not data")
    clutter = cells.index[sorted(empty | repeats | remarks)]
    return cells.drop(index=clutter) if len(clutter) else cells, notes


def left_out_notes(cells: pd.DataFrame, rows: list[int], why: str) -> Iterator[Note]:
    for row in rows[:10]:
        text = quoted(" ".join(filter(None, map(text_of, cells.iloc[row]))))
        yield Note(f"Left out row {cells.index[row]}, which {why}: {text}.", True, text)
    if rows[10:]:
        yield Note(f"Left out {len(rows) - 10:,} more such rows.", True)


def has_text(values: Values) -> np.ndarray:
    return np.asarray(pc.binary_length(stripped(values))) > 0


def _rows_with_at_most_one_cell(columns: list[Values]) -> dict[int, str]:
    """Each such row's only text, by position."""
    rows = np.arange(len(columns[0]))
    filled = np.zeros(len(rows), dtype=np.int8)
    for values in columns:
        filled += has_text(values if len(rows) == len(values) else values[rows])
        rows, filled = rows[filled < 2], filled[filled < 2]
        if not len(rows):
            return {}
    texts = zip(*(stripped(values[rows]).to_pylist() for values in columns), strict=True)
    return dict(zip(rows.tolist(), map("".join, texts), strict=True))


def _repeated_headers(columns: list[Values], header: Row) -> set[int]:
    named = [(values, name) for values, name in zip(columns, header, strict=False) if name]
    if len(named) < 2 or all(is_value(name) for _, name in named):
        return set()
    values, name = named[1]  # not the first, where joined files leave a byte-order mark
    rows = np.flatnonzero(pc.equal(pc.ascii_lower(stripped(values)), pc.ascii_lower(name)))
    for values, name in named if len(rows) else ():
        rows = rows[[fold(text_of(cell).lstrip("\ufeff")) == fold(name) for cell in values[rows].tolist()]]
    return set(rows.tolist())


def _remarks(
    grid: Grid, sparse: dict[int, str], repeats: set[int], labels: Collection[str], final: bool
) -> set[int]:
    """Titles of later sections, comments and footers: text that fits neither its column nor a row's shape."""
    cells = grid.cells

    def texts(rows: slice) -> list[Row]:
        return [[text_of(cell) for cell in row] for row in cells.iloc[rows, :20].to_numpy().tolist()]

    top = texts(slice(50))
    first = next((place for place, column in enumerate(zip(*top, strict=True)) if any(column)), 0)
    usual = [row[first] for at, row in enumerate(top[:-1] or top) if at not in sparse]
    usual = [text for text in usual if text.lower() not in NO_VALUE]
    lone = {row: text for row, text in sparse.items() if text.lower() not in NO_VALUE}
    if not usual or len(lone) > max(FOOTER_ROWS, len(cells) / 4):
        return set()
    among_values = sum(map(is_value, usual)) > len(usual) / 2
    footer = len(cells)
    for row in reversed(texts(slice(-FOOTER_ROWS, None)) if final else []):
        if footer - 1 not in sparse:  # a separator may have cut a footer in pieces
            apart = sparse.get(footer - 2) == "" or cells.index[footer - 1] in grid.short
            unlike = _SET_APART.match(row[first]) and not any(map(_SET_APART.match, usual))
            if not (unlike and (apart or (among_values and not any(map(is_value, row))))):
                break
            lone[footer - 1] = row[first]
        footer -= 1

    def is_remark(row: int, text: str) -> bool:
        if row >= footer and _ROW_COUNT.fullmatch(text):
            return True
        if is_value(text) or text_of(cells.iat[row, first]) != text or fold(text) in labels:
            return False
        heads_a_section = row + 1 in repeats or (row + 2 in repeats and sparse.get(row + 1) == "")
        wordy = len(text.split()) > 1 + max(len(cell.split()) for cell in usual)
        closes = row >= footer and (wordy or _SET_APART.match(text))
        repeated = row in sparse and text in usual
        return not repeated and bool(among_values or heads_a_section or closes or COMMENT.match(text))

    return {row for row, text in lone.items() if is_remark(row, text)}


def without_spare_columns(cells: pd.DataFrame, header: Row | None, source: str, whole: bool) -> pd.DataFrame:
    """Drop columns with neither name nor cells. Of a file in batches, only those beyond the header can go."""
    names, keep = header or [], []
    for place, values in enumerate(columns_of(cells)):
        if (names[place] or not whole) if place < len(names) else not (header or whole):
            keep.append(place)
        elif has_text(values[:100]).any() or has_text(values).any():
            if header and place >= len(names):
                raise too_many_cells(source, cells.index[has_text(values).argmax()], len(names))
            keep.append(place)
    keep = keep if header else list(range(max(keep, default=0) + 1))
    return cells if len(keep) == cells.shape[1] else cells.iloc[:, keep]


def file_findings(grid: Grid, kept: pd.Index, names: dict[int, str], source: str) -> Iterator[Finding]:
    if numbers := tuple(str(number) for number in grid.short if number in kept):
        message = f"{source} has too few cells in row {some_of(numbers)}."
        if grid.separator == " ":
            raise InputError(f"{message} With spaces between cells, a missing one needs a mark such as NA.")
        advice = "Check for a lost cell or a file cut short."
        yield Finding("short_rows", f"{message} The last columns were left blank there.", advice)
    for name in dict.fromkeys(names[place] for row, place in grid.unsaved if row in kept and place in names):
        message = f"The formulas in column {name!r} have no stored values, so their cells are blank."
        yield Finding(
            "unsaved_formulas", message, "Open the workbook in a spreadsheet and save it.", columns=(name,)
        )


def too_many_cells(source: str, row: int | str, expected: int) -> InputError:
    return InputError(
        f"Row {row} of {source} has more than the {expected} cells that the table starts with. "
        "Put quotes around any cell that holds the separator, or name the right one with --separator."
    )
