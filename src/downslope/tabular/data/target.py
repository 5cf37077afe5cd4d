"""From the target columns to the objective that suits them."""

from collections.abc import Sequence

import pandas as pd

from downslope.descent.settings import check_choice
from downslope.errors import InputError
from downslope.findings import Note
from downslope.reading import Column, Table
from downslope.tabular.data.dataset import Roles
from downslope.tabular.objectives import AnyObjective, Flags, LogLoss, quantity_loss

FEW_VALUES = 10
TASKS = "regression", "classification"


def target_cells(table: Table, names: Sequence[str]) -> pd.DataFrame:
    for name in names:
        table.require_clean(name)
    return table.frame[list(dict.fromkeys(table.column(name).name for name in names))]


def objective_of(table: Table, roles: Roles, cells: pd.DataFrame) -> tuple[AnyObjective, list[Note]]:
    """With any note on how its task was told. Targets given beside the table are used exactly as they are."""
    task, notes = _asked_task(roles), []
    if isinstance(roles.targets, tuple):
        columns = tuple(map(table.column, cells))
        _check_kinds(table, columns, task)
        cells = pd.DataFrame({name: _in_natural_types(cells[name]) for name in cells})
        counts, name = cells.nunique(), columns[0].name
        if task == "classification" and counts[name] == len(cells) > FEW_VALUES:
            raise InputError(f"No value of {name!r} occurs twice, so they cannot be learned as classes.")
        if (
            not task
            and len(columns) == 1
            and 2 < counts[name] <= FEW_VALUES
            and cells[name].dtype.kind == "i"
        ):
            notes.append(
                Note(f"Fitted {name!r} as a quantity. If its values are labels, add --task classification.")
            )
        is_labels = counts.max() <= 2 or any(column.kind == "category" for column in columns)
        task = task or ("classification" if is_labels else "regression")
    else:
        columns = tuple(Column(name, "number") for name in cells)
    if task == "regression":
        return quantity_loss(roles.loss or "squared")(columns), notes
    return (LogLoss if len(columns) == 1 else Flags).of(columns, cells), notes


def _asked_task(roles: Roles) -> str | None:
    if roles.task is not None:
        check_choice("task", roles.task, TASKS)
    if roles.loss is None and roles.exposure is None:
        return roles.task
    if roles.task == "classification":
        raise InputError("A loss or an exposure is for a quantity. Classes are always fitted by log loss.")
    return "regression"


def _check_kinds(table: Table, columns: tuple[Column, ...], task: str | None) -> None:
    for column in columns:
        for finding in table.findings if task != "classification" else ():
            if finding.kind == "mixed_column" and column.name in finding.columns:
                raise InputError(f"{finding} If they are labels, add --task classification.")
        if column.kind not in (("number",) if task == "regression" else ("number", "category")):
            wanted = "numbers" if task == "regression" else "numbers, or labels that repeat"
            example = table.frame[column.name].iloc[0]
            raise InputError(
                f"The target {column.name!r} must hold {wanted}, but has values like '{example}'."
            )


def _in_natural_types(cells: pd.Series) -> pd.Series:
    """Those that pandas would read them as."""
    if cells.dtype.kind == "f":
        return cells.astype(int) if ((cells % 1 == 0) & (cells.abs() < 2**62)).all() else cells
    return cells == "True" if set(cells.unique()) == {"False", "True"} else cells
