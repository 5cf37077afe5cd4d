"""From a table's rows to series: each in order, with one reading for each time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from downslope.errors import InputError
from downslope.findings import Finding
from downslope.forecasts.clock import Clock, read_clock
from downslope.forecasts.groups import group_codes, separating_columns
from downslope.reading import Column, Table, to_matrix

FEWEST_READINGS = 5
LARGEST = 1e50  # its fourth power must not overflow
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
    when, what, by = table.column(time), table.column(y), [table.column(name).name for name in by]
    _check_columns(table, when, what, by)
    matrix = to_matrix(table.frame, [when, what])
    complete, notes = np.isfinite(matrix).all(axis=1), [*map(str, table.notes)]
    if not complete.all():
        notes.append(
            f"Left out {np.sum(~complete):,} of {len(complete):,} rows, which have a blank time or value."
        )
    (times, values), labels = matrix[complete].T, labels[complete]
    if len(values) < FEWEST_READINGS:
        raise InputError(
            f"A forecast needs at least {FEWEST_READINGS} readings, but there are {len(values)}."
        )
    if (size := np.abs(matrix[complete]).max()) > LARGEST or 0 < np.abs(values).max() < 1 / LARGEST:
        raise InputError(f"The values are too extreme to forecast (the largest is {size:.3g}). Rescale them.")
    findings = [each for each in table.findings if {when.name, what.name} & {*each.columns}]

    if more := separating_columns(labels, times, group_codes(labels, by), [when.name, what.name, *by]):
        by = [*by, *more]
        message = f"Several rows share a time, and {_listed(more)} tells them apart, so each series has its own forecast."
        advice = "To forecast their total instead, add the rows up first."
        findings.append(Finding("several_series", message, advice, columns=tuple(more)))
    if taken := {when.name, *by} & {*RESULTS}:
        raise InputError(f"The forecast has its own column {taken.pop()!r}, so rename the table's.")
    series, short, repeats = _split(when, labels[by], group_codes(labels, by), times, values)
    if not series:
        raise InputError(
            f"A forecast needs readings at {FEWEST_READINGS} different times, and no series has that many."
        )
    if repeats:
        message = f"{repeats:,} rows repeat a time, and no column tells them apart, so the forecast is of their average."
        findings.append(
            Finding("repeated_times", message, "If they are parts of a total, add them up first.")
        )
    if short:
        message = (
            f"{len(short):,} series have under {FEWEST_READINGS} readings, and no forecast: {_listed(short)}."
        )
        findings.append(Finding("short_series", message, "Forecast them once they have more."))
    return Readings(
        tuple(series), when.name, what.name, tuple(by), table.source, tuple(notes), tuple(findings)
    )


def require_kind(table: Table, column: Column, fits: bool, wanted: str) -> None:
    """Refuse a column with unread cells, or one that does not fit, and say what it should hold."""
    table.require_clean(column.name)
    if fits:
        return
    for finding in table.findings:
        if finding.kind == "mixed_column" and column.name in finding.columns:
            raise InputError(str(finding))
    cells = _listed(table.frame[column.name].dropna().unique()[:3])
    raise InputError(
        f"Column {column.name!r} holds {'dates' if column.kind == 'date' else 'text'} ({cells}), but {wanted}"
    )


def _check_columns(table: Table, when: Column, what: Column, by: list[str]) -> None:
    names = [when.name, what.name, *by]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(
            f"Column {twice[0]!r} is named twice. The time, the value and the series each need their own."
        )
    require_kind(table, when, when.kind in ("number", "date"), "the time must hold dates or numbers.")
    require_kind(table, what, what.kind == "number", "y must hold numbers.")


def _split(
    when: Column, labels: pd.DataFrame, groups: np.ndarray, times: np.ndarray, values: np.ndarray
) -> tuple[list[Series], list[str], int]:
    """The series, the names of those that are too short, and how many rows were averaged into others."""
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
            clocks[seen] = read_clock(when.name, own, when.kind == "date")
        series.append(Series(tuple(key), *clocks[seen], readings))
    return series, short, len(order) - len(firsts)


def _name(key: Sequence[Any]) -> str:
    """Safe to print: a control character is spelled out."""
    name = " / ".join("(blank)" if pd.isna(part) else str(part) for part in key)
    return name if name.isprintable() else "".join(c if c.isprintable() else repr(c)[1:-1] for c in name)


def _listed(names: Sequence[Any]) -> str:
    return ", ".join(repr(str(name)) for name in names[:5]) + (", ..." if len(names) > 5 else "")
