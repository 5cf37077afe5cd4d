"""The shapes of trend. Each is a Kalman filter of a level and a slope: a recurrent network with two units.

With its noises fixed at 0 the filter is a least-squares line, and with a wandering level it is exponential
smoothing. Unlike that, it needs no starting values, takes readings at any spacing, and knows its own error.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

Array = Any  # (shapes, series), NumPy or JAX

TAILS = 4.0  # the degrees of freedom of Student's t, which every surprise is taken to follow


@dataclass(frozen=True)
class Shape:
    name: str
    logs: bool = False
    sloped: bool = True
    wanders: bool = True  # whether the level moves at random, as well as by its slope
    bend: float = 0.0  # the prior size of the slope's changes, beside the noise
    damping: float = 1.0  # the share of the slope that is left after a step
    odds: float = 0.0  # the log of its weight before any backtest


SHAPES = (
    Shape("level", sloped=False),
    Shape("straight", wanders=False, odds=-1),
    Shape("drifting", odds=1),
    Shape("damped", bend=0.3, damping=0.85),
    Shape("bending", bend=0.05),
    Shape("steady exponential", logs=True, wanders=False, odds=-1),
    Shape("exponential", logs=True),
    Shape("damped exponential", logs=True, bend=0.3, damping=0.85),
)


def each_shape(field: str) -> np.ndarray:
    """(shapes, 1)"""
    return np.array([getattr(shape, field) for shape in SHAPES])[:, None]


class Noises(NamedTuple):
    """Variances: of a reading about the level, and of the level's and the slope's changes in a step."""

    reading: Array
    level: Array
    slope: Array


class Belief(NamedTuple):
    level: Array  # less the latest reading, so that single precision is enough
    slope: Array
    level_variance: Array
    covariance: Array
    slope_variance: Array


class Gap(NamedTuple):
    """A stretch of time, and what damping makes of it."""

    steps: Array
    kept: Array  # the share of the slope that is left
    reach: Array  # how many steps' worth of slope the level gains

    @classmethod
    def of(cls, steps: np.ndarray, damping: np.ndarray) -> "Gap":
        fading = np.maximum(-np.log(damping), 1e-12).astype(steps.dtype)
        lost = -np.expm1(-fading * steps)
        return cls(steps + 0 * lost, 1 - lost, lost / fading)


def advance(belief: Belief, noises: Noises, gap: Gap) -> Belief:
    """The belief after a gap with no reading. With damping, the slope's noise is an approximation."""
    level, slope, level_variance, covariance, slope_variance = belief
    carried = covariance + gap.reach * slope_variance
    bending = noises.slope * gap.reach
    return Belief(
        level + gap.reach * slope,
        gap.kept * slope,
        level_variance
        + gap.reach * (covariance + carried)
        + gap.steps * (noises.level + bending * gap.reach / (1 + 2 * gap.kept)),
        gap.kept * carried + bending * gap.reach / 2,
        gap.kept**2 * slope_variance + bending * (1 + gap.kept) / 2,
    )


def observe(
    belief: Belief, noises: Noises, gap: Gap, move: Array, share: Array
) -> tuple[Belief, Array, Array]:
    """Take in a reading that has `share` of a single one's noise. Also returns its miss, and that's variance.

    A large miss is put down to a burst of noise in the reading and the level alike, so it spares the slope.
    """
    belief = advance(belief, noises, gap)
    miss, noise = move - belief.level, noises.reading * share
    expected = belief.level_variance + noise
    burst = (TAILS + miss**2 / expected) / (TAILS + 1)
    level_variance = belief.level_variance + (burst - 1) * noises.level * gap.steps
    total = level_variance + burst * noise
    doubted, turn = burst * noise / total, belief.covariance / total
    updated = Belief(
        -doubted * miss,
        belief.slope + turn * miss,
        doubted * level_variance,
        doubted * belief.covariance,
        abs(belief.slope_variance - turn * belief.covariance),
    )
    return updated, miss, expected
