"""From a table and the parts that its columns play (target, group, time, weight) to a dataset."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from downslope.descent.settings import check_choice
from downslope.errors import InputError
from downslope.reading import Table, to_matrix
from downslope.tabular.dataset import Dataset, build_dataset, checked_weights, with_validation
from downslope.tabular.target import Label, Target

FEW_VALUES = 10


@dataclass(frozen=True)
class Roles:
    targets: tuple[str, ...]
    task: str | None = None
    ignore: tuple[str, ...] = ()
    group: str | None = None
    time: str | None = None
    weight: str | None = None


def dataset_of(table: Table, roles: Roles, validation: Table | None = None) -> Dataset:
    table, weights, positions = _usable_rows(table, roles)
    target, notes = _target(table, roles)
    others = (*roles.targets, *roles.ignore, roles.group, roles.weight)
    not_inputs = {table.column(name).name for name in others if name is not None}
    names = [column.name for column in table.columns if column.name not in not_inputs]
    for name in table.ambiguous.keys() & names:
        table.require_clean(name)
    table = replace(table, notes=(*table.notes, *notes))
    dataset = build_dataset(table, names, target, target.read(table.frame)[1], weights, positions)
    if roles.group is not None:
        dataset = replace(
            dataset, groups=group_numbers(_subjects(table, roles.group), f"Column {roles.group!r}")
        )
    if roles.time is not None:
        dataset = replace(dataset, times=times_of(table, roles.time))
    return dataset if validation is None else _validated(dataset, table, validation, roles)


def group_numbers(groups: pd.Series, what: str) -> np.ndarray:
    numbers = pd.factorize(groups)[0]
    if (numbers < 0).any():
        raise InputError(f"{what} names each row's group, but is blank in {np.sum(numbers < 0):,} rows.")
    return numbers


def times_of(table: Table, name: str) -> np.ndarray:
    table.require_clean(name)
    column = table.column(name)
    if column.kind not in ("number", "date"):
        raise InputError(f"The time column {column.name!r} must hold dates or numbers, not {column.kind}.")
    times = to_matrix(table.frame, [column])[:, 0]
    if np.isnan(times).any():
        raise InputError(f"The time column {column.name!r} is blank in {np.isnan(times).sum():,} rows.")
    return times


def _usable_rows(table: Table, roles: Roles) -> tuple[Table, np.ndarray, np.ndarray]:
    """The rows that have a weight and a target, with their weights and positions."""
    weights = np.ones(len(table.frame))
    if roles.weight is not None:
        table.require_clean(roles.weight)
        if (column := table.column(roles.weight)).kind != "number":
            raise InputError(f"The weight column {column.name!r} must hold numbers, not {column.kind}.")
        weights = to_matrix(table.frame, [column])[:, 0]
    positions = np.flatnonzero(weights != 0)
    table = _without(table, weights == 0, "a weight of zero")
    for name in roles.targets:
        table.require_clean(name)
    blank = table.frame[[table.column(name).name for name in roles.targets]].isna().any(axis=1).to_numpy()
    table, positions = _without(table, blank, "a blank target"), positions[~blank]
    return table, checked_weights(weights[positions], f"The weight column {roles.weight!r}"), positions


def _without(table: Table, rows: np.ndarray, why: str) -> Table:
    if rows.all():
        raise InputError(f"No row is left to use: every one has {why}.")
    note = f"Left out {rows.sum():,} {'row' if rows.sum() == 1 else 'rows'} with {why}."
    return replace(table.only(~rows), notes=(*table.notes, note)) if rows.any() else table


def _subjects(table: Table, name: str) -> pd.Series:
    """As written, if typing would lose a name such as 7b among numbers."""
    name = table.column(name).name
    return table.as_written()[name].str.strip() if name in table.strays else table.frame[name]


def _validated(dataset: Dataset, table: Table, validation: Table, roles: Roles) -> Dataset:
    validation, weights, _ = _usable_rows(validation, roles)
    if roles.group is not None:
        shared = set(_subjects(table, roles.group)) & set(_subjects(validation, roles.group))
        if shared:
            raise InputError(
                f"{len(shared):,} groups of {roles.group!r} are in both the training and the validation "
                "table, so the score would be too good. Move each group's rows to one of them."
            )
    if roles.time is not None and times_of(validation, roles.time).min() <= times_of(table, roles.time).max():
        raise InputError(f"By {roles.time!r}, the validation rows must all be later than the training rows.")
    actual = dataset.target.read(validation.frame)[1]
    return with_validation(replace(dataset, times=None), validation.frame, actual, weights)


def _target(table: Table, roles: Roles) -> tuple[Target, list[str]]:
    """The target, and any note on how its task was told."""
    columns, task = tuple(dict.fromkeys(map(table.column, roles.targets))), roles.task
    if task is not None:
        check_choice("task", task, ("regression", "classification"))
    if len(columns) > 1 and task == "classification":
        raise InputError("Classification takes one target column; several targets must all be quantities.")
    numeric_only = task == "regression" or len(columns) > 1
    for column in columns:
        for finding in table.findings if task != "classification" else ():
            if finding.kind == "mixed_column" and column.name in finding.columns:
                raise InputError(f"{finding} If they are labels, add --task classification.")
        if column.kind not in (("number",) if numeric_only else ("number", "category")):
            wanted = "numbers" if numeric_only else "numbers, or labels that repeat"
            example = table.frame[column.name].iloc[0]
            raise InputError(
                f"The target {column.name!r} must hold {wanted}, but has values like '{example}'."
            )
    if numeric_only:
        return Target(columns), []

    (column,) = columns
    labels = _labels(table.frame[column.name])
    if task == "classification" and len(labels) == len(table.frame) > FEW_VALUES:
        raise InputError(f"No value of {column.name!r} occurs twice, so they cannot be learned as classes.")
    if task == "classification" or column.kind == "category" or len(labels) <= 2:
        return Target(columns, labels), []
    hint = f"Fitted {column.name!r} as a quantity. If its values are labels, add --task classification."
    return Target(columns), [hint] if len(labels) <= FEW_VALUES and isinstance(labels[0], int) else []


def _labels(cells: pd.Series) -> tuple[Label, ...]:
    """The distinct values, in the types that pandas would read them as."""
    values = sorted(cells.unique().tolist())
    if values == ["False", "True"]:
        return False, True
    whole = all(not isinstance(value, str) and value % 1 == 0 for value in values)
    return tuple(map(int, values) if whole else values)
