"""Typing every column of a frame, whether it came from a file or from the caller."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from downslope.cores import cores
from downslope.reading.schema.arrays import Values, as_pandas, columns_of, native_values
from downslope.reading.schema.bulk import read_in_bulk
from downslope.reading.schema.cells import Cells
from downslope.reading.schema.column import Column
from downslope.reading.schema.conventions import Dialect, refuse_in_frame
from downslope.reading.schema.kinds import Typed, as_text, first_guess, read_categories, read_known, read_new
from downslope.reading.schema.names import counts_rows, match_known, unique_names
from downslope.reading.schema.numbers import Marks
from downslope.reading.schema.table import Table, stray_finding

ROWS_FOR_THREADS = 100_000

# In DataFrame.attrs: how read_table found the cells written, so that a model of the frame can read the file.
WRITING = "downslope_writing"


def type_frame(data: Any, *, known: Sequence[Column] = ()) -> Table:
    """Type a pandas or Polars frame, or a 2-D array, by the rules for files. No row is dropped."""
    frame = as_pandas(data)
    names = unique_names(frame.columns)
    table = type_columns(frame.set_axis(names, axis=1).reset_index(drop=True), Dialect(), known)
    needed = match_known(names, known) if known else names
    refuse_in_frame(question for name, question in table.ambiguous.items() if name in needed)
    writing = getattr(data, "attrs", {}).get(WRITING, {})
    columns = (
        replace(each, **writing[each.name]) if each.name in writing and each.kind != "category" else each
        for each in table.columns
    )
    return replace(table, columns=tuple(columns))


def type_columns(raw: pd.DataFrame, dialect: Dialect, known: Sequence[Column], guess: bool = True) -> Table:
    """Type a frame with unique names, whose index holds the row numbers for messages.

    Unless it is to `guess`, columns that are not `known` stay as they are.
    """
    originals = dict(zip(raw.columns, columns_of(raw), strict=True))
    stored = match_known(list(originals), known)

    def first_look(name: str) -> tuple[Typed, Cells | None]:
        """The column as read; or a guess at it, and the cells that are still to be read."""
        values, column = originals[name], stored.get(name) or Column(name, "number")
        marks = Marks((*column.missing, *dialect.options.missing))
        if marks or name != column.name:
            column = replace(column, name=name, missing=marks.declared)
        if not (guess or name in stored):
            return Typed(Column(name, "text"), values), None
        if (native := native_values(name, values, stored.get(name))) is not None:
            if native.dtype.kind == "M":
                return Typed(replace(column, kind="date"), native), None
            return Typed(column, marks.blank(native)), None
        if bulk := read_in_bulk(column, values, dialect, name in stored):
            return Typed(*bulk), None
        cells = Cells.of(values, marks)
        if name not in stored and isinstance(values, pd.Categorical):
            return read_categories(column, cells), None
        column = column if name in stored else replace(first_guess(name, cells), missing=marks.declared)
        return Typed(column, values), cells

    threaded = dialect.separator and len(raw) > ROWS_FOR_THREADS  # Arrow converts text without Python's lock
    with ThreadPoolExecutor(cores(None) if threaded else 1) as pool:
        looks = dict(zip(originals, (pool.map if threaded else map)(first_look, originals), strict=True))
    typed = {name: each for name, (each, _) in looks.items()}
    written = {
        name: (each.column, cells.texts if cells else [])
        for name, (each, cells) in looks.items()
        if cells or dialect.separator
    }
    settled, ambiguous = dialect.settle(written, stored)
    for name, column in settled.items():
        if (cells := looks[name][1]) is None:
            typed[name] = replace(typed[name], column=column)
        elif name in ambiguous:
            typed[name] = Typed(Column(name, "text"), as_text(cells), finding=ambiguous[name])
        else:
            typed[name] = (read_known if name in stored else read_new)(column, cells, raw.index)

    ordered = [typed[name] if name in stored else _described(typed[name]) for name in originals]
    findings = (stray_finding(each.column, each.strays) if each.strays else each.finding for each in ordered)
    return Table(
        _assemble(raw, originals, typed),
        tuple(each.column for each in ordered),
        notes=tuple(each.note for each in ordered if each.note),
        findings=tuple(filter(None, findings)),
        strays={each.column.name: each.strays for each in ordered if each.strays},
        ambiguous=ambiguous,
        raw=raw,
        retype=lambda rows: type_columns(
            raw[rows], dialect if not guess else Dialect(dialect.options, dialect.separator), known, guess
        ),
    )


def _described(typed: Typed) -> Typed:
    """With what the values say of a new column: that it counts rows, or where its years lie."""
    column, values = typed.column, typed.values
    if column.kind == "number" and counts_rows(column.name, np.asarray(values)):
        column = replace(column, identifier=True)
    elif column.kind == "date" and not np.isnat(first := np.fmin.reduce(values)):
        middle = first + (np.fmax.reduce(values) - first) / 2
        column = replace(column, first_year=int(middle.astype("datetime64[Y]").astype(int)) + 1970 - 50)
    return typed if column is typed.column else replace(typed, column=column)


def _assemble(raw: pd.DataFrame, originals: dict[str, Values], typed: dict[str, Typed]) -> pd.DataFrame:
    """Unchanged columns are shared through pandas, which copies them before any write."""
    raw = raw.reset_index(drop=True)
    changed = {name: each.values for name, each in typed.items() if each.values is not originals[name]}
    if not changed:
        return raw
    return pd.DataFrame({name: changed[name] if name in changed else raw[name] for name in raw}, copy=False)
