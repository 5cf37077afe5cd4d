"""Where a series jumped to a new level and stayed there."""

import numpy as np

from downslope.forecasts.rows import around, changes, count, from_each_cell, mean, median, pick

JUMP = 10.0  # times the typical move nearby
NEARBY = np.r_[-8:0, 1:9]
LASTING = np.arange(7)  # the readings on each side that must agree on a jump
FEWEST_READINGS = 10
MANY_BURSTS = 10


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
    # Where bursts are common, one of them will last a while by chance. A jump must then outdo them all.
    largest, bursts = np.zeros(len(values)), np.bincount(rows, ~lasting, len(values))
    np.maximum.at(largest, rows, np.abs(size) * ~lasting)
    lasting &= (bursts[rows] < MANY_BURSTS) | (np.abs(size) > largest[rows])
    alone = np.abs(after - before - size) < np.abs(size) / 4
    jumps = np.zeros_like(values)
    jumps[rows, order[rows, cells]] = lasting * np.where(alone, after - before, size)
    return jumps


def levelled(values: np.ndarray, jumps: np.ndarray) -> np.ndarray:
    """The history as if it had always been on today's level."""
    return values + from_each_cell(jumps) - jumps
