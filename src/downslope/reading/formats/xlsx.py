"""What calamine does not tell of an .xlsx sheet: which cells are percentages, and which are formulas."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import reduce
from typing import Any
from xml.etree.ElementTree import Element, iterparse, parse
from zipfile import ZipFile

from downslope.reading.schema.labels import StoredNumber

ROWS_EXAMINED = 200  # Python is far slower at XML than calamine; the rest follow their column

_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^]]*\]')  # parts of a number format that scale nothing


def apply_formats(book: ZipFile, sheet: str, rows: list[list[Any]]) -> list[tuple[int, int]]:
    """Respell 0.318 as 31.8% where the sheet shows that. Returns the formulas, if none has a stored value."""
    custom = _find(book, "styles.xml", "numFmts/*")
    codes = {"9": "0%", "10": "0.00%"} | {each.get("numFmtId"): each.get("formatCode", "") for each in custom}
    styles = [codes.get(each.get("numFmtId"), "") for each in _find(book, "styles.xml", "cellXfs/*")]
    in_percent = {str(style) for style, code in enumerate(styles) if "%" in _LITERAL.sub("", code)}
    cells = dict(_top_cells(book, sheet))
    percent: set[int] = set()
    for number, row in enumerate(rows):
        for place in range(len(row)) if number < ROWS_EXAMINED else tuple(percent):
            if type(row[place]) in (int, float):
                if (cell := cells.get((number, place))) is not None:
                    (percent.add if cell.get("s", "0") in in_percent else percent.discard)(place)
                if place in percent:
                    row[place] = StoredNumber(f"{Decimal(repr(row[place])).scaleb(2).normalize():f}%")
    formulas = {at: cell.findtext("{*}v") for at, cell in cells.items() if cell.find("{*}f") is not None}
    return [] if any(formulas.values()) else list(formulas)


def _find(book: ZipFile, part: str, path: str) -> list[Element]:
    return parse(book.open(f"xl/{part}")).findall("{*}" + path) if f"xl/{part}" in book.namelist() else []


def _top_cells(book: ZipFile, sheet: str) -> Iterator[tuple[tuple[int, int], Element]]:
    """By row and column, from 0. A row or cell with no address follows the one before it."""
    entry = next(each for each in _find(book, "workbook.xml", "sheets/*") if each.get("name") == sheet)
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    target = _find(book, "_rels/workbook.xml.rels", f"Relationship[@Id='{link}']")[0].attrib["Target"]
    number, events = 0, iterparse(book.open("xl/" + target.lstrip("/").removeprefix("xl/")))
    for row in (element for _, element in events if element.tag.endswith("}row")):
        number, place = int(row.get("r", number + 1)), 0
        if number > ROWS_EXAMINED:
            return
        for cell in row:
            letters = cell.get("r", "").rstrip("0123456789")
            place = reduce(lambda left, letter: 26 * left + ord(letter) - 64, letters, 0) or place + 1
            yield (number - 1, place - 1), cell
