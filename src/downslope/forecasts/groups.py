"""Which columns tell the series of a table apart."""

from collections.abc import Collection

import numpy as np
import pandas as pd

FEWEST_EACH = 3  # rows in the average series; a column with more values than that allows is a measurement
MOST_LEFT = 0.05  # the share of repeats that may remain, as slips
CLUSTERED, SMOOTHER = 5, 5  # how many times longer the long gaps are, and how much smaller the moves get


def separating_columns(
    frame: pd.DataFrame, times: np.ndarray, groups: np.ndarray, used: Collection[str]
) -> list[str]:
    """Columns that, added to `groups`, leave one row for each time. Empty if none do, or need to."""
    moments = pd.factorize(times)[0]
    repeats = at_first = _repeats(moments, groups)
    chosen: list[str] = []
    if not repeats:
        return chosen
    codes = {name: group_codes(frame, [name]) for name in frame if name not in used}
    while repeats > MOST_LEFT * at_first:
        finer = {name: _crossed(groups, each) for name, each in codes.items() if name not in chosen}
        scores = {
            name: (_repeats(moments, each), each.max())
            for name, each in finer.items()
            if (each.max() + 1) * FEWEST_EACH <= len(frame)
        }
        best = min(scores, key=scores.__getitem__, default=None)
        if best is None or scores[best][0] == repeats:
            return []
        chosen.append(best)
        groups, repeats = finer[best], scores[best][0]
    return chosen


def interleaved_columns(frame: pd.DataFrame, times: np.ndarray, values: np.ndarray) -> list[str]:
    """A column of labels whose series are read moments apart, as when a script visits hosts in turn.

    At even gaps a label such as the weekday would pass the same test, so the times must come in clusters.
    """
    order = np.argsort(times, kind="stable")
    gaps, values = np.diff(times[order]), values[order]
    if np.quantile(gaps, 0.99) <= CLUSTERED * np.quantile(gaps, 0.25):
        return []
    for name in frame.select_dtypes(exclude=["number", "datetime", "datetimetz"]):
        groups = group_codes(frame, [name])[order]
        within = pd.Series(values).groupby(groups).diff().abs().mean()
        if (groups.max() + 1) * FEWEST_EACH <= len(frame) and SMOOTHER * within < np.abs(
            np.diff(values)
        ).mean():
            return [name]
    return []


def group_codes(frame: pd.DataFrame, names: Collection[str]) -> np.ndarray:
    """A number for each row's series, in order of appearance."""
    groups = np.zeros(len(frame), int)
    for name in names:
        groups = _crossed(groups, pd.factorize(frame[name], use_na_sentinel=False)[0])
    return groups


def _crossed(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return pd.factorize(first.astype(np.int64) * (second.max() + 1) + second)[0]


def _repeats(moments: np.ndarray, groups: np.ndarray) -> int:
    return len(moments) - 1 - int(_crossed(groups, moments).max())
