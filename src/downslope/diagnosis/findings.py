"""Running the checks on a run, whether it is ours or another framework's."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from numbers import Integral
from typing import Any, TypeVar

import numpy as np

from downslope.diagnosis import bouncing, broken, progress, restless, spikes, unstable
from downslope.diagnosis.curves import Curves
from downslope.diagnosis.evidence import FEWEST_LOSSES, Evidence
from downslope.diagnosis.runs import Run
from downslope.errors import InputError
from downslope.findings import Finding
from downslope.history import History

Judged = TypeVar("Judged", Curves, Evidence)

CHECKS = (  # gravest first
    progress.overfitting,
    spikes.spiking,
    bouncing.oscillating,
    restless.overshot,
    restless.wandering,
    progress.little_progress,
    progress.stopped_too_soon,
    progress.crawling,
)
BROKEN = (broken.not_finite, broken.lost_gradient, broken.zero_rate, broken.frozen)
UNSTABLE = (unstable.exploded, unstable.exploded_at_once, unstable.relapsed, unstable.climbing)


@dataclass(frozen=True)
class Diagnosis:
    """What a report on a run, or on a log of several, needs."""

    curves: Curves
    findings: tuple[Finding, ...]
    source: str  # such as the log's file name
    history: History | None = None  # for downslope's own runs
    notes: tuple[str, ...] = ()  # how the log was read
    runs: tuple[Run, ...] = ()  # of a log; `curves` are then those of the first


def diagnose(
    train_losses: Any,
    validation_losses: Any = None,
    *,
    steps: Any = None,
    rates: Any = None,
    classes: int | None = None,
) -> list[Finding]:
    """Explain a training run from any framework, or a `History`. A healthy run has no findings.

    `steps` and `rates` give the step and the learning rate of each training loss; steps count from 0 unless
    given. Validation losses are NaN where not measured, or are fewer and evenly spaced. With the number of
    `classes`, a cross-entropy stuck at that of guessing is named as such.
    """
    if isinstance(train_losses, History):
        return diagnose_history(train_losses, classes=classes)
    return diagnose_curves(Curves.of_arrays(train_losses, validation_losses, steps, rates), classes=classes)


def diagnose_curves(curves: Curves, *, classes: int | None = None) -> list[Finding]:
    run = Evidence.of(curves, checked_classes(classes))
    if found := _first_finding(curves, BROKEN if run else BROKEN[:2]):
        return found
    if run is None:
        raise InputError(
            f"A diagnosis needs at least {FEWEST_LOSSES} training losses, but got {len(curves.train)}. "
            "Log the loss more often."
        )
    found = _first_finding(run, (*UNSTABLE, *CHECKS))
    return [_held_out_only(each, run) for each in found] if curves.only_validation else found


def diagnose_history(history: History, *, classes: int | None = None) -> list[Finding]:
    """The same checks, for a run whose supervisor has watched for divergence and kept its best weights."""
    if history.stop_reason == "diverged":
        return [_failure(history)]
    findings = [_recovery(history)] if history.rollbacks else []
    every_step = history.validation_loss is None and bool((np.diff(history.steps) == 1).all())
    run = Evidence.of(Curves.of_history(history), checked_classes(classes), exact=every_step, ours=True)
    if run is None or history.stop_reason == "converged":
        return findings
    found = _first_finding(run, CHECKS)
    return findings + [
        each for each in found if each.kind != "overfitting" or history.best_step > (each.step or 0)
    ]


def _first_finding(run: Judged, checks: Iterable[Callable[[Judged], Finding | None]]) -> list[Finding]:
    """One fault distorts the evidence for the milder ones, so only the gravest is reported."""
    return list(islice(filter(None, (check(run) for check in checks)), 1))


def _held_out_only(finding: Finding, run: Evidence) -> Finding:
    """Without the training loss, a gradual rise of the validation loss is far likelier to be overfitting."""
    shape, step = run.train, run.curves.best_step
    rise = shape.losses[-1] - shape.losses.min()
    if finding.kind != "diverged" or step is None or np.diff(shape.levels).max() > rise / 3:
        return finding
    message = (
        f"The validation loss was lowest at {run.curves.at(step)} and then rose to {shape.end.value:.4g}. "
        "The log has no training loss to compare it with."
    )
    advice = f"Stop at {run.curves.at(step)}. If the training loss rose too, lower the learning rate."
    return Finding("overfitting", message, advice, run.curves.own(step))


def _recovery(history: History) -> Finding:
    first, last, count = history.rollbacks[0], history.rollbacks[-1], len(history.rollbacks)
    message = (
        f"At a rate of {first.rate_before:.3g}, the loss blew up by step {first.step} (to {first.loss:.3g}). "
        f"The run went back to healthy weights{f' {count} times' if count > 1 else ''}, "
        f"and recovered at a rate of {last.rate_after:.3g}."
    )
    return Finding("diverged", message, "Starting from the lower rate saves the lost steps.", first.step)


def _failure(history: History) -> Finding:
    step, rate = (int(history.steps[-1]), history.rate[-1]) if len(history.steps) else (0, np.nan)
    for event in history.events:
        step, rate = event.step, event.rate_before
    if len(history.steps) and history.steps[0] == 0 and not np.isfinite(history.train_loss[0]):
        return Finding("diverged", "The loss was not finite at the start.", "Start where it is finite.", 0)
    tried = f", even after {len(history.rollbacks)} cuts of the rate" if history.rollbacks else ""
    message = f"At a rate of {rate:.3g}, the loss blew up by step {step}{tried}. The result is not usable."
    advice = "Look for NaN or infinity in the gradient." if tried else "Lower the rate, or allow recovery."
    return Finding("diverged", message, advice, step)


def checked_classes(classes: int | None) -> int | None:
    if classes is not None and not (isinstance(classes, Integral) and classes >= 2):
        raise InputError(f"classes must be a whole number of at least 2, not {classes!r}.")
    return classes
