"""From the target columns to the objective that suits them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from downslope.descent.settings import check_choice
from downslope.errors import InputError
from downslope.findings import Note
from downslope.reading import Column, Table
from downslope.tabular.data.dataset import Roles
from downslope.tabular.objectives import OBJECTIVES, AnyObjective

FEW_VALUES = 10


def target_cells(table: Table, names: Sequence[str]) -> pd.DataFrame:
    for name in names:
        table.require_clean(name)
    return table.frame[list(dict.fromkeys(table.column(name).name for name in names))]


def objective_of(
    table: Table, roles: Roles, cells: pd.DataFrame, weights: np.ndarray
) -> tuple[AnyObjective, list[Note]]:
    """With any note on how its task was told. Targets given beside the table are used exactly as they are."""
    if roles.task is not None:
        check_choice("task", roles.task, OBJECTIVES)
    if not isinstance(roles.targets, tuple):
        columns = tuple(Column(name, "number") for name in cells)
        return OBJECTIVES[str(roles.task)].of(columns, cells, weights), []

    columns, task = tuple(map(table.column, cells)), roles.task or "regression" * (cells.shape[1] > 1)
    _check_kinds(table, columns, task)
    name, labels = columns[0].name, _in_natural_types(cells.iloc[:, 0])
    count, notes = labels.nunique(), []
    if task == "classification" and count == len(labels) > FEW_VALUES:
        raise InputError(f"No value of {name!r} occurs twice, so they cannot be learned as classes.")
    if not task and 2 < count <= FEW_VALUES and labels.dtype.kind == "i":
        notes.append(
            Note(f"Fitted {name!r} as a quantity. If its values are labels, add --task classification.")
        )
    task = task or ("classification" if columns[0].kind == "category" or count <= 2 else "regression")
    return OBJECTIVES[task].of(columns, cells.assign(**{name: labels}), weights), notes


def _check_kinds(table: Table, columns: tuple[Column, ...], task: str) -> None:
    if len(columns) > 1 and task == "classification":
        raise InputError("Classification takes one target column; several targets must all be quantities.")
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
