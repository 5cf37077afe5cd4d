"""Findings about how a search went."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from downslope.diagnosis import diagnose_history
from downslope.findings import Finding
from downslope.history import History
from downslope.search.record import CandidateScore
from downslope.search.runner import Runner
from downslope.search.selection import Plan
from downslope.search.trials import Candidate, Metric


def cut_short(runner: Runner, scored: int, folds: int) -> list[Finding]:
    hurried, interrupted = sum(trial.cut_short for trial in runner.trials.values()), runner.stop.is_set()
    if not (hurried or runner.skipped):
        return []
    message = (
        f"{'Ctrl-C' if interrupted else 'The time limit'} cut the search short: of {runner.planned} "
        f"planned fits, {len(runner.trials) - hurried} ran in full and {hurried} in part. "
        f"The score rests on {scored} of {folds} folds."
    )
    advice = "The model is usable, and a full run may improve on it."
    return [Finding("interrupted" if interrupted else "time_limit", message, advice)]


def training_findings(
    scores: Sequence[CandidateScore],
    histories: Mapping[Candidate, Sequence[History]],
    plan: Plan,
    metric: Metric,
) -> Iterator[Finding]:
    """What most of the best candidate's runs share, and any divergence that the user should know of."""
    each_run = [diagnose_history(run, classes=metric.class_count) for run in histories[scores[0].candidate]]
    counts = Counter(finding.kind for findings in each_run for finding in findings)
    for kind, count in counts.items():
        # A team's rates and lengths are not the user's to change, and a blend makes up for a slow member.
        matters = kind == "overfitting" or not plan.is_team
        if kind == "diverged" or (matters and 2 * count > len(each_run)):
            first = next(finding for findings in each_run for finding in findings if finding.kind == kind)
            message = f"In {count} of {len(each_run)} networks, such as this one: {first.message}"
            yield replace(first, message=message)
    others = (
        [] if "diverged" in counts else [each.candidate for each in scores[1:] if each.share or plan.by_hand]
    )
    for other, history in ((each, run) for each in others for run in histories[each]):
        if history.rollbacks or history.stop_reason == "diverged":
            finding = diagnose_history(history)[0]
            yield replace(finding, message=f"With {other.describe()}: {finding.message}")
            return
