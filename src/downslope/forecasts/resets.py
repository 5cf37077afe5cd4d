"""Jumps against the trend that keep coming back at no exact period, such as a disk's clean-ups."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

FEWEST = 3


def at_uneven_gaps(jumps: np.ndarray) -> bool:
    """Whether a series' jumps look like resets: several, all one way, and not on any one period."""
    (cells,) = jumps.nonzero()
    if len(cells) < FEWEST or np.ptp(np.sign(jumps[cells])):
        return False
    return bool(3 * np.gcd.reduce(np.diff(cells)) < np.diff(cells).min())


@dataclass(frozen=True)
class Resets:
    """A series climbs from a floor at its slope, until a reset takes it back. Times are in steps."""

    slope: float
    last: float
    gap: float
    gap_spread: float  # a standard deviation, like gain_spread
    gain: float  # from one floor to the next; 0 if that could be noise
    gain_spread: float
    seen: int

    @classmethod
    def among(cls, jumps: np.ndarray, slope: float) -> "Resets | None":
        steps, sizes = jumps.T
        against = sizes * slope < 0
        if against.sum() < FEWEST or against.mean() < 0.75:
            return None
        steps, sizes, gaps = steps[against], sizes[against], np.diff(steps[against])
        if -steps[-1] > 1.5 * gaps.max():  # they have stopped
            return None
        gains = slope * gaps + sizes[1:]
        spread = gains.std(ddof=1)
        gain = gains.mean() if abs(gains.mean()) > 3 * spread / math.sqrt(len(gains)) else 0.0
        return cls(slope, steps[-1], gaps.mean(), gaps.std(ddof=1), gain, spread, len(steps))

    @property
    def size(self) -> float:
        return self.gain - self.slope * self.gap

    def effect(self, steps: np.ndarray, interval: float) -> np.ndarray:
        """(3, steps): on the value, and on the lower and upper ends of its range."""
        z = NormalDist().inv_cdf((1 + interval) / 2)
        overdue = steps + 0.5 - max(self.last + self.gap, 1)
        doubt = z * self.gap_spread * np.sqrt(1 + np.maximum(overdue, 0) / self.gap)
        # How many there have been, and how long since the last: as expected, if they come early, and if late.
        counts, phases = np.divmod(overdue + np.outer([0, 1, -1], np.ones(len(steps))) * doubt, self.gap)
        counts = np.maximum(counts + 1, 0)
        ages = np.where(counts > 0, np.maximum(phases - 0.5, 0), steps - self.last)
        unsure = counts[1] > counts[2]
        youngest = np.where(unsure, 0, ages.min(axis=0))
        oldest = np.where(unsure & (counts[2] > 0), self.gap + z * self.gap_spread, ages.max(axis=0))
        effects = (
            self.slope * (np.array([ages[0], youngest, oldest]) - steps + self.last) + self.gain * counts[0]
        )
        margin = z * self.gain_spread * np.sqrt(np.minimum(counts[1], 1) + counts[1] / self.seen)
        return np.array([effects[0], effects.min(axis=0) - margin, effects.max(axis=0) + margin])
