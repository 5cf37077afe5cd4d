"""Folds that hold out whole subjects, or all later rows, where shuffled folds would flatter a model."""

from typing import NamedTuple

import numpy as np

from downslope.search.splits import Fold, Splits, dealt_folds
from downslope.tabular.data.dataset import Dataset
from downslope.tabular.data.subjects import subject_numbers, subject_share

FOLDS = 4
ORIGINS = (0.3, 0.5, 0.7)  # as shares of the rows; early, since it takes many swings to tell their size
AMPLE_ROWS = 10_000  # held out, over all probes
MOST_TRIED = 12  # categories


class Dependence(NamedTuple):
    column: int  # the input that ties rows together
    is_time: bool
    probes: Splits


def find_dependence(dataset: Dataset, seed: int) -> Dependence | None:
    """Drift comes first. Subjects are looked for only if the user has not said how rows belong together."""
    if dataset.clock and dataset.clock.drifts:
        return _by_time(dataset, dataset.clock.column)
    if dataset.times is not None or dataset.groups is not None:
        return None
    categories, levels = dataset.inputs.categories, dataset.inputs.raw_levels
    largest = sorted(categories, key=lambda column: -levels[categories[column]])[:MOST_TRIED]
    crosses = tuple(range(len(levels) - len(dataset.inputs.crosses), len(levels)))
    shares = {
        column: subject_share(
            dataset, dataset.raw[:, categories[column]], (column, categories[column], *crosses)
        )
        for column in largest
    }
    if not any(shares.values()):
        return None
    column = max(shares, key=shares.__getitem__)
    subjects = subject_numbers(dataset.raw[:, categories[column]])
    folds = dealt_folds(subjects, dataset.objective.strata(dataset.actual), FOLDS, seed)
    folds = folds[: AMPLE_ROWS * FOLDS // len(dataset) + 1]
    name = dataset.inputs.columns[column].name
    scheme = f"{len(folds)} fold{'s' * (len(folds) > 1)} in which each {name!r} is new"
    return Dependence(column, False, Splits(tuple(map(_thinned, folds)), subjects, scheme))


def _by_time(dataset: Dataset, column: int) -> Dependence | None:
    times = dataset.raw[:, column]
    starts = np.unique(np.nanquantile(times, ORIGINS, method="higher"))
    folds = [Fold(np.flatnonzero(times < start), np.flatnonzero(times >= start)) for start in starts]
    if not (folds := [_thinned(fold) for fold in folds if len(fold.train) >= len(times) / 5]):
        return None
    name = dataset.inputs.columns[column].name
    scheme = f"{len(folds)} backtest{'s' * (len(folds) > 1)} along {name!r}, each on all the later rows"
    return Dependence(column, True, Splits(tuple(folds), np.arange(len(times)), scheme, times=times))


def _thinned(fold: Fold) -> Fold:
    return fold._replace(held_out=fold.held_out[:: len(fold.held_out) // AMPLE_ROWS + 1])
