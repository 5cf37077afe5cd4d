"""Spreadsheet workbooks: .xlsx, .xlsb, .xls and .ods."""

import zipfile
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from downslope.errors import InputError
from downslope.findings import Note
from downslope.reading import limits
from downslope.reading.formats.sources import Source
from downslope.reading.formats.xlsx import apply_formats
from downslope.reading.layout.grid import Grid
from downslope.reading.layout.header import TOP_ROWS, find_layout
from downslope.reading.options import ReadOptions
from downslope.reading.schema.cells import text_of
from downslope.reading.schema.column import Column
from downslope.reading.schema.labels import fold


def read_workbook(source: Source, options: ReadOptions, known: Sequence[Column]) -> Iterator[Grid]:
    name, file = source.name, source.seekable()
    members = zipfile.ZipFile(file).infolist() if zipfile.is_zipfile(file) else []
    limits.check(name, sum(each.file_size for each in members), limits.WORKBOOK_BYTES, "bytes when unpacked")
    parts = {each.filename for each in members}
    try:
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
        sheet = _choose_sheet(book, name, options.sheet, merged="mimetype" not in parts)
    except CalamineError as error:
        raise InputError(
            f"Cannot read {name} as a workbook: {error}. Save it again as .xlsx or CSV."
        ) from error
    bottom, right = sheet.end or (0, 0)
    limits.check(name, (bottom + 1) * (right + 1), limits.WORKBOOK_CELLS, "cells up to a sheet's last one")
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    unsaved: list[tuple[int, int]] = []
    if "xl/workbook.xml" in parts:
        unsaved = apply_formats(zipfile.ZipFile(file), sheet.name, rows)
    elif percent := next((column.name for column in known if column.unit == "%"), None):
        raise InputError(f"{percent!r} is in %, which cannot be seen in {name}. Save it as .xlsx or CSV.")
    for (first, place), (last, _) in sheet.merged_cell_ranges if "mimetype" not in parts else ():
        for row in rows[first + 1 : last + 1] if rows and place < len(rows[0]) else ():
            row[place] = rows[first][place]

    above, left = sheet.start or (0, 0)
    top = [[text_of(cell) for cell in row[left:]] for row in rows[above : above + TOP_ROWS]]
    if not any(map(any, top)):
        raise InputError(f"Sheet {sheet.name!r} of {name} is empty. Choose another with --sheet.")
    layout = find_layout(top, options, known)
    cells = pd.DataFrame(rows, range(1, len(rows) + 1), dtype=object).iloc[above + layout.start :, left:]
    others = ", ".join(repr(each) for each in book.sheet_names if each != sheet.name)
    note = f"Read sheet {sheet.name!r}." + (f" --sheet chooses another: {others}." if others else "")
    header = None if layout.header is None else top[layout.header]
    yield Grid(
        cells.set_axis(range(cells.shape[1]), axis=1),
        header,
        (Note(note), *layout.notes(top, above)),
        unsaved=tuple((row + 1, place - left) for row, place in unsaved),
    )


def _choose_sheet(book: CalamineWorkbook, source: str, wanted: str | None, merged: bool) -> CalamineSheet:
    worksheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in worksheets]
    if wanted is None:
        choices = [sheet.name for sheet in worksheets if sheet.visible == SheetVisibleEnum.Visible]
    else:
        choices = [name for name in names if fold(name) == fold(str(wanted))]
        choices = choices or [name for number, name in enumerate(names, 1) if str(number) == str(wanted)]
    if not choices:
        raise InputError(f"{source} has no sheet {wanted!r}. Its sheets are {', '.join(map(repr, names))}.")
    sheets = (book.get_sheet_by_name(name, load_merged_cells=merged) for name in choices)
    first = next(sheets)
    return next((sheet for sheet in chain([first], sheets) if sheet.height > 1 and sheet.width > 1), first)
