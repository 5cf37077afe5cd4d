"""Which character separates the cells: the one that gives rows of equal length and clean cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from downslope.errors import InputError
from downslope.tables.layout import TOP_ROWS, Row, is_value

SPACE, NONE = " ", "\x1f"  # runs of spaces and tabs; a single column
NAMES = {"\t": "tabs", ";": "semicolons", "|": "vertical bars", ",": "commas", SPACE: "spaces"}

_TWO_NUMBERS = re.compile(r"(?:^|\s)-?[\d.]+\s+-?[\d.]+(?:\s|$)")


def choose_separator(lines: list[str], given: str | None) -> str:
    if given is not None:
        separator = {"tab": "\t", "\\t": "\t", "space": SPACE}.get(given.lower(), given)
        if len(separator) != 1 or separator in '"\r\n' or not separator.isascii():
            raise InputError(f'--separator must be one character, "tab" or "space", but is {given!r}.')
        return separator
    return max([*NAMES, NONE], key=lambda separator: _merit(lines, separator))


def split_rows(lines: Iterable[str], separator: str) -> Iterator[Row]:
    if separator == SPACE:
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    with suppress(csv.Error):  # a cell too long for this reader; the rows above it are enough to go by
        for row in csv.reader(lines, delimiter=separator, skipinitialspace=True):
            yield [cell.strip() for cell in row]


def _merit(lines: list[str], separator: str) -> float:
    rows = list(islice(filter(any, split_rows(lines, separator)), TOP_ROWS))
    if not rows:
        return 0
    width, agreeing = max(
        Counter(map(len, rows)).items(), key=lambda item: (item[1] * (item[0] > 1), item[0])
    )
    cells = [cell for row in rows for cell in row[:30]]
    unsplit = sum(_looks_unsplit(cell, separator) for cell in cells) / len(cells)
    if separator == NONE:
        return 2 if unsplit == 0 else 1 - unsplit
    return agreeing / len(rows) + 1 - unsplit if width > 1 else 0


def _looks_unsplit(cell: str, separator: str) -> bool:
    marks = [mark for mark in "\t;|," if mark != separator and mark in cell]
    return bool(marks or (" " in cell and _TWO_NUMBERS.search(cell))) and not is_value(cell)
