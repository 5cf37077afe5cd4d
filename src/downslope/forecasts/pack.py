"""The forecast of a pack of series, from top to bottom."""

import math
from collections.abc import Sequence

import numpy as np

from downslope.forecasts.backtests import backtest
from downslope.forecasts.blend import blend, describe_trend, moves
from downslope.forecasts.grid import on_grid
from downslope.forecasts.jumps import find_jumps, levelled
from downslope.forecasts.limits import reach
from downslope.forecasts.periods import Seasonal, find_seasons
from downslope.forecasts.points import Points
from downslope.forecasts.readings import Series
from downslope.forecasts.record import Outlook, Pattern
from downslope.forecasts.resets import Resets, at_uneven_gaps
from downslope.forecasts.rows import roughness
from downslope.forecasts.training import train
from downslope.forecasts.turns import find_turns

SEARCH_SPANS, SEARCH_STEPS = 10, (400, 2_000_000)  # how far ahead a limit is sought
EXACT_STEPS, SPACING = 50, 1.04  # further ahead, trends are worked out at spreading steps and interpolated


def forecast_pack(
    series: Sequence[Series], horizon: int, interval: float, until: float | None
) -> list[Outlook]:
    times, values = on_grid(series)
    seasonal, jumps = _taken_apart(times, values, np.array([each.clock.periods for each in series]))
    plain = levelled(seasonal.removed(values), jumps)
    turns = find_turns(Points.of(times, plain))
    trends = train(Points.of(times, np.where(times >= turns[:, None], plain, np.nan)))
    tests = backtest(trends)

    lengths = [horizon if until is None else max(horizon, _search_length(each)) for each in series]
    knots = _knots(max(lengths))
    blended = blend(trends, tests, np.tile(knots, (len(series), 1)), interval, seasonal.hidden)
    # Trends are described over two stretches to come, each a fifth as long as the history.
    stretches = np.maximum(-np.nanmin(trends.points.times, axis=1) / 5, 2)
    described = blend(trends, tests, 1 + np.outer(stretches, [0, 1, 2]), interval, seasonal.hidden)
    moving = moves(trends, described.weights[..., 1])

    outlooks = []
    for row, each in enumerate(series):
        trend = describe_trend(described, row, stretches[row], moving[row])
        found = np.column_stack([times[row], jumps[row]])[jumps[row] != 0]
        turn = turns[row] if np.isfinite(turns[row]) else None
        pattern = Pattern(trend, turn, found, Resets.among(found, trend.slope), seasonal.ahead[row])
        steps = np.arange(1, lengths[row] + 1)
        bands = np.array([np.interp(steps, knots, band) for band in blended.bands[:, row]])
        outlooks.append(
            _outlook(each, pattern, _put_together(bands, steps, pattern, interval), horizon, until)
        )
    return outlooks


def _taken_apart(times: np.ndarray, values: np.ndarray, calendar: np.ndarray) -> tuple[Seasonal, np.ndarray]:
    """The seasons and the jumps. Each can hide the other, so they are sought in turn."""
    resets = find_jumps(times, values)
    resets[[not at_uneven_gaps(row) for row in resets]] = 0  # other jumps may be part of a season
    seasonal = find_seasons(levelled(values, resets), calendar)
    jumps = find_jumps(times, seasonal.removed(values))
    if len(rows := np.flatnonzero((jumps != resets).any(axis=1))):
        again = find_seasons(levelled(values[rows], jumps[rows]), calendar[rows])
        plain = again.removed(values[rows])
        # A season that grew with the jump fits the readings as they are better than the levelled ones.
        better = roughness(plain) <= roughness(seasonal.removed(values)[rows])
        for whole, part in zip((jumps, *seasonal), (find_jumps(times[rows], plain), *again), strict=True):
            whole[rows[better]] = part[better]
    return seasonal, jumps


def _search_length(series: Series) -> int:
    return int(min(np.clip(-SEARCH_SPANS * series.steps[0], *SEARCH_STEPS), series.clock.most_steps))


def _knots(length: int) -> np.ndarray:
    far = EXACT_STEPS * SPACING ** np.arange(1, math.log(length / EXACT_STEPS, SPACING) + 1)
    return np.r_[1 : min(length, EXACT_STEPS) + 1, far]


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
