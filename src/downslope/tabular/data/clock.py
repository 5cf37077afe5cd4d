"""Finding the input that tells the time, and whether the target drifts along it."""

import re
from dataclasses import replace

import numpy as np

from downslope.findings import Note
from downslope.tabular.data.dataset import Clock, Dataset
from downslope.tabular.data.inputs import YEAR
from downslope.tabular.data.outlook import FEWEST_ROWS, backtest, in_time_order
from downslope.tabular.features.additive import ranks
from downslope.tabular.objectives.association import correlation, is_sorted

FEWEST_MOMENTS = 20
FEWEST_UNSORTED = 60  # or they could be hours or weeks that come round again
MOST_TRIED = 4  # columns
FILLED = 0.8  # of the whole numbers in a counter's range occur
EVEN = 0.5  # the variance of the rows for each value over their mean, which is 1 for values drawn by chance
CYCLE_SLICES, CURVE_SLICES = 24, 12
DRIFT, CHANCES = 0.2, 3.5  # the least share of the unexplained variance, and standard errors

_TIME_WORD = re.compile(r"(?<![a-z])(day|week|month|year|date|time|period|t)(?![a-z])", re.IGNORECASE)


def with_clock(dataset: Dataset, named: int | None) -> Dataset:
    """It is the time column that the user named, or a date or counter along which the target drifts."""
    inputs = dataset.inputs
    tried = {named: True} if named is not None else _possible_clocks(dataset)
    drifts = {place: _drift(dataset, place, is_sure) for place, is_sure in tried.items()}
    if named is None and not any(drifts.values()):
        return dataset
    place = max(drifts, key=drifts.__getitem__)
    clock, notes = Clock(place, bool(drifts[place]), *backtest(dataset, place)), dataset.notes
    if clock.has_trend:
        name = inputs.columns[place].name
        notes += (Note(f"A straight trend in {name!r} is carried forward, as backtests support."),)
    return replace(dataset, clock=clock, notes=notes)


def _possible_clocks(dataset: Dataset) -> dict[int, bool]:
    """With whether each is surely a time. A table may also be sorted by age, or have every age in it."""
    inputs, found = dataset.inputs, dict.fromkeys(dataset.inputs.dates, True)
    for place in sorted(set(range(len(inputs.columns))) - {*inputs.categories, *inputs.muted, *found}):
        values, span = dataset.matrix[:, place], inputs.high[place] - inputs.low[place]
        in_order, is_counter, is_even = is_sorted(values[:100]) and is_sorted(values), False, False
        if FEWEST_MOMENTS <= span < len(values) / FILLED and np.all(values[:100] % 1 == 0):
            counts = np.bincount((values[~np.isnan(values)] - inputs.low[place]).astype(int))
            is_counter, is_even = bool(np.mean(counts > 0) >= FILLED), counts.var() < EVEN * counts.mean()
        if in_order or (is_counter and span >= FEWEST_UNSORTED):
            is_named = bool(_TIME_WORD.search(inputs.columns[place].name))
            found[place] = (is_counter and is_even) or (in_order and is_named)
    return {place: found[place] for place in sorted(found, key=lambda each: not found[each])[:MOST_TRIED]}


def _drift(dataset: Dataset, place: int, is_sure: bool) -> float:
    """The share of the unexplained variance that neighbouring moments have in common; 0 if by chance."""
    rows = in_time_order(dataset, np.flatnonzero(dataset.positions >= 0), place)
    times = dataset.raw[rows, place]
    _, moments, sizes = np.unique(times, return_inverse=True, return_counts=True)
    if len(rows) < FEWEST_ROWS or len(sizes) < FEWEST_MOMENTS:
        return 0.0
    residuals = dataset.residuals(rows, without=(place, *dataset.unseen_season(rows, place)))
    if place in dataset.inputs.dates:  # the additive model's curves are too coarse for a sharp season or day
        season = dataset.inputs.season(place)
        for part in (season, season + 2) if np.ptp(times) > 2 * YEAR else (season + 2,):
            residuals = _without_curve(dataset.raw[rows, part], residuals, CYCLE_SLICES)
    if not is_sure:  # any quantity has a smooth effect, so only swings count
        residuals = _without_curve(times, residuals, CURVE_SLICES)
    shares = [0.0]
    for each in residuals.T:
        levels = np.bincount(moments, each) / np.sqrt(sizes)
        if correlation(levels[1:], levels[:-1]) > CHANCES / np.sqrt(len(sizes)):
            shares.append(levels[1:] @ levels[:-1] / (each @ each))
    return max(shares) if max(shares) > DRIFT else 0.0


def _without_curve(values: np.ndarray, residuals: np.ndarray, slices: int) -> np.ndarray:
    """Less a parabola through each slice of the values."""
    left, own = residuals.copy(), (ranks(values[None])[0] * slices).astype(int)
    for rows in (own == each for each in np.unique(own)):
        powers = np.vander((values[rows] - values[rows].mean()) / (np.ptp(values[rows]) or 1), 3)
        left[rows] -= powers @ np.linalg.lstsq(powers, left[rows])[0]
    return left
