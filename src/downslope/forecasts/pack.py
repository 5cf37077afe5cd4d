"""The forecast of a pack of series, from top to bottom."""

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np

from downslope.forecasts.backtests import backtest
from downslope.forecasts.blend import blend, moves
from downslope.forecasts.breaks import find_jumps, find_turns, levelled
from downslope.forecasts.grid import on_grid
from downslope.forecasts.limits import reach
from downslope.forecasts.periods import find_seasons
from downslope.forecasts.points import Points
from downslope.forecasts.readings import Series
from downslope.forecasts.record import Outlook, Pattern
from downslope.forecasts.resets import Resets
from downslope.forecasts.seasons import Season, Seasons
from downslope.forecasts.shapes import each_shape
from downslope.forecasts.training import train

SEARCH_SPANS, SEARCH_STEPS = 10, (400, 2_000_000)  # how far ahead a limit is sought
EXACT_STEPS = 100  # further ahead, trends are worked out 2% apart and interpolated
SOON, LATER = 5, 20  # the steps at which a trend is described


def forecast_pack(
    series: Sequence[Series], horizon: int, interval: float, until: float | None
) -> list[Outlook]:
    times, values = on_grid(series)
    seasons, jumps, plain = _taken_apart(times, values, np.array([each.clock.periods for each in series]))
    turns = find_turns(Points.of(times, plain))
    trends = train(Points.of(times, np.where(times >= turns[:, None], plain, np.nan)))

    lengths = [horizon if until is None else max(horizon, _search_length(each)) for each in series]
    knots = _knots(max(*lengths, LATER + SOON))
    hidden = sum((each.hidden for each in seasons), np.zeros(len(series)))
    blended = blend(trends, backtest(trends), knots, interval, hidden)
    weights = blended.weights[..., :LATER].mean(axis=-1)
    moving = moves(trends, weights)

    outlooks = []
    for row, (each, length) in enumerate(zip(series, lengths, strict=True)):
        jumped, trend = jumps[row] != 0, blended.bands[:, row]
        found = np.column_stack([times[row, jumped], jumps[row, jumped]])
        own = tuple(each.of_row(row) for each in seasons if each.period[row])
        pattern = _pattern(trend[0], weights[:, row], moving[row], turns[row], found, own)
        steps = np.arange(1, length + 1)
        bands = np.array([np.interp(steps, knots, band) for band in trend])
        outlooks.append(
            _outlook(each, pattern, _put_together(bands, steps, pattern, interval), horizon, until)
        )
    return outlooks


def _taken_apart(
    times: np.ndarray, values: np.ndarray, calendar: np.ndarray
) -> tuple[list[Seasons], np.ndarray, np.ndarray]:
    """The seasons, the jumps, and the values with neither. Each can hide the other, so seasons get two looks."""
    seasons, plain = find_seasons(values, calendar)
    jumps = find_jumps(times, plain)
    if jumps.any():
        seasons, _ = find_seasons(levelled(values, jumps), calendar)
        plain = reduce(lambda rest, season: season.removed(rest), seasons, values)
        jumps = find_jumps(times, plain)
    return seasons, jumps, levelled(plain, jumps)


def _search_length(series: Series) -> int:
    return int(min(np.clip(-SEARCH_SPANS * series.steps[0], *SEARCH_STEPS), series.clock.most_steps))


def _knots(length: int) -> np.ndarray:
    far = EXACT_STEPS * 1.02 ** np.arange(1, math.log(length / EXACT_STEPS, 1.02) + 1)
    return np.r_[1 : min(length, EXACT_STEPS) + 1, far]


def _pattern(
    trend: np.ndarray,
    weights: np.ndarray,
    moving: bool,
    turn: float,
    jumps: np.ndarray,
    seasons: tuple[Season, ...],
) -> Pattern:
    ends = trend[[0, SOON - 1, LATER, LATER + SOON - 1]]
    # A slope that bends can follow any curve, so only the steady shapes vote against a percentage.
    logs, steady = each_shape("logs")[:, 0], each_shape("bend")[:, 0] == 0
    exponential = weights @ logs > weights @ (steady & ~logs) and ends.min() > 0
    now, _, later = np.diff(np.log(ends) if exponential else ends) / (SOON - 1)
    slope = (ends[1] - ends[0]) / (SOON - 1)
    resets = Resets.among(*jumps.T, slope)
    return Pattern(
        heading=int(np.sign(resets.net_slope if resets else slope) * moving),
        slope=slope,
        growth=now if exponential else None,
        fading=abs(later) < 0.6 * abs(now),
        turn=turn if math.isfinite(turn) else None,
        jumps=jumps,
        resets=resets,
        seasons=seasons,
        weights=weights,
    )


def _put_together(bands: np.ndarray, steps: np.ndarray, pattern: Pattern, interval: float) -> np.ndarray:
    if pattern.resets:
        bands = bands + pattern.resets.effect(steps, interval)
    if jump := pattern.latest_jump:  # it may yet prove a slip, so the range holds the old level too
        bands[1 if jump > 0 else 2] -= jump
    for season in reversed(pattern.seasons):
        bands = season.restored(bands, steps)
    return bands


def _outlook(
    series: Series, pattern: Pattern, bands: np.ndarray, horizon: int, until: float | None
) -> Outlook:
    if series.values.min() >= 0:
        bands = np.maximum(bands, 0)
    if until is None:
        return Outlook(series, bands, pattern, None)
    reached = reach(series.steps, series.values, bands, until, pattern.heading, pattern.cycle)
    shown = math.ceil(1.2 * reached.crossing.x) + 1 if reached.crossing else 0
    return Outlook(series, bands[:, : max(horizon, shown)].copy(), pattern, reached)
