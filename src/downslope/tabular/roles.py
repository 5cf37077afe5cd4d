"""From a table and the parts that its columns play (target, group, time, weight) to a dataset."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from downslope.descent.settings import check_choice
from downslope.errors import InputError
from downslope.tables import Column, Table, to_matrix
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
    columns = tuple(dict.fromkeys(table.column(name) for name in roles.targets))
    weights = _weights(table, roles.weight)
    for column in columns:
        table.require_clean(column.name)
    blank = table.frame[[column.name for column in columns]].isna().any(axis=1).to_numpy()
    kept = ~blank & (weights > 0)
    notes = [
        f"Left out {count:,} {'row' if count == 1 else 'rows'} with {why}."
        for count, why in ((blank.sum(), "a blank target"), ((~blank & ~kept).sum(), "a weight of zero"))
        if count
    ]
    frame = table.frame if kept.all() else table.frame[kept]
    target = _target(frame, columns, roles.task, notes)

    others = (*roles.targets, *roles.ignore, roles.group, roles.weight)
    not_inputs = {table.column(name).name for name in others if name is not None}
    names = [column.name for column in table.columns if column.name not in not_inputs]
    for name in table.ambiguous.keys() & names:
        table.require_clean(name)
    usable = replace(table, frame=frame, notes=(*table.notes, *notes))
    dataset = build_dataset(usable, names, target, target.read(frame)[1], weights[kept], np.flatnonzero(kept))
    if roles.group is not None:
        column = table.column(roles.group)
        dataset = replace(dataset, groups=group_numbers(frame[column.name], f"Column {column.name!r}"))
    if roles.time is not None:
        dataset = replace(dataset, times=_times(usable, roles.time))
    return dataset if validation is None else _validated(dataset, validation, roles)


def group_numbers(groups: pd.Series, what: str) -> np.ndarray:
    numbers = pd.factorize(groups)[0]
    if (numbers < 0).any():
        raise InputError(f"{what} names each row's group, but is blank in {np.sum(numbers < 0):,} rows.")
    return numbers


def checked_times(table: Table, column: Column) -> np.ndarray:
    if column.kind not in ("number", "date"):
        raise InputError(f"The time column {column.name!r} must hold dates or numbers, not {column.kind}.")
    times = to_matrix(table.frame, [column])[:, 0]
    if np.isnan(times).any():
        raise InputError(f"The time column {column.name!r} is blank in {np.isnan(times).sum():,} rows.")
    return times


def _times(table: Table, name: str) -> np.ndarray:
    table.require_clean(name)
    return checked_times(table, table.column(name))


def _weights(table: Table, name: str | None) -> np.ndarray:
    if name is None:
        return np.ones(len(table.frame))
    table.require_clean(name)
    column = table.column(name)
    if column.kind != "number":
        raise InputError(f"The weight column {column.name!r} must hold numbers, not {column.kind}.")
    return checked_weights(to_matrix(table.frame, [column])[:, 0], f"The weight column {column.name!r}")


def _validated(dataset: Dataset, validation: Table, roles: Roles) -> Dataset:
    for name in dataset.target.names:
        validation.require_clean(name)
    weights = _weights(validation, roles.weight)
    frame = validation.frame[weights > 0]
    present, actual = dataset.target.read(frame)
    return with_validation(dataset, frame[present], actual, weights[weights > 0][present])


def _target(frame: pd.DataFrame, columns: tuple[Column, ...], task: str | None, notes: list[str]) -> Target:
    if task is not None:
        check_choice("task", task, ("regression", "classification"))
    numeric_only = task == "regression" or len(columns) > 1
    for column in columns:
        if column.kind not in (("number",) if numeric_only else ("number", "category")):
            example = frame[column.name].iloc[0] if len(frame) else ""
            wanted = "numbers" if numeric_only else "numbers, or labels that repeat"
            raise InputError(
                f"The target {column.name!r} must hold {wanted}, but holds values like '{example}'."
            )
    if len(columns) > 1 and task == "classification":
        raise InputError("Classification takes one target column; several targets must all be quantities.")

    name, values = columns[0].name, sorted(frame[columns[0].name].unique().tolist())
    whole = columns[0].kind == "number" and all(float(value).is_integer() for value in values[:1000])
    labels: tuple[Label, ...] = tuple(map(int, values)) if whole else tuple(values)
    if task == "classification" or (not numeric_only and (columns[0].kind == "category" or len(values) <= 2)):
        return Target(columns, labels)
    if whole and not numeric_only and len(values) <= FEW_VALUES:
        notes.append(f"Fitted {name!r} as a quantity. If its values are labels, add --task classification.")
    return Target(columns)
