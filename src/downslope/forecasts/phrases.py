"""Amounts, times and lengths of time, as a person would say them."""

import math

import numpy as np
import pandas as pd

from downslope.forecasts.clock import DAY, HOUR, MINUTE, WEEK, YEAR, Clock

LENGTHS = {
    "year": YEAR,
    "quarter": YEAR / 4,
    "month": YEAR / 12,
    "week": WEEK,
    "day": DAY,
    "hour": HOUR,
    "minute": MINUTE,
    "second": 1.0,
}


def amount(value: float, digits: int = 3) -> str:
    if 10**digits <= abs(value) + 0.5 < 1e15:
        return f"{value:,.0f}"
    return f"{value + 0:.{digits}g}"


def band_amounts(value: float, lower: float, upper: float) -> list[str]:
    """To a place that shows the range's width in two digits."""
    width = max(min(upper - lower, abs(value) or math.inf), abs(value) * 1e-9) or 1.0
    places = 2 - math.floor(math.log10(width) + 0.5)
    layout = f",.{max(places, 0)}f" if -12 < places < 10 else ".4g"
    return [f"{round(float(each), places) + 0:{layout}}" for each in (value, lower, upper)]


def moment(clock: Clock, step: float) -> str:
    time = clock.times(step)
    if not clock.dated:
        return f"{round(float(time), 1 - math.floor(math.log10(clock.step))) + 0:.15g}"
    unit = (
        "D"
        if clock.seconds >= DAY
        else "m"
        if clock.seconds >= MINUTE
        else "s"
        if clock.seconds >= 1
        else "us"
    )
    return str(np.datetime_as_string(time, unit)).replace("T", " ")  # type: ignore[call-overload]


def when(clock: Clock, step: float) -> str:
    """As in "on 2021-05-19", or "at week 25.2"."""
    return f"on {moment(clock, step)}" if clock.dated else f"at {clock.name} {moment(clock, step)}"


def rate_unit(clock: Clock, longer: bool = False) -> tuple[str, float]:
    """Words such as "a day", and the steps in that. A percentage reads better over a `longer` time."""
    if not clock.dated:
        return f"per {clock.counted or f'unit of {clock.name}'}", 1 / clock.step
    if clock.seconds >= (WEEK if longer else YEAR / 2):
        noun = "year"
    else:
        noun = next(
            (noun for noun in ("hour", "day", "week", "month") if clock.seconds <= LENGTHS[noun]), "quarter"
        )
        noun = "day" if noun == "hour" and clock.seconds >= MINUTE else noun
    return f"{'an' if noun == 'hour' else 'a'} {noun}", LENGTHS[noun] / clock.seconds


def duration(clock: Clock, steps: float) -> str:
    """As in "21 days", or "1 year"."""
    if clock.dated:
        seconds = steps * clock.seconds
        exact = (noun for noun in ("year", "week", "day", "hour") if abs(seconds / LENGTHS[noun] - 1) < 0.01)
        roomy = (noun for noun in ("year", "month", "day", "hour", "minute") if seconds >= 2 * LENGTHS[noun])
        noun = next(exact, None) or next(roomy, "second")
        size = seconds / LENGTHS[noun]
    else:
        noun, size = clock.counted or "unit", steps * clock.step
    shown = amount(size, 2)
    return f"{shown} {noun}{'' if shown == '1' else 's'}"


def phase(clock: Clock, step: int, period: int) -> str:
    """When in its cycle a step falls: "each July", "each day at 02:00", or else the next time."""
    length = duration(clock, period)
    layout = {"1 year": "each %B", "1 week": "each %A", "1 day": "each day at %H:%M"}.get(length)
    if not (clock.dated and layout):
        return f"every {length.removeprefix('1 ')}, next {when(clock, step)}"
    time = pd.Timestamp(clock.times(step)[()])
    return (
        f"in quarter {time.quarter} of each year"
        if period == 4 and length == "1 year"
        else time.strftime(layout)
    )
