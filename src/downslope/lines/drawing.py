"""The numbers behind a line's pictures."""

from dataclasses import dataclass

import numpy as np

from downslope.lines.forecast import LEVEL
from downslope.lines.record import FittedLine

FURTHEST = 20  # times the range of the data; a picture any wider would squash them to nothing


@dataclass(frozen=True)
class Band:
    x: np.ndarray  # in the line's numbers; Axis.values gives dates back
    mean: np.ndarray
    trend_margin: np.ndarray  # half-widths at 95%
    reading_margin: np.ndarray


@dataclass(frozen=True)
class Surface:
    intercepts: np.ndarray
    slopes: np.ndarray
    cost: np.ndarray  # (slopes, intercepts), as matplotlib's contour wants


def band(line: FittedLine, points: int = 200) -> Band | None:
    """The fit along its one input, out to whatever was asked about. None for several inputs, or no line."""
    if len(line.axes) > 1 or line.diverged:
        return None
    (axis,) = line.axes
    places = [axis.low, axis.high, *line.at[:, 0]]
    if line.until is not None and (crossing := line.forecast(line.until).crossing):
        places += [crossing.x, crossing.latest or crossing.x]
    reach = FURTHEST * (axis.high - axis.low)
    x = np.linspace(max(min(places), axis.low - reach), min(max(places), axis.high + reach), points)
    trend, rows = line.trend, x[:, None]
    return Band(x, trend.mean(rows), trend.margin(rows, LEVEL, False), trend.margin(rows, LEVEL, True))


def surface(line: FittedLine, points: int = 80) -> Surface | None:
    """The cost over intercept and slope, around the start and the minimum. None for any other model."""
    if not line.settings.intercept or len(line.parameters) != 2 or line.history.path is None:
        return None
    bowl, path = line.bowl, line.history.path
    # A path that blew up is cut where it climbs well above its start.
    with np.errstate(over="ignore", invalid="ignore"):
        corners = np.vstack([path[bowl.cost(path) <= 4 * bowl.cost(path[0])], bowl.bottom])
    low, high = corners.min(axis=0), corners.max(axis=0)
    margin = np.fmax(0.25 * (high - low), 3 * line.standard_errors)
    intercepts, slopes = np.linspace(
        low - np.where(margin, margin, 1), high + np.where(margin, margin, 1), points
    ).T
    return Surface(intercepts, slopes, bowl.cost(np.stack(np.meshgrid(intercepts, slopes), axis=-1)))
