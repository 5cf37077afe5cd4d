"""Findings about a line's inputs and about its descent."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from downslope.diagnosis import diagnose_history
from downslope.findings import Finding
from downslope.history import History
from downslope.lines.axes import Axis
from downslope.lines.record import Bowl
from downslope.lines.squares import Squares
from downslope.lines.trend import Basis

NEARLY = 0.995  # of an input's variance explained by the others; its standard error is then 14 times larger


def collinearity(squares: Squares, basis: Basis, axes: Sequence[Axis], terms: list[str]) -> list[Finding]:
    findings = []
    for place in np.flatnonzero(~squares.kept):
        parts = np.abs(squares.unwhiten(squares.factor[:, place])) * np.linalg.norm(squares.factor, axis=0)
        others = [
            repr(terms[each])
            for each in np.flatnonzero(parts > 1e-6 * parts.max())
            if basis.inputs[each] >= 0
        ]
        relation = f"is collinear with {', '.join(others)}" if others else "is constant"
        message = f"{terms[place]!r} {relation}, so it was left out and its coefficient is 0."
        findings.append(Finding("collinear", message, "Drop it from the inputs."))
    if names := [repr(axes[place].column.name) for place in _nearly_collinear(squares, basis)]:
        message = (
            f"{', '.join(names)} are nearly collinear: the other inputs explain over {NEARLY:.1%} of each. "
            "Predictions are sound, but their separate coefficients are uncertain."
        )
        findings.append(Finding("collinear", message, "Drop one of them if the coefficients matter."))
    return findings


def _nearly_collinear(squares: Squares, basis: Basis) -> np.ndarray:
    """By variance inflation among the first powers, since an input's own powers always go together."""
    firsts = np.arange(basis.intercept, basis.size, basis.degree)
    firsts = firsts[squares.kept[firsts]]
    centred = squares.factor[int(basis.intercept) :, firsts]
    inflation = (np.linalg.pinv(centred / np.linalg.norm(centred, axis=0)) ** 2).sum(axis=1)
    return basis.inputs[firsts[inflation > 1 / (1 - NEARLY)]]


def descent_findings(history: History, bowl: Bowl, limit: float | None, arrived: bool) -> list[Finding]:
    """The usual diagnosis, with what only a line knows: the highest stable rate, and the lowest cost."""
    findings = [each for each in diagnose_history(history) if not arrived or each.kind == "diverged"]
    if limit is not None:
        known = f"Descent on these numbers is stable only at rates below {limit:.5g}."
        findings = [
            replace(each, advice=f"{known} {each.advice}")
            if each.kind in ("diverged", "oscillating")
            else each
            for each in findings
        ]
    explained = len(findings) > bool(history.rollbacks)
    if arrived or explained or history.stop_reason == "diverged":
        return findings
    return [*findings, _unfinished(history, bowl, limit)]


def _unfinished(history: History, bowl: Bowl, limit: float | None) -> Finding:
    step, rate = int(history.steps[-1]), float(history.rate.max())
    message = (
        f"Descent stopped at step {step:,} with a cost of {history.train_loss[-1]:.6g}, "
        f"above the minimum of {bowl.floor:.6g}."
    )
    exact = "or give no settings of descent to get the exact answer."
    if rate < (limit or -math.inf) / 10:
        return Finding(
            "too_slow", message, f"Raise the rate from {rate:.3g} towards {limit:.5g}, {exact}", step
        )
    return Finding("stopped_too_soon", message, f"Take more steps, {exact}", step)
