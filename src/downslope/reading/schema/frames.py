"""Typing every column of a frame, whether it came from a file or from the caller."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from downslope.reading.options import DecimalMark, ReadOptions
from downslope.reading.schema.arrays import Values, as_pandas, columns_of, native_values
from downslope.reading.schema.cells import Cells
from downslope.reading.schema.column import Column
from downslope.reading.schema.conventions import refuse_in_frame, settle
from downslope.reading.schema.kinds import (
    Typed,
    as_text,
    counts_rows,
    first_guess,
    read_categories,
    read_known,
    read_new,
)
from downslope.reading.schema.names import match_known, unique_names
from downslope.reading.schema.numbers import Marks
from downslope.reading.schema.shortcuts import read_in_bulk
from downslope.reading.schema.table import Table, stray_finding

# In DataFrame.attrs: how read_table found numbers written, so that a model of the frame can read the file.
UNITS = "downslope_units"


def type_frame(data: Any, *, known: Sequence[Column] = ()) -> Table:
    """Type a pandas or Polars frame, or a 2-D array, by the rules for files. No row is dropped."""
    frame = as_pandas(data)
    names = unique_names(frame.columns)
    frame = frame.set_axis(names, axis=1).reset_index(drop=True)
    table = type_columns(frame, ReadOptions(), known)
    needed = match_known(names, known) if known else names
    refuse_in_frame(question for name, question in table.ambiguous.items() if name in needed)
    units = getattr(data, "attrs", {}).get(UNITS, {})
    columns = (
        replace(each, **units.get(each.name, {})) if each.kind == "number" else each for each in table.columns
    )
    return replace(table, columns=tuple(columns) if units else table.columns, reread=lambda: frame)


def type_columns(
    raw: pd.DataFrame,
    options: ReadOptions,
    known: Sequence[Column],
    separator: str | None = None,
    proven: DecimalMark | None = None,
) -> Table:
    """Type a frame with unique names, whose index holds the row numbers for messages."""
    names = raw.columns.tolist()
    stored = match_known(names, known)
    typed: dict[str, Typed] = {}
    guesses: dict[str, tuple[Column, Cells]] = {}
    originals = dict(zip(names, columns_of(raw), strict=True))
    for name, values in originals.items():
        column = stored.get(name)
        marks = Marks((*(column.missing if column else ()), *options.missing))
        native = native_values(name, values, column)
        if native is not None:
            column = column or Column(name, "date" if native.dtype.kind == "M" else "number", decimal=proven)
            native = marks.blank(native) if column.kind == "number" else native
            typed[name] = Typed(replace(column, name=name, missing=marks.declared), native)
            continue
        if not marks and (bulk := read_in_bulk(name, values, column)):
            typed[name] = replace(bulk, column=replace(bulk.column, name=name))
            continue
        cells = Cells.of(values, marks)
        if column is None and separator is None and isinstance(values, pd.Categorical):
            typed[name] = read_categories(Column(name, "category", missing=marks.declared), cells)
        else:
            column = column or first_guess(name, cells)
            guesses[name] = replace(column, name=name, missing=marks.declared), cells

    settled, ambiguous = settle(guesses, options, separator, proven)
    for name, (_, cells) in guesses.items():
        if name in ambiguous:
            typed[name] = Typed(Column(name, "text"), as_text(cells), finding=ambiguous[name])
        else:
            typed[name] = (read_known if name in stored else read_new)(settled[name], cells, raw.index)

    ordered = [typed[name] if name in stored else _mark_counter(typed[name]) for name in names]
    findings = (stray_finding(each.column, each.strays) if each.strays else each.finding for each in ordered)
    return Table(
        _assemble(raw, originals, typed),
        tuple(each.column for each in ordered),
        findings=tuple(filter(None, findings)),
        strays={each.column.name: each.strays for each in ordered if each.strays},
        ambiguous=ambiguous,
        retype=lambda rows: type_columns(raw[rows], options, known, separator, proven),
    )


def _mark_counter(typed: Typed) -> Typed:
    if typed.column.kind == "number" and counts_rows(typed.column.name, np.asarray(typed.values)):
        return replace(typed, column=replace(typed.column, identifier=True))
    return typed


def _assemble(raw: pd.DataFrame, originals: dict[str, Values], typed: dict[str, Typed]) -> pd.DataFrame:
    """Unchanged columns are shared through pandas, which copies them before any write."""
    raw = raw.reset_index(drop=True)
    changed = {name: each.values for name, each in typed.items() if each.values is not originals[name]}
    if not changed:
        return raw
    return pd.DataFrame(
        {name: changed[name] if name in changed else raw[name] for name in originals}, copy=False
    )
