"""Which rows each network trains on, and which it is judged on."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from downslope.errors import InputError
from downslope.tabular.dataset import Dataset
from downslope.tabular.repeats import copies

MOST_HELD_OUT = 25_000  # rows in one fold; more would slow validation without sharpening it


@dataclass(frozen=True)
class Fold:
    train: np.ndarray
    held_out: np.ndarray


@dataclass(frozen=True)
class Splitting:
    folds: tuple[Fold, ...]
    units: np.ndarray  # rows with the same number are never separated
    scheme: str
    shuffled: bool = False  # rows were dealt out with no regard to time or groups


def split(dataset: Dataset, requested: int | None, usual: int, seed: int) -> Splitting:
    """Our own folds. `usual` is their number on a table that is neither tiny nor huge."""
    rows = len(dataset)
    count = requested or min(usual, 3 if rows > 100_000 else 10 if 100 <= rows <= 30_000 else 5)
    if (dataset.rows.positions < 0).any():
        return _by_validation_table(dataset)
    if dataset.times is not None:
        return _by_time(dataset, dataset.times, count, exactly=requested is not None)

    units, scheme = _units(dataset)
    available = int(units.max()) + 1
    if available < (requested or 2):
        what = "groups" if dataset.groups is not None else "distinct rows"
        raise InputError(f"{requested or 2} folds need at least that many {what}, but there are {available}.")
    count = min(count, available)
    piles = count if requested else min(max(count, math.ceil(rows / MOST_HELD_OUT)), available)
    pile = _deal(units, dataset.rows.actual if dataset.target.classes else np.zeros(rows, int), piles, seed)
    folds = tuple(Fold(np.flatnonzero(pile != k), np.flatnonzero(pile == k)) for k in range(count))
    size = (
        f"{count}-fold cross-validation"
        if piles == count
        else f"{count} folds of a {piles}-fold cross-validation"
    )
    return Splitting(folds, units, size + scheme, shuffled=dataset.groups is None)


def given_split(dataset: Dataset, pairs: Iterable[tuple[Any, Any]], table_rows: int) -> Splitting:
    """The user's folds, whose indices count the rows of their table, left-out ones included."""
    place = np.full(table_rows, -1)
    place[dataset.rows.positions] = np.arange(len(dataset))
    folds = []
    for number, pair in enumerate(pairs, 1):
        train, held_out = (place[np.asarray(side)] if len(side) else place[:0] for side in pair)
        fold = Fold(train[train >= 0], held_out[held_out >= 0])
        if not len(fold.train) or not len(fold.held_out):
            raise InputError(f"Split {number} of cv leaves no rows to train on, or none to validate on.")
        subjects = np.arange(len(dataset)) if dataset.groups is None else dataset.groups
        if np.isin(subjects[fold.held_out], subjects[fold.train]).any():
            what = "rows" if dataset.groups is None else "groups"
            raise InputError(f"Split {number} of cv trains and validates on some of the same {what}.")
        if (
            dataset.times is not None
            and dataset.times[fold.train].max() >= dataset.times[fold.held_out].min()
        ):
            raise InputError(
                f"Split {number} of cv trains on rows that are no earlier than those it validates on."
            )
        folds.append(fold)
    if not folds:
        raise InputError("cv gave no splits. If it is a generator, it may have been used up already.")
    return Splitting(tuple(folds), _units(dataset)[0], f"the {len(folds)} given splits")


def _deal(units: np.ndarray, labels: np.ndarray, piles: int, seed: int) -> np.ndarray:
    """Deal shuffled units round the piles, class by class and largest first, which balances both."""
    sizes = np.bincount(units)
    unit_labels = np.zeros(len(sizes), int)
    unit_labels[units] = labels
    order = np.lexsort((np.random.default_rng(seed).random(len(sizes)), -sizes, unit_labels))
    return (np.argsort(order) % piles)[units]


def _units(dataset: Dataset) -> tuple[np.ndarray, str]:
    if dataset.groups is not None:
        return dataset.groups, ", with each group's rows kept together"
    units = copies(dataset.matrix, dataset.rows.actual)
    return (np.arange(len(dataset)), "") if units is None else (units, ", with repeated rows kept together")


def _by_time(dataset: Dataset, times: np.ndarray, count: int, exactly: bool) -> Splitting:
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
    return Splitting(tuple(reversed(folds)), ranks if dataset.groups is None else dataset.groups, scheme)


def _by_validation_table(dataset: Dataset) -> Splitting:
    held_out = dataset.rows.positions < 0
    fold = Fold(np.flatnonzero(~held_out), np.flatnonzero(held_out))
    units = copies(dataset.matrix, dataset.rows.actual)
    if units is not None and np.isin(units[fold.held_out], units[fold.train]).mean() > 0.5:
        raise InputError("Most validation rows are also training rows, so the score would be too good.")
    units = np.arange(len(dataset))
    if dataset.groups is not None:
        units[fold.train] = dataset.groups
    return Splitting((fold,), units, "the validation table")
