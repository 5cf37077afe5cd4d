"""The rows of a table that can be used, and the values of their roles."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from downslope.errors import InputError
from downslope.findings import Note
from downslope.reading import Table, to_matrix, type_frame
from downslope.reading.schema.remarks import column_notes
from downslope.tabular.data.dataset import Roles
from downslope.tabular.data.inputs import checked_weights
from downslope.tabular.data.target import target_cells

FEWEST_ROWS = 5

Source: TypeAlias = Table | pd.DataFrame  # a frame is typed only once its unusable rows are gone


class Rows(NamedTuple):
    """Those that have a weight and a target."""

    table: Table
    positions: np.ndarray
    targets: pd.DataFrame
    weights: np.ndarray

    def without(self, rows: np.ndarray) -> "Rows":
        kept = ~np.isin(np.arange(len(self.weights)), rows)
        return Rows(self.table.only(kept), self.positions[kept], self.targets[kept], self.weights[kept])


def usable_rows(source: Source, roles: Roles, what: str, typed: Callable[[pd.DataFrame], Table]) -> Rows:
    weights = np.ones(len(source.frame if isinstance(source, Table) else source))
    if isinstance(roles.weight, str):
        weights = numbers_of(source, roles.weight, "weight", ("number",))
    elif roles.weight is not None:
        weights = roles.weight.to_numpy(float)
    positions, weightless = np.flatnonzero(weights), int(np.sum(weights == 0))
    source = _only(source, weights != 0, "a weight of zero")

    def targets(table: Source) -> pd.DataFrame:
        given = roles.targets
        return target_cells(table, given) if isinstance(given, tuple) else given.iloc[positions]

    blank = targets(source).isna().any(axis=1).to_numpy()
    source, positions = _only(source, ~blank, "a blank target"), positions[~blank]
    if (count := len(positions)) < FEWEST_ROWS:
        raise InputError(
            f"Only {count} {'row (1 sample)' if count == 1 else 'rows'} of the {what} can be used. "
            f"At least {FEWEST_ROWS} are needed."
        )
    table = source if isinstance(source, Table) else typed(source)
    reasons = ((weightless, "a weight of zero", False), (int(blank.sum()), "a blank target", True))
    notes = [
        Note(f"Left out {n:,} row{'s' * (n > 1)} with {why}.", unasked) for n, why, unasked in reasons if n
    ]
    return Rows(
        replace(table, notes=(*table.notes, *notes)),
        positions,
        targets(table),
        checked_weights(weights[positions], _called(roles.weight, "weight")),
    )


def typed_table(frame: pd.DataFrame) -> Table:
    table = type_frame(frame)
    return replace(table, notes=(*table.notes, *column_notes(table.columns)))


def _only(source: Source, kept: np.ndarray, otherwise: str) -> Source:
    if len(kept) and not kept.any():
        raise InputError(f"No row is left to use: every one has {otherwise}.")
    return source.only(kept) if isinstance(source, Table) else source if kept.all() else source[kept]


def holders(rows: Rows, role: str | pd.Series | None) -> list[str]:
    """The columns that serve in a role: the one named, or any with the very values that were given."""
    if not isinstance(role, pd.Series):
        return [] if role is None else [rows.table.column(role).name]
    written, values = rows.table.as_written(), role.iloc[rows.positions].astype(object).to_numpy()
    alike = [name for name, first in written.iloc[0].items() if pd.notna(first) and first == values[0]]
    return [name for name in alike if not written[name].hasnans and written[name].tolist() == values.tolist()]


def subjects_of(rows: Rows, role: str | pd.Series) -> pd.Series:
    if isinstance(role, str):  # as written, if typing would lose a name such as 7b among numbers
        table, name = rows.table, rows.table.column(role).name
        subjects = table.as_written()[name].str.strip() if name in table.strays else table.frame[name]
    else:
        subjects = role.iloc[rows.positions]
    return _filled(subjects, _called(role, "group"))


def times_of(rows: Rows, role: str | pd.Series) -> np.ndarray:
    table = rows.table if isinstance(role, str) else type_frame(role.iloc[rows.positions].to_frame("time"))
    times = numbers_of(table, role if isinstance(role, str) else "time", "time", ("date", "number"))
    return _filled(pd.Series(times), _called(role, "time")).to_numpy()


def numbers_of(table: Table, name: str, role: str, kinds: tuple[str, ...]) -> np.ndarray:
    table.require_clean(name)
    if (column := table.column(name)).kind not in kinds:
        raise InputError(f"{_called(column.name, role)} must hold {'s or '.join(kinds)}s, not {column.kind}.")
    return to_matrix(table.frame, [column])[:, 0]


def _filled(cells: pd.Series, called: str) -> pd.Series:
    if cells.hasnans:
        raise InputError(f"{called} is blank in {cells.isna().sum():,} rows.")
    return cells


def _called(role: str | pd.Series | None, what: str) -> str:
    return str(role.name) if isinstance(role, pd.Series) else f"The {what} column {role!r}"


def check_apart(rows: Rows, validation: Rows, roles: Roles) -> None:
    group, time = roles.group, roles.time
    if isinstance(group, pd.Series) or isinstance(time, pd.Series):
        raise InputError("validation is a split already, so it cannot be combined with groups or time.")
    if group is not None and (shared := set(subjects_of(rows, group)) & set(subjects_of(validation, group))):
        raise InputError(
            f"{len(shared):,} groups of {group!r} are in both the training and the validation "
            "table, so the score would be too good. Move each group's rows to one of them."
        )
    if time is not None and times_of(validation, time).min() <= times_of(rows, time).max():
        raise InputError(f"By {time!r}, the validation rows must all be later than the training rows.")
