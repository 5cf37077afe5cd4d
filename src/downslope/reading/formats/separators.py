"""Which character separates the cells: the one that gives rows of equal length and clean cells.

The sniffers of `csv`, CleverCSV and DuckDB do not know what a number or a date looks like, and
misjudge more files; docs/architecture.md has the counts.
"""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from statistics import fmean, multimode

from downslope.errors import InputError
from downslope.reading.layout.header import COMMENT, TOP_ROWS, Row, is_value

SPACE, NONE = " ", "\x1f"  # runs of spaces and tabs; a single column
NAMES = {"\t": "tabs", ";": "semicolons", "|": "vertical bars", ",": "commas", SPACE: "spaces"}
TAB_BONUS = 0.4  # tabs are seldom there by chance
COLUMNS_JUDGED, ROWS_JUDGED = 30, 20

_UNSPLIT = re.compile(r"[\t;|,]|(?:^|\s)-?[\d.]+\s+-?[\d.]+(?:\s|$)")


def choose_separator(lines: list[str], given: str | None) -> str:
    if given is None:
        lines = [line for line in lines if not COMMENT.match(line)] or lines
        return max([*NAMES, NONE], key=lambda separator: _merit(lines, separator))
    separator = {"tab": "\t", "\\t": "\t", "space": SPACE}.get(given.lower(), given)
    if len(separator) != 1 or separator in '"\r\n' or not separator.isascii():
        raise InputError(f'--separator must be one character, "tab" or "space", but is {given!r}.')
    return separator


def split_rows(lines: Iterable[str], separator: str) -> Iterator[Row]:
    if separator == SPACE:
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    with suppress(csv.Error):  # a cell too long for this reader; the rows above it are enough to go by
        for row in csv.reader(lines, delimiter=separator, skipinitialspace=True):
            yield [cell.strip() for cell in row]


def _merit(lines: list[str], separator: str) -> float:
    """Up to a point each for rows of equal length, cells with no other separator, and values under names."""
    rows = list(islice(filter(any, split_rows(lines, separator)), TOP_ROWS))
    width = max(multimode(len(row) for row in rows if len(row) > 1 or separator == NONE), default=0)
    if not (full := [row[:COLUMNS_JUDGED] for row in rows if len(row) == width]):
        return 0
    cells = [cell.replace(separator, "") for row in rows for cell in row[:COLUMNS_JUDGED]]
    clean = fmean(not _UNSPLIT.search(cell) or is_value(cell) for cell in cells)
    if separator == NONE and clean < 1:
        return clean
    values = [fmean([is_value(cell) for cell in row if cell] or [0]) for row in full[:ROWS_JUDGED]]
    headed = fmean(values) if 0 in values[:2] else 0
    return len(full) / len(rows) + clean + headed + TAB_BONUS * (separator == "\t")
