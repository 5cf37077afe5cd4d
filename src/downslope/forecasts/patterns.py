"""What was found in a series, in plain words."""

import math

import numpy as np

from downslope.forecasts.clock import Clock
from downslope.forecasts.phrases import amount, duration, moment, phase, rate_unit, when
from downslope.forecasts.record import Outlook, Pattern
from downslope.forecasts.seasons import Season

FAST = 0.25  # a change this large is easier to picture as a time to double


def found(outlook: Outlook) -> str:
    """As in "grows 18% a year, and peaks each July"."""
    pattern, clock = outlook.pattern, outlook.series.clock
    *parts, last = (
        _trend(pattern, clock),
        *(_season(each, clock) for each in pattern.seasons),
        *_jumps(pattern, clock),
    )
    return f"{', '.join(parts)}, and {last}" if parts else last


def _trend(pattern: Pattern, clock: Clock) -> str:
    trend = pattern.trend
    since = "" if pattern.turn is None else f" since {moment(clock, pattern.turn)}"
    if not trend.reliable:
        return f"has no reliable trend{since}"
    unit, steps = rate_unit(clock, longer=trend.growth is not None)
    remark = " (a pace that is expected to ease)" if trend.fading else ""
    if trend.growth is None:
        verb = "rises" if trend.slope > 0 else "falls"
        return f"{verb} by {amount(abs(trend.slope * steps))} {unit}{since}{remark}"
    change = math.expm1(min(trend.growth * steps, 100))
    verb, doubling = ("grows", "doubling") if change > 0 else ("shrinks", "halving")
    if abs(change) > FAST and not trend.fading:
        remark = f" ({doubling} every {duration(clock, math.log(2) / abs(trend.growth))})"
    return f"{verb} {amount(100 * abs(change), 2)}% {unit}{since}{remark}"


def _season(season: Season, clock: Clock) -> str:
    def size(effect: float) -> str:
        return f"{amount(100 * abs(math.expm1(effect)), 2)}%" if season.relative else amount(abs(effect))

    effects, period = season.effects, len(season.effects)
    swing, moves = np.ptp(effects), effects - np.roll(effects, 1)
    if period > 4 and -moves.min() > 0.75 * swing and moves.max() < 0.4 * swing:  # a slow climb and one fall
        return (
            f"drops by {size(moves.min())} as in a clean-up {phase(clock, int(moves.argmin()) + 1, period)}"
        )
    return f"peaks {phase(clock, int(effects.argmax()) + 1, period)} ({size(swing)} above its low)"


def _jumps(pattern: Pattern, clock: Clock) -> list[str]:
    if resets := pattern.resets:
        verb, likeness = ("drops", "clean-up") if resets.size < 0 else ("jumps", "refill")
        every = duration(clock, resets.gap)
        return [f"{verb} by about {amount(abs(resets.size))} as in a {likeness} every {every} or so"]
    if not len(pattern.jumps):
        return []
    step, size = pattern.jumps[-1]
    others = f", the last of {len(pattern.jumps):,} jumps" if len(pattern.jumps) > 1 else ""
    return [f"{'jumped' if size > 0 else 'dropped'} by {amount(abs(size))} {when(clock, step)}{others}"]
