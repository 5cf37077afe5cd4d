"""Wide tables: among hundreds of columns a network fits the idle ones' noise before it finds the others."""

import numpy as np

WIDE = 64  # numeric columns; up to here, all are treated alike
MOST_BINNED = 48
SLICES = 6
CHANCE = 2.5  # an idle column's F statistic passes this about three times in a hundred
# Columns that seem idle may matter jointly, so together they keep the say of this many columns:
IDLE_SAY_ALONE, IDLE_SAY_BESIDE_CLEAR = 2.0, 0.005


def screen(numbers: np.ndarray, signal: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each of (columns, rows), a gain from 0 to 1 and whether it gets bins. `signal` is standardised."""
    if len(numbers) <= WIDE:
        return np.ones(len(numbers)), np.ones(len(numbers), bool)
    evidence = np.array([_f_statistic(column, signal) for column in numbers])
    clear = evidence > max(2 * CHANCE, np.sort(evidence)[-MOST_BINNED - 1])
    idle_say = IDLE_SAY_BESIDE_CLEAR if clear.any() else IDLE_SAY_ALONE
    # Where most columns show an effect, the others probably have one too.
    least = max(np.sqrt(idle_say / len(numbers)), np.mean(evidence > CHANCE) ** 2)
    return np.maximum(1 - CHANCE / np.maximum(evidence, CHANCE), least), clear


def _f_statistic(column: np.ndarray, signal: np.ndarray) -> float:
    """How much the signal's mean differs between slices of the column; about 1 by chance."""
    slices = np.array_split(signal[np.argsort(column, kind="stable")], min(SLICES, len(column)))
    return sum(len(rows) * np.mean(rows.mean(axis=0) ** 2) for rows in slices) / (SLICES - 1)
