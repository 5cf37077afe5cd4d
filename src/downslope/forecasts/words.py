"""Forecasts in plain words, for the command and the report alike."""

from downslope.forecasts.limits import Reach
from downslope.forecasts.patterns import found
from downslope.forecasts.phrases import amount, band_amounts, duration, moment, when
from downslope.forecasts.readings import Series
from downslope.forecasts.record import Forecasts, Outlook, Rehearsal

MOST_TOLD = 3  # with more series than this, a table says it better
FAR = 3  # times the length of the history


def summary(forecasts: Forecasts) -> list[str]:
    """Paragraphs: what was found, the answers, and how a backtest went."""
    outlooks, y = forecasts.outlooks, forecasts.readings.y
    if len(outlooks) == 1:
        backtest = [rehearsed(each) for each in forecasts.rehearsals if each]
        return [f"{y} {found(outlooks[0])}.", *_answers(outlooks[0], forecasts), *backtest]
    told = (
        f"{each.series.name}: {y} {found(each)}. {_answers(each, forecasts)[0]}"
        for each in outlooks[:MOST_TOLD]
    )
    return [_overview(forecasts), *told]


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
        return f"{text}: {headings.count(1):,} rising, {headings.count(-1):,} falling, {seasonal:,} seasonal."
    verdicts = [each.reach.verdict for each in outlooks if each.reach]
    return (
        f"{text}: {verdicts.count('passed'):,} already past {forecasts.until:,.12g}, and "
        f"{verdicts.count('ahead'):,} expected to reach it. The most urgent comes first."
    )


def _answers(outlook: Outlook, forecasts: Forecasts) -> list[str]:
    """When any limit is reached, and what to expect at the horizon."""
    value, lower, upper = band_amounts(*outlook.bands[:, forecasts.horizon - 1])
    place, share = when(outlook.series.clock, forecasts.horizon), f"{forecasts.interval * 100:g}%"
    expected = f"{place[0].upper()}{place[1:]}, expect {value} ({share} of readings: {lower} to {upper})."
    if outlook.reach is None or forecasts.until is None:
        return [expected]
    return [_reach(outlook.reach, outlook.series, forecasts.until, share), expected]


def _reach(reach: Reach, series: Series, limit: float, share: str) -> str:
    clock, crossing, above, shown = series.clock, reach.crossing, series.values[-1] > limit, f"{limit:,.12g}"
    last = f"The last reading is {amount(series.values[-1], 6)}."
    if crossing is None:
        ahead = f"the next {duration(clock, reach.searched)}, which is as far as was looked"
        if reach.verdict == "no_trend":
            text = f"It is {'already above' if above else 'below'} {shown}, and no lasting trend leads there."
        elif above:
            text = f"It is already above {shown}, and is expected to stay so for {ahead}."
        else:
            text = f"It does not reach {shown} in {ahead}."
        possible = (
            f" A reading could get there as early as {moment(clock, reach.possible)}."
            if reach.possible
            else ""
        )
        return f"{text} {last}{possible}"
    if reach.verdict == "passed":
        return f"It is already past {shown}, and has been since {moment(clock, crossing.x)}. {last}"
    latest = "never" if crossing.latest is None else moment(clock, crossing.latest)
    text = f"It {'falls to' if above else 'reaches'} {shown} {when(clock, crossing.x)}"
    text += f" ({share} range: {moment(clock, crossing.earliest)} to {latest})."
    if (spans := crossing.x / -series.steps[0]) > FAR:
        text += (
            f" That looks {spans:,.0f} times as far ahead as the readings go back, so treat it as a guess."
        )
    return text
