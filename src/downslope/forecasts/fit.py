"""From readings to forecasts: packs of like series on every core, and a rehearsal of the first few."""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from downslope.cores import cores, single_threaded_blas
from downslope.descent.interrupts import stop_on_interrupt
from downslope.errors import InputError
from downslope.forecasts.checks import check_outlooks
from downslope.forecasts.grid import LONGEST_GAP, cells_of
from downslope.forecasts.limits import Reach
from downslope.forecasts.pack import forecast_pack
from downslope.forecasts.readings import FEWEST_READINGS, Readings, Series
from downslope.forecasts.record import Forecasts, Outlook, Question, Rehearsal
from downslope.provenance import versions

MOST_ROWS = 20_000_000  # of the forecast's table
MOST_CELLS = 2_000_000  # of one series
PACK_SERIES, PACK_CELLS = 256, 250_000
REHEARSED = 6


def _quietly(_fraction: float, _status: str) -> None:
    pass


def forecast_readings(
    readings: Readings, asked: Question, progress: Callable[[float, str], None] = _quietly
) -> Forecasts:
    series, horizon = readings.series, _horizon(readings.series, asked.horizon)
    outlooks = _in_packs(series, horizon, asked.interval, asked.until, progress)
    if asked.until is not None:
        outlooks = sorted(_with_those_always_past(outlooks, asked.until), key=_urgency)
    rehearsals = _rehearsals([each.series for each in outlooks[:REHEARSED]], horizon, asked.interval)
    findings = (*readings.findings, *check_outlooks(outlooks, rehearsals))
    return Forecasts(
        readings, horizon, asked.interval, asked.until, tuple(outlooks), rehearsals, findings, versions()
    )


def _horizon(series: Sequence[Series], asked: int | None) -> int:
    """A third of the typical history, unless asked."""
    room = min(min(each.clock.most_steps for each in series), MOST_ROWS // len(series))
    horizon = int(
        asked or max(min(np.clip(np.median([1 - each.steps[0] for each in series]) / 3, 3, 500), room), 1)
    )
    if horizon > room:
        raise InputError(
            f"A horizon of {horizon:,} is too far: the limit here is {max(room, 0):,.0f}, "
            f"for at most {MOST_ROWS:,} rows of forecast and no date after the year 9998."
        )
    return horizon


def _in_packs(
    series: Sequence[Series],
    horizon: int,
    interval: float,
    until: float | None,
    progress: Callable[[float, str], None],
) -> list[Outlook]:
    done: dict[int, Outlook] = {}
    with stop_on_interrupt() as interrupted, single_threaded_blas(), ThreadPoolExecutor(cores(None)) as pool:

        def work(pack: list[int]) -> dict[int, Outlook]:
            if interrupted.is_set():
                return {}
            return dict(
                zip(pack, forecast_pack([series[i] for i in pack], horizon, interval, until), strict=True)
            )

        for outlooks in pool.map(work, _packs(series)):
            done |= outlooks
            progress(len(done) / len(series), f"{len(done):,} of {len(series):,} series")
    if interrupted.is_set():
        raise KeyboardInterrupt
    return [done[place] for place in range(len(series))]


def _packs(series: Sequence[Series]) -> Iterator[list[int]]:
    """Series of like length go together, since a pack is as wide as its longest."""
    widths = [cells_of(each)[0] + 1 for each in series]
    order = sorted(range(len(series)), key=widths.__getitem__, reverse=True)
    if order and widths[order[0]] > MOST_CELLS:
        raise InputError(
            f"A series spans {widths[order[0]]:,} steps, and the limit is {MOST_CELLS:,}. "
            "Average its readings over longer times, or leave out the oldest."
        )
    while order:
        size = int(np.clip(PACK_CELLS // widths[order[0]], 1, PACK_SERIES))
        yield order[:size]
        order = order[size:]


def _with_those_always_past(outlooks: list[Outlook], limit: float) -> list[Outlook]:
    """One series cannot tell a ceiling from a floor. Many can: most start on one side, and head for it."""
    home = np.sign(sum(np.sign(each.series.values[0] - limit) for each in outlooks))
    if home * sum(each.pattern.heading for each in outlooks) > 0:
        return outlooks
    return [
        replace(each, reach=Reach.since(each.series.steps[0]))
        if each.crossing is None and ((each.series.values - limit) * home < 0).all()
        else each
        for each in outlooks
    ]


def _urgency(outlook: Outlook) -> tuple[int, float]:
    """Those past the limit, those that will reach it, those that could, and the rest."""
    reach, clock = outlook.reach, outlook.series.clock
    assert reach is not None
    step = reach.crossing.x if reach.crossing else reach.possible
    if step is None:
        return 3, math.inf
    return {"passed": 0, "ahead": 1}.get(reach.verdict, 2), float(clock.times(step).astype(float))


def _rehearsals(series: Sequence[Series], horizon: int, interval: float) -> tuple[Rehearsal | None, ...]:
    """Up to a quarter of each history is held back, and everything is found and trained again without it."""
    pasts, longest = {}, 1
    for place, each in enumerate(series):
        size = max(int(np.sum(each.steps <= -horizon)), math.ceil(0.75 * len(each.steps)), FEWEST_READINGS)
        if 0 < (held := -each.steps[size - 1]) <= horizon + LONGEST_GAP:
            pasts[place] = replace(each, steps=each.steps[:size] + held, values=each.values[:size])
            longest = max(longest, math.ceil(held))
    outlooks = dict(zip(pasts, _in_packs([*pasts.values()], longest, interval, None, _quietly), strict=True))
    return tuple(
        _rehearsal(each, outlooks[place], interval) if place in pasts else None
        for place, each in enumerate(series)
    )


def _rehearsal(whole: Series, outlook: Outlook, interval: float) -> Rehearsal:
    past, size = outlook.series, len(outlook.series.steps)
    leads, cycle = whole.steps[size:] - whole.steps[size - 1], outlook.pattern.cycle or 1
    bands = np.array([np.interp(leads, np.arange(1, len(band) + 1), band) for band in outlook.bands])
    naive = np.interp(-(-leads % cycle) * (cycle > 1), past.steps, past.values)
    return Rehearsal(whole.steps[size:], whole.values[size:], bands, interval, naive, cycle > 1)
