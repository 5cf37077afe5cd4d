"""From a file to a table: open it, clear the clutter, type the columns."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pandas as pd

from downslope.errors import DownslopeWarning, InputError
from downslope.files import PathLike
from downslope.reading.formats.delimited import read_delimited
from downslope.reading.formats.parquet import read_parquet
from downslope.reading.formats.sources import Source
from downslope.reading.formats.workbooks import read_workbook
from downslope.reading.layout.grid import Grid, clear_clutter, short_rows
from downslope.reading.options import ReadOptions
from downslope.reading.schema.column import Column
from downslope.reading.schema.frames import UNITS, type_columns
from downslope.reading.schema.names import find_column, numbered_names, unique_names
from downslope.reading.schema.remarks import column_notes, missing_codes
from downslope.reading.schema.table import Table

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PARQUET_SIGNATURE = b"PAR1\x15"  # with the first byte of a page, as PAR1 could be a column's name


def read_table(source: PathLike, **options: Any) -> pd.DataFrame:
    """Read a CSV, other delimited text, a workbook or Parquet as a DataFrame with typed columns.

    The options are `sheet`, `encoding`, `missing`, `decimal`, `date_order`, `header` and `separator`.
    Anything doubtful raises a `DownslopeWarning`, and anything ambiguous an `InputError`.
    """
    table = load_table(source, ReadOptions(**options))
    for finding in table.findings:
        warnings.warn(str(finding), DownslopeWarning, stacklevel=2)
    if units := {
        each.name: {"unit": each.unit, "decimal": each.decimal} for each in table.columns if each.unit
    }:
        table.frame.attrs[UNITS] = units
    return table.frame


def load_table(
    source: PathLike,
    options: ReadOptions = ReadOptions(),  # noqa: B008 (frozen)
    *,
    known: Sequence[Column] = (),
    needed: Sequence[str] | None = None,
    ignored: Sequence[str] = (),
) -> Table:
    """Read a file, or standard input for "-".

    Columns named in `known` get their stored types. An ambiguous column is an error if it is `needed`
    (all are, unless listed) and not `ignored`; otherwise it stays text.
    """
    opened = Source.open(source)
    table = _read(opened, options, known)
    _refuse_unreadable(table, needed, ignored)
    notes, codes = column_notes(table.columns), missing_codes(table.frame, table.columns)
    return replace(
        table, source=opened.name, notes=(*table.notes, *notes), findings=(*table.findings, *codes)
    )


def _read(source: Source, options: ReadOptions, known: Sequence[Column]) -> Table:
    if source.head.startswith(_WORKBOOK_SIGNATURES):
        return _type_grid(
            read_workbook(source.read_bytes(), source.name, options, known), source, options, known
        )
    if options.sheet is not None:
        raise InputError(
            f"{source.name} is not a workbook, so it has no sheet {options.sheet!r}. Leave out --sheet."
        )
    if source.head.startswith(_PARQUET_SIGNATURE):
        raw = read_parquet(source.read_bytes(), source.name)
        return replace(type_columns(raw, options, known), reread=lambda: raw.reset_index(drop=True))
    return _type_grid(read_delimited(source, options, known), source, options, known)


def _type_grid(grid: Grid, source: Source, options: ReadOptions, known: Sequence[Column]) -> Table:
    cells, notes = clear_clutter(grid, source.name)
    rows, places, reread = cells.index, cells.columns, grid.reread
    names = (
        numbered_names(len(places)) if grid.header is None else unique_names(grid.header[at] for at in places)
    )
    table = type_columns(cells.set_axis(names, axis=1), options, known, grid.separator, grid.proven)
    return replace(
        table,
        notes=(*grid.notes, *notes),
        findings=(*short_rows(grid, rows, source.name), *table.findings),
        reread=lambda: reread().loc[rows, places].set_axis(names, axis=1).reset_index(drop=True),
    )


def _refuse_unreadable(table: Table, needed: Sequence[str] | None, ignored: Sequence[str]) -> None:
    """Stop at a needed column that is ambiguous, or whose cells mostly do not fit its stored type."""
    unfit = [name for name, cells in table.strays.items() if len(cells) > table.frame[name].count()]
    if not (table.ambiguous or unfit):
        return
    names = [column.name for column in table.columns]
    wanted = (set(names) if needed is None else _present(names, needed)) - _present(names, ignored)
    for name in (*table.ambiguous, *unfit):
        if name in wanted:
            table.require_clean(name)


def _present(names: list[str], wanted: Sequence[str]) -> set[str]:
    found = set()
    for name in wanted:
        with suppress(InputError):  # the caller reports a column that it cannot do without
            found.add(find_column(names, name))
    return found
