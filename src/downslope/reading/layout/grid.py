"""A source's cells before typing, and clearing away the rows and columns that are not data."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from downslope.errors import InputError
from downslope.findings import Finding, Note
from downslope.reading.formats.separators import SPACE
from downslope.reading.layout.header import is_value
from downslope.reading.options import DecimalMark
from downslope.reading.schema.arrays import Values, columns_of
from downslope.reading.schema.cells import quoted, some_of, text_of
from downslope.reading.schema.labels import NO_VALUE, fold

FOOTER_ROWS = 30

_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum:?|summe|gesamt|average:?|mean:?", re.IGNORECASE)
_CREDIT = re.compile(
    r"((sources?|notes?|quelle):|(generated|exported|printed)\b|end( of|$)|©|#( |$)).*", re.I
)
_SET_APART = re.compile(r"[*(`]|--|==|[\w ]+: ")
_ROW_COUNT = re.compile(r"\(?[\d,.]+ (rows?|records?)\b.*", re.IGNORECASE)


@dataclass(frozen=True)
class Grid:
    cells: pd.DataFrame  # columns by position; the index holds the source's row numbers
    header: list[str] | None
    notes: tuple[Note, ...]
    reread: Callable[[], pd.DataFrame]  # the same cells, none of them parsed
    separator: str | None = None
    proven: DecimalMark | None = None  # the decimal mark of the columns that are already numbers
    short: tuple[int, ...] = ()  # the numbers of rows that end early


def clear_clutter(grid: Grid, source: str) -> tuple[pd.DataFrame, list[Note]]:
    """The data alone, and a note on each kind of row that was left out."""
    cells, header = grid.cells, grid.header
    columns = columns_of(cells)
    sparse = _rows_with_at_most_one_cell(columns)
    empty = {row for row, text in sparse.items() if not text}
    repeats = _repeated_headers(columns, header)
    remarks = _remarks(cells, sparse, repeats) if cells.shape[1] > 1 else set()
    remarks |= _footer(cells, empty | remarks)

    left_out = [f"{len(empty):,} empty row{'s' * (len(empty) > 1)}"] if empty else []
    left_out += [f"a repeat of the header in row {cells.index[row]}" for row in sorted(repeats)[:5]]
    notes = [Note(f"Left out {what}.", drops_rows=True) for what in left_out]
    for row in sorted(remarks)[:10]:
        text = quoted(" ".join(filter(None, map(text_of, cells.iloc[row]))))
        notes.append(Note(f"Left out row {cells.index[row]}, which is not data: {text}.", True, text))
    if clutter := empty | repeats | remarks:
        cells = cells.drop(index=cells.index[sorted(clutter)])
    if cells.empty:
        raise InputError(f"{source} has no rows of data. If its only row is data, use --header no.")
    return _without_spare_columns(cells, header, source), notes


def short_rows(grid: Grid, kept: pd.Index, source: str) -> Iterator[Finding]:
    if not (numbers := tuple(str(number) for number in grid.short if number in kept)):
        return
    message = f"{source} has too few cells in row {some_of(numbers)}."
    if grid.separator == SPACE:
        raise InputError(f"{message} With spaces between cells, a missing one needs a mark such as NA.")
    yield Finding(
        "short_rows",
        f"{message} The last columns were left blank there.",
        "Check for a lost cell or a file cut short.",
    )


def has_text(values: Values) -> np.ndarray:
    if values.dtype.kind in "iuf":
        return ~np.isnan(values)
    if isinstance(values, pd.Categorical):
        return np.append(has_text(values.categories.array), False)[values.codes]
    if isinstance(values.dtype, pd.StringDtype):
        return (pd.Series(values).str.strip().str.len() > 0).to_numpy()
    return np.array([bool(text_of(value)) for value in values.tolist()], dtype=bool)


def _rows_with_at_most_one_cell(columns: list[Values]) -> dict[int, str]:
    """Each such row's only text, by position. Numeric columns go first, as they rule rows out cheaply."""
    rows = np.arange(len(columns[0]))
    filled = np.zeros(len(rows), dtype=np.int8)
    for values in sorted(columns, key=lambda values: values.dtype.kind not in "iuf"):
        filled += has_text(values if len(rows) == len(values) else values[rows])
        if not (open_rows := filled < 2).all():
            rows, filled = rows[open_rows], filled[open_rows]
    texts = dict.fromkeys(rows.tolist(), "")
    for values in columns:
        for row in rows[has_text(values[rows])].tolist():
            texts[row] = text_of(values[row])
    return texts


