"""A noisy curve's levels and the uncertainty of each, which is all that the checks look at."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

MOST_BLOCKS = 20


@dataclass(frozen=True)
class Shape:
    steps: np.ndarray
    losses: np.ndarray  # finite

    @cached_property
    def blocks(self) -> list[np.ndarray]:
        """Positions, in up to twenty consecutive groups."""
        return np.array_split(np.arange(len(self.losses)), min(len(self.losses), MOST_BLOCKS))

    @cached_property
    def levels(self) -> np.ndarray:
        return np.array([np.median(self.losses[block]) for block in self.blocks])

    @cached_property
    def start(self) -> float:
        """The opening level. The first loss counts alone if it stands clear of the noise after it."""
        first, level = float(self.losses[0]), float(self.levels[0])
        return first if abs(first - level) > 3 * self.noise(0, 0.25) else level

    @property
    def end(self) -> float:
        return self.level(0.9, 1)

    @property
    def gain(self) -> float:
        return self.start - float(self.levels.min())

    def part(self, begin: float, end: float, least: int = 1) -> np.ndarray:
        """The losses between two shares of the run."""
        count = len(self.losses)
        first = max(min(round(begin * count), count - least), 0)
        return self.losses[first : max(round(end * count), first + least)]

    def level(self, begin: float, end: float) -> float:
        return float(np.median(self.part(begin, end)))

    def noise(self, begin: float, end: float) -> float:
        """The standard deviation of one loss, from second differences, which a trend does not reach."""
        bends = np.diff(self.part(begin, end, least=8), 2)
        return float(np.median(np.abs(bends)) / 0.6745 / np.sqrt(6)) if len(bends) else 0.0

    def fall(self, begin: float, end: float) -> tuple[float, float]:
        """How far a straight line falls across part of the run, and the standard error of that."""
        losses = self.part(begin, end, least=3)
        position = np.linspace(-0.5, 0.5, len(losses))
        spread = position @ position
        slope = position @ (losses - losses.mean()) / spread
        misses = losses - losses.mean() - slope * position
        return -float(slope), float(np.sqrt(misses @ misses / (len(losses) - 2) / spread))
