"""Running the checks on a run, whether it is ours or another framework's."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from downslope.diagnosis import checks
from downslope.diagnosis.curves import Curves
from downslope.diagnosis.shape import Shape
from downslope.findings import Finding
from downslope.history import History


@dataclass(frozen=True)
class Diagnosis:
    """What a report on one run needs."""

    curves: Curves
    findings: tuple[Finding, ...]
    source: str  # such as the log's file name
    history: History | None = None  # for downslope's own runs
    notes: tuple[str, ...] = ()  # how the log was read


def diagnose(
    train_losses: Any,
    validation_losses: Any = None,
    *,
    steps: Any = None,
    rates: Any = None,
    classes: int | None = None,
) -> list[Finding]:
    """Explain a training run. A healthy run has no findings."""
    if isinstance(train_losses, History):
        return diagnose_history(train_losses, classes=classes)
    return diagnose_curves(Curves.of_arrays(train_losses, validation_losses, steps, rates), classes=classes)


def diagnose_history(history: History, *, classes: int | None = None) -> list[Finding]:
    """The same checks, less those whose fault the supervisor has already dealt with."""
    if history.rollbacks:
        step, rate = history.rollbacks[0].step, history.rollbacks[-1].rate_after
        message = f"The loss blew up by step {step}. The run recovered at a rate of {rate:.3g}."
        return [Finding("diverged", message, "Start from that rate.", step)]
    if history.stop_reason == "converged":
        return []
    findings = diagnose_curves(Curves.of_history(history), classes=classes)
    return [finding for finding in findings if finding.kind not in ("overfitting", "stopped_too_soon")]


def diagnose_curves(curves: Curves, *, classes: int | None = None) -> list[Finding]:
    broken = ~np.isfinite(curves.train)
    if broken.any():
        step = curves.steps[np.argmax(broken)]
        return [Finding("diverged", f"The loss blew up at {curves.at(step)}.", checks.LOWER_RATE, int(step))]
    if len(curves.train) < 4:
        return []
    train, validation = Shape(curves.steps, curves.train), Shape(curves.validation_steps, curves.validation)
    validated = len(curves.validation) >= 4
    finding = (
        checks.diverged(curves, train)
        or checks.no_progress(curves, train)
        or (checks.overfitting(curves, validation) if validated else None)
        or checks.stopped_too_soon(curves, validation if validated else train)
    )
    return [finding] if finding else []
