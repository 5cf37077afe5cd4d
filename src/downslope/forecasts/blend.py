"""From the shapes' forecasts to one, with a range. The backtests weigh the shapes and size the range."""

import math
from dataclasses import dataclass

import numpy as np

from downslope.forecasts.backtests import Backtests
from downslope.forecasts.rows import count
from downslope.forecasts.shapes import each_shape
from downslope.forecasts.trends import Trends

STRICTNESS = 6.0  # a weight falls as this power of the part of a shape's miss that luck cannot explain
TESTED_SHARE = 0.2  # of the history
TRIM = 0.25  # of the weight, on each side
# A shape's mean miss, in its own standard errors, is 0.8 in theory. On M3 it is more where the readings
# are few, or the doubt is nearly all about the trend. That belief counts as so many backtests.
SURPRISE, IF_FEW, IF_TREND = 0.7, 10.0, 1.0
BELIEF_TRIALS = 8.0
LONG = 100  # past this many readings the belief fades, and the series speaks for itself

_LOGS, _STEADY = each_shape("logs")[:, 0], each_shape("bend")[:, 0] == 0


@dataclass(frozen=True)
class Blend:
    bands: np.ndarray  # (3, series, steps): the value, and the range's lower and upper ends
    weights: np.ndarray  # (shapes, series, steps)


@dataclass(frozen=True)
class Trend:
    """One series' blend, as it is put into words."""

    reliable: bool
    slope: float  # for each step
    growth: float | None  # the log of each step's factor, if the trend is exponential
    fading: bool  # the pace is expected to wear off
    weights: np.ndarray  # of the shapes


def blend(trends: Trends, tests: Backtests, steps: np.ndarray, interval: float, hidden: np.ndarray) -> Blend:
    """`steps` is (series, n), rising from 1. `hidden` is as for `Seasons`."""
    # Tests that look further than this are too few, and start too early, to speak for the present.
    furthest = np.maximum(-TESTED_SHARE * np.nanmin(trends.points.times, axis=1, keepdims=True), 1)
    log_misses, surprise, trials = tests.near(np.minimum(steps, furthest))
    log_misses[each_shape("logs") & ~trends.has_logs] = np.inf
    excess = np.maximum(log_misses - log_misses.min(axis=0) - 1 / np.sqrt(trials + 1), 0)
    weights = np.exp(each_shape("odds")[..., None] - STRICTNESS * excess)
    weights /= weights.sum(axis=0)

    centre, spread = trends.ahead(slice(-1, None), steps)
    readings = trends.points.counts.sum(axis=1, keepdims=True)
    of_trend = 1 - (trends.noises.reading * trends.unit**2)[..., None] / spread**2
    believed = SURPRISE + IF_FEW / readings + IF_TREND * of_trend**8
    spread = np.sqrt(spread**2 + hidden[:, None] * spread[..., :1] ** 2)
    worth = BELIEF_TRIALS * np.minimum(LONG / readings, 1)
    spread *= (trials * surprise + worth * believed) / (trials + worth)
    margin = _student(interval) * np.maximum.accumulate(spread, axis=-1)
    return Blend(
        np.array([_middle(trends.unscaled(centre + side * margin), weights) for side in (0, -1, 1)]), weights
    )


def moves(trends: Trends, weights: np.ndarray) -> np.ndarray:
    """(series,): whether any shape with a real say has a slope that is more than noise.

    The straight shape has no vote, since it finds a slope in every random walk.
    """
    voting = each_shape("wanders") & (weights > 0.1)
    return (np.abs(trends.slope_errors) * voting).max(axis=0) > 2 + 6 / count(trends.points.values)


def describe_trend(blended: Blend, row: int, stretch: float, reliable: bool) -> Trend:
    """From a blend at three steps that are `stretch` apart."""
    values, weights = blended.bands[0, row], blended.weights[:, row, 1]
    # A slope that bends can follow any curve, so only the steady shapes vote against a percentage.
    exponential = weights @ _LOGS > weights @ (_STEADY & ~_LOGS) and values.min() > 0
    now, later = np.diff(np.log(values) if exponential else values) / stretch
    slope = (values[1] - values[0]) / stretch
    return Trend(bool(reliable), slope, now if exponential else None, abs(later) < 0.6 * abs(now), weights)


def _middle(forecasts: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A weighted mean without the extremes, so that one shape that explodes cannot carry the rest along."""
    order = np.argsort(forecasts, axis=0)
    forecasts, weights = (np.take_along_axis(each, order, axis=0) for each in (forecasts, weights))
    kept = np.diff(np.clip(np.cumsum(weights, axis=0), TRIM, 1 - TRIM), axis=0, prepend=TRIM)
    return (kept * forecasts).sum(axis=0) / (1 - 2 * TRIM)


def _student(interval: float) -> float:
    """Half of a central interval of Student's t with four degrees of freedom, whose mean size is 1."""
    root = math.sqrt(1 - interval**2)
    return 2 * math.sqrt(max(math.cos(math.acos(root) / 3) / root - 1, 0))
