"""When a forecast reaches a limit."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Literal

import numpy as np

from downslope.errors import InputError

# ahead: after the last reading. passed: among the readings. away: nowhere that can be seen.
Verdict = Literal["ahead", "passed", "away", "no_trend"]


@dataclass(frozen=True)
class Crossing:
    """Numbers, or timestamps for dates. None is a bound that the data do not set."""

    x: Any  # where the limit is reached
    earliest: Any  # where the edges of the range reach it
    latest: Any
    first_reading: Any  # where a single reading first could

    def converted(self, convert: Callable[[float], Any]) -> "Crossing":
        return replace(self, **{name: convert(x) for name, x in vars(self).items() if x is not None})


@dataclass(frozen=True)
class Reach:
    """Times are in steps."""

    verdict: Verdict
    crossing: Crossing | None = None  # if the verdict is "ahead" or "passed"
    possible: float | None = None  # otherwise, when the edge of the range gets there, if it does
    searched: int = 0  # how far ahead was looked

    @classmethod
    def since(cls, step: float) -> "Reach":
        return cls("passed", Crossing(step, step, step, step))


def check_finite_limit(limit: object) -> None:
    if not (isinstance(limit, Real) and math.isfinite(limit)):
        raise InputError(f"The limit to reach must be a finite number, not {limit!r}.")


def reach(
    steps: np.ndarray, values: np.ndarray, bands: np.ndarray, limit: float, heading: int, cycle: int
) -> Reach:
    """`bands` is (3, steps ahead). `heading` and `cycle` are those of the `Pattern`."""
    side = np.sign(values[-1] - limit)
    other_side = np.flatnonzero((values - limit) * (side or heading or 1) < 0)
    # Home is the side that the trend leads away from or, without one, where most readings are.
    home = -heading or np.sign(np.median(values) - limit)
    if side == 0 or (len(other_side) and side == -home):
        return Reach.since(steps[other_side[-1] + 1 if side else -1])

    def first(curve: np.ndarray) -> float | None:
        gaps = np.r_[values[-1] - limit, curve - limit] * side
        step = int(np.argmax(gaps <= 0))
        if not step:
            return None
        # Between two readings a season could do anything, so only a plain trend is interpolated.
        return float(step if cycle else step + gaps[step] / (gaps[step - 1] - gaps[step]))

    # A slope that could be noise would get anywhere in the end.
    searched = bands.shape[1] if heading else min(max(cycle, 1), bands.shape[1])
    near, far = (bands[1], bands[2]) if side > 0 else (bands[2], bands[1])
    if (x := first(bands[0, :searched])) is None:
        return Reach("away" if heading else "no_trend", None, first(near), bands.shape[1])
    return Reach("ahead", Crossing(x, first(near), first(far), first(near)), None, bands.shape[1])
