"""Long and wide exports, as one table for each run with a column for each measurement."""

import re
from collections.abc import Collection

import pandas as pd

from downslope.diagnosis.logs.names import is_validation, role_of

RUN_COLUMNS = ("run_name", "run", "run_id", "run_uuid", "experiment", "model", "trial", "fold", "seed")
KEY_COLUMNS = ("key", "metric", "metric_name", "metric_key", "tag", "name", "variable")
SPLIT_COLUMNS = ("split", "phase", "mode", "stage", "subset")
_RUN_AND_METRIC = re.compile(r"(.+) - (.+?)(__MIN|__MAX)?")  # as Weights & Biases heads its columns


def tables_by_run(cells: pd.DataFrame, wanted: Collection[str | None]) -> dict[str, pd.DataFrame]:
    """`wanted` names measurements to keep, whatever they are called."""
    cells = cells.rename(columns=str)
    whole_heading = any(name in cells.columns for name in wanted)
    tables = ({} if whole_heading else _side_by_side(cells)) or _stacked(cells)
    return {
        name: _splits_apart(_widened(table, wanted)).reset_index(drop=True) for name, table in tables.items()
    }


def _named(table: pd.DataFrame, choices: tuple[str, ...]) -> list[str]:
    names = {name.lower().replace(" ", "_"): name for name in table.columns}
    return [names[choice] for choice in choices if choice in names]


def _side_by_side(cells: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """A row in which a run has nothing belongs to the other runs."""
    matches = [match for name in cells.columns if (match := _RUN_AND_METRIC.fullmatch(name))]
    if not any(role_of(match[2]) == "loss" for match in matches):
        return {}
    shared = cells.drop(columns=[match[0] for match in matches])
    runs: dict[str, dict[str, pd.Series]] = {}
    for match in matches:
        if not match[3] and role_of(match[2]) not in ("step", "epoch"):
            runs.setdefault(match[1], {})[match[2]] = cells[match[0]]
    return {name: shared.assign(**own).dropna(how="all", subset=list(own)) for name, own in runs.items()}


def _stacked(cells: pd.DataFrame) -> dict[str, pd.DataFrame]:
    labels = cells[_named(cells, RUN_COLUMNS)].ffill().astype(str).fillna("")
    telling: list[str] = []  # the columns that each tell more runs apart
    count = 1
    for name in labels.columns:
        if count < (groups := labels.groupby([*telling, name]).ngroups) <= len(cells) / 3:
            telling, count = [*telling, name], groups
    if not telling:
        return {"": cells}

    def title(column: str, label: str) -> str:
        return f"{column} {label.removesuffix('.0')}" if re.fullmatch(r"[\d.]+", label) else label

    grouped = cells.groupby([labels[name] for name in telling], sort=False)
    return {", ".join(map(title, telling, key)): table for key, table in grouped}


def _widened(table: pd.DataFrame, wanted: Collection[str | None]) -> pd.DataFrame:
    """Each measurement keeps a row of its own, in the order in which it was made."""
    keys, values = _named(table, KEY_COLUMNS), _named(table, ("value", "metric_value"))
    if not (keys and values):
        return table
    names = table[keys[0]].astype(str)
    counters = [name for name in table.columns if role_of(name) in ("step", "epoch")]
    # An export may be sorted by key. Without a clock, a step's second showing comes after every first.
    clock = _named(table, ("timestamp", "wall_time"))
    order = table[clock[0]] if clock else table.groupby([names, *counters], dropna=False).cumcount()
    order = pd.concat(
        [order, table[counters].apply(pd.to_numeric, errors="coerce")], axis=1, ignore_index=True
    )
    table = table.loc[order.sort_values(order.columns.tolist(), kind="stable").index]
    cells = table[values[0]].astype(object).fillna("nan")  # the row is there, so it was measured
    every = [name for name in names.dropna().unique() if name not in counters]
    kept = [name for name in every if name in wanted or role_of(name) in ("loss", "rate", "gradient")]
    if not any(name in wanted or role_of(name) == "loss" for name in kept):
        kept = every[:12]  # for the error to list
    return table[counters].assign(**{name: cells[names[table.index] == name] for name in kept})


def _splits_apart(table: pd.DataFrame) -> pd.DataFrame:
    """A column that says "train" or "val" in each row goes into the names of the losses."""
    for split in _named(table, SPLIT_COLUMNS)[:1]:
        labels = table[split].dropna().astype(str).unique()
        losses = [name for name in table.columns if role_of(name) == "loss"]
        if any(map(is_validation, labels)) and not any(map(is_validation, losses)):
            apart = {
                f"{each} {name}": table[name][table[split] == each] for each in labels for name in losses
            }
            return table.drop(columns=losses).assign(**apart)
    return table
