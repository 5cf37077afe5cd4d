"""Finding the table on the page: where it starts, and whether it has a header."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from downslope.tables.cells import quoted
from downslope.tables.column import Column
from downslope.tables.dates import is_date
from downslope.tables.labels import NO_VALUE, fold
from downslope.tables.names import is_numbered
from downslope.tables.numbers import unit_of
from downslope.tables.options import ReadOptions

TOP_ROWS = 100
COLUMNS_EXAMINED = 200

Row = list[str]


@dataclass(frozen=True)
class Layout:
    header: int | None  # the position of the row of names
    start: int  # the position of the first row of data

    def notes(self, rows: Sequence[Row]) -> list[str]:
        top = self.start if self.header is None else self.header
        titles = [next(filter(None, row)) for row in rows[:top] if any(row)]
        notes = (
            [f"Left out what stands above row {top + 1}, starting with {quoted(titles[0])}."]
            if titles
            else []
        )
        if self.header is None:
            notes.append("There is no header, so the columns are named column_1, column_2 and so on.")
        elif self.start > self.header + 1:
            notes.append(f"Left out row {self.start}, which continues the header.")
        return notes


def is_value(text: str) -> bool:
    return bool(re.search(r"\d", text)) and (unit_of(text) is not None or is_date(text))


def find_layout(rows: Sequence[Row], options: ReadOptions, known: Sequence[Column]) -> Layout:
    """Place the header and the data, from the stripped cells of the top rows, which are not all empty."""
    rows = rows[:TOP_ROWS]
    wide = _wide_rows(rows)
    stored = {fold(column.name) for column in known}
    if options.header in (False, "no"):
        return Layout(None, wide[0])
    named = {
        position: len(stored.intersection(map(fold, rows[position])))
        for position in range(len(rows))
        if stored
    }
    best = max(named, key=named.__getitem__, default=None)
    value_columns = _value_columns([rows[position] for position in wide])
    leading = list(takewhile(lambda position: _words_over_values(rows[position], rows, value_columns), wide))
    if best is not None and named[best] > max(1, len(stored) / 2):
        header = best
    elif leading:
        header = _header_among(rows, leading)
    elif options.header or _is_header(rows, wide, value_columns, known):
        header = wide[0]
    else:
        return Layout(None, wide[0])
    units = header + 1 in leading and _is_units_row(rows[header + 1], value_columns)
    return Layout(header, header + 1 + units)


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _wide_rows(rows: Sequence[Row]) -> list[int]:
    """The rows from the first that is about as full as the table's own, which a title is not."""
    used = [position for position, row in enumerate(rows) if any(row) and not _is_comment(row, rows)]
    used = used or [position for position, row in enumerate(rows) if any(row)]
    lower = sorted(_filled(rows[position]) for position in used[len(used) // 2 :])
    typical = lower[len(lower) // 2]
    for place, position in enumerate(used):
        row = rows[position]
        # pandas leaves the first name blank.
        if _filled(row) > typical / 2 or (typical == len(row) == 2 and not row[0]):
            return used[place:]
    return used


def _is_comment(row: Row, rows: Sequence[Row]) -> bool:
    return row[0].startswith(("# ", "##", "//")) and len(row) != len(rows[-1])


def _value_columns(rows: Sequence[Row]) -> list[int]:
    """The columns that hold mostly numbers or dates, judged low enough to be clear of any heading."""
    body = rows[len(rows) // 2 :][-30:]
    columns = []
    for position in range(min(max(map(len, body)), COLUMNS_EXAMINED)):
        cells = [
            row[position] for row in body if position < len(row) and row[position].lower() not in NO_VALUE
        ]
        if sum(map(is_value, cells)) > len(cells) / 2:
            columns.append(position)
    return columns


def _words_over_values(row: Row, rows: Sequence[Row], value_columns: list[int]) -> bool:
    """Whether the row has a word in a column of values. A word that other rows have there is data."""
    return any(
        not any(other[place : place + 1] == [cell] and other != row for other in rows)
        for place, cell in enumerate(row)
        if place in value_columns and cell.lower() not in NO_VALUE and not is_value(cell)
    )


def _header_among(rows: Sequence[Row], leading: list[int]) -> int:
    """The fullest row; of equals, the first after the last gap, since a gap ends a title."""

    def rank(position: int) -> tuple[int, int, int]:
        words = sum(bool(cell) and not is_value(cell) for cell in rows[position])
        gaps = sum(not any(row) for row in rows[:position])
        return words + (not rows[position][0]), gaps, -position

    return max(leading, key=rank)


def _is_units_row(row: Row, value_columns: list[int]) -> bool:
    return len(value_columns) > 1 and not any(re.search(r"^\W*\d", cell) for cell in row)


def _is_header(
    rows: Sequence[Row], wide: list[int], value_columns: list[int], known: Sequence[Column]
) -> bool:
    """Whether a first row with no words over numbers holds names even so."""
    first, below = rows[wide[0]], [rows[position] for position in wide[1:]]
    if known and all(is_numbered(column.name) for column in known):
        return False
    if value_columns:
        return bool(below) and _counts_up(
            [first[place] for place in value_columns if place < len(first)], below
        )
    seen = Counter(cell for row in below if row != first for cell in enumerate(row))
    return sum(seen[cell] > 0 for cell in enumerate(first) if cell[1]) <= len(first) / 2


def _counts_up(cells: list[str], below: Sequence[Row]) -> bool:
    """Names such as 0, 1, 2 or 2021, 2022, 2023, over rows that are not like that."""
    cells = [cell for cell in cells if cell]
    if len(cells) < 2 or not all(cell.isdecimal() and len(cell) < 5 for cell in cells):
        return False
    numbers = [int(cell) for cell in cells]
    if numbers != list(range(numbers[0], numbers[0] + len(numbers))):
        return False
    if 1900 <= numbers[0] <= 2100:
        return not any(re.fullmatch(r"(19|20)\d\d", cell) for cell in below[0])
    whole = all(cell.isdecimal() for row in below for cell in row)
    return numbers[0] == 0 and len(numbers) > (4 if whole else 2)
