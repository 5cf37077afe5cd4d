"""One run's table as curves."""

import numpy as np
import pandas as pd

from downslope.diagnosis.curves import Curves, spread_evenly
from downslope.diagnosis.logs.counting import Count, count_runs, without_ties
from downslope.diagnosis.logs.names import Roles, is_validation
from downslope.diagnosis.runs import Run
from downslope.errors import InputError

NOT_MEASURED = ["", "na", "n/a", "null", "none", "no log"]
NOT_A_NUMBER = ["nan", "-nan", "+nan"]


def runs_in(table: pd.DataFrame, roles: Roles, name: str) -> tuple[list[Run], list[str]]:
    """More than one if the counter and the loss both start again. With notes on how they were read."""
    table = _in_order(table, roles.step or roles.epoch)
    measured = {each: _numbers(table[each]) for term in roles.terms for each in term if each}
    measured |= {each: _numbers(table[each], strict=False) for each in (roles.rate, roles.gradient) if each}
    leading = measured[roles.terms[0][0]]
    if leading.empty:
        raise InputError(f"Column {roles.terms[0][0]!r} holds no losses.")
    rows = leading.index.to_numpy()
    steps, epochs = _counter(table, roles.step), _counter(table, roles.epoch)
    # A step that moves less often than the epoch is only printed now and then, as with each checkpoint.
    step_ticks, epoch_ticks = (np.count_nonzero(np.diff(each[rows])) for each in (steps, epochs))
    by_step = roles.step is not None and step_ticks >= epoch_ticks
    counter, unit, heading = (steps, "step", roles.step) if by_step else (epochs, "epoch", roles.epoch)
    if heading is None or (len(rows) > 1 and not (step_ticks or epoch_ticks)):
        counter, unit, heading = np.maximum(np.cumsum(table.index.isin(rows)) - 1.0, 0), "step", None

    counts = count_runs(counter, epochs if by_step else None, rows, leading.to_numpy())
    runs, notes = [], _choices(roles, unit, heading)
    for number, count in enumerate(counts, start=1):
        title = f"{name or 'run'} {number}" if counts[1:] else name
        terms = (_curves(count, measured, roles, term, unit) for term in roles.terms)
        runs.append(Run(title, tuple(filter(None, terms)), roles.has_total))
        events = [f"carries on where its {unit}s start again, so they are added up"] * bool(count.parts)
        events += [f"went back to {unit} {step:.12g}, so its first try is left out" for step in count.rewinds]
        notes += [f"{title or 'The run'} {event}." for event in events]
    return runs, notes


def _choices(roles: Roles, unit: str, counter: str | None) -> list[str]:
    training, validation = zip(*roles.terms, strict=True)
    chosen = {
        "training loss": training,
        "validation loss": validation,
        "learning rate": [roles.rate],
        "gradient norm": [roles.gradient],
        unit: [counter],
    }
    listed = {role: " and ".join(repr(each) for each in names if each) for role, names in chosen.items()}
    notes = [f"Took {', '.join(f'{names} as the {role}' for role, names in listed.items() if names)}."]
    return notes if counter else [*notes, "No column counts the training losses, so steps count them from 0."]


def _in_order(table: pd.DataFrame, counter: str | None) -> pd.DataFrame:
    """A table that was sorted by something else has a counter that often falls, and never repeats."""
    steps = pd.to_numeric(table[counter], errors="coerce") if counter else table.index.to_series()
    shuffled = steps.is_unique and (steps.diff() < 0).mean() > 0.25
    return table.loc[steps.sort_values().index].reset_index(drop=True) if shuffled else table


def _numbers(cells: pd.Series, strict: bool = True) -> pd.Series:
    """The rows where a value was logged. A blank was not; "nan" and "inf" were."""
    cells = cells.dropna()
    numbers = pd.to_numeric(cells, errors="coerce").astype(float)
    unread = cells[numbers.isna()].astype(str).str.strip()
    blank = unread.str.lower().isin(NOT_MEASURED)
    stray = ~blank & ~unread.str.lower().isin(NOT_A_NUMBER)
    if strict and stray.any():
        shown = ", ".join(repr(cell[:40]) for cell in unread[stray].unique()[:3])
        raise InputError(f"Column {cells.name!r} should hold losses, but has {shown}. Correct those cells.")
    return numbers.drop(unread.index[blank | stray])


def _counter(table: pd.DataFrame, name: str | None) -> np.ndarray:
    """Its value in every row."""
    if name is None:
        return np.zeros(len(table))
    counts = pd.to_numeric(table[name], errors="coerce").astype(float)
    return counts.where(np.isfinite(counts)).ffill().fillna(0).to_numpy()


def _curves(
    count: Count, measured: dict[str, pd.Series], roles: Roles, term: tuple[str, str | None], unit: str
) -> Curves | None:
    counter = pd.Series(np.concatenate(count.steps), np.concatenate(count.rows))

    def logged(name: str | None) -> tuple[np.ndarray, np.ndarray]:
        values = measured[name] if name else counter[:0]
        values = values[values.index.isin(counter.index)]
        steps = counter[values.index].to_numpy()
        order = np.argsort(steps, kind="stable")
        return steps[order], values.to_numpy()[order]

    steps, train = logged(term[0])
    if not len(train):
        return None
    # pandas writes NaN as a blank. Then the counter goes on for longer than any gap, with no loss at all.
    last = max(logged(name)[0].max(initial=steps[-1]) for name, _ in roles.terms)
    later = np.unique(counter[counter > last])
    if len(later) > 1 and last == steps[-1] and later[-1] - last > 1.5 * np.diff(steps).max(initial=0) > 0:
        steps, train = np.r_[steps, later], np.r_[train, np.full(len(later), np.nan)]
    steps = without_ties(steps)

    held_steps, held_out = logged(term[1])
    by_epoch = len(held_steps) > 2 and held_steps[0] <= 1 and (np.diff(held_steps) == 1).all()
    if by_epoch and held_steps[-1] < steps[-1] / 5 and len(held_steps) <= len(steps):
        held_steps = steps[spread_evenly(len(held_steps), len(steps))]  # beside a training loss by step

    def at_each_step(name: str | None) -> np.ndarray | None:
        own_steps, values = logged(name)
        return values[np.maximum(np.searchsorted(own_steps, steps, "right") - 1, 0)] if len(values) else None

    rate = at_each_step(roles.rate)
    return Curves(
        steps,
        train,
        held_steps,
        held_out,
        rate if rate is not None and np.isfinite(rate).all() and (rate >= 0).all() else None,
        unit,
        gradient_norm=at_each_step(roles.gradient),
        parts=tuple(count.parts),
        columns=tuple(filter(None, term)),
        only_validation=is_validation(term[0]),
    )
