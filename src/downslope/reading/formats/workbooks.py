"""Spreadsheet workbooks: .xlsx, .xlsb, .xls and .ods."""

import io
import re
import zipfile
import zlib
from collections.abc import Sequence

import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from downslope.errors import InputError
from downslope.findings import Note
from downslope.reading import limits
from downslope.reading.layout.grid import Grid
from downslope.reading.layout.header import TOP_ROWS, find_layout
from downslope.reading.options import ReadOptions
from downslope.reading.schema.cells import text_of
from downslope.reading.schema.column import Column
from downslope.reading.schema.labels import fold

# Filled cells, which are not self-closing. Columns A to Z cannot pass the limit.
_FAR_COLUMN = re.compile(rb' r="([A-Z]{2,3})\d{1,9}"[^<>/]*>')
_ROW = re.compile(rb' r="[A-Z]{1,3}(\d{1,9})"[^<>/]*>')


def read_workbook(data: bytes, source: str, options: ReadOptions, known: Sequence[Column]) -> Grid:
    try:
        _check_size(data, source)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheet = _choose_sheet(book, source, options.sheet)
        limits.check_shape(source, sheet.height, sheet.width)
        rows = sheet.to_python()
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise InputError(
            f"Cannot read {source} as a workbook: {error}. Save it again as .xlsx or CSV."
        ) from error
    top = [[text_of(cell) for cell in row] for row in rows[:TOP_ROWS]]
    if not any(map(any, top)):
        raise InputError(f"Sheet {sheet.name!r} of {source} is empty. Choose another with --sheet.")
    above = sheet.start[0] if sheet.start else 0
    layout = find_layout(top, options, known)
    numbers = range(above + layout.start + 1, above + len(rows) + 1)
    cells = pd.DataFrame(rows[layout.start :], index=numbers, columns=range(sheet.width), dtype=object)
    others = ", ".join(repr(name) for name in book.sheet_names if name != sheet.name)
    note = f"Read sheet {sheet.name!r}." + (f" --sheet chooses another: {others}." if others else "")
    header = None if layout.header is None else top[layout.header]
    return Grid(cells, header, (Note(note), *layout.notes(top, above)), lambda: cells.map(_shown))


def _shown(cell: object) -> str:
    return cell if isinstance(cell, str) else str(text_of(cell))


def _check_size(data: bytes, source: str) -> None:
    if not data.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
        limits.check(
            source, sum(each.file_size for each in members), limits.WORKBOOK_BYTES, "bytes when unpacked"
        )
        for member in members:
            # A sheet is loaded as a full rectangle, so one far cell in a tiny file could take all the memory.
            if member.filename.endswith(".xml"):
                span = _cells_spanned(archive.read(member))
                limits.check(source, span, limits.WORKBOOK_CELLS, "cells between the corners of a sheet")


def _cells_spanned(xml: bytes) -> int:
    letters = max(set(_FAR_COLUMN.findall(xml)), key=lambda name: (len(name), name), default=b"")
    columns = sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters)))
    return columns and columns * max(map(int, _ROW.findall(xml)))


def _choose_sheet(book: CalamineWorkbook, source: str, wanted: str | None) -> CalamineSheet:
    names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if wanted is None:
        hidden = {sheet.name for sheet in book.sheets_metadata if sheet.visible != SheetVisibleEnum.Visible}
        sheets = (_load(book, name) for name in names if name not in hidden)
        table = next((sheet for sheet in sheets if sheet.height > 1 and sheet.width > 1), None)
        return table or _load(book, book.sheet_names[0])
    choices = {str(number): name for number, name in enumerate(names, 1)} | {
        fold(name): name for name in names
    }
    if fold(str(wanted)) not in choices:
        raise InputError(f"{source} has no sheet {wanted!r}. Its sheets are {', '.join(map(repr, names))}.")
    return _load(book, choices[fold(str(wanted))])


def _load(book: CalamineWorkbook, name: str) -> CalamineSheet:
    return book.get_sheet_by_name(name, load_merged_cells=False)
