"""From a file to a table: open it, clear the clutter, type the columns."""

import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from itertools import chain, pairwise
from typing import Any

import numpy as np
import pandas as pd

from downslope.decoding import Decoder
from downslope.errors import DownslopeWarning, InputError
from downslope.files import PathLike
from downslope.reading import limits
from downslope.reading.formats.delimited import read_delimited
from downslope.reading.formats.records import JSON_START, read_json, read_parquet
from downslope.reading.formats.sources import Source, open_source
from downslope.reading.formats.workbooks import read_workbook
from downslope.reading.layout.grid import (
    Grid,
    clear_clutter,
    file_findings,
    left_out_notes,
    without_spare_columns,
)
from downslope.reading.layout.totals import Totals
from downslope.reading.options import ReadOptions
from downslope.reading.schema.column import Column
from downslope.reading.schema.conventions import Dialect
from downslope.reading.schema.frames import WRITING, type_columns
from downslope.reading.schema.labels import fold
from downslope.reading.schema.names import numbered_names, unique_names
from downslope.reading.schema.remarks import column_notes, missing_codes
from downslope.reading.schema.table import Table


def read_table(source: PathLike, **options: Any) -> pd.DataFrame:
    """Read delimited text, a workbook, Parquet or JSON Lines as a DataFrame with typed columns.

    The options are `sheet`, `encoding`, `missing`, `decimal`, `date_order`, `header` and `separator`.
    Anything doubtful raises a `DownslopeWarning`, and anything ambiguous an `InputError`.
    """
    table = load_table(source, ReadOptions(**options))
    for finding in table.findings:
        warnings.warn(str(finding), DownslopeWarning, stacklevel=2)
    if writing := {each.name: each.writing for each in table.columns if each.unit or each.date_order}:
        table.frame.attrs[WRITING] = writing
    return table.frame


def load_table(
    source: PathLike | Source,
    options: ReadOptions = ReadOptions(),  # noqa: B008 (frozen)
    *,
    known: Sequence[Column] = (),
    needed: Sequence[str] | None = None,
) -> Table:
    """Read a file, or standard input for "-".

    Columns named in `known` get their stored types. An ambiguous column is an error if it is `needed`
    (all are, unless listed); otherwise it stays text.
    """
    with nullcontext(source) if isinstance(source, Source) else open_source(source) as opened:
        grids: list[Grid] = []
        for grid in _grids(opened, options, known):
            grids.append(grid)
            rows = sum(len(each.cells) for each in grids) * max(opened.size // (opened.done or math.inf), 1)
            limits.check_shape(opened.name, int(rows), grid.cells.shape[1])
    if grids[1:]:
        short = tuple(number for each in grids for number in each.short)
        grids = [replace(grids[-1], cells=pd.concat([each.cells for each in grids]), short=short)]
    [table] = _tables(iter(grids), opened.name, options, known, needed, guess=True)
    return table


def stream_table(source: PathLike, options: ReadOptions, known: Sequence[Column]) -> Iterator[Table]:
    """New rows for a model, a batch at a time. Only the columns that it knows are typed."""
    with open_source(source, whole=False) as opened:
        needed = [column.name for column in known]
        yield from _tables(_grids(opened, options, known), opened.name, options, known, needed, guess=False)


def _grids(source: Source, options: ReadOptions, known: Sequence[Column]) -> Iterator[Grid]:
    if source.starts_with(b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        return read_workbook(source, options, known)
    if options.sheet is not None:
        raise InputError(f"{source.name} is not a workbook, so it has no sheets. Leave out --sheet.")
    if source.starts_with(b"PAR1\x15"):  # with the first byte of a page, as PAR1 could be a column's name
        return read_parquet(source)
    decoder = Decoder(source.name, options.encoding)
    texts = decoder.texts(source.blocks())
    top = next(texts)
    if JSON_START.match(top):
        return read_json(chain([top], texts), source.name, is_list=top.lstrip()[0] == "[")
    return read_delimited(chain([top], texts), decoder, options, known)


def _tables(
    grids: Iterator[Grid],
    source: str,
    options: ReadOptions,
    known: Sequence[Column],
    needed: Sequence[str] | None,
    guess: bool,
) -> Iterator[Table]:
    labels = {fold(level) for column in known for level in column.levels}
    totals, dialect, rows = Totals(labels), None, 0
    for number, (grid, following) in enumerate(pairwise(chain(grids, [None]))):
        assert grid is not None
        cells, notes = (
            clear_clutter(grid, labels, final=not following) if grid.cluttered else (grid.cells, [])
        )
        if cells.empty:
            continue
        cells = without_spare_columns(cells, grid.header, source, whole=not (number or following))
        header, places = grid.header, cells.columns
        names = unique_names(header[at] for at in places) if header else numbered_names(len(places))
        dialect = dialect or Dialect(options, grid.separator)
        table = type_columns(cells.set_axis(names, axis=1), dialect, known, guess)
        if summaries := totals.find(table, final=not following) if grid.cluttered else []:
            notes += left_out_notes(cells, summaries, "sums up the rows above")
            table = table.only(~np.isin(np.arange(len(cells)), summaries))
        _refuse_unreadable(table, names if needed is None else needed)
        flaws = file_findings(
            grid, cells.index.delete(summaries), dict(zip(places, names, strict=True)), source
        )
        yield replace(
            table,
            source=source,
            notes=(*grid.notes * (not rows), *notes, *table.notes, *column_notes(table.columns)),
            findings=(*flaws, *table.findings, *missing_codes(table.frame, table.columns)),
        )
        rows += len(cells)
    if not rows:
        raise InputError(f"{source} has no rows of data. If its only row is data, use --header no.")


def _refuse_unreadable(table: Table, needed: Sequence[str]) -> None:
    """Stop at a needed column that is ambiguous, or whose cells mostly do not fit its stored type."""
    unfit = [name for name, cells in table.strays.items() if len(cells) > table.frame[name].count()]
    for name in (*table.ambiguous, *unfit):
        if fold(name) in map(fold, needed):
            table.require_clean(name)
