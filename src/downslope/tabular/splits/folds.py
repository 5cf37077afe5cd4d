"""The folds that suit a table: by its validation rows, its times, its groups or its copies."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from downslope.errors import InputError
from downslope.search.repeats import copies
from downslope.search.splits import Fold, Splits, dealt_folds, given_folds
from downslope.tabular.data.dataset import Dataset
from downslope.tabular.options import Effort
from downslope.tabular.splits.near_copies import near_copies

MOST_HELD_OUT = 25_000  # rows in one fold; more would slow validation without sharpening it

Pairs = tuple[Iterable[Any], int]  # the user's (train, test) indices, and the length of the table they count


def split(dataset: Dataset, cv: int | Pairs | None, effort: Effort, seed: int) -> Splits:
    rows, exactly = len(dataset), cv is not None
    count = min(effort.folds, 3 if rows > 100_000 else 10 if 100 <= rows <= effort.small_rows else 5)
    if (dataset.positions < 0).any():
        return _by_validation_table(dataset)
    if isinstance(cv, tuple):
        splits = _as_given(dataset, *cv)
    elif dataset.times is not None:
        splits = _by_time(dataset, dataset.times, cv or count, exactly)
    else:
        trained = cv or (min(count, effort.large_folds) if rows > effort.large_rows else count)
        splits = _shuffled(dataset, cv or count, trained, exactly, seed)
    untrained = np.ones(rows, bool)  # such as the newest rows of a time series
    for fold in splits.folds:
        untrained[fold.train] = False
    return replace(splits, times=dataset.times, refit=np.arange(rows) if untrained.any() else None)


def _shuffled(dataset: Dataset, count: int, trained: int, exactly: bool, seed: int) -> Splits:
    units, together = _units(dataset)
    ample = max(count, math.ceil(len(dataset) / MOST_HELD_OUT))
    piles = count if exactly else min(ample, max(int(units.max()) + 1, 2))
    folds = dealt_folds(units, dataset.objective.strata(dataset.actual), piles, seed)[:trained]
    scheme = f"{trained} folds of a " * (len(folds) < piles) + f"{piles}-fold cross-validation{together}"
    return Splits(folds, units, scheme, shuffled=dataset.groups is None)


def _as_given(dataset: Dataset, pairs: Iterable[Any], table_rows: int) -> Splits:
    place = np.full(table_rows, -1)
    place[dataset.positions] = np.arange(len(dataset))
    folds = given_folds(pairs, place, dataset.groups, dataset.times)
    return Splits(folds, _units(dataset)[0], f"the {len(folds)} given splits")


def _units(dataset: Dataset) -> tuple[np.ndarray, str]:
    if dataset.groups is not None:
        return dataset.groups, ", with each group's rows kept together"
    if (units := copies(dataset.matrix, dataset.actual)) is not None:
        return units, ", with repeated rows kept together"
    if (units := near_copies(dataset)) is not None:
        return units, f", with near copies kept together as {units.max() + 1:,} cases"
    return np.arange(len(dataset)), ""


def _by_time(dataset: Dataset, times: np.ndarray, count: int, exactly: bool) -> Splits:
    """The later half of the table is cut into stretches, each judged by training on all before it."""
    moments, ranks = np.unique(times, return_inverse=True)
    starts = np.unique(
        np.maximum(np.sort(ranks)[(len(ranks) * (count + np.arange(count)) // (2 * count))], 1)
    )
    if len(moments) < 2 or (exactly and len(starts) < count):
        raise InputError(f"The time column has {len(moments)} distinct values, too few for {count} folds.")
    folds = []
    for start, end in zip(starts, [*starts[1:], len(moments)], strict=True):
        held_out = (ranks >= start) & (ranks < end)
        train = ranks < start
        if dataset.groups is not None:
            train &= ~np.isin(dataset.groups, dataset.groups[held_out])
        if not train.any():
            raise InputError(
                "With both a group and a time column, a fold trains on earlier rows of other groups, and "
                "here there are none. To forecast the same groups later on, name the time column alone."
            )
        folds.append(Fold(np.flatnonzero(train), np.flatnonzero(held_out)))
    scheme = f"{len(folds)} stretches of time, each predicted from the rows before it"
    # Newest first: the race, and a search cut short, should rest on the folds most like the future.
    return Splits(tuple(reversed(folds)), ranks if dataset.groups is None else dataset.groups, scheme)


def _by_validation_table(dataset: Dataset) -> Splits:
    held_out = dataset.positions < 0
    fold = Fold(np.flatnonzero(~held_out), np.flatnonzero(held_out))
    units = copies(dataset.matrix, dataset.actual)
    if units is not None and np.isin(units[fold.held_out], units[fold.train]).mean() > 0.5:
        raise InputError("Most validation rows are also training rows, so the score would be too good.")
    units = np.arange(len(dataset))
    if dataset.groups is not None:
        units[fold.train] = dataset.groups
    return Splits((fold,), units, "the validation table")
