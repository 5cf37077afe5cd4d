"""The report on a forecast."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes

from downslope.forecasts.clock import Clock
from downslope.forecasts.listing import listing
from downslope.forecasts.patterns import found
from downslope.forecasts.phrases import band_amounts, moment
from downslope.forecasts.record import Forecasts, Outlook, Rehearsal
from downslope.forecasts.shapes import SHAPES
from downslope.forecasts.words import rehearsed, summary
from downslope.report.page import Chart, Headline, Page, Section, Table
from downslope.report.provenance import provenance
from downslope.report.style import BLUE, GREY, INK, ORANGE, RED, calendar
from downslope.report.text import count, label, number

MOST_ROWS = 250
MOST_POINTS = 600
HISTORY_SHOWN = 8  # times the length of the forecast, where the history is long


def describe(forecasts: Forecasts) -> Page:
    readings, outlooks = forecasts.readings, forecasts.outlooks
    sizes = [count(sum(len(each.series.values) for each in outlooks), "reading")]
    sizes += [f"{len(outlooks):,} series"] if readings.by else []
    shown = zip(outlooks, forecasts.rehearsals, strict=False)
    header, rows, left_out = listing(forecasts, MOST_ROWS)
    table = Table(
        "The forecast",
        header,
        rows,
        f"… and {left_out:,} more." if left_out else "",
        folded=len(outlooks) == 1,
    )
    sections = [
        _section(forecasts, *pair, suffix=f"_{place}" * (place > 1)) for place, pair in enumerate(shown, 1)
    ]
    sections.insert(len(outlooks) == 1, Section("In numbers", [table]))
    settings = {"horizon": forecasts.horizon, "interval": forecasts.interval, "until": forecasts.until}
    return Page(
        title=f"Forecast of {label(readings.y)}",
        subtitle=" · ".join(filter(None, [readings.source, *sizes])),
        headlines=_headlines(forecasts),
        verdict=summary(forecasts),
        findings=forecasts.findings,
        sections=[*sections, provenance(readings.notes, settings, forecasts.versions)],
    )


def _headlines(forecasts: Forecasts) -> list[Headline]:
    """Of the only series, or the most urgent."""
    outlook, rehearsal, headlines = forecasts.outlooks[0], forecasts.rehearsals[0], []
    clock, share = outlook.series.clock, f"{forecasts.interval * 100:g}% range"
    if outlook.reach and (crossing := outlook.reach.crossing):
        ends = ["never" if x is None else moment(clock, x) for x in (crossing.earliest, crossing.latest)]
        verb, note = ("reaches", f"{share}: {' to '.join(ends)}") if crossing.x > 0 else ("passed", "")
        subject = label(outlook.series.name or forecasts.readings.y, 14)
        headlines.append(
            Headline(f"{subject} {verb} {forecasts.until:,.12g}", moment(clock, crossing.x), note)
        )
    if len(forecasts.outlooks) > 1:
        return headlines
    value, lower, upper = band_amounts(*outlook.bands[:, forecasts.horizon - 1])
    headlines.append(
        Headline(f"Expected at {moment(clock, forecasts.horizon)}", value, f"{share}: {lower} to {upper}")
    )
    if rehearsal:
        ours, naive = (number(miss, 3) for miss in rehearsal.misses)
        headlines.append(Headline("Mean miss in a backtest", ours, f"the naive forecast's: {naive}"))
    return headlines


def _section(forecasts: Forecasts, outlook: Outlook, rehearsal: Rehearsal | None, suffix: str) -> Section:
    weights = sorted(
        zip(outlook.pattern.trend.weights, (shape.name for shape in SHAPES), strict=True), reverse=True
    )
    blend = ", ".join(f"{name} {weight:.0%}" for weight, name in weights if weight >= 0.05)
    caption = (
        f"The band should hold {forecasts.interval * 100:g}% of readings. The trend is a blend: {blend}."
    )
    draw = partial(_draw_forecast, forecasts, outlook)
    charts = [Chart(f"forecast{suffix}", "History and forecast", caption, draw)]
    if rehearsal:
        draw = partial(_draw_backtest, forecasts, outlook, rehearsal)
        charts.append(Chart(f"backtest{suffix}", "A backtest", rehearsed(rehearsal), draw))
    if len(forecasts.outlooks) == 1:
        return Section("The forecast", charts)
    return Section(label(outlook.series.name, 40), charts, f"It {found(outlook)}.")


def _draw_forecast(forecasts: Forecasts, outlook: Outlook, axes: Axes) -> None:
    clock, steps = outlook.series.clock, np.arange(1, outlook.bands.shape[1] + 1)
    _draw_fan(axes, forecasts, outlook, steps, outlook.bands)
    if forecasts.until is None:
        return
    crossing = outlook.reach and outlook.reach.crossing
    low, high = axes.get_ylim()
    if crossing or low - 3 * (high - low) < forecasts.until < high + 3 * (high - low):
        axes.axhline(forecasts.until, color=RED, linewidth=1.2, linestyle=(0, (3, 2)), label="limit")
    if crossing:
        ends = [crossing.earliest, steps[-1] if crossing.latest is None else crossing.latest]
        axes.plot(clock.times(ends), [forecasts.until] * 2, color=ORANGE, linewidth=3.5, scalex=False)
        axes.plot(
            clock.times([crossing.x]),
            [forecasts.until],
            "o",
            color=ORANGE,
            markersize=8,
            label="crossing",
            scalex=False,
        )


def _draw_backtest(forecasts: Forecasts, outlook: Outlook, rehearsal: Rehearsal, axes: Axes) -> None:
    _draw_fan(axes, forecasts, outlook, rehearsal.steps, rehearsal.bands, history=2)
    _draw_curve(
        axes,
        outlook.series.clock,
        rehearsal.steps,
        rehearsal.naive,
        color=GREY,
        linestyle=(0, (3, 2)),
        label="naive",
        zorder=1.5,
    )


def _draw_fan(
    axes: Axes,
    forecasts: Forecasts,
    outlook: Outlook,
    steps: np.ndarray,
    bands: np.ndarray,
    history: int = HISTORY_SHOWN,
) -> None:
    series, clock = outlook.series, outlook.series.clock
    recent = series.steps >= steps[0] - history * max(steps[-1] - steps[0], 25)
    dots = {"marker": "o", "markersize": 3} if recent.sum() < 60 else {}
    _draw_curve(
        axes,
        clock,
        series.steps[recent],
        series.values[recent],
        color=INK,
        linewidth=1,
        label="readings",
        **dots,
    )
    _draw_curve(
        axes,
        clock,
        steps,
        bands[0],
        color=BLUE,
        linewidth=1.5,
        marker="o" * (len(steps) == 1),
        label="forecast",
    )
    starts = _stretches(len(steps))
    edges = np.minimum.reduceat(bands[1], starts), np.maximum.reduceat(bands[2], starts)
    axes.fill_between(clock.times(steps[starts]), *edges, color=BLUE, alpha=0.2, linewidth=0)
    axes.set(xlabel=clock.name, ylabel=forecasts.readings.y)
    if clock.dated:
        calendar(axes.xaxis, *clock.times([series.steps[recent][0], steps[-1] + 0.5]))


def _draw_curve(axes: Axes, clock: Clock, steps: np.ndarray, values: np.ndarray, **look: object) -> None:
    """A long curve keeps the lowest and highest value of each stretch, so that no peak is lost."""
    if len(steps) > MOST_POINTS:
        starts = _stretches(len(steps))
        extremes = np.column_stack([np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)])
        steps, values = steps[starts].repeat(2), extremes.ravel()
    axes.plot(clock.times(steps), values, **look)  # type: ignore[arg-type]


def _stretches(points: int) -> np.ndarray:
    return np.linspace(0, points, min(points, MOST_POINTS), endpoint=False).astype(int)
