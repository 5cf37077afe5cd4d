"""Wide tables: among hundreds of columns a network fits the idle ones' noise before it finds the others."""

from typing import NamedTuple

import numpy as np

SCREENINGS = ("mild", "strict")  # turn idle columns down, or leave them out
WIDE = 64  # numeric columns; up to here, all are treated alike
MOST_BINNED = 48
SLICES = 6
CHANCE = 2.5  # an idle column's F statistic passes this about three times in a hundred
CLEAR = 5.0  # and this about once in ten thousand
IDLE_VARIANCE = 2.0  # all idle columns together keep the say of this many, since some may matter jointly


class Screen(NamedTuple):
    """Each is (columns,)."""

    gains: np.ndarray  # from 0 to 1
    clear: np.ndarray  # whether the column has an effect beyond doubt
    binned: np.ndarray


def screen(wide: np.ndarray, is_number: np.ndarray, signal: np.ndarray) -> Screen:
    """Judges the numbers among (columns, rows), and lets categories pass. `signal` is standardised."""
    numbers = np.flatnonzero(is_number)
    verdict = Screen(np.ones(len(wide)), np.ones(len(wide), bool), is_number.copy())
    if len(numbers) > WIDE:
        evidence = np.array([f_statistic(wide[column], signal) for column in numbers])
        least = np.sqrt(IDLE_VARIANCE / len(numbers))
        verdict.gains[numbers] = np.maximum(1 - CHANCE / np.maximum(evidence, CHANCE), least)
        verdict.clear[numbers] = evidence > CLEAR
        verdict.binned[numbers] = evidence > max(CLEAR, np.sort(evidence)[-MOST_BINNED - 1])
    return verdict


def f_statistic(column: np.ndarray, signal: np.ndarray) -> float:
    """How much the signal's mean differs between slices of the column; about 1 by chance."""
    slices = np.array_split(signal[np.argsort(column, kind="stable")], min(SLICES, len(column)))
    return sum(len(rows) * np.mean(rows.mean(axis=0) ** 2) for rows in slices) / (SLICES - 1)
