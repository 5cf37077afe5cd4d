"""What the residuals, taken in order, say about a line: autocorrelation, a level shift or a bend."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit

from downslope.findings import Finding
from downslope.lines.axes import Axis
from downslope.lines.points import Points
from downslope.lines.trend import Basis, Noise

FEWEST_READINGS = 8
SIGNIFICANT = 1.645  # standard errors; one side, at 5%
LEAST_FREEDOM = 4  # even a random walk's scatter is known about this well
SHAPED_READINGS = 30  # the fewest that a steady trend of the wrong shape counts as
MOST_BINS = 2000
FALSE_ALARMS = 0.002  # the chance of each misfit finding on a true line
LEAST_SHARE = 0.1  # of the residual variance that a misfit must explain to matter
PLAIN_SHARE, PLAIN_READINGS = 0.7, 14  # this much, in so many spare readings, needs no test


@dataclass(frozen=True)
class Series:
    """One reading for each distinct x, in order. Repeats are averaged, so their order cannot matter."""

    x: np.ndarray
    values: np.ndarray
    counts: np.ndarray


def order_of(points: Points) -> np.ndarray | None:
    """The input along which the rows form a series: the only one, a date, or one that the rows follow."""
    for axis, x in zip(points.axes, points.x.T, strict=True):
        if len(points.axes) == 1 or axis.dated:
            return x
    return next((x for x in points.x.T if (x[1:] > x[:-1]).all() or (x[1:] < x[:-1]).all()), None)


def series_along(x: np.ndarray, values: np.ndarray) -> Series:
    distinct, groups, counts = np.unique(x, return_inverse=True, return_counts=True)
    return Series(distinct, np.bincount(groups, values) / counts, counts)


def widened(noise: Noise, series: Series, terms: int, shaped: bool) -> Noise:
    """Autocorrelated readings count as fewer independent ones (Santer et al., 2000).

    Where the line misses a steady rise or fall of another shape, the likeness is that shape's and not chance.
    """
    count = len(series.x)
    rho = _autocorrelation(series.values * np.sqrt(series.counts), terms)
    if rho == 0:
        return noise
    spare = max(_spare_readings(count, rho, terms), min(count - terms, SHAPED_READINGS) * shaped)
    return replace(
        noise,
        freedom=min(max(spare, LEAST_FREEDOM), noise.freedom),
        autocorrelation=rho,
        trend_widening=math.sqrt((count - terms) / spare),
        reading_widening=math.sqrt((1 + terms / spare) * (1 - terms / count)),
    )


def autocorrelation_finding(noise: Noise) -> Finding:
    return Finding(
        "autocorrelated",
        f"Neighbouring readings miss the line alike (autocorrelation {noise.autocorrelation:.2f}), so they "
        f"tell less than independent ones would. Intervals allow for {noise.trend_widening:.1f} times the "
        "standard errors shown.",
        "A longer history narrows them more than frequent readings do.",
    )


def misfit(series: Series, basis: Basis, axis: Axis, sum_of_squares: float) -> Finding | None:
    """Try one more term, a step at any place or the next power, and report the better if it is needed."""
    bins = binned(series, MOST_BINS)
    count, roots = len(bins.x), np.sqrt(bins.counts)
    if count < max(FEWEST_READINGS, basis.size + 4):
        return None
    terms = replace(basis, degree=basis.degree + 1).terms(bins.x[:, None]) * roots[:, None]
    directions = np.linalg.qr(terms)[0]
    fitted, bend = directions[:, :-1], directions[:, -1]
    residuals = _outside(bins.values * roots, fitted)

    place = _best_step(residuals, fitted, roots)
    step = _outside(roots * (np.arange(count) >= place), fitted)
    jump, step = (step @ residuals) / (step @ step), step / np.linalg.norm(step)
    shifted = abs(step @ residuals) > abs(bend @ residuals)
    extra, tries = (step, count) if shifted else (bend, 1)
    share = (extra @ residuals) ** 2 / sum_of_squares
    plain = share > PLAIN_SHARE and count >= basis.size + PLAIN_READINGS
    if not (plain or (share > LEAST_SHARE and _significant(extra, residuals, basis.size + 1, tries))):
        return None

    shape = "A line" if basis.degree == 1 else f"A curve of degree {basis.degree}"
    evidence = f"which explains {share:.0%} of the scatter. {shape} does not fit, so its forecasts mislead."
    if shifted:
        where = axis.place(bins.x[place])
        message = f"The level {'jumps' if jump > 0 else 'drops'} by {abs(jump):.3g} at {where}, {evidence}"
        return Finding("level_shift", message, f"Fit only the rows from {where} on.")
    advice = f"Try degree {basis.degree + 1}, or fit only the latest rows."
    return Finding("curvature", f"The readings bend away from the fit, {evidence}", advice)


def _autocorrelation(residuals: np.ndarray, terms: int) -> float:
    """At lag one, corrected for the part that fitting absorbs; 0 unless it is significantly positive."""
    count, total = len(residuals), residuals @ residuals
    if count < max(FEWEST_READINGS, terms + 4) or total == 0:
        return 0.0
    seen = 1 - float(np.sum(np.diff(residuals) ** 2) / total) / 2  # from the Durbin-Watson statistic
    if (seen + (terms - 1) / count) * math.sqrt(count) < SIGNIFICANT:
        return 0.0
    return min(seen + (terms - 1 + 5 * seen) / count, 1.0)


def _spare_readings(count: int, rho: float, terms: int) -> float:
    return max(count * (1 - rho) / (1 + rho) - terms, 1.0)


def binned(series: Series, bins: int) -> Series:
    if len(series.x) <= bins:
        return series
    starts = np.linspace(0, len(series.x), bins, endpoint=False).astype(int)
    counts = np.add.reduceat(series.counts, starts)
    x, values = (np.add.reduceat(series.counts * each, starts) for each in (series.x, series.values))
    return Series(x / counts, values / counts, counts)


def _outside(vector: np.ndarray, directions: np.ndarray) -> np.ndarray:
    return vector - directions @ (vector @ directions)


def _best_step(residuals: np.ndarray, fitted: np.ndarray, roots: np.ndarray) -> int:
    """The first reading of the new level, with at least two on each side. Running sums try every place."""

    def from_each_place(values: np.ndarray) -> np.ndarray:
        return np.cumsum(values[::-1], axis=0)[::-1][2:-1]

    lengths = from_each_place(roots**2) - (from_each_place(fitted * roots[:, None]) ** 2).sum(axis=1)
    return 2 + int(np.argmax(from_each_place(residuals * roots) ** 2 / np.maximum(lengths, 1e-9)))


def _significant(extra: np.ndarray, residuals: np.ndarray, terms: int, tries: int) -> bool:
    """A t test of the extra term. Slow wandering mimics both shapes, so it counts against them."""
    size = float(extra @ residuals)
    rest = residuals - size * extra
    spare = _spare_readings(len(rest), _autocorrelation(rest, terms), terms)
    critical = stdtrit(max(spare, LEAST_FREEDOM), 1 - FALSE_ALARMS / 2 / tries)
    return bool(abs(size) > critical * math.sqrt(rest @ rest / spare))
