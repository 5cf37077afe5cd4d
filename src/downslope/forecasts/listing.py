"""A forecast as a short table of text: its steps, or with many series, a row for each."""

from downslope.forecasts.phrases import band_amounts, moment
from downslope.forecasts.record import Forecasts, Outlook


def listing(forecasts: Forecasts, most: int) -> tuple[list[str], list[list[str]], int]:
    """The header, up to `most` rows, and how many more there are."""
    outlooks, readings, horizon = forecasts.outlooks, forecasts.readings, forecasts.horizon
    if len(outlooks) == 1:
        rows = [_step(outlooks[0], step) for step in range(1, min(horizon, most) + 1)]
        return [readings.time, readings.y, "lower", "upper"], rows, horizon - len(rows)
    if forecasts.until is None:
        header, cells = (
            [readings.time, readings.y, "lower", "upper"],
            [_step(each, horizon) for each in outlooks[:most]],
        )
    else:
        header, cells = (
            [f"reaches {forecasts.until:,.12g}", "earliest", "latest"],
            [*map(_reach, outlooks[:most])],
        )
    rows = [
        [each.series.name, f"{each.series.values[-1]:,.6g}", *rest]
        for each, rest in zip(outlooks, cells, strict=False)
    ]
    return [" / ".join(readings.by), "last reading", *header], rows, len(outlooks) - len(rows)


def _step(outlook: Outlook, step: int) -> list[str]:
    return [moment(outlook.series.clock, step), *band_amounts(*outlook.bands[:, step - 1])]


def _reach(outlook: Outlook) -> list[str]:
    reach, clock = outlook.reach, outlook.series.clock
    assert reach is not None
    if reach.crossing is None:
        verdict = "no trend" if reach.verdict == "no_trend" else "not in sight"
        return [verdict, moment(clock, reach.possible) if reach.possible else "", ""]
    x, earliest, latest = reach.crossing.x, reach.crossing.earliest, reach.crossing.latest
    if reach.verdict == "passed":
        return [f"since {moment(clock, x)}", "", ""]
    return [moment(clock, x), moment(clock, earliest), "never" if latest is None else moment(clock, latest)]
