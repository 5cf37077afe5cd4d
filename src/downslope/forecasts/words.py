"""Forecasts in plain words, for the command and the report alike."""

import math

import numpy as np

from downslope.forecasts.clock import Clock
from downslope.forecasts.phrases import amount, band_amounts, duration, moment, phase, rate_unit, when
from downslope.forecasts.record import Forecasts, Outlook, Pattern, Rehearsal
from downslope.forecasts.seasons import Season

MOST_TOLD = 3  # with more series than this, a table says it better
FAR = 3  # times the length of the history


def summary(forecasts: Forecasts) -> list[str]:
    """Paragraphs: what was found, the answer, and how a backtest went."""
    outlooks, y = forecasts.outlooks, forecasts.readings.y
    if len(outlooks) == 1:
        (outlook,), (rehearsal,) = outlooks, forecasts.rehearsals
        answers = [
            answer(outlook, forecasts),
            expectation(outlook, forecasts),
            rehearsal and rehearsed(rehearsal),
        ]
        return [f"{y} {found(outlook)}.", *filter(None, answers)]
    told = [
        f"{each.series.name}: {y} {found(each)}. {answer(each, forecasts) or expectation(each, forecasts)}"
        for each in outlooks[:MOST_TOLD]
    ]
    return [_overview(forecasts), *told]


def found(outlook: Outlook) -> str:
    """As in "grows 18% a year, and peaks each July"."""
    pattern, clock = outlook.pattern, outlook.series.clock
    parts = [_trend(pattern, clock), *(_season(each, clock) for each in pattern.seasons)]
    if resets := pattern.resets:
        verb = "drops" if resets.size < 0 else "jumps"
        parts.append(
            f"{verb} by about {amount(abs(resets.size))} every {duration(clock, resets.gap)} or so, as in a clean-up"
        )
    elif len(pattern.jumps):
        step, size = pattern.jumps[-1]
        others = f", the last of {len(pattern.jumps)} jumps" if len(pattern.jumps) > 1 else ""
        parts.append(
            f"{'jumped' if size > 0 else 'dropped'} by {amount(abs(size))} {when(clock, step)}{others}"
        )
    return ", ".join(parts[:-1]) + (", and " if len(parts) > 1 else "") + parts[-1]


def answer(outlook: Outlook, forecasts: Forecasts) -> str:
    """When the limit is reached; nothing, without a limit."""
    reach, series, clock = outlook.reach, outlook.series, outlook.series.clock
    if reach is None or forecasts.until is None:
        return ""
    limit, crossing = f"{forecasts.until:,.12g}", reach.crossing
    side = "above" if series.values[-1] > forecasts.until else "below"
    last = f"The last reading is {amount(series.values[-1], 6)}"
    if crossing is None:
        possible = (
            f" A reading could get there as early as {moment(clock, reach.possible)}."
            if reach.possible
            else ""
        )
        if reach.verdict == "no_trend":
            return f"Without a lasting trend, nothing says when it will reach {limit}. {last}, {side} that.{possible}"
        stays = (
            f"{last}, and it is expected to stay {side} that for the next {duration(clock, reach.searched)}"
        )
        return f"It does not reach {limit}. {stays}, which is as far as was looked.{possible}"
    if reach.verdict == "passed":
        return f"It is already past {limit}, and has been since {moment(clock, crossing.x)}. {last}."
    latest = "never" if crossing.latest is None else moment(clock, crossing.latest)
    text = f"It {'falls to' if side == 'above' else 'reaches'} {limit} {when(clock, crossing.x)} "
    text += f"({forecasts.interval * 100:g}% range: {moment(clock, crossing.earliest)} to {latest})."
    if (spans := crossing.x / -series.steps[0]) > FAR:
        text += (
            f" That looks {spans:,.0f} times as far ahead as the readings go back, so treat it as a guess."
        )
    return text


def expectation(outlook: Outlook, forecasts: Forecasts) -> str:
    value, lower, upper = band_amounts(*outlook.bands[:, forecasts.horizon - 1])
    place = when(outlook.series.clock, forecasts.horizon)
    return f"{place[0].upper()}{place[1:]}, expect {value} ({forecasts.interval * 100:g}% of readings: {lower} to {upper})."


def rehearsed(rehearsal: Rehearsal) -> str:
    (ours, naive), held = rehearsal.misses, len(rehearsal.actual)
    return (
        f"With the last {'reading' if held == 1 else f'{held:,} readings'} held back, the forecast missed by "
        f"{amount(ours)} on average, and its range held {rehearsal.covered:,}. Repeating the last "
        f"{'cycle' if rehearsal.seasonal else 'reading'} missed by {amount(naive)}."
    )


def _overview(forecasts: Forecasts) -> str:
    outlooks = forecasts.outlooks
    text = f"There are {len(outlooks):,} series, by {' and '.join(forecasts.readings.by)}"
    if forecasts.until is None:
        headings = [each.pattern.heading for each in outlooks]
        seasonal = sum(bool(each.pattern.seasons) for each in outlooks)
        return f"{text}: {headings.count(1):,} rising, {headings.count(-1):,} falling and {seasonal:,} with a season."
    verdicts = [each.reach.verdict for each in outlooks if each.reach]
    past = f"{verdicts.count('passed'):,} already past {forecasts.until:,.12g}"
    return (
        f"{text}: {past}, and {verdicts.count('ahead'):,} expected to reach it. The most urgent comes first."
    )


def _trend(pattern: Pattern, clock: Clock) -> str:
    trend = pattern.trend
    since = "" if pattern.turn is None else f" since {moment(clock, pattern.turn)}"
    if not (pattern.heading or pattern.resets):
        return f"has no reliable trend{since}"
    unit, steps = rate_unit(clock, longer=trend.growth is not None)
    if trend.growth is None:
        text = f"{'rises' if trend.slope > 0 else 'falls'} by {amount(abs(trend.slope * steps))} {unit}"
    else:
        change = math.expm1(min(trend.growth * steps, 100))
        text = f"{'grows' if change > 0 else 'shrinks'} {amount(100 * abs(change), 2)}% {unit}"
        if abs(change) > 0.25 and not trend.fading:
            text += f" ({'doubling' if change > 0 else 'halving'} every {duration(clock, math.log(2) / abs(trend.growth))})"
    return text + since + (" (a pace that is expected to ease)" if trend.fading else "")


def _season(season: Season, clock: Clock) -> str:
    effects, period = season.effects, len(season.effects)
    swing, moves = np.ptp(effects), effects - np.roll(effects, 1)
    if period > 4 and -moves.min() > 0.75 * swing and moves.max() < 0.4 * swing:
        drop = f"{-100 * math.expm1(moves.min()):.2g}%" if season.relative else amount(-moves.min())
        return f"drops by {drop} as in a clean-up {phase(clock, int(moves.argmin()) + 1, period)}"
    height = f"{amount(100 * math.expm1(swing), 2)}%" if season.relative else amount(swing)
    return f"peaks {phase(clock, int(effects.argmax()) + 1, period)} ({height} above its low)"
