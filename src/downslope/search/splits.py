"""Which rows each model trains on, and which it is scored on."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from downslope.errors import InputError

MAP_FOLDS, MAP_STRETCHES = 30, 60


class Fold(NamedTuple):
    train: np.ndarray
    held_out: np.ndarray


@dataclass(frozen=True)
class Splits:
    folds: tuple[Fold, ...]
    units: np.ndarray  # rows with the same number are never separated
    scheme: str  # in words
    shuffled: bool = False  # rows were dealt out with no regard to time or groups
    times: np.ndarray | None = None
    refit: np.ndarray | None = None  # rows on which the final models are trained afresh
    probes: "Splits | None" = None  # harder folds, on which the finished choice is scored again

    @property
    def trained(self) -> tuple[Fold, ...]:
        """The folds, then any refit as one more that holds nothing out, then any probes."""
        refits = () if self.refit is None else (Fold(self.refit, self.refit[:0]),)
        return *self.folds, *refits, *(self.probes.folds if self.probes else ())

    def map(self, folds: list[int]) -> np.ndarray:
        """(folds, 2, stretches): the share of each stretch of the rows that is trained on, and held out."""
        rows = len(self.units)
        order = np.arange(rows) if self.times is None else np.argsort(self.times, kind="stable")
        stretch = np.argsort(order) * min(MAP_STRETCHES, rows) // rows
        sizes = np.bincount(stretch)
        drawn = [self.folds[fold] for fold in folds[:MAP_FOLDS]]
        return np.array([[np.bincount(stretch[s], minlength=len(sizes)) / sizes for s in f] for f in drawn])


def dealt_folds(units: np.ndarray, strata: np.ndarray, count: int, seed: int) -> tuple[Fold, ...]:
    """Deal shuffled units round the folds, stratum by stratum and largest first, which balances both."""
    sizes = np.bincount(units)
    if len(sizes) < count:
        raise InputError(f"{count} folds need that many groups or distinct rows, but there are {len(sizes)}.")
    unit_strata = np.zeros(len(sizes), int)
    unit_strata[units] = strata
    order = np.lexsort((np.random.default_rng(seed).random(len(sizes)), -sizes, unit_strata))
    pile = (np.argsort(order) % count)[units]
    return tuple(Fold(np.flatnonzero(pile != k), np.flatnonzero(pile == k)) for k in range(count))


def given_folds(
    pairs: Iterable[Any], place: np.ndarray, groups: np.ndarray | None, times: np.ndarray | None = None
) -> tuple[Fold, ...]:
    """The user's (train, test) indices. `place` has each index's row, or -1 for one that was left out."""
    folds = []
    for number, pair in enumerate(pairs, 1):
        sides = (place[np.asarray(side)] if len(side) else place[:0] for side in pair)
        train, held_out = (rows[rows >= 0] for rows in sides)
        if not len(train) or not len(held_out):
            raise InputError(f"Split {number} of cv leaves no rows to train on, or none to validate on.")
        if np.isin(*((held_out, train) if groups is None else (groups[held_out], groups[train]))).any():
            what = "rows" if groups is None else "groups"
            raise InputError(f"Split {number} of cv trains and validates on some of the same {what}.")
        if times is not None and times[train].max() >= times[held_out].min():
            raise InputError(
                f"Split {number} of cv trains on rows that are no earlier than those it validates on."
            )
        folds.append(Fold(train, held_out))
    if not folds:
        raise InputError("cv gave no splits. If it is a generator, it may have been used up already.")
    return tuple(folds)
