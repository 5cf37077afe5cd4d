"""From a table's rows to series: each in order, with one reading for each time."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from downslope.errors import InputError
from downslope.findings import Finding
from downslope.forecasts.clock import Clock, read_clock
from downslope.forecasts.groups import group_codes, interleaved_columns, separating_columns
from downslope.forecasts.times import read_times
from downslope.reading import Column, Table, to_matrix

FEWEST_READINGS = 5
LARGEST = 1e50  # its fourth power must not overflow
CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
RESULTS = ("value", "lower", "upper")


@dataclass(frozen=True)
class Series:
    key: tuple[Any, ...]  # its value in each `by` column
    clock: Clock
    steps: np.ndarray  # rising to 0
    values: np.ndarray

    @property
    def name(self) -> str:
        return _name(self.key)


@dataclass(frozen=True)
class Readings:
    series: tuple[Series, ...]
    time: str
    y: str
    by: tuple[str, ...]
    source: str
    notes: tuple[str, ...]
    findings: tuple[Finding, ...]


def read_series(table: Table, labels: pd.DataFrame, time: str, y: str, by: Sequence[str]) -> Readings:
    """`labels` has the table's rows and columns, with the cells that should name the series."""
    time, y, *by = (table.column(name).name for name in (time, y, *by))
    if twice := [name for name in (time, y, *by) if (time, y, *by).count(name) > 1]:
        raise InputError(f"Column {twice[0]!r} is named twice. Give time, y and by a column each.")
    times, values, dated = _numbers(table, table.column(time), table.column(y))
    notes, complete = [*map(str, table.notes)], ~np.isnan(times + values)
    if blank := np.sum(~complete):
        notes.append(f"Left out {blank:,} of {len(complete):,} rows, which have a blank time or value.")
    times, values, labels = times[complete], values[complete], labels[complete]
    if len(values) < FEWEST_READINGS:
        raise InputError(f"A forecast needs at least {FEWEST_READINGS} readings, but has {len(values)}.")

    more = separating_columns(labels, times, group_codes(labels, by), [time, y, *by])
    if not (by or more):
        more = interleaved_columns(labels.drop(columns=[time, y]), times, values)
    by += more
    if taken := {time, *by} & {*RESULTS}:
        raise InputError(f"The forecast has its own column {taken.pop()!r}, so rename the table's.")
    series, short, repeats = _split(partial(read_clock, time, dated=dated), labels[by], times, values)
    if not series:
        raise InputError(
            f"A forecast needs readings at {FEWEST_READINGS} different times, and no series has them."
        )
    findings = [each for each in table.findings if {time, y} & {*each.columns}]
    findings += _findings(more, repeats, short)
    return Readings(tuple(series), time, y, tuple(by), table.source, tuple(notes), tuple(findings))


def require_kind(table: Table, column: Column, fits: bool, wanted: str) -> None:
    """Refuse a column with unread cells, or one that does not fit, and say what it should hold."""
    table.require_clean(column.name)
    if fits:
        return
    for finding in table.findings:
        if finding.kind == "mixed_column" and column.name in finding.columns:
            raise InputError(str(finding))
    held, cells = "dates" if column.kind == "date" else "text", table.frame[column.name].dropna().unique()
    raise InputError(f"Column {column.name!r} holds {held} ({_listed(cells[:3])}), but {wanted}")


def _numbers(table: Table, time: Column, y: Column) -> tuple[np.ndarray, np.ndarray, bool]:
    found = read_times(table, time)
    require_kind(table, time, found is not None, "the time must hold dates or numbers.")
    require_kind(table, y, y.kind == "number", "y must hold numbers.")
    assert found is not None
    (times, dated), values = found, to_matrix(table.frame, [y])[:, 0]
    for column, cells in ((time, times), (y, values)):
        size = np.nanmax(np.abs(cells), initial=0)
        if size and not 1 / LARGEST < size < LARGEST:
            raise InputError(f"Column {column.name!r} has values of size {size:.3g}. Rescale it.")
    return times, values, dated


def _split(
    clock_of: Callable[[np.ndarray], tuple[Clock, np.ndarray]],
    labels: pd.DataFrame,
    times: np.ndarray,
    values: np.ndarray,
) -> tuple[list[Series], list[str], int]:
    """The series, the names of those that are too short, and how many rows were averaged into others."""
    groups = group_codes(labels, labels.columns)
    order = np.lexsort((times, groups))
    groups, times = groups[order], times[order]
    firsts = np.flatnonzero(np.r_[True, (np.diff(groups) != 0) | (np.diff(times) != 0)])
    values = np.add.reduceat(values[order], firsts) / np.diff(firsts, append=len(order))
    starts = np.flatnonzero(np.diff(groups[firsts], prepend=-1))
    keys = labels.iloc[order[firsts[starts]]].to_numpy(object).tolist()
    clocks: dict[bytes, tuple[Clock, np.ndarray]] = {}  # most series of a table share their times
    series, short = [], []
    for key, own, readings in zip(
        keys, np.split(times[firsts], starts[1:]), np.split(values, starts[1:]), strict=True
    ):
        if len(own) < FEWEST_READINGS:
            short.append(_name(key))
            continue
        if (seen := own.tobytes()) not in clocks:
            clocks[seen] = clock_of(own)
        series.append(Series(tuple(key), *clocks[seen], readings))
    return series, short, len(order) - len(firsts)


def _findings(separating: list[str], repeats: int, short: list[str]) -> Iterator[Finding]:
    if separating:
        message = f"The rows are several series, told apart by {_listed(separating)}, so each has a forecast."
        yield Finding(
            "several_series", message, "For their total, add them up first.", columns=tuple(separating)
        )
    if repeats:
        message = f"{repeats:,} rows repeat a time, with no column to tell them apart, and were averaged."
        yield Finding("repeated_times", message, "If they are parts of a total, add them up first.")
    if short:
        message = (
            f"With under {FEWEST_READINGS} readings, {len(short):,} series got no forecast: {_listed(short)}."
        )
        yield Finding("short_series", message, "Forecast them once they have more.")


def _name(key: Sequence[Any]) -> str:
    """Safe to print: a control character is spelled out."""
    name = " / ".join("(blank)" if pd.isna(part) else str(part) for part in key)
    return CONTROLS.sub(lambda found: repr(found[0])[1:-1], name)


def _listed(names: Sequence[Any]) -> str:
    return ", ".join(repr(str(name)) for name in names[:5]) + (", ..." if len(names) > 5 else "")
