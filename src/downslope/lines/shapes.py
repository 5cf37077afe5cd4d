"""Shapes of the readings themselves that no line has: growth by a percentage, and seasons."""

from dataclasses import replace

import numpy as np

from downslope.findings import Finding
from downslope.forecasts import readings as in_time
from downslope.forecasts.clock import read_clock
from downslope.forecasts.grid import on_grid
from downslope.forecasts.periods import find_seasons
from downslope.forecasts.phrases import duration
from downslope.lines.axes import DAY, Axis
from downslope.lines.residuals import FEWEST_READINGS, LEAST_SHARE, MOST_BINS, Series, binned

STRETCHES = 12
STRAIGHTER = 3  # how many times less of their variance a line must leave in the logs
LATEST = 5000  # the readings in which a season is sought


def is_steady(readings: Series) -> bool:
    """Whether the mean moves one way from each stretch to the next, with one exception in twelve.

    A random walk does that about one time in thirty.
    """
    if readings.values.min() > 0:  # or in fast growth a few large readings decide each mean
        readings = replace(readings, values=np.log(readings.values))
    means = binned(readings, STRETCHES).values
    moves = np.diff(means) * np.sign(means[-1] - means[0])
    return len(means) >= FEWEST_READINGS and np.sum(moves < 0) <= (len(means) == STRETCHES)


def growth_finding(readings: Series, degree: int) -> Finding | None:
    bins = binned(readings, MOST_BINS)
    if (
        degree > 1
        or bins.values.min() <= 0
        or bins.values.max() < 3 * bins.values.min()
        or not is_steady(bins)
    ):
        return None
    x = (bins.x - bins.x[0]) / np.ptp(bins.x)
    scaled = bins.values / bins.values.max()
    in_units, in_logs = (1 - np.corrcoef(x, each)[0, 1] ** 2 for each in (scaled, np.log(bins.values)))
    if in_units < STRAIGHTER * in_logs:
        return None
    verb = "grow" if bins.values[-1] > bins.values[0] else "shrink"
    message = f"The readings {verb} by a percentage: R² is {1 - in_units:.2f}, and {1 - in_logs:.2f} in logs."
    return Finding("curvature", message, "Fit the logs, or forecast instead.")


def season_finding(readings: Series, residuals: Series, axis: Axis) -> Finding | None:
    x, y = readings.x[-LATEST:], readings.values[-LATEST:]
    if len(x) < FEWEST_READINGS or not 1 / in_time.LARGEST < np.abs(y).max() < in_time.LARGEST:
        return None
    if not _echoes(residuals.values[-LATEST:]):
        return None
    clock, steps = read_clock(
        axis.column.name, (axis.origin + x * DAY).round(3) if axis.dated else x, axis.dated
    )
    _, values = on_grid([in_time.Series((), clock, steps, y)])
    seasonal = find_seasons(values, np.array([clock.periods]))
    swing = np.nanvar(values - seasonal.removed(values))
    if not seasonal.ahead[0] or swing < 2 * LEAST_SHARE * np.var(residuals.values[-LATEST:]):
        return None
    lengths = " and ".join(
        duration(clock, len(each.effects)).removeprefix("1 ") for each in seasonal.ahead[0]
    )
    message = f"The readings repeat every {lengths}, so their peaks reach a limit well before the line does."
    return Finding("seasonal", message, "Forecast instead, which follows seasons.")


def _echoes(residuals: np.ndarray) -> bool:
    """Whether they resemble themselves at any lag: a quick way to clear most lines of a season."""
    products = np.fft.irfft(np.abs(np.fft.rfft(residuals, 2 * len(residuals))) ** 2)
    return bool(products[2 : len(residuals)].max() > products[0] * max(0.15, 2 / np.sqrt(len(residuals))))
