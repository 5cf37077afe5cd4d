"""`minimize` and `find_rate`, for any differentiable JAX function of a pytree."""

import math
import time
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import jax

from downslope.api.reportable import Reportable
from downslope.descent.landscape import NORMALISED, Cost, Landscape, starting_points
from downslope.descent.loop import descend
from downslope.descent.problem import Run, Tree
from downslope.descent.settings import Settings, check_count, check_positive
from downslope.diagnosis import Curves, Diagnosis, diagnose_history
from downslope.errors import DownslopeWarning
from downslope.findings import Finding
from downslope.history import History

STEPS = 10_000
RETRIES, FASTER = 2, 20  # a rate that was found, and proves too slow, is multiplied and tried again


@dataclass(frozen=True, eq=False)
class Minimum(Reportable):
    params: Tree  # shaped like the start, in NumPy arrays
    cost: float
    converged: bool  # whether the gradient vanished
    learning_rate: float  # at the start, whether given or found
    history: History = field(repr=False)
    findings: list[Finding]
    restarts: "tuple[Minimum, ...]" = field(default=(), repr=False)  # every run, from the given start on

    @property
    def record(self) -> Diagnosis:
        return Diagnosis(Curves.of_history(self.history), tuple(self.findings), "minimize", self.history)


def minimize(
    cost: Cost,
    start: Any,
    *,
    optimizer: str = "adam",
    learning_rate: float | None = None,
    momentum: float | None = None,
    schedule: str | None = None,
    steps: int = STEPS,
    tolerance: float | None = None,
    restarts: int = 1,
    spread: float | None = None,
    recover: bool = True,
    time_limit: float | None = None,
    seed: int = 0,
) -> Minimum:
    """Descend `cost` from `start`, a number, an array or any pytree of them, and return the lowest point.

    Without a `learning_rate`, a range test finds one. A run ends after `steps`, or when the gradient's
    norm is within `tolerance`. `restarts` runs go side by side: one from `start`, and the rest from normal
    draws around it, of standard deviation `spread`. `start` may instead be a function of a JAX random key.
    """
    began = time.monotonic()
    schedule = schedule or ("cosine" if optimizer in NORMALISED else "constant")
    rate = 1.0 if learning_rate is None else learning_rate
    settings = Settings(rate, steps, optimizer, momentum, schedule=schedule, recover=recover)
    check_count("steps", steps)
    for name, value in {"tolerance": tolerance, "spread": spread, "time_limit": time_limit}.items():
        if value is not None:
            check_positive(name, value, or_zero=name == "tolerance")

    starts = starting_points(start, restarts, spread, seed)
    landscape, strict = Landscape(cost, starts[0], optimizer), tolerance is not None
    smallest = landscape.tolerance if tolerance is None else tolerance
    runs = [Run(params, replace(settings, tolerance=smallest * landscape.boost)) for params in starts]
    if learning_rate is None:
        runs = [_at_rate(run, landscape.rate(run)) for run in runs]
    deadline = began + (time_limit or math.inf)
    results = latest = _descend(landscape, runs, deadline, strict)

    # The range test sees only the ground near the start, and the minimum may be much further off.
    for _ in range(RETRIES if learning_rate is None and optimizer in NORMALISED else 0):
        if _wants_speed(_best(latest)):
            runs = [_at_rate(run, run.settings.learning_rate * FASTER) for run in runs]
            latest = _descend(landscape, runs, deadline, strict)
            results = [_best(pair) for pair in zip(results, latest, strict=True)]

    if any(each.history.stop_reason == "interrupted" for each in latest):
        warnings.warn("Interrupted: this is the lowest point so far.", DownslopeWarning, stacklevel=2)
    return replace(_best(results), restarts=tuple(results))


def find_rate(cost: Cost, start: Any, *, optimizer: str = "adam", momentum: float | None = None) -> float:
    """A learning rate for this optimizer: a tenth of the one at which a trial run stopped gaining."""
    settings = Settings(1.0, STEPS, optimizer, momentum)
    (params,) = starting_points(start, 1, None, 0)
    return Landscape(cost, params, optimizer).rate(Run(params, settings))


def _descend(landscape: Landscape, runs: list[Run], deadline: float, strict: bool) -> list[Minimum]:
    results = []
    for run, outcome in zip(runs, descend(landscape.problem, runs, deadline - time.monotonic()), strict=True):
        history = replace(outcome.history, gradient_norm=outcome.history.gradient_norm / landscape.boost)
        slope = history.gradient_norm[history.steps == history.best_step].min(initial=math.inf)
        level = history.stop_reason == "steps" and not strict and landscape.is_level(float(slope))
        converged = level or history.stop_reason == "converged"
        findings = [each for each in diagnose_history(history) if not converged or each.kind == "diverged"]
        params = jax.tree.map(lambda leaf: leaf[()], outcome.params)
        results.append(
            Minimum(params, outcome.loss, converged, run.settings.learning_rate, history, findings)
        )
    return results


def _best(results: Iterable[Minimum]) -> Minimum:
    return min(results, key=lambda each: (each.history.stop_reason == "diverged", each.cost))


def _wants_speed(result: Minimum) -> bool:
    slow = any(each.kind in ("too_slow", "stopped_too_soon") for each in result.findings)
    return slow and result.history.stop_reason == "steps" and not result.history.rollbacks


def _at_rate(run: Run, rate: float) -> Run:
    return replace(run, settings=replace(run.settings, learning_rate=rate))
