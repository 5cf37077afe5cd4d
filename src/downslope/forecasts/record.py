"""What a forecast leaves behind: all that the table, the words and the report need."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from downslope.descent.settings import check_count, check_positive, check_share
from downslope.findings import Finding
from downslope.forecasts.blend import Trend
from downslope.forecasts.limits import Crossing, Reach, check_finite_limit
from downslope.forecasts.readings import RESULTS, Readings, Series
from downslope.forecasts.resets import Resets
from downslope.forecasts.seasons import Season


@dataclass(frozen=True)
class Question:
    horizon: int | None = None
    until: float | None = None
    interval: float = 0.9

    def __post_init__(self) -> None:
        if self.horizon is not None:
            check_count("horizon", self.horizon)
        if self.until is not None:
            check_finite_limit(self.until)
        check_positive("interval", self.interval)
        check_share("interval", self.interval)


@dataclass(frozen=True)
class Pattern:
    """What was found in a series. Times are in steps."""

    trend: Trend
    turn: float | None  # when the present slope began
    jumps: np.ndarray  # (jumps, 2): time and size
    resets: Resets | None
    seasons: tuple[Season, ...]

    @property
    def heading(self) -> int:
        """The sign of the lasting trend, or 0 if it could be noise."""
        return int(np.sign(self.resets.gain if self.resets else self.trend.slope)) * self.trend.reliable

    @property
    def latest_jump(self) -> float:
        """The size of a jump at the very last reading, which nothing has confirmed yet; otherwise 0."""
        return (
            float(self.jumps[-1, 1])
            if len(self.jumps) and self.jumps[-1, 0] > -0.5 and not self.resets
            else 0.0
        )

    @property
    def cycle(self) -> int:
        """The steps in the longest thing that repeats, or 0."""
        return max(
            [round(self.resets.gap) if self.resets else 0, *(len(each.effects) for each in self.seasons)]
        )


@dataclass(frozen=True)
class Outlook:
    series: Series
    bands: np.ndarray  # (3, steps): value, lower and upper, to the horizon or to a later crossing
    pattern: Pattern
    reach: Reach | None

    @property
    def crossing(self) -> Crossing | None:
        """In the time column's own terms."""
        clock, crossing = self.series.clock, self.reach.crossing if self.reach else None
        convert = pd.Timestamp if clock.dated else float
        return crossing.converted(lambda step: convert(clock.times(step)[()])) if crossing else None


@dataclass(frozen=True)
class Rehearsal:
    """A series' last readings, forecast afresh from those before them."""

    steps: np.ndarray
    actual: np.ndarray
    bands: np.ndarray
    interval: float
    naive: np.ndarray  # the last reading, or the last cycle, again
    seasonal: bool

    @property
    def misses(self) -> tuple[float, float]:
        """The mean absolute error of the forecast, and of the naive one."""
        return float(np.abs(self.bands[0] - self.actual).mean()), float(
            np.abs(self.naive - self.actual).mean()
        )

    @property
    def covered(self) -> int:
        return int(np.sum((self.bands[1] <= self.actual) & (self.actual <= self.bands[2])))


@dataclass(frozen=True)
class Forecasts:
    readings: Readings
    horizon: int
    interval: float
    until: float | None
    outlooks: tuple[Outlook, ...]  # with a limit, the first to reach it comes first
    rehearsals: tuple[Rehearsal | None, ...]  # of the first few
    findings: tuple[Finding, ...]
    versions: dict[str, str] = field(default_factory=dict)

    def each(self, answer: Callable[[Outlook], Any]) -> Any:
        """The answer for the only series, or a dict of them by name."""
        if not self.readings.by:
            return answer(self.outlooks[0])
        return {outlook.series.name: answer(outlook) for outlook in self.outlooks}

    def table(self) -> pd.DataFrame:
        series, steps = [each.series for each in self.outlooks], np.arange(1, self.horizon + 1)
        futures = {clock: clock.times(steps) for clock in {each.clock for each in series}}
        times = np.concatenate([futures[each.clock] for each in series])
        if times.dtype.kind == "f" and (times == times.round()).all() and np.abs(times).max() < 2**53:
            times = times.astype(np.int64)
        keys = pd.DataFrame([each.key for each in series], columns=list(self.readings.by))
        bands = np.concatenate([each.bands[:, : self.horizon] for each in self.outlooks], axis=1)
        table = keys.iloc[np.arange(len(series)).repeat(self.horizon)].reset_index(drop=True)
        table[self.readings.time] = times
        return table.assign(**dict(zip(RESULTS, bands, strict=True)))
