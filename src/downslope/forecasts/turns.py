"""Where a series turned from one straight line to another."""

import numpy as np

from downslope.forecasts.points import Points
from downslope.forecasts.rows import from_each_cell, normalised, outside, pick, polynomials, ratio, zeroed

WINDOWS = (1, 0.6, 0.3)  # the latest shares of the history; shorter ones look past older turns
CLEARLY = 50.0  # twice the log likelihood by which two lines must beat a parabola
SHORTEST_LEG = 6


def find_turns(points: Points) -> np.ndarray:
    """(series,): when the latest straight stretch began, or -inf."""
    times = points.times
    turns, first = np.full(len(times), -np.inf), np.nanmin(times, axis=1, keepdims=True)
    for share in WINDOWS:
        inside = (times >= share * first) & (times >= turns[:, None])
        cells = _turn(
            zeroed(times / np.maximum(-first, 1)), zeroed(points.values), np.sqrt(points.counts * inside)
        )
        turns = np.where(cells >= 0, pick(times, cells[:, None])[:, 0], turns)
    return turns


def _turn(x: np.ndarray, y: np.ndarray, roots: np.ndarray) -> np.ndarray:
    """The cell where two joined lines meet, if they beat any smooth curve and leave only noise; else -1."""
    *line, bend = polynomials(x, roots, degree=2)
    misses, later = outside(roots * y, line), from_each_cell(roots > 0)
    readings = later[:, 0]
    allowed = (roots > 0) & (later >= SHORTEST_LEG) & (later <= readings[:, None] - SHORTEST_LEG)
    cells = np.argmax(_hinge_gains(x, roots, misses, line) * allowed, axis=1)
    rest = outside(misses, [normalised(outside(roots * np.maximum(x - pick(x, cells[:, None]), 0), line))])

    rounding = 1e-18 * _squares(roots * y) + 1e-300
    bent, curved = _squares(rest) + rounding, _squares(outside(misses, [bend])) + rounding
    clear = (readings * np.log(curved / bent) > CLEARLY) & (bent < _squares(misses) / 4)
    only_noise = _squares(np.diff(rest)) + 2 * rounding > 1.4 * bent  # Durbin and Watson's statistic
    in_logs = outside(roots * np.log(np.maximum(y, 1e-300)), line)
    exponential = _squares(in_logs) < _squares(ratio(rest, y))
    return np.where(allowed.any(axis=1) & clear & only_noise & ~exponential, cells, -1)


def _hinge_gains(x: np.ndarray, roots: np.ndarray, misses: np.ndarray, line: list[np.ndarray]) -> np.ndarray:
    """How far a turn at each cell would cut the sum of squares. Running sums try them all at once."""

    def along_hinges(vector: np.ndarray) -> np.ndarray:
        return from_each_cell(vector * roots * x) - x * from_each_cell(vector * roots)

    lengths = (
        along_hinges(roots * x) - x * along_hinges(roots) - sum(along_hinges(each) ** 2 for each in line)
    )
    return ratio(along_hinges(misses) ** 2, lengths)


def _squares(vectors: np.ndarray) -> np.ndarray:
    return (vectors**2).sum(axis=1)
