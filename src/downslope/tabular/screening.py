"""Wide tables: among hundreds of columns a network fits the idle ones' noise before it finds the others."""

import numpy as np

WIDE = 64  # numeric columns; up to here, all are treated alike
MOST_BINNED = 48
SLICES = 6
CHANCE = 2.5  # an idle column's F statistic passes this about three times in a hundred
IDLE_VARIANCE = 2.0  # all idle columns together keep the say of this many, since some may matter jointly


def screen(numbers: np.ndarray, signal: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each of (columns, rows), a gain from 0 to 1 and whether it gets bins. `signal` is standardised."""
    if len(numbers) <= WIDE:
        return np.ones(len(numbers)), np.ones(len(numbers), bool)
    evidence = np.array([_f_statistic(column, signal) for column in numbers])
    gains = np.maximum(1 - CHANCE / np.maximum(evidence, CHANCE), np.sqrt(IDLE_VARIANCE / len(numbers)))
    binned = evidence > max(2 * CHANCE, np.sort(evidence)[-MOST_BINNED - 1])
    return gains, binned


def _f_statistic(column: np.ndarray, signal: np.ndarray) -> float:
    """How much the signal's mean differs between slices of the column; about 1 by chance."""
    slices = np.array_split(signal[np.argsort(column, kind="stable")], min(SLICES, len(column)))
    return sum(len(rows) * np.mean(rows.mean(axis=0) ** 2) for rows in slices) / (SLICES - 1)
