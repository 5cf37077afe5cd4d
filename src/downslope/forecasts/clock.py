"""Between a series' times and its steps. Step 0 is the last reading, and step 1 is when the next is due."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

MINUTE, HOUR, DAY, WEEK, YEAR = 60.0, 3600.0, 86_400.0, 604_800.0, 31_557_600.0
EPOCH: Any = np.datetime64(0, "D")
END_OF_CALENDAR = 253_402_214_400.0  # the year 9999, in seconds from 1970
SECONDS = {"number": math.nan, "second": 1.0, "weekday": WEEK / 5, "month": YEAR / 12}
# What a column of numbers counts, if its name says, and how many of those make a season.
COUNTED = {"year": 1, "quarter": 4, "month": 12, "week": 52, "day": 7, "hour": 24}

Unit = Literal["number", "second", "weekday", "month"]


@dataclass(frozen=True)
class Clock:
    name: str  # of the time column
    unit: Unit
    last: float  # in units
    step: float
    offset: float = 0.0  # seconds into the weekday or month; negative, from the month's end

    @property
    def dated(self) -> bool:
        return self.unit != "number"

    @property
    def seconds(self) -> float:
        """In a step, on average."""
        return self.step * SECONDS[self.unit]

    @property
    def counted(self) -> str | None:
        name = self.name.lower()
        return next((noun for noun in COUNTED if noun in name), None)

    @property
    def periods(self) -> tuple[int, ...]:
        """The seasons to expect, in steps: a day, a week and a year, with 0 for any that does not fit."""
        if not self.dated:
            lengths = [0, 0, COUNTED.get(self.counted or "year", 1) / self.step]
        else:
            lengths = [each / self.seconds for each in (DAY, WEEK, YEAR)]
        return tuple(
            round(each) * (1.9 < each < 1e9 and abs(round(each) / each - 1) < 0.01) for each in lengths
        )

    @property
    def most_steps(self) -> float:
        """Before the calendar ends."""
        return (
            (END_OF_CALENDAR - YEAR - self.last * SECONDS[self.unit]) / self.seconds
            if self.dated
            else math.inf
        )

    def times(self, steps: Any) -> np.ndarray:
        """Numbers, or datetime64."""
        position = self.last + np.asarray(steps, float) * self.step
        if not self.dated:
            return position.round(9 - math.floor(math.log10(self.step)))
        if self.unit == "second":
            return (position * 1e6).round().astype("datetime64[us]")
        whole = np.floor(position + 1e-9).astype(np.int64)
        start, end = self._start(whole), self._start(whole + 1)
        return start + ((end - start) * (position - whole)).astype("timedelta64[D]")

    def _start(self, whole: np.ndarray) -> np.ndarray:
        offset = np.timedelta64(round(self.offset * 1e6), "us")
        if self.unit == "weekday":
            return np.busday_offset(EPOCH, whole) + offset
        return (whole + (self.offset < 0)).astype("datetime64[M]") + offset


def read_clock(name: str, times: np.ndarray, dated: bool) -> tuple[Clock, np.ndarray]:
    """From distinct times in order, with dates as seconds from 1970, to their clock and their steps."""
    unit: Unit = "second" if dated else "number"
    positions, offset, gap = times, 0.0, _usual_gap(times)
    if dated and gap >= 0.9 * DAY:
        days = (times // DAY).astype("datetime64[D]")
        months = days.astype("datetime64[M]")
        into = (days - months).astype(int)
        if gap >= 28 * DAY and np.ptp(into) < 7 and (np.ptp(np.diff(days)) > 0 or not np.ptp(into)):
            unit, positions = "month", months.astype(float)
            short = ((months + 1) - days).astype(int)  # days to the next month
            from_end = np.ptp(short) < np.ptp(into) or into[-1] > 27
            offset = (-short[-1] if from_end else into[-1]) * DAY + times[-1] % DAY
        elif gap < 1.1 * DAY and len(days) > 10 and np.is_busday(days).all() and np.diff(days).min() > 0:
            unit, positions, offset = "weekday", np.busday_count(EPOCH, days) * 1.0, times[-1] % DAY
    step = _rounded(_usual_gap(positions), positions, unit)
    return Clock(name, unit, float(positions[-1]), step, float(offset)), (positions - positions[-1]) / step


def _usual_gap(times: np.ndarray) -> float:
    """The median, unless readings come in clusters."""
    gaps = np.sort(np.diff(times))
    return float(max(gaps[(len(gaps) - 1) // 2], gaps[int(0.9 * (len(gaps) - 1))] / 10))


def _rounded(gap: float, positions: np.ndarray, unit: Unit) -> float:
    """Without the jitter of a scheduled job, or the rounding in times such as 1990.083."""
    if unit in ("month", "weekday"):
        return float(round(gap))
    for length in (DAY, HOUR, MINUTE, 1.0) if unit == "second" else ():
        if abs(round(gap / length) * length / gap - 1) < 0.03:
            return round(gap / length) * length
    steps = np.diff(positions) / gap
    even = np.abs(steps - steps.round()).max() < 0.15
    return float(np.ptp(positions) / steps.round().sum()) if even else gap
