"""Finding the table on the page: where it starts, and whether it has a header."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile, zip_longest
from statistics import mode

from downslope.findings import Note
from downslope.reading.options import ReadOptions
from downslope.reading.schema.cells import quoted
from downslope.reading.schema.column import Column
from downslope.reading.schema.dates import is_date
from downslope.reading.schema.labels import NO_VALUE, fold
from downslope.reading.schema.names import is_numbered
from downslope.reading.schema.numbers import unit_of

TOP_ROWS = 100
LONGEST_VALUE = 60  # characters
PREAMBLE_ROWS = 15
COLUMNS_EXAMINED = 200

Row = list[str]

COMMENT = re.compile(r"\s*(#(?![\d,;|\t]|N/A|\w+[!?]|[\da-fA-F]{6}\b)|//)")

_UNIT = re.compile(
    r"|[\[(].*[\])]|[-%$€£]|(°|[Dd]eg).*|\w{1,4}/[\w^]{1,3}|[kcmµM]?(g|m|l|L|s|V|A|W|Wh|Pa|Hz|N)[²³]?"
    r"|h|min|sec|(hour|day|week|month|year|unit)s|count|pcs|ppm|bar|rpm|dB|USD|EUR|GBP"
)


@dataclass(frozen=True)
class Layout:
    header: int | None  # the position of the row of names
    start: int  # the position of the first row of data

    def notes(self, rows: Sequence[Row], rows_above: int = 0) -> Iterator[Note]:
        top = self.start if self.header is None else self.header
        if title := next((quoted(" ".join(filter(None, row))) for row in rows[:top] if any(row)), ""):
            text = f"Left out what stands above row {rows_above + top + 1}, starting with {title}."
            yield Note(text, drops_rows=True, quote=title)
        if self.header is None:
            yield Note("There is no header, so the columns are named column_1, column_2 and so on.")
        elif self.start > self.header + 1:
            yield Note(f"The header continues to row {rows_above + self.start}, so that is left out.", True)


def is_value(text: str) -> bool:
    return (
        len(text) < LONGEST_VALUE
        and bool(re.search(r"\d", text))
        and (unit_of(text) is not None or is_date(text))
    )


def find_layout(rows: Sequence[Row], options: ReadOptions, known: Sequence[Column]) -> Layout:
    """Place the header and the data, from the stripped cells of the top rows, which are not all empty."""
    first = next(position for position, row in enumerate(rows) if any(row))
    rows = rows[: first + TOP_ROWS]
    wide = _wide_rows(rows)
    if options.header in (False, "no"):
        return Layout(None, wide[0])
    value_columns = _value_columns([rows[position] for position in wide])
    leading = list(takewhile(lambda position: _words_over_values(rows[position], rows, value_columns), wide))
    candidates = leading + _after_a_preamble(rows, wide, value_columns)
    header = _row_of_known_names(rows, known)
    if header is None and candidates:
        header = _header_among(rows, candidates, value_columns)
    elif header is None:
        if not (options.header or _is_header(rows, wide, value_columns, known)):
            return Layout(None, wide[0])
        header = wide[0]
    levels = {level for column in known for level in column.levels}

    def continues(position: int) -> bool:
        row = rows[position]
        if position not in leading or levels.intersection(row):
            return _filled(row) > 1 and all(re.fullmatch(r":?[-=]*:?", cell) for cell in row)
        return _are_units(row) or (len(value_columns) > 1 and _all_words(row, value_columns))

    return Layout(header, header + 1 + len(list(takewhile(continues, range(header + 1, len(rows) - 1)))))


def _row_of_known_names(rows: Sequence[Row], known: Sequence[Column]) -> int | None:
    stored = {fold(column.name) for column in known}
    enough = max(1, len(stored) / 2)
    found = (
        at for at, row in enumerate(rows) if stored and len(stored.intersection(map(fold, row))) > enough
    )
    return next(found, None)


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
    return bool(COMMENT.match(row[0])) and (len(row) == 1 or len(row) != len(rows[-1]))


def _value_columns(rows: Sequence[Row]) -> list[int]:
    """The columns that hold mostly numbers or dates, judged low enough to be clear of any heading."""
    columns = []
    for place, cells in enumerate(islice(zip_longest(*rows, fillvalue=""), COLUMNS_EXAMINED)):
        filled = [cell for cell in cells if cell.lower() not in NO_VALUE]
        lower = filled[len(filled) // 2 :][-30:]
        if sum(map(is_value, lower)) > len(lower) / 2:
            columns.append(place)
    return columns


def _words_over_values(row: Row, rows: Sequence[Row], value_columns: list[int]) -> bool:
    """Whether the row has a word in a column of values. A word that other rows have there is data."""
    return any(
        not any(other[place : place + 1] == [cell] and other != row for other in rows)
        for place, cell in enumerate(row)
        if place in value_columns and cell.lower() not in NO_VALUE and not is_value(cell)
    )


def _all_words(row: Row, value_columns: list[int]) -> bool:
    cells = [row[place] for place in value_columns if place < len(row)]
    return any(cell.lower() not in NO_VALUE for cell in cells) and not any(
        re.match(r"\W*\d", cell) for cell in cells
    )


def _after_a_preamble(rows: Sequence[Row], wide: list[int], value_columns: list[int]) -> list[int]:
    """Rows of words that follow a few lines of "name, value" and a gap."""
    return [
        position
        for position in wide[1 : min(PREAMBLE_ROWS, len(wide) // 2 + 1)]
        if not any(rows[position - 1])
        and _all_words(rows[position], value_columns)
        and rows[position] not in rows[:position]
    ]


def _header_among(rows: Sequence[Row], candidates: list[int], value_columns: list[int]) -> int:
    """The row with the most names. Titles stand above it, and units and other particulars below."""
    width = mode(len(row) for row in rows if any(row))
    units = next((at for at in candidates[1:] if at - 1 in candidates and _are_units(rows[at])), len(rows))
    stacked = width > 2 and sum(_filled(rows[at]) == width for at in candidates) > 2

    def rank(position: int) -> tuple[int, ...]:
        row = rows[position]
        names = {cell for cell in row if cell and not is_value(cell)}
        gaps = sum(not any(above) for above in rows[:position])
        sure = len(value_columns) > 1 and _all_words(row, value_columns) and not (stacked or _are_units(row))
        return not any(row[width:]), len(names) + (not row[0]), gaps, position if sure else -position

    return max((at for at in candidates if at < units or not all(map(any, rows[units:at]))), key=rank)


def _are_units(row: Row) -> bool:
    return not any(map(is_value, row)) and sum(bool(_UNIT.fullmatch(cell)) for cell in row) > len(row) / 2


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
