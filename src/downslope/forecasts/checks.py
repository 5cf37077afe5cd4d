"""Findings about forecasts: what they had to assume, and where a backtest went badly."""

from collections.abc import Sequence

from downslope.findings import Finding
from downslope.forecasts.phrases import amount, when
from downslope.forecasts.record import Outlook, Rehearsal


def check_outlooks(outlooks: Sequence[Outlook], rehearsals: Sequence[Rehearsal | None]) -> list[Finding]:
    """One finding of each kind, about the first series that has it."""
    jumped = [each for each in outlooks if len(each.pattern.jumps) and not each.pattern.resets]
    failed = [each for each, test in zip(outlooks, rehearsals, strict=False) if test and _failed(test)]
    return [finding(some) for finding, some in ((_level_shift, jumped), (_poor_backtest, failed)) if some]


def _level_shift(outlooks: Sequence[Outlook]) -> Finding:
    pattern, clock = outlooks[0].pattern, outlooks[0].series.clock
    step, size = pattern.jumps[-1]
    move = f"{'jumps' if size > 0 else 'drops'} by {amount(abs(size))}"
    advice = "The forecast goes on from the new level, and assumes no more such jumps."
    if pattern.latest_jump:
        advice = "That is the last reading, so the range holds the old level too. Check the reading."
    return Finding("level_shift", f"The level{_of(outlooks)} {move} {when(clock, step)}.", advice)


def _poor_backtest(outlooks: Sequence[Outlook]) -> Finding:
    return Finding(
        "poor_backtest",
        f"Most of the latest readings{_of(outlooks)} fell outside the range forecast from those before them.",
        "The forecast has now seen them, but allow for another such change.",
    )


def _failed(rehearsal: Rehearsal) -> bool:
    return len(rehearsal.actual) >= 3 and rehearsal.covered < len(rehearsal.actual) * rehearsal.interval / 2


def _of(outlooks: Sequence[Outlook]) -> str:
    others = f" (and {len(outlooks) - 1:,} more series)" if len(outlooks) > 1 else ""
    return f" of {outlooks[0].series.name!r}{others}" if outlooks[0].series.key else ""
