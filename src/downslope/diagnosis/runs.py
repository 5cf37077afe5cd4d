"""Judging a run that may log several terms of its loss, among other runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from downslope.diagnosis.curves import Curves
from downslope.findings import Finding

GRAVEST_FIRST = ("diverged", "overfitting", "oscillating", "stalled", "too_slow", "stopped_too_soon")
OF_ANY_TERM = GRAVEST_FIRST[:3]  # one term may well stay flat while the others fall
SETTLING = 0.2  # the share of a run in which the terms of a loss still trade against each other


@dataclass(frozen=True)
class Run:
    name: str  # empty if the log gives none
    terms: tuple[Curves, ...]
    has_total: bool = True  # whether the first term is the whole loss
    findings: tuple[Finding, ...] = ()

    @property
    def curves(self) -> Curves:
        return self.terms[0]


def judged(run: Run, judge: Callable[[Curves], Sequence[Finding]], named: bool) -> Run:
    """With the gravest finding of each term at fault. They name the term, and the run if it is `named`."""
    terms = [curves for curves in run.terms if np.any(curves.train != 0)] or run.terms[:1]  # or unused
    found = [(curves, finding) for curves in terms for finding in judge(curves)]
    total = run.curves if run.has_total or len(terms) == 1 else None
    total_is_sound = total is not None and not any(curves is total for curves, _ in found)

    def matters(curves: Curves, finding: Finding) -> bool:
        if curves is total or len(terms) == 1:
            return True
        if finding.kind not in OF_ANY_TERM:
            return total is None and len(found) == len(terms)
        settling = (finding.step or 0) <= np.quantile(curves.steps, SETTLING)
        finite = np.isfinite(curves.train).all() and np.isfinite(curves.validation).all()
        return not (total_is_sound and settling and finite)

    findings = []
    for curves, finding in found:
        if matters(curves, finding):
            where = [run.name] * named + [", ".join(curves.columns)] * (len(run.terms) > 1)
            message = ": ".join([*filter(None, where), finding.message])
            findings.append(replace(finding, message=message, columns=curves.columns))
    return replace(run, findings=tuple(sorted(findings, key=lambda each: GRAVEST_FIRST.index(each.kind))))
