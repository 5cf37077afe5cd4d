"""Jumps against the trend that keep coming back, such as a disk's clean-ups, at no exact period."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

FEWEST = 3


@dataclass(frozen=True)
class Resets:
    """Means and standard deviations. Times are in steps."""

    size: float
    size_spread: float
    gap: float
    gap_spread: float
    due: float
    net_slope: float  # of the trend and the resets together; 0 if they cancel, within noise

    @classmethod
    def among(cls, steps: np.ndarray, sizes: np.ndarray, slope: float) -> "Resets | None":
        against = sizes * slope < 0
        if against.sum() < FEWEST or against.mean() < 0.75:
            return None
        steps, sizes, gaps = steps[against], sizes[against], np.diff(steps[against])
        if -steps[-1] > 1.5 * gaps.max():  # they have stopped
            return None
        due = max(steps[-1] + gaps.mean(), 1.0)
        gains = slope * gaps + sizes[1:]
        gain = gains.mean() if abs(gains.mean()) > 3 * gains.std(ddof=1) / math.sqrt(len(gains)) else 0.0
        size = gain - slope * gaps.mean()
        return cls(size, sizes.std(ddof=1), gaps.mean(), gaps.std(ddof=1), due, gain / gaps.mean())

    def effect(self, steps: np.ndarray, interval: float) -> np.ndarray:
        """(3, steps): on the value and the range's ends, where resets come early and large, or late and small."""
        sides = np.array([[0], [-1], [1]]) * NormalDist().inv_cdf((1 + interval) / 2)
        drift = np.sign(self.size) * self.gap_spread * np.sqrt(1 + np.maximum(steps - self.due, 0) / self.gap)
        so_far = np.maximum(np.floor((steps + 0.5 + sides * drift - self.due) / self.gap) + 1, 0)
        return so_far * self.size + sides * self.size_spread * np.sqrt(so_far)