def _repeated_headers(columns: list[Values], header: list[str] | None) -> set[int]:
    named = [(values, fold(name)) for values, name in zip(columns, header or [], strict=False) if name]
    if len(named) < 2 or any(values.dtype.kind in "iuf" for values, _ in named):
        return set()
    rows = np.arange(len(columns[0]))
    for values, name in named:
        rows = rows[[fold(text_of(value).lstrip("\ufeff")) == name for value in values[rows].tolist()]]
    return set(rows.tolist()) if not all(is_value(name) for _, name in named) else set()


def _remarks(cells: pd.DataFrame, sparse: dict[int, str], repeats: set[int]) -> set[int]:
    """Lone texts in the first column that are titles of later sections, comments or footers."""
    top = [[text_of(cell) for cell in row] for row in cells.iloc[:50, :20].to_numpy().tolist()]
    first = next((place for place, column in enumerate(zip(*top, strict=True)) if any(column)), 0)
    usual = [
        row[first] for at, row in enumerate(top) if at not in sparse and row[first].lower() not in NO_VALUE
    ]
    lone = {row: text for row, text in sparse.items() if text.lower() not in NO_VALUE}
    if not usual or len(lone) > max(FOOTER_ROWS, len(cells) / 4):
        return set()
    among_values = sum(map(is_value, usual)) > len(usual) / 2
    footer = len(cells)
    while footer - 1 in sparse:
        footer -= 1

    def is_remark(row: int, text: str) -> bool:
        if row >= footer and _ROW_COUNT.fullmatch(text):
            return True
        if is_value(text) or text_of(cells.iat[row, first]) != text or text in usual:
            return False
        heads_a_section = row + 1 in repeats or (row + 2 in repeats and sparse.get(row + 1) == "")
        wordy = len(text.split()) > 1 + max(len(cell.split()) for cell in usual)
        closes = row >= footer and (wordy or _CREDIT.fullmatch(text) or _SET_APART.match(text))
        return bool(among_values or heads_a_section or closes or text.startswith("# "))

    return {row for row, text in lone.items() if is_remark(row, text)}


def _footer(cells: pd.DataFrame, gone: set[int]) -> set[int]:
    """Last rows of several cells that are labelled as a total or a credit, where no earlier row is."""
    footer = set()
    for row in range(len(cells) - 1, 1, -1):
        if row in gone:
            continue
        texts = [text_of(cell) for cell in cells.iloc[row]]
        place, label = next((place, text) for place, text in enumerate(texts) if text)
        if _TOTAL.fullmatch(label) and any(text[:1] == "=" or is_value(text) for text in texts):
            pattern = _TOTAL
        elif place == 0 and _CREDIT.fullmatch(label) and len(texts) > 1:
            pattern = _CREDIT
        else:
            break
        earlier = cells.iloc[: max(2, row - 5), place].unique()
        if any(pattern.fullmatch(text_of(cell)) for cell in earlier):
            break
        footer.add(row)
    return footer


def _without_spare_columns(cells: pd.DataFrame, header: list[str] | None, source: str) -> pd.DataFrame:
    """Drop columns with neither name nor cells. Without a header, only those at the right can go."""
    names = header or []
    keep = []
    for position, values in enumerate(columns_of(cells)):
        if position < len(names) and names[position]:
            keep.append(position)
        elif has_text(values[:100]).any() or has_text(values).any():
            if header and position >= len(names):
                row = cells.index[has_text(values).argmax()]
                raise too_many_cells(source, row, len(names))
            keep.append(position)
    if header is None:
        keep = list(range(keep[-1] + 1))
    return cells if len(keep) == cells.shape[1] else cells.iloc[:, keep]


def too_many_cells(source: str, row: int | str, expected: int) -> InputError:
    return InputError(
        f"Row {row} of {source} has more than the {expected} cells that the table starts with. "
        "Put quotes around any cell that holds the separator, or name the right one with --separator."
    )
