"""Where a series broke with its past: a jump to a new level, or a turn to a new slope."""

import numpy as np

from downslope.forecasts.points import Points
from downslope.forecasts.rows import around, changes, count, from_each_cell, mean, median, pick, ratio, zeroed

JUMP = 10.0  # times the typical move nearby
NEARBY = np.r_[-8:0, 1:9]
LASTING = np.arange(7)  # the readings on each side that must agree on a jump
FEWEST_READINGS = 10
TURN = 35.0  # twice the log likelihood by which two lines must beat one smooth curve
SHORTEST_LEG = 6


def find_jumps(times: np.ndarray, values: np.ndarray) -> np.ndarray:
    """(series, cells): the size of each lasting jump, at the first reading of the new level."""
    jumps = _jumps(times, values)
    # Fast growth is all jumps, unless they stand out as percentages too.
    rows = np.flatnonzero(jumps.any(axis=1) & ~(values <= 0).any(axis=1))
    moves = changes(np.log(values[rows]))
    surprise = np.abs(moves - median(moves)[:, None])
    jumps[rows] *= ~(surprise < (JUMP / 2 * median(surprise) + np.abs(median(moves)) / 10)[:, None])
    return jumps


def _jumps(times: np.ndarray, values: np.ndarray) -> np.ndarray:
    order = np.argsort(~np.isnan(values), axis=1, kind="stable")  # closes the gaps
    times, values = pick(times, order), pick(values, order)
    moves, gaps = changes(values), changes(times)
    surprise = np.abs(moves - median(moves / gaps)[:, None] * gaps) / np.sqrt(np.maximum(gaps, 1))
    # The mean keeps a series that seldom moves, such as a rare count, from jumping at every move.
    typical = np.maximum(median(surprise), mean(surprise) / 3) + 1e-9 * mean(np.abs(values))
    rows, cells = np.nonzero(
        (surprise > JUMP * typical[:, None]) & (count(values) >= FEWEST_READINGS)[:, None]
    )

    rates = around(moves / gaps, rows, cells, NEARBY)
    slope = median(rates)[:, None]
    size = moves[rows, cells] - slope[:, 0] * gaps[rows, cells]
    before, after = (
        median(around(values, rows, cells, side) - slope * around(times, rows, cells, side))
        for side in (-1 - LASTING, LASTING)
    )
    unrest = median(np.abs(rates - slope)) * np.maximum(gaps[rows, cells], 1)
    lasting = (np.abs(size) > JUMP * unrest) & ((after - before) * size > size**2 / 2)
    # One that is undone within a few readings was a burst, and so is the move that undoes it.
    lasting &= ~((rates - slope) * size[:, None] < -(size[:, None] ** 2) / 2).any(axis=1)
    # Nothing confirms the last reading, so it is a burst too if the series is given to them.
    lasting &= (cells < values.shape[1] - 1) | ~np.isin(rows, rows[~lasting])
    alone = np.abs(after - before - size) < np.abs(size) / 4
    jumps = np.zeros_like(values)
    jumps[rows, order[rows, cells]] = lasting * np.where(alone, after - before, size)
    return jumps


def levelled(values: np.ndarray, jumps: np.ndarray) -> np.ndarray:
    """The history as if it had always been on today's level."""
    return values + from_each_cell(jumps) - jumps


def find_turns(points: Points) -> np.ndarray:
    """(series,): when the latest straight stretch began, or -inf. Shorter windows look past older turns."""
    times, values, counts = points.times, points.values, points.counts
    turns, first = np.full(len(values), -np.inf), np.nanmin(times, axis=1, keepdims=True)
    for share in (1, 0.6, 0.3):
        inside = (times >= share * first) & (times >= turns[:, None])
        found = _turn(times / np.maximum(-first, 1), values, counts * inside)
        turns = np.where(found >= 0, pick(times, found[:, None])[:, 0], turns)
    return turns


def _turn(times: np.ndarray, values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The cell where two joined lines meet, if they fit far better than a curve and leave only noise."""
    used = counts > 0
    roots, x, readings = np.sqrt(counts), zeroed(times), used.sum(axis=1)
    basis: list[np.ndarray] = []

    def outside(vector: np.ndarray, directions: list[np.ndarray]) -> np.ndarray:
        for direction in directions:
            vector = vector - direction * (vector * direction).sum(axis=1, keepdims=True)
        return vector

    def unit(vector: np.ndarray) -> np.ndarray:
        return ratio(vector, np.linalg.norm(vector, axis=1, keepdims=True))

    def on_each_hinge(vector: np.ndarray) -> np.ndarray:
        return from_each_cell(vector * roots * x) - x * from_each_cell(vector * roots)

    for power in range(4):
        basis.append(unit(outside(roots * x**power, basis)))
    line = basis[:2]
    misses = outside(roots * zeroed(values), line)
    lengths = (
        on_each_hinge(roots * x) - x * on_each_hinge(roots) - sum(on_each_hinge(each) ** 2 for each in line)
    )
    later = from_each_cell(used)
    allowed = used & (later >= SHORTEST_LEG) & (later <= readings[:, None] - SHORTEST_LEG)
    cell = np.argmax(ratio(on_each_hinge(misses) ** 2, lengths) * allowed, axis=1)

    rest = outside(misses, [unit(outside(roots * np.maximum(x - pick(x, cell[:, None]), 0), line))])
    bent, curved, straight = ((each**2).sum(axis=1) for each in (rest, outside(misses, basis[2:]), misses))
    rounding = 1e-18 * (counts * zeroed(values) ** 2).sum(axis=1) + 1e-300
    clear = (readings * np.log((curved + rounding) / (bent + rounding)) > TURN) & (bent < straight / 4)
    noise_only = (np.diff(rest) ** 2).sum(axis=1) + rounding > 1.4 * bent  # Durbin and Watson's statistic
    return np.where(allowed.any(axis=1) & clear & noise_only, cell, -1)
