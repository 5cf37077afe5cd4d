"""Findings about forecasts: what they had to assume, and where a backtest went badly."""

from collections.abc import Sequence

from downslope.findings import Finding
from downslope.forecasts.phrases import amount, when
from downslope.forecasts.record import Outlook, Rehearsal


def check_outlooks(outlooks: Sequence[Outlook], rehearsals: Sequence[Rehearsal | None]) -> list[Finding]:
    """One finding of each kind, about the first series that has it."""
    findings = []
    jumped = [each for each in outlooks if len(each.pattern.jumps) and not each.pattern.resets]
    if jumped:
        step, size = jumped[0].pattern.jumps[-1]
        message = f"The level{_of(jumped)} {'jumps' if size > 0 else 'drops'} by {amount(abs(size))} {when(jumped[0].series.clock, step)}."
        advice = "The forecast goes on from the new level, and assumes no more such jumps."
        if jumped[0].pattern.latest_jump:
            advice = "That is the last reading, so the range holds the old level too. Check the reading."
        findings.append(Finding("level_shift", message, advice))
    failed = [
        each
        for each, rehearsal in zip(outlooks, rehearsals, strict=False)
        if rehearsal and _failed(rehearsal)
    ]
    if failed:
        message = f"Most of the latest readings{_of(failed)} fell outside the range forecast from those before them."
        advice = (
            "The series has lately changed its ways. The forecast has seen that, but it may change again."
        )
        findings.append(Finding("poor_backtest", message, advice))
    return findings


def _failed(rehearsal: Rehearsal) -> bool:
    return len(rehearsal.actual) >= 3 and rehearsal.covered < len(rehearsal.actual) * rehearsal.interval / 2


def _of(outlooks: Sequence[Outlook]) -> str:
    others = f" (and {len(outlooks) - 1:,} more series)" if len(outlooks) > 1 else ""
    return f" of {outlooks[0].series.name!r}{others}" if outlooks[0].series.key else ""
