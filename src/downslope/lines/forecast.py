"""Where a trend in one input reaches a limit."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import Polynomial

from downslope.forecasts.limits import Crossing, Verdict
from downslope.lines.trend import Trend

LEVEL = 0.95


@dataclass(frozen=True)
class Forecast:
    limit: float
    verdict: Verdict
    crossing: Crossing | None = None  # if the verdict is "ahead" or "passed"


def forecast(trend: Trend, limit: float, seen: tuple[float, float], horizon: tuple[float, float]) -> Forecast:
    """`seen` is the range of x in the data, and nothing is sought outside `horizon`."""
    first, last = seen
    if not _moves(trend, first, last):
        return Forecast(limit, "no_trend")
    roots = _roots(trend, limit)
    slack = 1e-9 * (last - first)
    behind = roots[(roots >= first - slack) & (roots <= last + slack)]
    ahead = roots[(roots > last + slack) & (roots <= horizon[1])]
    # A curve that crossed and came back is on its first side again, so its next crossing is the news.
    passed = len(behind) % 2 == 1 or (len(behind) > 0 and len(ahead) == 0)
    if not (passed or len(ahead)):
        return Forecast(limit, "away")
    x = float(behind[-1] if passed else ahead[0])
    earliest, latest = (_band_edge(trend, limit, x, end, reading=False) for end in horizon)
    crossing = Crossing(x, earliest, latest, _band_edge(trend, limit, x, horizon[0], reading=True))
    return Forecast(limit, "passed" if passed else "ahead", crossing)


def _moves(trend: Trend, first: float, last: float) -> bool:
    """Whether the change over all the data, or over their last tenth, is more than noise."""
    terms = trend.basis.terms(np.array([[last], [first], [last - (last - first) / 10]]))
    changes = terms[0] - terms[1:]
    rounding = 1e-14 * np.abs(trend.weights).sum()
    # With no spare rows the noise is unknown (NaN), and the points are taken at their word.
    doubt = np.fmax(trend.noise.critical(LEVEL) * trend.error(changes), rounding)
    return bool((np.abs(changes @ trend.weights) > doubt).any())


def _roots(trend: Trend, limit: float) -> np.ndarray:
    basis = trend.basis
    curve = Polynomial(trend.weights if basis.intercept else [0, *trend.weights])
    # A leading weight that is only rounding would add far roots, and blur the near ones.
    roots = (curve.trim(1e-14 * np.abs(curve.coef[1:]).max()) - limit).roots()
    return np.sort(basis.centres[0] + basis.scales[0] * roots[roots.imag == 0].real)


def _band_edge(trend: Trend, limit: float, x: float, end: float, reading: bool) -> float | None:
    """Going from `x` towards `end`, the first place where the band no longer holds the limit."""
    if math.isnan(trend.noise.sd):
        return None
    places = x + (end - x) * np.append(0, np.geomspace(1e-24, 1, 1000))
    for _ in range(5):  # each round narrows the bracket a thousandfold
        with np.errstate(over="ignore", invalid="ignore"):
            gaps = np.abs(trend.mean(places[:, None]) - limit)
            outside = np.flatnonzero(gaps > trend.margin(places[:, None], LEVEL, reading))
        if len(outside) == 0:
            return None
        places = np.linspace(places[max(outside[0] - 1, 0)], places[outside[0]], 1000)
    return float(places[-1])
